import { z } from "zod";
import { type ApprovalFacts, barOf, judgeWaiver, ownersOf, type RootApproval } from "../core/approval/judge.ts";
import { readArguments, selectorsOf, splitWords, type Typed } from "../core/command-syntax/arguments.ts";
import { type Ask, type RootSelector, rootSelectorSchema } from "../core/model/command.ts";
import { objection, suggestionsText } from "../core/gates/approval.ts";
import { type PullRecord, type RootRecord, shortSha, withRoot } from "../core/record/record.ts";
import { typedGlob } from "../core/roots/select.ts";
import { join, md, prose, series, type Text } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { combine, type Effects, type Job, replied } from "../runs/job.ts";
import { noteFacts } from "../runs/pull/facts.ts";
import { wasThereWhenAsked } from "../runs/pull/pushes.ts";
import { settle } from "../runs/pull/settle.ts";
import { namedEntries } from "../runs/pull/named-roots.ts";
import type { CommandSpec } from "./command.ts";
import type { PullContext } from "../runs/pull/context.ts";

const maxReasonLength = 300;

const args = z.object({ root: rootSelectorSchema, reason: z.string() });

export const waive: CommandSpec<z.infer<typeof args>> = {
  name: "waive",
  usage: "/waive ROOT REASON",
  does: "Lets an approver record that a root was handled by hand, or accept its failed verification. It applies nothing",
  parse,
  args,
  who: "approver",
  effect: "none",
  isAudited: true,
  needs: "plannable pull",
  run,
};

/** The reason is free text, so only the words before it are read as arguments. */
function parse({ rest, refuse }: Typed): z.infer<typeof args> {
  const value = /(?:"[^"]*"|`[^`]*`|\S+)/.source;
  const selector = new RegExp(`^((?:--?\\w+[ =])?${value}(?: (?:-w|--workspace)[ =]${value})?) (.+)$`);
  const [, typed = "", said = ""] = selector.exec(rest) ?? [];
  const pr = readArguments(splitWords(typed.replace(/:$/, "")), refuse);
  const [root, other] = selectorsOf(pr);
  const reason = said.replace(/^[-–—:] /, "");
  if (!root || pr.flags.length > 0 || reason.startsWith("-"))
    throw refuse(md`${"/waive"} needs a root and then a reason.`);
  if (other) throw refuse(md`${"/waive"} takes one root at a time.`);
  return { root, reason };
}

async function run(job: Job, pr: PullContext, command: z.infer<typeof args>, ask: Ask): Promise<Effects> {
  const { head, repair } = pr.record;
  if (repair) {
    const next = md`To keep what the cloud has, change the code in a PR. This issue closes once the two agree.`;
    throw new UserError(md`A drift issue holds up no merge, so there is nothing to waive.`, { next });
  }
  const named = entriesToWaive(pr, command.root);
  if (!(await wasThereWhenAsked(job, pr, ask))) {
    const next = md`Read it, then comment ${"/waive"} again.`;
    throw new UserError(md`Commit ${shortSha(head)} was pushed after this was asked.`, { next });
  }

  const reason = command.reason.slice(0, maxReasonLength);
  const entries = named.map((entry) => ({
    ...entry,
    waivers: [...entry.waivers.filter((waiver) => waiver.head === head), { ask, head, reason }],
  }));
  const record = entries.reduce(withRoot, pr.record);
  const facts = await noteFacts(job, { ...pr, record });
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
  const outcomeOf = (isCovered: boolean): "waived" | "partly waived" => (isCovered ? "waived" : "partly waived");
  const roots = judged.map(({ name, approvers, isCovered }) => ({ name, outcome: outcomeOf(isCovered), approvers }));
  const settled = await settle(job, { ...pr, record, facts });
  return combine(settled, replied(job, { kind: "notice", text }, outcomeOf(!lacking)), { run: { roots } });
}

/** One root, or all that a glob matches of what leadline cannot plan. */
function entriesToWaive(pr: PullContext, selector: RootSelector): RootRecord[] {
  const matches = typedGlob("name" in selector ? selector.name : selector.dir);
  const unplannable = pr.record.roots.filter((entry) => entry.unplannable && matches(entry.root.name));
  if (unplannable.length > 0) return unplannable;
  const named = namedEntries(pr, [selector]);
  if (named.length === 1) return named;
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
