import { unfinishedRuns } from "../../adapters/store/claims.ts";
import { changeLock, heldLocks, type LockChange, locksAt } from "../../adapters/store/locks.ts";
import { readRecord } from "../../adapters/store/pulls.ts";
import { addRun } from "../../adapters/store/runs.ts";
import type { Store } from "../../adapters/store/store.ts";
import type { RootLock } from "../../core/model/lock.ts";
import { isSamePull, type Pull, type PullRef, pullKey } from "../../core/model/pull.ts";
import type { PullRecord } from "../../core/record/record.ts";
import { syncRun } from "../../core/record/run.ts";
import { hasOwnWork } from "../../core/record/standing.ts";
import type { Job } from "../job.ts";

/** Ends the locks at these places whose PR was merged or closed without our hearing of it. */
export async function endLocksOfClosedPulls(job: Job, locations: readonly string[]): Promise<void> {
  const locks = [...(await locksAt(job.store.db, locations)).values()];
  const foreign = locks.filter(
    ({ state, holder, isRepair }) => state === "held" && !isRepair && !isSamePull(holder, job.run.ref),
  );
  for (const { holder } of new Map(foreign.map((lock) => [pullKey(lock.holder), lock])).values()) {
    const pull = await job.forge.repo(holder.repo).pull(holder.number);
    if (pull && pull.state !== "open") await endLocksOf(job, holder, pull.state);
  }
}

/** How a PR's locks end. Applied work that is not merged stays on record, since the next plan would undo it. */
export function lockEnds(
  locks: readonly RootLock[],
  record: PullRecord | undefined,
  state: Pull["state"],
): LockChange[] {
  const applied = new Set(
    record?.roots.filter((entry) => hasOwnWork(entry, record)).map(({ plan }) => plan?.stateLocation),
  );
  const hasLanded = record?.repair !== undefined || (state === "merged" && record?.isManaged !== false);
  return locks
    .filter((lock) => lock.state === "held" || (hasLanded && lock.state === "abandoned"))
    .map(({ location, holder, state: from }) => {
      const to = !hasLanded && applied.has(location) ? "abandoned" : "ended";
      return { location, holder, from, to };
    });
}

/** Only an open PR keeps its locks between runs. A merged or closed one, and a drift issue, hold them for an apply. */
export async function passingLockEnds({ store }: Job, record: PullRecord): Promise<LockChange[]> {
  if (record.state === "open" && !record.repair) return [];
  return lockEnds(await heldLocks(store.db, record.ref), record, record.state);
}

/** Gives those that ended: none while the PR is applying, and never one that guards an unsaved state. */
export function endLocksOf(store: Pick<Store, "write">, holder: PullRef, state: Pull["state"]): Promise<RootLock[]> {
  return store.write(async (tx) => {
    const runs = await unfinishedRuns(tx, holder);
    if (runs.some(({ effect, starts }) => starts > 0 && effect === "applies")) return [];
    const locks = (await heldLocks(tx, holder)).filter((lock) => lock.state === "held");
    for (const change of lockEnds(locks, await readRecord(tx, holder), state)) await changeLock(tx, change);
    await addRun(tx, syncRun(holder));
    return locks;
  });
}
