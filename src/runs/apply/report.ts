import { nounOf } from "../../core/model/pull.ts";
import type { PullRecord, RootRecord } from "../../core/record/record.ts";
import { awaitingRepairPlan } from "../../core/record/repair.ts";
import { type NewRun, type Run, type RunRoot, repoRun, syncRun } from "../../core/record/run.ts";
import type { Showing } from "../../core/record/showing.ts";
import { isDone, outstandingRoots } from "../../core/record/standing.ts";
import { applyReply, type Obstacle } from "../../core/report/apply/reply.ts";
import { toStatus } from "../../core/report/statuses.ts";
import { small } from "../../core/text/blocks.ts";
import { empty, join, link, md, series, type Text } from "../../core/text/text.ts";
import { endDrain } from "../drain/undo.ts";
import { combine, type Effects, type Job, replied, runUrl } from "../job.ts";
import { passingLockEnds } from "../pull/locks.ts";
import { settle } from "../pull/settle.ts";
import type { PullContext } from "../pull/context.ts";
import { snapshotPull } from "../pull/load.ts";
import { concludeUnverified } from "./attempt.ts";
import { deferApply } from "./when-ready.ts";

/** Why an apply went no further, with the facts that were in hand, and what the plan comment is to show of it. */
export type Stop = Obstacle & { pr?: PullContext; showing?: Showing; isOurFault?: boolean };

/** Ends an apply command in its one comment, and brings the PR into line. */
export async function reportApply(job: Job, stop: Stop): Promise<Effects> {
  const pr = stop.pr ?? (await snapshotPull(job));
  const deferred = await deferApply(job, pr, stop);
  if (deferred) return deferred;
  const settled = await settle(job, pr, stop.showing);
  const record = settled.record ?? pr.record;
  const roots = withRepairsDue(endedRoots(job.run), record);
  const told = { ...job.run, roots: withRepairsDue(job.run.roots, record) };
  const { reply, outcome } = applyReply(told, stop, applyFooter(job, record, job.run.roots));

  const locks = await passingLockEnds(job, record);
  const isOutdated = record.roots.some(
    ({ lastPlanTry }) => lastPlanTry?.isOutdated || (lastPlanTry && lastPlanTry.head !== record.head),
  );
  const isPlanDue = isOutdated || awaitingRepairPlan(record).length > 0;
  return combine(stop.isOurFault ? withErrorStatus(settled) : settled, replied(job, reply, outcome), {
    locks,
    followUps: [...(isPlanDue ? [syncRun(record.ref)] : []), ...driftChecks(record, roots)],
    run: { roots },
  });
}

/** The same from the store alone, since `why` keeps leadline from looking at the PR. A later look mends the status. */
export async function reportStoredApply(job: Job, why: Text): Promise<Effects> {
  if (job.run.attempt) await concludeUnverified(job, job.run.attempt, why);
  await endDrain(job);
  const { ref, head, id } = job.run;
  const footer = join(
    [md`leadline could not look at this ${nounOf({ head: head ?? "" })} afterwards. ${why}`, detailsLink(job)],
    " ",
  );
  const { reply, outcome } = applyReply(job.run, { reason: why }, footer);
  const error = toStatus("leadline/apply", ["error", md`leadline could not look at the PR after its apply: ${why}`]);
  const status = { ...error, url: runUrl(job, id) };
  return combine({ messages: head ? [{ ref, op: "status", sha: head, status }] : [] }, replied(job, reply, outcome), {
    followUps: [syncRun(ref)],
    run: { roots: endedRoots(job.run) },
  });
}

/** No repair plan follows on a PR that was closed or pushed to meanwhile. */
export function withRepairsDue<Root extends RunRoot>(roots: readonly Root[], record: PullRecord): Root[] {
  const due = new Set(awaitingRepairPlan(record).map(({ root }) => root.name));
  return roots.map((root) =>
    root.verification?.remedy === "repair" && !due.has(root.name)
      ? { ...root, verification: { ...root.verification, remedy: undefined } }
      : root,
  );
}

function endedRoots({ roots }: Run): RunRoot[] {
  return roots.map((root) => (root.outcome === "waiting" ? { ...root, outcome: "not applied" } : root));
}

/** It stands until the PR is next looked at, which finds the root as ready as it was. */
function withErrorStatus(settled: Effects): Effects {
  const error = toStatus("leadline/apply", ["error", md`leadline could not start the apply: ask for it again`]);
  const messages = settled.messages?.map((message) =>
    message.op === "status" && message.status.context === error.context
      ? { ...message, status: { ...message.status, ...error } }
      : message,
  );
  return { ...settled, messages };
}

/** An apply of the default branch, from a merged PR or from the issue itself, should close its drift issues. */
function driftChecks({ ref, state, repair }: PullRecord, roots: readonly RunRoot[]): NewRun[] {
  const applied = roots.filter(({ verification }) => verification).map(({ name }) => name);
  if ((state === "open" && !repair) || applied.length === 0) return [];
  return [repoRun(ref.repo, { kind: "drift", roots: applied })];
}

export function applyFooter(job: Job, record: PullRecord, roots: readonly RunRoot[]): Text {
  const others = outstandingRoots(record).filter(({ root }) => !roots.some(({ name }) => name === root.name));
  const left = others.length > 0 ? whatIsLeft(others) : empty;
  const merge = isDone(record) && record.state === "open" ? lastStep(record) : empty;
  const blind = roots.find(({ unchecked, verification }) => unchecked && verification)?.unchecked;
  const workloads = blind ? md`Workloads were not checked before the apply. ${blind}` : empty;
  return join([workloads, left, merge, detailsLink(job)], " ");
}

/** A root that had no changes, and comes after an applied one, most often needs nothing. */
function whatIsLeft(entries: readonly RootRecord[]): Text {
  const names = entries.map(({ root }) => root.name);
  return entries.every(({ lastPlanTry, plan }) => lastPlanTry?.isOutdated && plan?.hasChanges === false)
    ? md`leadline plans ${series(names, { max: 8 })} once more, and comments only if that finds changes or fails.`
    : md`Not done yet: ${series(names, { max: 8 })}. The plan comment says what each needs.`;
}

function lastStep({ repair, automerge }: PullRecord): Text {
  if (repair) return md`This issue closes once a last check finds no drift.`;
  if (automerge) return md`${"automerge"} merges this PR next, which ends its root lock.`;
  return md`This PR can be merged, which ends its root lock.`;
}

function detailsLink(job: Job): Text {
  const url = runUrl(job, job.run.id);
  return url ? small(link(md`details`, url)) : empty;
}
