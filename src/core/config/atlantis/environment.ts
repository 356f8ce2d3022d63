import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { mayRootSet } from "../variables.ts";
import { fixed } from "./arguments.ts";
import { checkerVariables } from "./checks.ts";
import { isFixed, portable, quoted, type Variables } from "./shell.ts";

/** A variable that a workflow sets. `command` prints it, for a value that only a run knows. */
export type Setting = { name: string; value: string; command?: string };

/** These change how the engines talk and cache, and never what they plan. */
const harmless =
  /^(CHECKPOINT_DISABLE|TF_(IN_AUTOMATION|INPUT|LOG\w*|PLUGIN_CACHE_DIR)|(TG|TERRAGRUNT)_(NON_INTERACTIVE|NO_COLOR|LOG_\w+|TF_FORWARD_STDOUT|FORWARD_TF_STDOUT|DOWNLOAD(_DIR)?|PROVIDER_CACHE(_DIR)?|SOURCE_UPDATE))$/;

/** These become a root's arguments, workspace and engine. */
const translated = /^(TF_CLI_ARGS(_\w+)?|TF_WORKSPACE|TG_TF_PATH|TERRAGRUNT_TFPATH)$/;

export function valuesOf(settings: readonly Setting[]): Map<string, string> {
  return new Map(settings.map(({ name, value }) => [name, value]));
}

/** The `env` of a root whose engine runs with these variables. */
export function engineEnvironment(values: Variables): Map<string, string> {
  const kept = [...values].filter(([name]) => !isSpent(name) && !checkerVariables.test(name));
  for (const [name, value] of kept) {
    if (!mayRootSet(name) || name === "__proto__") throw reserved(name);
    // A cloud's client would use the binding's keys instead, which may be another account's.
    if (/^(?!TF_VAR_)\w+_PROFILE$/.test(name)) {
      throw new UserError(md`the profile on the Atlantis server that ${name} names`, {
        next: md`Remove the variable, and have the operator bind this root's credentials.`,
      });
    }
    fixed(value);
  }
  return new Map(kept);
}

/** The lines that give a step what the workflow had set by then, where the root's `env` does not. */
export function exportLines(settings: readonly Setting[], env: Variables): string[] {
  const differing = new Set(settings.filter(({ name, value }) => env.get(name) !== value).map(({ name }) => name));
  return settings
    .filter(({ name }) => differing.has(name) && !isSpent(name))
    .map(({ name, value, command }) => {
      if (!/^[A-Za-z_]\w*$/.test(name) || !mayRootSet(name)) throw reserved(name);
      const isLate = !isFixed(value) && command !== undefined;
      return `export ${name}=${isLate ? `"$(${portable(command.trim())})"` : quoted(fixed(value))}`;
    });
}

function isSpent(name: string): boolean {
  return harmless.test(name) || translated.test(name);
}

function reserved(name: string): UserError {
  return new UserError(md`the variable ${name}, which a repository may not set`, {
    next: md`Rename it, or have the operator bind it.`,
  });
}
