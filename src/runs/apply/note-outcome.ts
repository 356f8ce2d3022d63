import { heldLocks, type LockChange } from "../../adapters/store/locks.ts";
import { readRecord } from "../../adapters/store/pulls.ts";
import { expectationOf, mergeExpectations } from "../../core/checks/expectation.ts";
import { hasher } from "../../core/fingerprint/attributes.ts";
import { earlierRoots } from "../../core/gates/root-order.ts";
import type { UnsavedState } from "../../core/model/lock.ts";
import { type ApplyOutcome, placeKey } from "../../core/model/outcome.ts";
import { outdate } from "../../core/record/reconcile.ts";
import { type PullRecord, rootNamed, type RootRecord, withRoot } from "../../core/record/record.ts";
import { stillToReplace } from "../../core/record/replacing.ts";
import { type Attempt, runRoot, withRunRoot } from "../../core/record/run.ts";
import { madeSoFar } from "../../core/record/whose.ts";
import { recoverySteps } from "../../core/report/apply/lost.ts";
import type { Text } from "../../core/text/text.ts";
import type { Effects, Job } from "../job.ts";
import { lockEnds } from "../pull/locks.ts";
import {
  type AttemptNotes,
  dropAttempt,
  keepAttempt,
  keepExpectation,
  keepPlan,
  openPlan,
  readExpectation,
  readLedger,
  type SavedPlan,
} from "../vault.ts";

/** A PR that has applied nothing keeps no lock. */
export async function idleLockEnds(job: Job): Promise<LockChange[]> {
  const record = await recordOf(job);
  const idle = record.roots.some(({ applied }) => applied) ? [] : await heldLocks(job.store.db, record.ref);
  return lockEnds(idle, record, record.state).map((change) => ({ ...change, isMidRun: true }));
}

export async function noteNothingChanged(
  job: Job,
  { rootName }: Attempt,
  outcome: ApplyOutcome,
  failure: Text | undefined,
): Promise<Effects> {
  const record = await recordOf(job);
  const isDraining = runRoot(job.run, rootName)?.drain?.state === "holding";
  return {
    record: outcome.state === "stale" ? withRoot(record, outdate(rootNamed(record, rootName))) : record,
    run: { attempt: null, roots: withRunRoot(job.run, rootName, failure ? { outcome: "unstarted", failure } : {}) },
    locks: isDraining ? [] : await idleLockEnds(job),
    secrets: dropAttempt,
  };
}

/** From here on the root counts as applied, whatever becomes of its verification. */
export async function noteOutcome(
  job: Job,
  attempt: Attempt,
  { plan, pending, outcome }: Required<AttemptNotes> & { plan: SavedPlan },
): Promise<Effects> {
  const record = await recordOf(job);
  const entry = rootNamed(record, attempt.rootName);
  const earlier = await readExpectation(job, entry);
  const drained = (await readLedger(job, attempt.rootName))?.clusters;
  const latest = expectationOf(job.clouds, openPlan(job, plan), { pending, apply: outcome, drained });
  const hash = hasher(job.keys.planIds);
  const done = outcome.resources
    .filter(({ state }) => state === "done")
    .map(({ address, action, id }) => ({ key: hash(address), action, identity: id && hash(id) }));
  const failed = outcome.resources.filter(({ state, action }) => state === "failed" && action === "create");
  const isInDoubt = outcome.state === "lost" || outcome.state === "unsaved";
  const applied: RootRecord = {
    ...entry,
    shown: entry.shown.map((shown) => ({
      ...shown,
      wasApplied: true,
      isInDoubt: shown.isInDoubt || isInDoubt,
    })),
    lapsed: isInDoubt ? undefined : entry.lapsed,
    replacing: stillToReplace(entry, outcome),
    applied: {
      head: record.head,
      outcome: "running",
      headline: "Applied, not verified",
      planId: attempt.planId,
      runId: job.run.id,
      isUnlocked: false,
      ranOnFollowUp: entry.applied?.ranOnFollowUp || attempt.followUp !== undefined || undefined,
      halfMade: failed.map(({ address }) => hash(address)),
      made: madeSoFar(entry, done),
      // An apply that failed may have failed on the lock that an earlier one left.
      stateLockId: outcome.stateLockId ?? (outcome.state === "applied" ? undefined : entry.applied?.stateLockId),
    },
  };
  const location = entry.plan?.stateLocation;
  const isReached = (other: RootRecord): boolean =>
    earlierRoots(other, record).includes(entry) ||
    other.lastPlanTry?.isPreview === true ||
    other.plan?.stateLocation === location;
  const roots = record.roots.map((other) => (isReached(other) ? outdate(other) : other));

  return {
    record: withRoot({ ...record, roots }, applied),
    run: { attempt: { ...attempt, outcome: outcome.state } },
    unsavedState:
      location === undefined
        ? undefined
        : logUnsavedState(job, attempt, outcome, { location, place: placeKey(plan.statePlace) }),
    secrets: {
      ...keepPlan(attempt.rootName, null),
      ...keepAttempt({ pending, outcome }),
      ...keepExpectation(attempt.rootName, earlier ? mergeExpectations(job.clouds, earlier, latest) : latest),
    },
  };
}

/** An apply whose machine was lost may have left one there, which locks the root if it ever turns up. */
function logUnsavedState(
  job: Job,
  attempt: Attempt,
  outcome: ApplyOutcome,
  where: Pick<UnsavedState, "location" | "place">,
): UnsavedState | undefined {
  if (outcome.state !== "unsaved" && outcome.state !== "lost") return undefined;
  const { rootName } = attempt;
  const { upload } = outcome;
  const path = outcome.state === "unsaved" ? outcome.erroredStatePath : upload?.path;
  const state = path === undefined ? "possible" : "unsaved";
  const unsaved: UnsavedState = {
    attemptId: attempt.id,
    runId: job.run.id,
    ref: job.run.ref,
    rootName,
    ...where,
    state,
    upload,
  };
  if (path !== undefined) job.log.error({ root: rootName }, recoverySteps(unsaved, path, outcome.stateLockId));
  return unsaved;
}

export async function recordOf({ store, run }: Job): Promise<PullRecord> {
  const record = await readRecord(store.db, run.ref);
  if (!record) throw new Error("The PR's record is gone.");
  return record;
}
