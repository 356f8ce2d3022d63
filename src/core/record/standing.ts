import { isBlocking } from "../steps/steps.ts";
import type { PullRecord, RootRecord } from "./record.ts";

/** Where a root is on its way to green. */
export type Standing =
  | "waived"
  | "unplannable"
  | "blocked"
  | "unplanned"
  | "plan-failed"
  /** Its plan has changes. */
  | "unapplied"
  /** Its plan has no changes, and a blocking step did not pass. */
  | "step-failed"
  | "unchanged"
  | "verified"
  /** Applied, but its last verification did not pass. */
  | "unproven"
  /** Applied, but no longer under this PR's lock, so another PR may have undone it. */
  | "unlocked";

export function standingOf(entry: RootRecord, head: string): Standing {
  const { lastPlanTry, plan, applied } = entry;
  if (entry.isWaived) return "waived";
  if (entry.unplannable) return "unplannable";
  if (entry.obstacle) return "blocked";
  if (lastPlanTry?.head !== head || lastPlanTry.isOutdated) return "unplanned";
  if (lastPlanTry.hasFailed || !plan) return "plan-failed";
  if (plan.hasChanges) return "unapplied";
  if (plan.steps?.results.some(isBlocking)) return "step-failed";
  if (!applied) return "unchanged";
  if (applied.isUnlocked) return "unlocked";
  return hasPassed(entry) ? "verified" : "unproven";
}

export function isGreen(standing: Standing): boolean {
  return standing === "waived" || standing === "unchanged" || standing === "verified";
}

export function hasPassed({ applied }: RootRecord): boolean {
  return applied?.outcome === "verified" || applied?.outcome === "warnings";
}

/** Whether the PR's own work is done. */
export function isDone(record: PullRecord): boolean {
  return record.problems.length === 0 && record.roots.every((entry) => isGreen(standingOf(entry, record.head)));
}

/** Whether the cloud has work of the PR's. Where it changes nothing any more, what it applied last is the base branch. */
export function hasOwnWork({ applied, paths, lastPlanTry, plan }: RootRecord, record: PullRecord): boolean {
  const isSettled = lastPlanTry?.head === record.head && !lastPlanTry.hasFailed && plan?.hasChanges === false;
  return applied !== undefined && !(record.isManaged && paths.length === 0 && isSettled);
}

/** Whether `leadline/apply` is earned. */
export function isMergeable(record: PullRecord): boolean {
  return isDone(record) && !record.isWaiting;
}

/** The roots that an `/apply` would move on. */
export function awaitingApply(record: PullRecord): RootRecord[] {
  return record.roots.filter((entry) => ["unapplied", "unlocked"].includes(standingOf(entry, record.head)));
}

/** Whether this head has a plan here, though it may have to be made again before it is applied. */
export function isPlanned({ lastPlanTry, obstacle }: RootRecord, head: string): boolean {
  return !obstacle && lastPlanTry?.head === head && !lastPlanTry.hasFailed;
}

/** The roots that a plain `/apply` is about: all that are not green, but for those that it could not move on. */
export function outstandingRoots({ roots, head }: PullRecord): RootRecord[] {
  return roots.filter((entry) => {
    const standing = standingOf(entry, head);
    const isLeftAlone = standing === "unproven" || (entry.root.isOptIn && entry.lastPlanTry?.head !== head);
    return !isGreen(standing) && !isLeftAlone;
  });
}
