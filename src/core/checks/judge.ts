import type { ApplyOutcome } from "../model/outcome.ts";
import { writes } from "../plan/plan.ts";
import { checkAccess } from "./catalog/access.ts";
import { checkCluster } from "./catalog/cluster.ts";
import { checkConfig } from "./catalog/config.ts";
import { checkDrift } from "./catalog/drift.ts";
import { checkGone } from "./catalog/gone.ts";
import { checkNodes } from "./catalog/nodes.ts";
import { checkReach } from "./catalog/reach.ts";
import { checkSize } from "./catalog/size.ts";
import { checkStatus } from "./catalog/status.ts";
import { checkStray } from "./catalog/stray.ts";
import { checkWarnings } from "./catalog/warnings.ts";
import { clip } from "./clip.ts";
import type { Expectation } from "./expectation/expectation.ts";
import { type Evidence, type Facts, type Finding, factsOf } from "./facts.ts";
import type { Observed } from "./observed.ts";
import { poolRows } from "./pool-rows.ts";
import type { ApplyRecord, CheckResult, Verification } from "./verification.ts";

const checks: Record<string, (facts: Facts) => Finding[]> = {
  cluster: checkCluster,
  status: checkStatus,
  stray: checkStray,
  config: checkConfig,
  size: checkSize,
  gone: checkGone,
  nodes: checkNodes,
  access: checkAccess,
  drift: checkDrift,
  reach: checkReach,
  warnings: checkWarnings,
};

/** Give `apply` only straight after that apply. Later, what it left undone is judged by the fresh plan. */
export function judgeVerification(evidence: Evidence): Verification {
  const facts = factsOf(evidence);
  const shown = (address: string): string => clip(facts.voice.mask(address));
  const results = Object.entries(checks).flatMap(([check, run]) =>
    run(facts).map(({ state, text }) => ({ check, state, text })),
  );
  const undone = stillUndone(evidence);
  return {
    ...conclude(results, evidence.apply, undone),
    results,
    pools: poolRows(facts),
    pending: evidence.expectation.pending.map(shown),
    undone: undone.map(({ address, state }) => ({ address: shown(address), state })),
    ...(evidence.apply && { apply: recordOf(evidence.apply, evidence.expectation, shown) }),
  };
}

/** Whether it is worth looking again. */
export function isSettling(expectation: Expectation, observed: Observed): boolean {
  const facts = factsOf({ expectation, observed, drift: { state: "skipped" } });
  return Object.values(checks).some((run) => run(facts).some((finding) => finding.isSettling));
}

const brokenHeadlines: Record<Exclude<ApplyOutcome["state"], "applied">, string> = {
  failed: "Failed part-way",
  cancelled: "Cancelled part-way",
  unsaved: "Failed part-way, state not saved",
  lost: "Outcome unknown",
  stale: "Not applied",
  unstarted: "Not applied",
};

function conclude(
  results: CheckResult[],
  apply: ApplyOutcome | undefined,
  undone: Verification["undone"],
): Pick<Verification, "outcome" | "headline"> {
  if (apply && apply.state !== "applied") return { outcome: "partial", headline: brokenHeadlines[apply.state] };
  if (undone.length > 0) return { outcome: "partial", headline: brokenHeadlines.failed };

  const having = (state: CheckResult["state"]): CheckResult[] => results.filter((result) => result.state === state);
  if (having("failed").some(({ check }) => check !== "drift")) {
    return { outcome: "failed", headline: "Applied, verification failed" };
  }
  if (having("failed").length > 0) return { outcome: "failed", headline: "Applied, not converged" };
  if (having("unknown").length > 0) return { outcome: "unverified", headline: "Applied, not verified" };
  if (having("warning").length > 0) return { outcome: "warnings", headline: "Applied with warnings" };
  return { outcome: "verified", headline: "Applied and verified" };
}

function stillUndone({ expectation, drift, apply }: Evidence): Verification["undone"] {
  if (drift.state !== "planned" || (apply && apply.state !== "lost")) return expectation.unfinished;
  const changing = new Set(drift.plan.changes.filter(writes).map(({ address }) => address));
  return expectation.unfinished.filter(({ address }) => changing.has(address));
}

function recordOf(apply: ApplyOutcome, expectation: Expectation, shown: (address: string) => string): ApplyRecord {
  const done = apply.resources.filter(({ state, action }) => state === "done" && action !== "read");
  const count = (action: string): number => done.filter((result) => result.action === action).length;
  const unfinished = new Set(expectation.unfinished.map(({ address }) => address));
  const partial = { add: count("create"), change: count("update"), destroy: count("delete") };
  return {
    state: apply.state,
    durationMs: apply.endedAt - apply.startedAt,
    counts: apply.state === "applied" ? expectation.planned : { ...partial, import: 0, forget: 0, move: 0 },
    done: [...new Set(done.map(({ address }) => address))].filter((address) => !unfinished.has(address)).map(shown),
    holdsStateLock: apply.stateLockId !== undefined,
  };
}
