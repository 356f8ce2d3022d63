import type { Environment } from "../config/environment.ts";
import picomatch from "picomatch";
import type { EnvBinding, GcpBinding, OperatorConfig } from "../config/operator.ts";

/** Whose code a sandbox runs. `repo` is `owner/name`, and `appOwner` the account that owns the GitHub App. */
export type Grantee = { repo: string; rootDir: string; appOwner: string };

/** A read-only token for one owner's private modules. `origin` is like `https://github.com`. */
export type GitToken = { origin: string; owner: string; token: string };

type Phase = "init" | "plan" | "apply";

/** Where a `gcs` backend keeps its workspaces. */
export type StateFolder = { bucket: string; prefix: string };

export const scopeKinds = ["projects", "folders", "organizations", "billing_accounts", "buckets"] as const;
export type ScopeKind = (typeof scopeKinds)[number];

/** Globs by kind. With no list at all it is unlimited. */
export type Scope = Partial<Record<ScopeKind, string[]>>;

export type GoogleGrant = {
  /** Absent for the server's own identity. */
  serviceAccount?: string;
  scope: Scope;
  /** A root without a Google provider needs only what a backend, a remote state or a module download calls. */
  isStorageOnly: boolean;
  exposeToken: boolean;
};

/** What one phase of one job may use. It holds secrets, in `variables`. */
export type Grant = {
  phase: Phase;
  google?: GoogleGrant;
  /** To be set in the sandbox. */
  variables: Record<string, string>;
  hosts: string[];
  state?: StateFolder;
};

export type RootUse = {
  phase: Phase;
  /** Sources such as `registry.opentofu.org/hashicorp/google`. Empty while they are not known. */
  providers: readonly string[];
  /** The types of the root's backend and remote states, such as `gcs`. Absent while they are not known. */
  backends?: readonly string[];
  /** The root's own `gcs` backend, once known. */
  state?: StateFolder;
  env: Environment;
};

/** Backends that sign in with the same variables as a provider. */
const backendProviders = new Map([
  ["s3", "hashicorp/aws"],
  ["azurerm", "hashicorp/azurerm"],
  ["consul", "hashicorp/consul"],
  ["kubernetes", "hashicorp/kubernetes"],
]);

export function grantFor(operator: OperatorConfig, grantee: Grantee, use: RootUse): Grant {
  const providers = use.providers.map(providerName);
  const used = [...providers, ...(use.backends ?? []).flatMap((type) => backendProviders.get(type) ?? [])];
  const bindings = envBindings(operator)
    .filter((binding) => covers(binding, grantee))
    .filter(({ provider }) => provider === undefined || used.includes(providerName(provider)));

  const usesGoogle = providers.some((name) => /^(hashicorp|opentofu)\/google(-beta)?$/.test(name));
  // A module may come from a bucket, which shows only once init has read the modules that call it.
  const mayUseStorage = use.phase === "init" || (use.backends?.includes("gcs") ?? true);
  const gcp = usesGoogle || mayUseStorage ? gcpBindingFor(operator, grantee) : undefined;
  return {
    phase: use.phase,
    google: gcp && googleGrant(gcp, use.phase, usesGoogle && use.phase !== "init"),
    // The first binding that sets a variable wins, as the first gcp binding does.
    variables: Object.fromEntries(bindings.toReversed().flatMap((binding) => variablesOf(binding, use))),
    hosts: [...operator.allow_hosts, ...bindings.flatMap((binding) => binding.hosts)],
    state: use.state,
  };
}

/** The values that must appear in no comment, page or log. */
export function secretsOf(operator: OperatorConfig, env: Environment): string[] {
  const names = envBindings(operator).flatMap(({ plan, apply = {} }) => [plan, apply].flatMap(Object.values<string>));
  return [...new Set([...names, "GOOGLE_OAUTH_ACCESS_TOKEN"].flatMap((name) => env[name] || []))];
}

/** The first that matches. Without any `credentials`, the App owner's repositories get the server's own identity. */
export function gcpBindingFor({ credentials }: OperatorConfig, grantee: Grantee): GcpBinding | undefined {
  const own: GcpBinding = { type: "gcp", repos: [`${grantee.appOwner}/*`], expose_token: false };
  return (credentials ?? [own]).filter((binding) => binding.type === "gcp").find((binding) => covers(binding, grantee));
}

export function scopeOf(binding: GcpBinding): Scope {
  return Object.fromEntries(scopeKinds.flatMap((kind) => (binding[kind] ? [[kind, binding[kind].map(String)]] : [])));
}

export function envBindings({ credentials = [] }: OperatorConfig): EnvBinding[] {
  return credentials.filter((binding) => binding.type === "env");
}

/** A `!glob` takes away from what the others match. In picomatch's own lists it would add everything else. */
export function matchesGlobs(value: string, globs: readonly string[]): boolean {
  const matches = (glob: string): boolean =>
    glob === "**" || (glob !== "" && picomatch.isMatch(value, glob, { dot: true }));
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  return globs.some((glob) => !glob.startsWith("!") && matches(glob)) && !excluded.some(matches);
}

function covers({ repos, roots = ["**"] }: GcpBinding | EnvBinding, { repo, rootDir }: Grantee): boolean {
  const lowered = repos.map((glob) => glob.toLowerCase());
  const dirs = roots.map((glob) => glob.replace(/(?<=.)\/+$/, ""));
  return matchesGlobs(repo.toLowerCase(), lowered) && matchesGlobs(rootDir, dirs);
}

function googleGrant(binding: GcpBinding, phase: Phase, runsProvider: boolean): GoogleGrant {
  return {
    serviceAccount: phase === "apply" ? binding.apply_as : binding.plan_as,
    scope: scopeOf(binding),
    isStorageOnly: !runsProvider,
    exposeToken: binding.expose_token && runsProvider,
  };
}

function variablesOf({ plan, apply = plan }: EnvBinding, { phase, env }: RootUse): [string, string][] {
  return Object.entries(phase === "apply" ? apply : plan).map(([name, source]) => [name, env[source] ?? ""]);
}

/** The two public registries hold the same providers. Any other host stays part of the name. */
function providerName(source: string): string {
  const name = source.toLowerCase().replace(/^registry\.(opentofu\.org|terraform\.io)\//, "");
  return name.includes("/") ? name : `hashicorp/${name}`;
}
