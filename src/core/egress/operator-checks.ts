import { envBindings } from "./grant.ts";
import { join, md, own } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import type { Environment } from "../config/environment.ts";
import { authorityOf, parsePlace, rulesFor } from "../config/hosts.ts";
import { type CloudSettings, cloudsInUse, type OperatorConfig } from "../config/operator.ts";
import { sandboxVariables } from "../config/variables.ts";

const serverSecrets = [
  "PRIVATE_KEY",
  "PRIVATE_KEY_PATH",
  "WEBHOOK_SECRET",
  "GITHUB_CLIENT_SECRET",
  "DATABASE_URL",
  "LEADLINE_SECRET_KEY",
  "LEADLINE_PROW_SECRET",
];

/** Throws at the first variable of an `env` binding that cannot or must not be handed over. */
export function checkVariables(
  operator: OperatorConfig,
  { file, env }: { file: string; env: Environment },
  known: readonly CloudSettings[],
): void {
  const clouds = cloudsInUse(operator, known);
  const secrets = [...serverSecrets, ...clouds.flatMap(({ variables }) => variables.credentials)];
  const pairs = envBindings(operator).flatMap(({ plan, apply = {} }) => [plan, apply].flatMap(Object.entries<string>));
  for (const [name, source] of pairs) {
    if (sandboxVariables.test(name) || clouds.some(({ variables }) => variables.reserved?.test(name))) {
      throw new UserError(md`${file} binds ${name}, which is reserved for the sandbox itself.`, {
        next: md`Remove it from the binding.`,
      });
    }
    if (secrets.some((secret) => secret === source || (env[secret] && env[secret] === env[source]))) {
      const bindings = clouds.map((cloud) => md`For ${own(cloud.name)}, use a binding of type ${cloud.id}.`);
      throw new UserError(md`${file} hands ${source}, a secret of leadline's own, to the sandbox.`, {
        next: join([md`Give ${name} a credential of its own.`, ...bindings], " "),
      });
    }
    if (!Object.hasOwn(env, source) || !env[source]) {
      throw new UserError(md`${file} takes ${name} from the server's variable ${source}, which is not set.`, {
        next: md`Set that variable, or remove it from the binding.`,
      });
    }
  }
}

/** Throws at the first POST that a binding names and that its roots could not send, since its host is not listed. */
export function checkPosts(operator: OperatorConfig, file: string): void {
  for (const { hosts, read_posts = [], graphql_posts = [] } of envBindings(operator)) {
    for (const entry of [...read_posts, ...graphql_posts]) {
      const place = parsePlace(entry);
      if (!place || rulesFor([...hosts, ...operator.allow_hosts], place).length > 0) continue;
      throw new UserError(md`${file} names the POST ${entry} in a binding that may not reach its host.`, {
        next: md`Add ${authorityOf(place)} to that binding's ${"hosts"}.`,
      });
    }
  }
}
