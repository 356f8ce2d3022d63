import { randomBytes } from "node:crypto";
import { pullsLinkingTo, pullsWithHead } from "../../adapters/store/pulls.ts";
import type { Verdict } from "../../core/gates/gate.ts";
import { blockersOf, judgeGates } from "../../core/gates/gates.ts";
import type { Message } from "../../core/model/message.ts";
import { isSameOwner, type PullRef, type Status } from "../../core/model/pull.ts";
import { type PullRecord, stateLocations } from "../../core/record/record.ts";
import { mergeRun, type NewRun, repoRun, syncRun } from "../../core/record/run.ts";
import { type Showing, type Shown, showPlans } from "../../core/record/showing.ts";
import { isDone, isMergeable, outstandingRoots } from "../../core/record/standing.ts";
import { planFooter, type Setting, verdictList } from "../../core/report/footer.ts";
import { approvalNotices, holdNotices, leaderNotices } from "../../core/report/notices.ts";
import { noticeMessage } from "../../core/report/reply.ts";
import { planComment } from "../../core/summary/comment.ts";
import { applyStatus, companionStatus, leftAloneStatuses, planStatus } from "../../core/report/statuses.ts";
import { unplannableKey, unplannableNotices } from "../../core/report/unplannable-notice.ts";
import { md } from "../../core/text/text.ts";
import { type Effects, type Job, runUrl } from "../job.ts";
import { dropDeadPlans } from "../vault.ts";
import { reviewAutomerge } from "./automerge.ts";
import { withCurrentCompanions } from "./companions.ts";
import { gatherFacts, gateFacts, withFacts } from "./facts.ts";
import { endLocksOfClosedPulls } from "./locks.ts";
import { reviewWaits } from "./waiting.ts";
import type { PullContext, PullFacts } from "./context.ts";

/** How every run on a PR ends: its record, statuses, plan comment and linked PRs are brought into line. */
export async function settle(job: Job, pr: PullContext, showing?: Showing): Promise<Effects> {
  const { stored } = pr;
  const { config } = pr.rules;
  const facts = pr.facts ?? (await gatherFacts(job, pr));
  const isWaiting = facts.leaders.some(({ state }) => state !== "done");
  const hasWaited = pr.record.hasWaited || isWaiting;
  const judged = { ...withFacts(pr.record, facts), hasWaited, isWaiting };
  const { record: posted, shown: plans } = withComment({ record: judged, shown: pr.shown }, facts, showing);
  const shown = plans && (await withCurrentCompanions(job, pr.pull, plans));
  await endLocksOfClosedPulls(job, stateLocations(posted));
  const { waiting, ...waits } = await reviewWaits(job, { ...pr, record: posted }, facts);
  const { automerge, ...merging } = await reviewAutomerge(job, { ...pr, record: posted }, facts);
  const record = { ...waits.record, automerge };
  const { ref } = record;

  const roots = record.isManaged ? outstandingRoots(record) : [];
  const gates = await gateFacts(job, { ...pr, record }, facts, roots);
  const verdicts = roots.length + record.problems.length > 0 ? judgeGates(gates) : merging.verdicts;
  const others = { leaders: facts.leaders, twins: await twinsOf(job, record), waiting };
  const setting = { isDrained: config.pools.drain, waiting };
  const statuses = [
    // First, so that a PR which has to wait is never all green for a moment.
    ...(hasWaited ? [companionStatus(facts.leaders)] : []),
    ...(record.isManaged
      ? [planStatus(record, config), applyStatus(record, config, blockersOf(verdicts), others)]
      : []),
    ...(hasLeft(stored, record) ? leftAloneStatuses(record) : []),
  ];
  const notices = [
    ...(job.run.request.kind === "sync" ? unplannableNotices(record, config) : []),
    ...approvalNotices(record, gates.approvals, facts.approval),
    ...(record.state === "open" ? holdNotices(record, facts.acts, facts.holders) : []),
    ...(hasWaited && record.state === "open" ? leaderNotices(facts.leaders) : []),
  ];
  const keysOf = (one: PullRecord): string[] => [one.comment?.key ?? [], unplannableKey(one) ?? []].flat();
  const replaced = stored ? keysOf(stored).filter((key) => !keysOf(record).includes(key)) : [];
  return {
    record,
    shown: shown ? { ...shown, gates: planFooter({ record, shown }, verdicts, setting) } : null,
    history: { originals: facts.unseen },
    run: { remarks: verdictList(verdicts) },
    secrets: dropDeadPlans(stored?.roots ?? [], record),
    // Statuses go first, so that whoever reads a comment finds them true.
    messages: [
      ...statuses.map((status) => statusMessage(job, record, status)),
      ...planMessages(job, { record, shown }, verdicts, setting),
      ...replaced.map((key): Message => ({ ref, op: "collapse", key })),
      ...notices.map(({ key, text }) => noticeMessage(ref, key, text)),
      ...waits.messages,
    ],
    followUps: [
      ...waits.followUps,
      ...(merging.isDue ? [mergeRun(ref)] : []),
      ...(await linkedFollowUps(job, stored, record)),
      ...checkIfRepaired(stored, record),
    ],
  };
}

/** A drift issue's own plan or verification may be the first to find the root clean. Only a check closes it. */
function checkIfRepaired(stored: PullRecord | undefined, record: PullRecord): NewRun[] {
  const [entry] = record.roots;
  if (!record.repair || entry?.plan?.hasChanges !== false) return [];
  const isNew = entry.lastPlanTry?.at !== stored?.roots[0]?.lastPlanTry?.at;
  return isNew ? [repoRun(record.ref.repo, { kind: "drift", roots: [entry.root.name] })] : [];
}

/** A look at the PRs that link to this one, are linked by it or share its head, if what they see has changed. */
export async function linkedFollowUps(job: Job, stored: PullRecord | undefined, record: PullRecord): Promise<NewRun[]> {
  const hasChanged = (seen: (one: PullRecord) => unknown): boolean =>
    !stored || JSON.stringify(seen(stored)) !== JSON.stringify(seen(record));
  const refs: PullRef[] = [];
  if (hasChanged((one) => [one.state, one.links, one.state === "merged" && isDone(one)])) {
    const named = [...(stored?.links ?? []), ...record.links].map(({ ref }) => ref);
    refs.push(
      ...named.filter((ref) => isSameOwner(ref, record.ref)),
      ...(await pullsLinkingTo(job.store.db, record.ref)),
    );
  }
  if (hasChanged((one) => [one.state, one.head, one.isManaged, isMergeable(one)])) {
    for (const one of stored && stored.head !== record.head ? [stored, record] : [record]) {
      refs.push(...(await twinsOf(job, one)).map(({ ref }) => ref));
    }
  }
  return refs.map((ref) => syncRun(ref));
}

/** A status belongs to a commit, so open PRs with one head share it. */
async function twinsOf(job: Job, record: PullRecord): Promise<PullRecord[]> {
  return (await pullsWithHead(job.store.db, record)).filter(({ state }) => state === "open");
}

/** Whether this head, which has our statuses, was just retargeted to a branch that leadline leaves alone. */
function hasLeft(stored: PullRecord | undefined, { isManaged, head, roots }: PullRecord): boolean {
  return !isManaged && roots.length > 0 && stored?.isManaged === true && stored.head === head;
}

function withComment(last: Shown, facts: PullFacts, showing: Showing | undefined): Shown {
  const { comment, roots } = last.record;
  if (roots.every(({ unplannable }) => unplannable))
    return { record: { ...last.record, comment: undefined }, shown: undefined };
  if (!comment || facts.planComment === "intact") return showing ? showPlans(last, showing) : last;

  const warning = md`⚠️ Someone edited the last plan comment, so it is posted again and must be approved again.`;
  const revision = randomBytes(8).toString("hex");
  const again = showing ?? { runId: comment.runId, opening: last.shown?.opening ?? [], reports: new Map(), revision };
  const opening = facts.planComment === "edited" ? [warning, ...again.opening] : again.opening;
  return showPlans(last, { ...again, opening, how: "post" });
}

function statusMessage(job: Job, { ref, head, comment, roots }: PullRecord, status: Status): Message {
  const applyRunId = roots.findLast(({ applied }) => applied?.head === head)?.applied?.runId;
  const runIds = { "leadline/plan": comment?.runId, "leadline/apply": applyRunId ?? comment?.runId };
  const runId = status.context === "leadline/companion" ? undefined : runIds[status.context];
  return { ref, op: "status", sha: head, status: { ...status, url: runId && runUrl(job, runId) } };
}

function planMessages(job: Job, { record, shown }: Shown, verdicts: readonly Verdict[], setting: Setting): Message[] {
  if (!record.comment || !shown) return [];
  const { key, revision, runId } = record.comment;
  const url = runUrl(job, runId);
  const footer = planFooter({ record, shown }, verdicts, { ...setting, runUrl: url });
  const text = planComment({ roots: shown.reports, opening: shown.opening, footer, runUrl: url });
  const kind = shown.reports.every(({ state }) => state === "failed") ? "error" : "plan";
  return [{ ref: record.ref, op: "comment", key, revision, kind, text: text.markdown }];
}
