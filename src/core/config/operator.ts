import { z } from "zod";
import { stepName } from "./repo-schema.ts";
import { parseHostRule, parsePlace } from "./hosts.ts";

export type OperatorConfig = z.output<ReturnType<typeof operatorSchemaFor>>;
export type Limits = OperatorConfig["limits"];
export type EngineMirror = z.output<typeof engineMirror>;
export type EnvBinding = z.output<typeof envBinding>;

/** What all entries under `credentials` have. A cloud knows the rest of its own. */
export type Binding = { type: string; repos: string[]; roots?: string[] };

/** What a cloud adds to the operator's file and to the server's environment. */
export type CloudSettings = {
  /** Its folder under `clouds/`, the `type` of its bindings, and its key in stored documents. */
  id: string;
  /** As people call it. */
  name: string;
  binding: z.ZodType<Binding> & z.core.$ZodTypeDiscriminable;
  /** No repository gets its identity unasked, and until it has a binding an `env` binding may hand over its variables. */
  isOptIn?: true;
  variables: {
    /** Give the server its own identity, so no binding may hand them to a sandbox. */
    credentials: string[];
    /** Hold a value that must be masked. */
    secrets: string[];
    /** Name a file or folder that no sandbox may see. */
    paths: string[];
    /** No `env` binding may set these. */
    reserved?: RegExp;
    /** Its library reads these from the process itself. */
    forLibrary: RegExp;
  };
};

const text = z.string().min(1);

const host = z
  .string()
  .refine(
    (entry) => parseHostRule(entry) !== undefined,
    "must be a host, with or without a port, and have no scheme or path",
  );

const postPlace = z
  .string()
  .refine(
    (entry) => parsePlace(entry) !== undefined,
    "must be one host and one path, such as login.example.com/oauth/token, with no scheme, wildcard or query",
  );

const variableName = z.string().regex(/^[A-Za-z_][\w-]*$/, "must be the name of a variable, not its value");

export const matching = {
  repos: z
    .array(z.string().regex(/^[^/\s]+\/[^/\s]+$/, "must be an owner and a name, with a slash between them"))
    .min(1)
    .describe("Globs of the repositories that get this binding, as OWNER/NAME. */* covers every installation."),
  roots: z.array(text).min(1).optional().describe("Globs of the root directories that get it. Default: every root."),
};

/** How much may be said of a cluster's workloads. With `counts`, no namespace, workload, budget or volume is named. */
export type Disclosure = NonNullable<z.output<typeof workloadsKey>>;

export const workloadsKey = z
  .enum(["names", "counts", "off"])
  .optional()
  .describe(
    "What plans say of the workloads on a changed pool. off reads none. Default: counts on a public repository, else names.",
  );

const envBinding = z.strictObject({
  type: z.literal("env").describe("Variables of the server's that enter the sandbox and are masked in all output."),
  provider: z
    .string()
    .regex(/^(?:(?:[\w.:-]+\/)?[\w-]+\/)?[\w-]+$/, "must be a provider's source, such as cloudflare/cloudflare")
    .optional()
    .describe("Only roots that use this provider get the binding. Leave it out for TF_VAR_ values and for backends."),
  ...matching,
  steps: z
    .array(stepName)
    .min(1)
    .optional()
    .describe("Names of steps. Only they get the binding, and tofu never does."),
  plan: z
    .record(variableName, variableName)
    .default({})
    .describe("For init and plan: each sandbox variable, and the server variable that holds its value."),
  apply: z.record(variableName, variableName).optional().describe("The same for applies. Default: as in plan."),
  hosts: z.array(host).default([]).describe("The hosts that these roots may reach. During a plan only reads pass."),
  read_posts: z
    .array(
      postPlace.refine((entry) => !/\/.*graphql/i.test(entry), "belongs under graphql_posts, which bars mutations"),
    )
    .optional()
    .describe("POSTs to those hosts that only sign in or read, as HOST/PATH. A plan may send them, with any body."),
  graphql_posts: z
    .array(postPlace)
    .optional()
    .describe("GraphQL endpoints of those hosts, as HOST/PATH. A plan may send them queries, and no mutation."),
});

const engineMirror = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: "must be an http or https address" })
    .regex(/^[^@?#]*$/, "must have no user, password or query")
    .describe("Takes the place of the maker's address. What lies below it is laid out as the maker's releases are."),
  key: text.optional().describe("A file with the OpenPGP public key that signs its sums. Default: the maker's key."),
});

/** A week at most, well within what a timer can hold. */
const minutes = z.number().positive().max(10_080);
const count = z.int().positive();

/**
 * How long an apply that has passed a limit may take to end. Most of a cloud's resources wait for their operation
 * whatever tofu says, by default for this long at most, and a tofu that is killed never records them.
 */
export const applyGraceMs = 20 * 60_000;

const limits = z.strictObject({
  plan_minutes: minutes.default(20).describe("How long one root's plan may take."),
  apply_minutes: minutes.default(120).describe("How long one root's apply may take before tofu is interrupted."),
  verify_minutes: minutes.default(10).describe("How long verification waits for the cloud to settle."),
  evict_minutes: minutes.default(30).describe("How long a pool's drain may take before it is undone."),
  drain_minutes: minutes.default(50).describe("How long a stopping server waits for an apply before it interrupts it."),
  memory_mb: count.default(4096).describe("The memory that a sandbox may use."),
  processes: count.default(512).describe("The processes and threads that a sandbox may have."),
  disk_mb: count.default(2048).describe("The disk space that a sandbox may fill."),
  output_mb: count.default(256).describe("The output that a program in a sandbox may print."),
  parallel_runs: count.default(4).describe("How many runs one server works on at once."),
  parallel_roots: count.default(4).describe("How many roots one run plans at once."),
  command_age_minutes: minutes.default(60).describe("How old an apply command may be when its turn comes."),
  commands_per_minute: count.default(20).describe("How many commands one person may give in a minute."),
  stale_lock_days: z.number().positive().default(3).describe("How long a root lock is held before it counts as stale."),
  keep_days: z.number().positive().default(30).describe("How long finished runs are kept."),
});

// oxlint-disable-next-line typescript/explicit-module-boundary-types -- OperatorConfig is derived from it.
export const operatorSchemaFor = (clouds: readonly CloudSettings[]) =>
  z
    .strictObject({
      credentials: z
        .array(bindingSchema(clouds))
        .optional()
        .describe(
          `Who gets which credentials. Without it: the server's ${cloudsInUse({}, clouds)
            .map(({ name }) => name)
            .join(" or ")} identity, for the App owner's repositories.`,
        ),
      allow_hosts: z
        .array(host)
        .default([])
        .describe("Hosts that every sandbox may reach, without credentials. During a plan only reads pass."),
      engines: z.array(text).default([]).describe("Paths of more tofu or terraform executables."),
      programs: z.array(text).default([]).describe("Paths of executables that steps find on their PATH."),
      engine_downloads: z
        .boolean()
        .default(false)
        .describe(
          "Download the exact OpenTofu, Terraform or Terragrunt version that a root pins, if it is not installed.",
        ),
      engine_mirrors: z
        .strictObject({ tofu: engineMirror, terraform: engineMirror, terragrunt: engineMirror })
        .partial()
        .optional()
        .describe("Where to download each from, instead of its maker."),
      mirror: text.optional().describe("A folder of providers, laid out as tofu's filesystem mirror, for offline use."),
      limits: limits.prefault({}).describe("What a run may use."),
    })
    .meta({ title: "leadline operator configuration", description: "The file that LEADLINE_CONFIG names." });

export function cloudsInUse<T extends CloudSettings>(
  { credentials = [] }: { credentials?: Binding[] },
  clouds: readonly T[],
): T[] {
  return clouds.filter(({ id, isOptIn }) => !isOptIn || credentials.some(({ type }) => type === id));
}

function bindingSchema(clouds: readonly CloudSettings[]): z.ZodType<Binding> {
  const [first, ...rest] = clouds.map(({ binding }) => binding);
  return first ? z.discriminatedUnion("type", [first, ...rest, envBinding]) : envBinding;
}
