import { heldLocks } from "../../adapters/store/locks.ts";
import { isGreen } from "../../core/checks/verification.ts";
import type { Blocker } from "../../core/gates/gate.ts";
import type { PullRecord } from "../../core/record/record.ts";
import { type NewRun, type RunOutcome, type RunRoot, repoRun, syncRun } from "../../core/record/run.ts";
import { isDone, outstandingRoots } from "../../core/record/standing.ts";
import { applyComment, verifyComment } from "../../core/report/apply/comment.ts";
import { errorReply, gateRefusal, type Reply } from "../../core/report/reply.ts";
import { toStatus } from "../../core/report/statuses.ts";
import { small } from "../../core/text/blocks.ts";
import { empty, join, link, md, series, type Text } from "../../core/text/text.ts";
import { combine, type Effects, type Job, replied, runUrl } from "../job.ts";
import { lockEnds } from "../pull/locks.ts";
import { settle } from "../pull/settle.ts";
import type { PullContext } from "../pull/context.ts";
import { snapshotPull } from "../pull/load.ts";

/** Why an apply went no further, with the facts that were in hand. */
export type Stop = {
  pr?: PullContext;
  blockers?: Blocker[];
  isReplanned?: boolean;
  reason?: Text;
  isOurFault?: boolean;
};

/** Ends an apply command in its one comment, whether it applied all, some or none of its roots. */
export async function reportApply(job: Job, stop: Stop): Promise<Effects> {
  const pr = stop.pr ?? (await snapshotPull(job));
  const settled = await settle(job, pr);
  const record = settled.record ?? pr.record;
  const { reply, outcome } = replyTo(job, record, stop);

  // Once a PR is closed or merged, its locks last only as long as its apply.
  const locks =
    record.state === "open" ? [] : lockEnds(await heldLocks(job.store.db, record.ref), record, record.state);
  const isOutdated = record.roots.some(
    ({ lastPlanTry }) => lastPlanTry?.isOutdated || (lastPlanTry && lastPlanTry.head !== record.head),
  );
  const roots = job.run.roots.map(
    (root): RunRoot => (root.outcome === "waiting" ? { ...root, outcome: "not applied" } : root),
  );
  return combine(stop.isOurFault ? withErrorStatus(settled) : settled, replied(job, reply, outcome), {
    locks,
    followUps: [...(isOutdated ? [syncRun(record.ref)] : []), ...driftChecks(record, roots)],
    run: { roots },
  });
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

/** A PR that was merged unapplied may have opened drift issues, which its apply should close. */
function driftChecks({ ref, state }: PullRecord, roots: readonly RunRoot[]): NewRun[] {
  const applied = roots.filter(({ verification }) => verification).map(({ name }) => name);
  if (state === "open" || applied.length === 0) return [];
  return [repoRun(ref.repo, { kind: "drift", roots: applied })];
}

export function worstOutcome(roots: readonly RunRoot[]): RunOutcome {
  const outcomes = roots.flatMap(({ verification }) => verification?.outcome ?? []);
  return outcomes.find((outcome) => !isGreen(outcome)) ?? (outcomes.includes("warnings") ? "warnings" : "verified");
}

export function applyFooter(job: Job, record: PullRecord, roots: readonly RunRoot[]): Text {
  const others = outstandingRoots(record)
    .map(({ root }) => root.name)
    .filter((name) => !roots.some((root) => root.name === name));
  const left =
    others.length > 0 ? md`Not done yet: ${series(others, { max: 8 })}. The plan comment says what each needs.` : empty;
  const merge =
    isDone(record) && record.state === "open" ? md`This PR can be merged, which ends its root lock.` : empty;
  const url = runUrl(job, job.run.id);
  return join([left, merge, url ? small(link(md`details`, url)) : empty], " ");
}

function replyTo(job: Job, record: PullRecord, stop: Stop): { reply: Reply; outcome: RunOutcome } {
  const { run } = job;
  const asker = run.request.kind === "command" ? run.request.ask.by.login : "";
  const done = run.roots.flatMap(({ name, verification, planId = "", approvers = [], failure }) =>
    verification ? [{ name, planId, approvers, asker, failure, verification }] : [],
  );
  if (done.length === 0) return replyToNothingApplied(job, stop);

  const footer = applyFooter(job, record, run.roots);
  const unreached = run.roots
    .filter(({ verification }) => !verification)
    .map((root) => ({ name: root.name, reason: whyLeft(root, run.roots, stop) }));
  const ranTofu = unreached.length > 0 || done.some(({ verification }) => verification.apply);
  const text = ranTofu ? applyComment({ roots: done, unreached, footer }) : verifyComment({ roots: done, footer });
  return { reply: { kind: "apply", text }, outcome: worstOutcome(run.roots) };
}

function replyToNothingApplied(
  { run }: Job,
  { blockers, isReplanned, reason }: Stop,
): { reply: Reply; outcome: RunOutcome } {
  if (blockers) {
    const opening = isReplanned ? md`It was planned again first, and the plan comment now shows the result.` : empty;
    return { reply: gateRefusal(run, blockers, opening), outcome: "refused" };
  }
  const failure = run.roots.find((root) => root.failure)?.failure ?? reason;
  if (failure)
    return { reply: errorReply(md`The apply could not start`, [failure, md`Nothing was changed.`]), outcome: "failed" };
  const text = md`Planned again first, and no changes are left, so nothing was applied.`;
  return { reply: { kind: "notice", text }, outcome: "no changes" };
}

function whyLeft(root: RunRoot, roots: readonly RunRoot[], { blockers, reason }: Stop): Text {
  if (root.outcome === "no changes") return md`Planned again, it has no changes.`;
  if (root.outcome === "unstarted")
    return md`Its apply could not start. Comment ${`/apply ${root.name}`} to try again.`;
  const isNext = roots.find(({ outcome }) => outcome === "waiting") === root;
  const own = blockers
    ? join(
        blockers.slice(0, 3).flatMap((blocker) => [blocker.reason, blocker.next]),
        " ",
      )
    : reason;
  return isNext && own ? own : md`A root before it did not finish.`;
}
