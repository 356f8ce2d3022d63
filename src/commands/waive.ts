import { type ApprovalFacts, barOf, judgeWaiver, ownersOf, type RootApproval } from "../core/approval/judge.ts";
import type { Command, RootSelector } from "../core/commands/command.ts";
import { objection, suggestionsText } from "../core/gates/approval.ts";
import { type PullRecord, type RootRecord, shortSha, withRoot } from "../core/model/record.ts";
import type { Ask } from "../core/model/run.ts";
import { join, md, prose, series, type Text } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { combine, type Effects, type Job, replied } from "../runs/job.ts";
import { gatherFacts } from "../runs/pull/facts.ts";
import { wasThereWhenAsked } from "../runs/pull/pushes.ts";
import type { Case } from "../runs/pull/record.ts";
import { settle } from "../runs/pull/settle.ts";
import { namedEntries } from "../runs/pull/named-roots.ts";

const maxReasonLength = 300;

export async function waive(job: Job, found: Case, command: Command & { name: "waive" }, ask: Ask): Promise<Effects> {
  const { head } = found.record;
  const named = entriesToWaive(found, command.root);
  if (!(await wasThereWhenAsked(job, found.view, ask))) {
    const next = md`Read it, then comment ${"/waive"} again.`;
    throw new UserError(md`Commit ${shortSha(head)} was pushed after this was asked.`, { next });
  }

  const reason = command.reason.slice(0, maxReasonLength);
  const entries = named.map((entry) => ({
    ...entry,
    waivers: [...entry.waivers.filter((waiver) => waiver.head === head), { ask, head, reason }],
  }));
  const record = entries.reduce(withRoot, found.record);
  const facts = await gatherFacts(job, { ...found, record });
  const judged = entries.map((entry) => requireStanding(entry, record, facts.approval, ask.by.login));

  const names = series(
    entries.map(({ root }) => root.name),
    { max: 10 },
  );
  const approvers = [...new Set(judged.flatMap((waiver) => waiver.approvers))];
  const lacking = judged.find(({ isCovered }) => !isCovered);
  const text = lacking
    ? md`The waiver of ${names} by ${ask.by.login} is noted. ${whoElse(lacking)}`
    : md`${names} ${entries.length > 1 ? md`are` : md`is`} waived by ${series(approvers)} for commit ${shortSha(head)}: ${prose(reason)}\n\nNothing was applied. A push ends the waiver.`;
  const outcomeOf = (isCovered: boolean): string => (isCovered ? "waived" : "partly waived");
  const roots = judged.map(({ name, approvers, isCovered }) => ({ name, outcome: outcomeOf(isCovered), approvers }));
  const settled = await settle(job, { ...found, record }, facts);
  return combine(settled, replied(job, { kind: "notice", text }, outcomeOf(!lacking)), { run: { roots } });
}

/** One root, or all that a glob matches of what leadline cannot plan. */
function entriesToWaive(found: Case, selector: RootSelector): RootRecord[] {
  const named = namedEntries(found, [selector]);
  if (named.length === 1 || named.every(({ unplannable }) => unplannable)) return named;
  throw new UserError(md`That names more than one root.`, { next: md`Waive each by its name.` });
}

/** Throws unless this person's waiver counts. */
function requireStanding(entry: RootRecord, record: PullRecord, facts: ApprovalFacts, login: string): RootApproval {
  const waiver = judgeWaiver(entry, record, facts);
  if (!waiver.approvers.includes(login)) {
    const otherwise = ownersOf(entry, record, facts).has(login)
      ? md`it was edited or withdrawn, or the links have changed.`
      : md`they are not an approver of it.`;
    const why = barOf(login, facts) ?? otherwise;
    throw new UserError(md`The waiver of ${waiver.name} by ${login} does not count: ${why}`, { next: whoElse(waiver) });
  }
  if (waiver.objectors.length > 0) {
    const blocker = objection(waiver.objectors);
    throw new UserError(blocker.reason, blocker);
  }
  return waiver;
}

function whoElse({ coverage }: RootApproval): Text {
  return coverage.suggestions.length > 0
    ? md`It needs ${"/waive"} from ${suggestionsText(coverage.suggestions)}.`
    : join(coverage.problems.slice(0, 3), " ");
}
