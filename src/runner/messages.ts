import type { Authority } from "../adapters/proxy/authority.ts";
import type { OperatorConfig } from "../core/config/operator.ts";
import type { Environment } from "../core/config/environment.ts";
import type {
  Failure,
  LocateOutcome,
  PlanOutcome,
  PolicyOutcome,
  ShowOutcome,
  StepOutcome,
  UnlockOutcome,
} from "../core/model/outcome.ts";
import type { Engine } from "../core/model/root.ts";
import type { ApplyRequest, PlanRequest, PolicyRequest, StepRequest, Target, UnlockRequest } from "../ports/runner.ts";

/** A runner's first message, from which it starts its sandbox. Like the job it holds secrets, so both go by pipe. */
export type Setup = {
  dataDir: string;
  operator: OperatorConfig;
  env: Environment;
  /** The values in `env` that must be masked. */
  secrets: string[];
  bwrap: string;
  programs: string[];
  privatePaths: string[];
  /** Only for the check at start-up, which runs nothing of a pull request's. Every other forwarder just reads it. */
  fillsCompileCache?: boolean;
};

/** What every job on a root is given. */
export type RootRequest = { target: Target; authority: Authority };

/** With `isPlain`, tofu starts every provider itself. */
export type RunnerPlanRequest = RootRequest & PlanRequest & { isPlain: boolean };

export type RunnerApplyRequest = RootRequest & ApplyRequest & { attemptDir: string };

/** `programs` are paths, by the names that the step calls them. */
export type RunnerStepRequest = RootRequest & StepRequest & { programs: Record<string, string> };

/** A runner's second and last message. */
export type RunnerRequest =
  | { kind: "engines"; paths: string[] }
  | ({ kind: "plan" } & RunnerPlanRequest)
  | ({ kind: "apply" } & RunnerApplyRequest)
  | ({ kind: "show" } & RootRequest & ApplyRequest)
  | ({ kind: "locate" } & RootRequest)
  | ({ kind: "unlock" } & RootRequest & UnlockRequest)
  | ({ kind: "step" } & RunnerStepRequest)
  | ({ kind: "policies"; conftest: string } & PolicyRequest);

export type Failed = { state: "failed"; failure: Failure };

/** An apply answers as soon as it stands alone. Its outcome goes to a file. */
export type Answers = {
  engines: { state: "found"; engines: Engine[] };
  /** `unconfirmed`: it shared a provider, and did not show that this was harmless. */
  plan: PlanOutcome | { state: "unconfirmed" };
  apply: { state: "accepted" };
  show: ShowOutcome;
  locate: LocateOutcome;
  unlock: UnlockOutcome;
  policies: PolicyOutcome;
  step: StepOutcome;
};
