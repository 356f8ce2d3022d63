import type { StepConfig } from "../core/config/repo-schema.ts";
import type { GitToken, Grantee } from "../core/egress/grant.ts";
import type {
  ApplyOutcome,
  ApplyProgress,
  LocateOutcome,
  PlanOutcome,
  PolicyOutcome,
  ShowOutcome,
  StateStamp,
  StepOutcome,
  UnlockOutcome,
} from "../core/model/outcome.ts";
import type { Engine, Release, Root } from "../core/model/root.ts";

export type Target = {
  /** An exported tree without `.git`. It is only read, and is needed until the job has begun to run tofu. */
  treeDir: string;
  root: Root;
  engine: Engine;
  /** The path of the Terragrunt that the root pins. Without it, a unit gets the server's own. */
  terragrunt?: string;
  /** The folders of the stacks that generate the roots which it goes after. */
  earlierStacks?: string[];
  grantee: Grantee;
  gitToken?: GitToken;
};

export type PlanRequest = {
  target: Target;
  /** An earlier saved plan, whose providers and downloaded modules are kept. */
  reuse?: Uint8Array;
  /** An earlier plan's lock file, used where the root commits none. */
  lockFile?: string;
  /** Where a dependency lacks an output, its mock may stand in. Such a plan cannot be applied. */
  allowsMocks?: boolean;
  /** Addresses for `-target`. */
  targets?: string[];
  /** Addresses for `-replace`. */
  replace?: string[];
  /** Extra files, by path in the tree. They are part of the saved plan. */
  overrides?: Record<string, string>;
};

export type ApplyRequest = { target: Target; saved: Uint8Array };

export type UnlockRequest = { target: Target; lockId: string };

export type PolicyRequest = {
  /** An exported tree of the default branch. */
  treeDir: string;
  /** Folders of Rego, relative to `treeDir`. */
  policyDirs: string[];
  /** The plan's JSON with our summary under `leadline`, as text. */
  input: string;
};

export type StepRequest = {
  target: Target;
  step: Pick<StepConfig, "name" | "run" | "files">;
  /** An exported tree of the default branch, for the step's scripts and settings. */
  standingDir: string;
  variables: Record<string, string>;
  /** The root's saved plan. The step gets only its providers and downloaded modules. */
  saved?: Uint8Array;
  /** Masked. */
  planJson?: string;
};

/** `upload` is set if tofu did not leave it, and it is only the last that tofu sent. */
export type KeptState = { attemptId: string; path: string; upload?: StateStamp };

/** Runs every program that reads a pull request's content, each job in a process and a sandbox of its own. */
export type Runner = {
  /** The default first. */
  engines: Engine[];
  /** Its path, for a target. It is downloaded unless this server has it. Throws a UserError if that fails. */
  download(release: Release): Promise<string>;
  plan(request: PlanRequest, options?: { signal?: AbortSignal }): Promise<PlanOutcome>;
  /** tofu's own text of a saved plan. */
  showPlan(request: ApplyRequest): Promise<ShowOutcome>;
  /** Where this tree keeps the root's state. It takes an init. */
  locateState(target: Target): Promise<LocateOutcome>;
  /** Resolves once the apply no longer needs this process or the tree. An id that was used before starts nothing. */
  startApply(attemptId: string, request: ApplyRequest): Promise<void>;
  /** Works in a restarted server too. The signal only ends the watching, by rejecting. */
  watchApply(
    attemptId: string,
    options?: { onProgress?: (progress: ApplyProgress) => void; signal?: AbortSignal },
  ): Promise<ApplyOutcome>;
  /** Their attempts' ids, whichever server started them. */
  runningApplies(): string[];
  /** Interrupts tofu once, however often it is called. */
  cancelApply(attemptId: string): Promise<void>;
  /** Removes a finished attempt's files, unless they hold a state that tofu could not save. */
  forget(attemptId: string): Promise<void>;
  /** The states that finished attempts hold. */
  keptStates(): Promise<KeptState[]>;
  /** Removes a finished attempt's files with their state. */
  discard(attemptId: string): Promise<void>;
  /** Forgets every attempt but these. */
  sweep(keep: readonly string[]): Promise<void>;
  freeStateLock(request: UnlockRequest): Promise<UnlockOutcome>;
  checkPolicies(request: PolicyRequest): Promise<PolicyOutcome>;
  /** Runs one of the repository's `steps`. The signal ends it by rejecting. */
  runStep(request: StepRequest, options?: { signal?: AbortSignal }): Promise<StepOutcome>;
  /** Ends everything but applies. */
  close(): Promise<void>;
};
