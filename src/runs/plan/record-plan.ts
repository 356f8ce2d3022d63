import { adviseApply, type Occupancy } from "../../core/record/apply-advice.ts";
import { replacePlan } from "../../core/record/succession.ts";
import { fingerprint } from "../../core/fingerprint/fingerprint.ts";
import { isHeld } from "../../core/model/lock.ts";
import { placeKey } from "../../core/model/outcome.ts";
import { isSamePull } from "../../core/model/pull.ts";
import { hasChangedSince } from "../../core/record/reconcile.ts";
import type { PlanRecord, RootRecord } from "../../core/record/record.ts";
import { counts, hasChanges } from "../../core/plan/plan.ts";
import type { Job } from "../job.ts";
import { locksAt } from "../../adapters/store/locks.ts";
import { supersedeUploads, uploadsBehind } from "../../adapters/store/unsaved-states.ts";
import { endLocksOfClosedPulls } from "../pull/locks.ts";
import type { MadePlan } from "./make-plan.ts";

/** What was planned: `tree` is `head` merged into `base`. */
export type Commits = { head: string; base: string; tree: string };

type Details = Commits &
  Pick<PlanRecord, "pools" | "policies" | "steps" | "stranded" | "leftBy" | "scope"> & { occupancy: Occupancy };

/** The root's record with this as its plan. */
export async function recordPlan(
  job: Job,
  entry: RootRecord,
  made: MadePlan,
  { head, base, tree, occupancy, ...details }: Details,
): Promise<RootRecord> {
  const { plan, stateLocation, stateStamp, lockFile, start } = made;
  const locations = stateLocation === undefined ? [] : [stateLocation];
  await endLocksOfClosedPulls(job, locations);
  const stored = stateStamp && { ...stateStamp, location: stateLocation ?? "", place: placeKey(made.statePlace) };
  if (stored && (await uploadsBehind(job.store.db, stored)).length > 0) {
    await job.write((tx) => supersedeUploads(tx, stored));
  }
  const [lock] = (await locksAt(job.store.db, locations)).values();
  // A lock that ended while tofu ran may have left its mark on the plan, which must not lapse an approval.
  const wasLocked = lock !== undefined && (isHeld(lock) || (entry.shown.length > 0 && hasChangedSince(lock, start)));
  const record: PlanRecord = {
    ...details,
    fingerprint: fingerprint(
      job.clouds,
      plan,
      { ...made, root: entry.root, replace: entry.replacing },
      job.keys.planIds,
    ),
    tree,
    advice: details.pools.length > 0 ? adviseApply(job.clouds, plan, occupancy, entry.root.dir) : undefined,
    hasChanges: hasChanges(plan),
    counts: counts(plan),
    writesAuthoritativeAccess: job.clouds.some((cloud) => cloud.needsFreshPlan(plan)),
    stateLocation,
    lockedBy: wasLocked && !isSamePull(lock.holder, job.run.ref) ? lock.holder : undefined,
    lockFile,
  };
  return {
    ...replacePlan(entry, record),
    lastPlanTry: { head, base, ...start, hasFailed: false, isOutdated: false },
  };
}
