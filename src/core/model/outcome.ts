import { z } from "zod";
import { textSchema } from "../text/schema.ts";
import { type ProxyCall, proxyCallSchema } from "./cloud.ts";

export type Diagnostic = z.output<typeof diagnosticSchema>;
export type Failure = z.output<typeof failureSchema>;
export type LimitSetting = Extract<Failure, { kind: "limit" }>["setting"];
export type StatePlace = z.output<typeof statePlaceSchema>;
export type StateStamp = z.output<typeof stateStampSchema>;
export type ApplyProgress = z.output<typeof applyProgressSchema>;
export type ResourceResult = ApplyProgress["resources"][number];
export type ApplyOutcome = z.output<typeof applyOutcomeSchema>;

const text = z.string();
const calls = z.array(proxyCallSchema);

/** One of tofu's errors or warnings. `file` is relative to the repository. */
export const diagnosticSchema = z.object({
  summary: text,
  detail: text,
  file: text.optional(),
  line: z.number().optional(),
  address: text.optional(),
});

const failureSchema = z.discriminatedUnion("kind", [
  // A command such as `tofu plan` exited with an error. `log` is the end of whatever else it printed.
  z.object({
    kind: z.literal("command"),
    command: text,
    diagnostics: z.array(diagnosticSchema),
    log: text,
    /** The cause, if tofu or a provider crashed. `log` is then the top of its stack. */
    crash: text.optional(),
    blocked: calls,
  }),
  z.object({
    kind: z.literal("limit"),
    /** A key under `limits` in the operator's file. */
    setting: z.enum(["plan_minutes", "apply_minutes", "memory_mb", "processes", "disk_mb", "output_mb"]),
    value: z.number(),
  }),
  // leadline itself would not go on.
  z.object({ kind: z.literal("refused"), reason: textSchema, next: textSchema }),
  // A fault of leadline or its machine, not of the pull request.
  z.object({ kind: z.literal("internal"), message: text }),
]);

/** Where a state is, as init worked it out. Two are equal when they are the same state. */
export const statePlaceSchema = z.object({
  /** Absent for local state. */
  location: text.optional(),
  /** Digests, by name, of the settings that pick a state and that `location` leaves out. */
  settings: z.record(text, text),
});

/** Equal for two places at one location only if they are the same state. */
export function placeKey(place: StatePlace | undefined): string {
  return JSON.stringify(place?.settings ?? null);
}

/** Which state it is, and which version of it. */
const stateStampSchema = z.object({ lineage: text, serial: z.number() });

/** A downloaded module. Local ones are part of the tree, and are left out. */
export type ModuleVersion = { source: string; version?: string; digest: string };

export type Planned = {
  state: "planned";
  /** The output of `show -json`, with sensitive values in clear. */
  json: Uint8Array;
  /** All that an apply needs beyond the tree. It holds the state in clear, so it is stored encrypted. */
  saved: Uint8Array;
  /** The text of `.terraform.lock.hcl` as init resolved it. Empty for a root without providers. */
  lockFile: string;
  /** Versions by full address, such as `registry.opentofu.org/hashicorp/random`. */
  providers: Record<string, string>;
  /** By tofu's key for the call, such as `network.subnets`. */
  modules: Record<string, ModuleVersion>;
  /** Digests, by name, of what the root's driver gave tofu: inputs, generated files and fetched code. */
  handed?: Record<string, string>;
  /** It was made with a mock in the place of a dependency's output. */
  isMocked?: boolean;
  /** One canonical string for where this workspace's state lives. Undefined for local state. */
  stateLocation: string | undefined;
  statePlace: StatePlace;
  /** Of the state that it read, where the proxy saw that come. */
  stateStamp?: StateStamp;
  /** Tokens that `expose_token` put in the sandbox, and sensitive outputs of dependencies. `json` may hold them, so they must be masked. */
  exposedTokens: string[];
  /** What init and the plan warned of. The plan's own secrets are not masked in them. */
  warnings: Diagnostic[];
  calls: ProxyCall[];
};

export type PlanOutcome =
  Planned | { state: "failed"; failure: Failure; stateLocation?: string; calls: ProxyCall[] } | { state: "cancelled" };

/** One operation on one object. A replacement is two: a `delete` and a `create`. Times are milliseconds since 1970. */
const resourceResult = z.object({
  address: text,
  /** tofu's word: `create`, `update`, `delete` or `read`. */
  action: text,
  /** In a finished apply, `running` means that tofu never said how it ended. */
  state: z.enum(["running", "done", "failed"]),
  startedAt: z.number(),
  endedAt: z.number().optional(),
  /** The id that tofu reported, with sensitive values masked. */
  id: text.optional(),
});

/** `resources` are in the order in which they began. */
export const applyProgressSchema = z.object({ startedAt: z.number(), resources: z.array(resourceResult) });

/**
 * `stale`: tofu refused the saved plan because the state has moved. `unstarted`: `tofu apply` never began. Neither
 * changed anything. `lost`: the runner died, or tofu was killed or crashed, after it began, so the outcome is unknown.
 */
export const applyStateSchema = z.enum(["applied", "failed", "cancelled", "stale", "unsaved", "lost", "unstarted"]);

const ended = applyProgressSchema.extend({
  endedAt: z.number(),
  calls,
  failure: failureSchema.optional(),
  /** What tofu warned of, masked. */
  warnings: z.array(diagnosticSchema).optional(),
  /** The id of the state lock that this apply took and did not release. */
  stateLockId: text.optional(),
  /** Of a `lost` apply: the last state that tofu sent and the backend did not acknowledge, kept in this file. */
  upload: stateStampSchema.extend({ path: text }).optional(),
});

export const applyOutcomeSchema = z.discriminatedUnion("state", [
  ended.extend({ state: applyStateSchema.exclude(["unsaved"]) }),
  // tofu could not write its state, which is kept in this file on the machine that ran it.
  ended.extend({ state: z.literal("unsaved"), erroredStatePath: text }),
]);

export type PolicyOutcome =
  { state: "checked"; deny: string[]; warn: string[] } | { state: "failed"; failure: Failure };

/** `output` is both streams, with only the middle of a long one left out. Nothing in it is masked. */
export type StepOutcome =
  | { state: "exited"; exitCode: number; output: string; calls: ProxyCall[] }
  | { state: "failed"; failure: Failure; output?: string };

export type LocateOutcome = { state: "located"; place: StatePlace } | { state: "failed"; failure: Failure };

/** `text` has every copy of a secret that tofu does not know to be one. */
export type ShowOutcome = { state: "shown"; text: string; isCut: boolean } | { state: "failed"; failure: Failure };

export type UnlockOutcome = { state: "freed" } | { state: "failed"; failure: Failure };
