import type { Text } from "../text/text.ts";
import type { ProxyCall } from "./cloud.ts";

/** One of tofu's errors or warnings. `file` is relative to the repository. */
export type Diagnostic = { summary: string; detail: string; file?: string; line?: number; address?: string };

/** A key under `limits` in the operator's file. */
export type LimitSetting = "plan_minutes" | "apply_minutes" | "memory_mb" | "processes" | "disk_mb" | "output_mb";

export type Failure =
  /** A command such as `tofu plan` exited with an error. `log` is the end of whatever else it printed. */
  | { kind: "command"; command: string; diagnostics: Diagnostic[]; log: string; blocked: ProxyCall[] }
  | { kind: "limit"; setting: LimitSetting; value: number }
  /** leadline itself would not go on. */
  | { kind: "refused"; reason: Text; next: Text }
  /** A fault of leadline or its machine, not of the pull request. */
  | { kind: "internal"; message: string };

/** A downloaded module. Local ones are part of the tree, and are left out. */
export type ModuleVersion = { source: string; version?: string; digest: string };

/** Where a state is, as init worked it out. Two are equal when they are the same state. */
export type StatePlace = {
  /** Absent for local state. */
  location?: string;
  /** Digests, by name, of the settings that pick a state and that `location` leaves out. */
  settings: Record<string, string>;
};

export type Planned = {
  state: "planned";
  /** The output of `show -json`, with sensitive values in clear. */
  json: Uint8Array;
  /** All that an apply needs beyond the tree. It holds the state in clear, so it is stored encrypted. */
  saved: Uint8Array;
  /** The text of `.terraform.lock.hcl` as init resolved it. Empty for a root without providers. */
  lockFile: string;
  /** Versions by full address, such as `registry.opentofu.org/hashicorp/google`. */
  providers: Record<string, string>;
  /** By tofu's key for the call, such as `network.subnets`. */
  modules: Record<string, ModuleVersion>;
  /** One canonical string for where this workspace's state lives. Undefined for local state. */
  stateLocation: string | undefined;
  statePlace: StatePlace;
  /** Tokens that `expose_token` put in the sandbox. `json` may hold them, so they must be masked. */
  exposedTokens: string[];
  /** What init and the plan warned of. The plan's own secrets are not masked in them. */
  warnings: Diagnostic[];
  calls: ProxyCall[];
};

export type PlanOutcome =
  Planned | { state: "failed"; failure: Failure; stateLocation?: string; calls: ProxyCall[] } | { state: "cancelled" };

/** One operation on one object. A replacement is two: a `delete` and a `create`. Times are milliseconds since 1970. */
export type ResourceResult = {
  address: string;
  /** tofu's word: `create`, `update`, `delete` or `read`. */
  action: string;
  /** In a finished apply, `running` means that tofu never said how it ended. */
  state: "running" | "done" | "failed";
  startedAt: number;
  endedAt?: number;
  /** The id that tofu reported, with sensitive values masked. */
  id?: string;
};

export type ApplyProgress = {
  startedAt: number;
  /** In the order in which they began. */
  resources: ResourceResult[];
};

export type ApplyOutcome = ApplyProgress & {
  endedAt: number;
  calls: ProxyCall[];
  failure?: Failure;
  /** What tofu warned of, masked. */
  warnings?: Diagnostic[];
  /** The id of the state lock that this apply took and did not release. */
  stateLockId?: string;
} & (
    | { state: "applied" | "failed" | "cancelled" }
    /** tofu refused the saved plan because the state has moved. Nothing changed. */
    | { state: "stale" }
    /** tofu could not write its state, which is kept in this file on the machine that ran it. */
    | { state: "unsaved"; erroredStatePath: string }
    /** The runner died, or tofu was killed, after it began, so the outcome is unknown. */
    | { state: "lost" }
    /** `tofu apply` never began. Nothing changed. */
    | { state: "unstarted" }
  );

export type PolicyOutcome =
  { state: "checked"; deny: string[]; warn: string[] } | { state: "failed"; failure: Failure };

export type LocateOutcome = { state: "located"; place: StatePlace } | { state: "failed"; failure: Failure };

export type UnlockOutcome = { state: "freed" } | { state: "failed"; failure: Failure };
