import type { ApplyOutcome } from "../model/outcome.ts";
import type { Counts } from "../plan/plan.ts";
import type { Text } from "../text/text.ts";

/** What was proved about one root. It is masked and survives JSON. */
export type Verification = {
  outcome: Outcome;
  /** The outcome in words, such as "Applied, not converged". It holds nothing from the plan, and fits a status. */
  headline: string;
  results: CheckResult[];
  pools: PoolRow[];
  /** Addresses that a stage knowingly left for later. */
  pending: string[];
  /** Changes that a failed apply left undone, and that nothing shows to have been made since. */
  undone: { address: string; state: "failed" | "interrupted" | "unstarted" }[];
  /** Absent when the checks were run again later. */
  apply?: ApplyRecord;
};

export type Outcome = "verified" | "warnings" | "failed" | "unverified" | "partial";

export type CheckResult = {
  /** Its name in the list of checks, such as `drift`. */
  check: string;
  /**
   * `unknown` is a promised check that could not be made, which bars green. `skipped` was never promised.
   * `noted` is passed on, and changes no outcome.
   */
  state: "passed" | "noted" | "warning" | "failed" | "unknown" | "skipped";
  /** A sentence, which a block such as an `import` may follow. */
  text: Text;
};

export type PoolRow = {
  /** As `/apply-pool` takes it: with its cluster where two share the name. */
  name: string;
  cluster: string;
  /** GKE's word, or "Gone" or "Missing". */
  status: string;
  /** Absent where the instance groups could not be read. */
  zones?: { zone: string; running: number; target: number }[];
  /** For the whole pool. Absent without autoscaling, or where the limits are sensitive. */
  range?: { min: number; max: number };
  note: Text;
};

export type ApplyRecord = {
  state: ApplyOutcome["state"];
  durationMs: number;
  /** What was really done, not what was planned. */
  counts: Counts;
  done: string[];
  holdsStateLock: boolean;
};

/** Whether this outcome may turn `leadline/apply` green. A root with `pending` changes still keeps it pending. */
export function isGreen(outcome: Outcome): boolean {
  return outcome === "verified" || outcome === "warnings";
}
