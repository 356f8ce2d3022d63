import { openDriftIssuesOf } from "../../adapters/store/drift-issues.ts";
import { heldLocks, locksAt } from "../../adapters/store/locks.ts";
import { isSamePull } from "../../core/model/pull.ts";
import { locationOf, type PullRecord, type RootRecord, stateLocations } from "../../core/record/record.ts";
import { type NewRun, repoRun } from "../../core/record/run.ts";
import { isGreen, standingOf } from "../../core/record/standing.ts";
import { closedNotices, mergedNotices } from "../../core/report/loose-ends.ts";
import { noticeMessage } from "../../core/report/reply.ts";
import type { Effects, Job } from "../job.ts";
import { dropPlans } from "../vault.ts";
import { lockEnds } from "./locks.ts";

/**
 * Ends the locks of a PR that is merged or closed. The first time, it also says what the PR leaves undone, and has
 * that checked for drift. `roots` are its roots as it left them.
 */
export async function endPull(
  job: Job,
  last: PullRecord | undefined,
  ended: PullRecord,
  roots: readonly RootRecord[],
): Promise<Effects> {
  const { db } = job.store;
  const { ref, state } = ended;
  const own = [...(await locksAt(db, last ? stateLocations(last) : [])).values()].filter(({ holder }) =>
    isSamePull(holder, ref),
  );
  const unlocked = own.filter((lock) => lock.state === "abandoned");
  const locks = lockEnds([...(await heldLocks(db, ref)), ...unlocked], last, state);
  const record = { ...ended, isEndDue: undefined };
  if (last?.state === state && !last.isEndDue) return { record, locks };
  const secrets = dropPlans(last?.roots ?? []);
  if (record.repair) return { record, locks, secrets };

  // Whoever has taken a lock since has applied over this PR's work.
  const standing = roots.filter((entry) => own.some(({ location }) => location === locationOf(entry)));
  const notices = state === "merged" ? mergedNotices(record, roots) : closedNotices(record, standing);
  const messages = notices.map(({ key, text }) => noticeMessage(ref, key, text));
  return { record, locks, secrets, messages, followUps: await driftChecks(job, record, roots) };
}

/** For the roots in which the cloud may now differ from the default branch, or may no longer. */
async function driftChecks(
  job: Job,
  { ref, state, head }: PullRecord,
  roots: readonly RootRecord[],
): Promise<NewRun[]> {
  const check = (entries: readonly RootRecord[], mergedUnapplied?: number): NewRun[] =>
    entries.length > 0
      ? [repoRun(ref.repo, { kind: "drift", roots: entries.map(({ root }) => root.name), mergedUnapplied })]
      : [];
  const applied = roots.filter((entry) => entry.applied);
  if (state !== "merged") return check(applied);

  const unapplied = roots.filter((entry) => entry.isWaived || !isGreen(standingOf(entry, head)));
  // The check that the push itself brought may have found these still locked.
  const reported = new Set((await openDriftIssuesOf(job.store.db, ref.repo)).map(({ root }) => root));
  const mended = applied.filter((entry) => !unapplied.includes(entry) && reported.has(entry.root.name));
  return [...check(unapplied, ref.number), ...check(mended)];
}
