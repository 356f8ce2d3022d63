import { isOnItsWay, revisionsShown } from "../../adapters/store/receipts.ts";
import { isAfter } from "../../core/approval/timeline.ts";
import type { Blocker } from "../../core/gates/gate.ts";
import { canWaitOut } from "../../core/gates/gates.ts";
import type { Ask } from "../../core/model/command.ts";
import { rootNamed, type RootRecord } from "../../core/record/record.ts";
import { hasBegunApplying, hasHadItsTurn, hasWaited, type RunRoot, waitOf } from "../../core/record/run.ts";
import { bindingOf, changedRest, planToWaitFor, rivalsOf, withWaiting } from "../../core/record/waiting.ts";
import { waitingText, whoseCommand } from "../../core/report/waiting.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { combine, type Effects, type Job, NotYet, replied } from "../job.ts";
import type { PullContext } from "../pull/context.ts";
import { settle } from "../pull/settle.ts";
import { uncancelledWaits, whyWaitEnds } from "../pull/waiting.ts";
import type { Stop } from "./report.ts";

/** Ties each root to the plan that stood on the PR when the command was given. One without a plan is left to the gates. */
export async function bindToPlans(job: Job, pr: PullContext, roots: readonly RunRoot[], ask: Ask): Promise<RunRoot[]> {
  const { record } = pr;
  const bound: RunRoot[] = [];
  for (const root of roots) {
    const entry = rootNamed(record, root.name);
    // Also where the last try failed, since the next may bring that plan back.
    if (entry.plan?.hasChanges || entry.plan?.lockedBy) await requireSeen(job, pr, entry, ask);
    bound.push(root.outcome === "waiting" ? { ...root, boundTo: bindingOf(entry) } : root);
  }
  return bound;
}

async function requireSeen({ store }: Job, { record }: PullContext, entry: RootRecord, ask: Ask): Promise<void> {
  const { name } = entry.root;
  const planId = planToWaitFor(entry);
  if (planId === undefined) {
    const next = md`It is made again when that lock ends. Read it then, and ask again.`;
    throw new UserError(md`The plan for ${name} was made under another PR's root lock, so it cannot be waited for.`, {
      next,
    });
  }
  const posted = await revisionsShown(store.db, record.ref);
  const isSeen = entry.shown.some(({ fingerprint, wasApplied, revision }) => {
    const moment = posted.get(revision);
    return (wasApplied || fingerprint.id === planId) && moment !== undefined && isAfter(ask, moment);
  });
  if (isSeen) return;
  if (record.comment && (await isOnItsWay(store.db, record.ref, record.comment.revision)))
    throw new NotYet("GitHub has not yet said when the plan was posted.");
  const next = md`Read the latest plan comment, then ask again.`;
  throw new UserError(md`This was asked before the plan for ${name} was posted.`, { next });
}

/** The binding is one more gate, for the roots that have yet to be applied. An approval may cover more than it does. */
export async function bindingBlockers(job: Job, pr: PullContext): Promise<Blocker[]> {
  const wait = waitOf({ ...job.run, roots: job.run.roots.filter((root) => !hasHadItsTurn(root)) });
  const why = wait && (changedRest(job.run, pr.record) ?? (await whyWaitEnds(job, pr, wait)));
  if (!why) return [];
  const next = md`Read the plan comment.`;
  return [{ state: "unmet", reason: md`What was asked for no longer stands, because ${why}.`, next }];
}

/** Stores a `--when-ready` that only gates hold back. Undefined if the run has to be reported as any other. */
export async function deferApply(job: Job, pr: PullContext, stop: Stop): Promise<Effects | undefined> {
  const { blockers = [], opening, showing } = stop;
  const wait = waitOf(job.run);
  if (!wait || hasBegunApplying(job.run) || !canWaitOut(blockers)) return undefined;

  const standing = await uncancelledWaits(job, pr.record);
  const rivals = rivalsOf(wait, withWaiting(pr.record, standing));
  const run = { outcome: "deferred", roots: [] } satisfies Effects["run"];
  const later = rivals.find(({ ask }) => ask.commentId > wait.ask.commentId);
  if (later) {
    const text = md`A later command takes the place of this one: ${whoseCommand(later)}.`;
    return combine(await settle(job, pr, showing), replied(job, { kind: "notice", text }, "cancelled"), {
      run: { roots: [] },
    });
  }

  const record = withWaiting(pr.record, [...standing.filter((other) => !rivals.includes(other)), wait]);
  const settled = await settle(job, { ...pr, record }, showing);
  const isAgain = hasWaited(job.run);
  // What only an apply sees, such as the workloads that a stage strands, would start and stop it for ever.
  if (isAgain && !settled.record?.waitingApplies?.includes(wait)) return undefined;
  if (isAgain && !opening && rivals.length === 0) return combine(settled, { run });
  const text = waitingText(wait, { blockers, opening }, rivals);
  return combine(settled, replied(job, { kind: "notice", text }, run.outcome), { run });
}
