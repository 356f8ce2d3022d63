import type { Environment } from "../config/environment.ts";
import type { Binding, CloudSettings, EnvBinding, OperatorConfig } from "../config/operator.ts";
import { compile } from "../paths/globs.ts";
import { outboundSecrets } from "./outbound.ts";

/** Whose code a sandbox runs. `repo` is `owner/name`, and `appOwner` the account that owns the GitHub App. */
export type Grantee = { repo: string; rootDir: string; appOwner: string };

/** A read-only token for one owner's private modules. `origin` is like `https://github.com`. */
export type GitToken = { origin: string; owner: string; token: string };

type Phase = "init" | "plan" | "apply";

/** What one phase of one job may use. It holds secrets, in `variables`. */
export type SandboxGrant = Omit<RootUse, "env"> & {
  /** Picks the clouds' bindings. Absent for a step that gets no cloud's credentials. */
  bound?: { operator: OperatorConfig; grantee: Grantee };
  /** To be set in the sandbox. */
  variables: Record<string, string>;
  hosts: string[];
  /** The POSTs that its bindings name as reads. */
  posts?: Pick<EnvBinding, "read_posts" | "graphql_posts">[];
};

export type RootUse = {
  phase: Phase;
  /** Sources such as `registry.opentofu.org/hashicorp/random`. Empty while they are not known. */
  providers: readonly string[];
  /** The types of the root's backend and remote states, such as `s3`. Absent while they are not known. */
  backends?: readonly string[];
  /** The root's own backend, once known. */
  backend?: { type: string; config: Record<string, unknown> };
  /** Where that backend keeps this workspace's state. */
  stateLocation?: string;
  /** For an init that opens other roots' states, and may not even create an empty one. */
  isReadOnly?: boolean;
  env: Environment;
};

/** Backends that sign in with the same variables as a provider. */
const backendProviders = new Map([
  ["s3", "hashicorp/aws"],
  ["azurerm", "hashicorp/azurerm"],
  ["consul", "hashicorp/consul"],
  ["kubernetes", "hashicorp/kubernetes"],
]);

export function grantFor(operator: OperatorConfig, grantee: Grantee, use: RootUse): SandboxGrant {
  return { ...granted(operator, grantee, use, ({ steps }) => !steps), bound: { operator, grantee } };
}

/** A repository's step gets the bindings that name it, and no cloud's credentials. As in a plan, only reads pass. */
export function stepGrant(
  operator: OperatorConfig,
  grantee: Grantee,
  step: string,
  use: Pick<RootUse, "providers" | "env">,
): SandboxGrant {
  return granted(operator, grantee, { ...use, phase: "plan" }, ({ steps = [] }) => steps.includes(step));
}

function granted(
  operator: OperatorConfig,
  grantee: Grantee,
  use: RootUse,
  isMeant: (binding: EnvBinding) => boolean,
): SandboxGrant {
  const providers = use.providers.map(providerName);
  const used = [...providers, ...(use.backends ?? []).flatMap((type) => backendProviders.get(type) ?? [])];
  const bindings = envBindings(operator)
    .filter((binding) => isMeant(binding) && covers(binding, grantee))
    .filter(({ provider }) => provider === undefined || used.includes(providerName(provider)));

  const { env: _secret, ...known } = use;
  return {
    ...known,
    // The first binding that sets a variable wins.
    variables: Object.fromEntries(bindings.toReversed().flatMap((binding) => variablesOf(binding, use))),
    hosts: [...operator.allow_hosts, ...bindings.flatMap((binding) => binding.hosts)],
    posts: bindings,
  };
}

/** The values that must appear in no comment, page or log. */
export function secretsOf(operator: OperatorConfig, env: Environment, clouds: readonly CloudSettings[]): string[] {
  const names = envBindings(operator).flatMap(({ plan, apply = {} }) => [plan, apply].flatMap(Object.values<string>));
  const all = [...names, ...clouds.flatMap(({ variables }) => variables.secrets)];
  return [...new Set([...all.flatMap((name) => env[name] || []), ...outboundSecrets(env)])];
}

export function envBindings({ credentials = [] }: OperatorConfig): EnvBinding[] {
  return credentials.filter((binding): binding is EnvBinding => binding.type === "env");
}

/** A `!glob` takes away from what the others match. In picomatch's own lists it would add everything else. */
export function matchesGlobs(value: string, globs: readonly string[]): boolean {
  const matches = (glob: string): boolean => glob === "**" || compile(glob)(value);
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  return globs.some((glob) => !glob.startsWith("!") && matches(glob)) && !excluded.some(matches);
}

export function covers({ repos, roots = ["**"] }: Binding, { repo, rootDir }: Grantee): boolean {
  const lowered = repos.map((glob) => glob.toLowerCase());
  const dirs = roots.map((glob) => glob.replace(/(?<=.)\/+$/, ""));
  return matchesGlobs(repo.toLowerCase(), lowered) && matchesGlobs(rootDir, dirs);
}

function variablesOf({ plan, apply = plan }: EnvBinding, { phase, env }: RootUse): [string, string][] {
  return Object.entries(phase === "apply" ? apply : plan).map(([name, source]) => [name, env[source] ?? ""]);
}

/** The two public registries hold the same providers. Any other host stays part of the name. */
export function providerName(source: string): string {
  const name = source.toLowerCase().replace(/^registry\.(opentofu\.org|terraform\.io)\//, "");
  return name.includes("/") ? name : `hashicorp/${name}`;
}
