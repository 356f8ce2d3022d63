import { readHistory } from "../adapters/store/history.ts";
import { readRecord } from "../adapters/store/pulls.ts";
import type { PullRecord, RootRecord } from "../core/record/record.ts";
import { outdate, withMergedEntries } from "../core/record/reconcile.ts";
import { awaitingRepairPlan } from "../core/record/repair.ts";
import { errorReply } from "../core/report/reply.ts";
import { digestOf } from "../core/text/digest.ts";
import { md } from "../core/text/text.ts";
import { requireOwnRepo } from "./identity.ts";
import { combine, type Effects, Interrupted, type Job } from "./job.ts";
import { planRoots } from "./plan/plan-roots.ts";
import { endPull } from "./pull/ending.ts";
import { passingLockEnds } from "./pull/locks.ts";
import { outsiderNotice } from "./pull/outsiders.ts";
import { isPushedByTrusted } from "./pull/pushes.ts";
import { linkedFollowUps, settle } from "./pull/settle.ts";
import { endWaits } from "./pull/waiting.ts";
import { noteCancellers } from "./trust.ts";
import { changeOf, type PullContext, stoppersOf } from "./pull/context.ts";
import { findPull, snapshotPull } from "./pull/load.ts";

const dormantAfterMs = 30 * 86_400_000;

/** Looks at a PR as it is now, whatever the event was, so the order and number of webhooks do not matter. */
export async function sync(job: Job): Promise<Effects> {
  const { ref } = job.run;
  const stored = await readRecord(job.store.db, ref);
  const wasOpenedUnderUs = (await readHistory(job.store.db, ref)).snapshots.some(({ by }) => by);
  const pull = await findPull(job, { isNew: wasOpenedUnderUs });
  // On a drift issue, nothing happens before a command.
  if (!pull || (pull.repairs !== undefined && !stored)) return {};
  await requireOwnRepo(job, pull.repository);
  if (pull.state === "closed") return stored ? close(job, stored) : {};
  // A PR that was merged before leadline came is none of its business.
  if (pull.state === "merged" && !stored && !wasOpenedUnderUs) return {};

  const pr = await snapshotPull(job, pull);
  if (pull.state === "merged") return merge(job, pr);
  const locks = await passingLockEnds(job, pr.record);
  if (locks.length > 0) await job.commit({ locks });
  return update(job, pr);
}

async function update(job: Job, pr: PullContext): Promise<Effects> {
  if (isDormant(job, pr)) {
    const effects = await settle(job, pr);
    return { ...effects, messages: effects.messages?.filter(({ op }) => op === "status") };
  }
  const due = await rootsToPlan(job, pr);
  try {
    if (due.length > 0) return await planRoots(job, pr, due, dueRepairs(pr).length > 0 ? "post" : "if-news");
  } catch (error) {
    if (!(error instanceof Interrupted && error.why === "cancel")) throw error;
    pr = { ...pr, record: { ...pr.record, cancelledHead: pr.record.head } };
  }
  return combine(await settle(job, pr), problemComment(pr), await outsiderNotice(job, pr));
}

/** A PR that nobody has touched for long, and that was never planned, gets its statuses and notifies nobody. */
function isDormant({ forge }: Job, { pull, record }: PullContext): boolean {
  return forge.now() - pull.updatedAt > dormantAfterMs && !record.roots.some(({ lastPlanTry }) => lastPlanTry);
}

async function rootsToPlan(job: Job, pr: PullContext): Promise<RootRecord[]> {
  const { record } = pr;
  if (!pr.isManaged || stoppersOf(pr).length > 0 || record.cancelledHead === record.head) return [];
  const roots = record.roots.filter(({ unplannable }) => !unplannable);
  const outdated = roots.filter(
    ({ lastPlanTry }) => lastPlanTry?.head === record.head && (lastPlanTry.isOutdated || lastPlanTry.isRepairDue),
  );
  const unplanned = roots.filter(({ lastPlanTry, isAutomatic }) => lastPlanTry?.head !== record.head && isAutomatic);
  const isAsked = unplanned.length > 0 && pr.rules.config.autoplan && (await isPushedByTrusted(job, pr));
  if (isAsked && !pr.pull.author.isBot) await noteCancellers(job, [pr.pull.author.login]);
  return isAsked ? [...outdated, ...unplanned] : outdated;
}

function dueRepairs(pr: PullContext): RootRecord[] {
  return pr.isManaged && stoppersOf(pr).length === 0 ? awaitingRepairPlan(pr.record) : [];
}

/** Said once for each head, unless a plan comment lists it already. */
function problemComment(pr: PullContext): Effects {
  const { ref, head, problems, comment, roots } = pr.record;
  const isStopped = roots.length > 0 && stoppersOf(pr).length > 0;
  if (!pr.isManaged || problems.length === 0 || (comment && !isStopped)) return {};
  const { kind, text } = errorReply(
    isStopped ? md`This PR cannot be planned` : md`This PR cannot go on`,
    problems.slice(0, 10),
  );
  const key = `problem-${digestOf(head + text.markdown)}`;
  return { messages: [{ ref, op: "comment", key, kind, text: text.markdown, isFinal: true }] };
}

async function merge(job: Job, pr: PullContext): Promise<Effects> {
  const repairs = dueRepairs(pr);
  const effects = repairs.length > 0 ? await planRoots(job, pr, repairs, "post") : await settle(job, pr);
  const record = effects.record ?? pr.record;
  return combine(effects, await endPull(job, pr.stored, record, withMergedEntries(record.roots, changeOf(pr))));
}

async function close(job: Job, stored: PullRecord): Promise<Effects> {
  // Its saved plans are dropped, and nothing tells it of locks, so it is planned again if it is reopened.
  const record: PullRecord = { ...stored, state: "closed", roots: stored.roots.map(outdate) };
  const followUps = await linkedFollowUps(job, stored, record);
  const { record: ended, messages } = await endWaits(job, record);
  return combine({ followUps, messages }, await endPull(job, stored, ended, stored.roots));
}
