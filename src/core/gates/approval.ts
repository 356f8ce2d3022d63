import type { Rejection, RootApproval } from "../approval/judge.ts";
import type { Suggestion } from "../owners/coverage.ts";
import { distinct } from "../owners/ownership.ts";
import { shortId } from "../record/record.ts";
import { bullets, lines } from "../text/blocks.ts";
import { empty, join, md, own, series, type Text } from "../text/text.ts";
import type { Blocker, GateFacts, Verdict } from "./gate.ts";

/** Roots that stand the same are told of together. */
export function approval({ approvals }: GateFacts): Verdict[] {
  const alike = Map.groupBy(approvals, (root) => JSON.stringify(verdictOf(root, empty)));
  const verdicts = [...alike.values()].flatMap((group) => {
    const names = group.map(({ name }) => name);
    const scope = alike.size > 1 ? md` for ${series(names, { max: 4 })}` : empty;
    return group[0] ? [verdictOf(group[0], scope)] : [];
  });
  const objectors = [...new Set(approvals.flatMap((root) => root.objectors))];
  const warnings = distinct(approvals.flatMap(({ coverage }) => coverage.warnings));
  return [
    ...verdicts,
    ...(objectors.length > 0 ? [objection(objectors)] : []),
    ...warnings.slice(0, 3).map((note): Verdict => ({ state: "warning", note })),
  ];
}

export function rejectionText({ login, reason }: Pick<Rejection, "login" | "reason">): Text {
  return md`The approval by ${login} does not count: ${reason}`;
}

/** "one of `alice`, `carol` (`OWNERS`)". The names are code, so nobody is pinged. */
export function suggestionsText(suggestions: readonly Suggestion[]): Text {
  const each = suggestions.map(({ count, logins, sources }) => {
    const names = logins.length > 8 ? series(logins, { max: 8 }) : join(logins, ", ");
    const who = count >= logins.length ? series(logins) : md`${count === 1 ? md`one` : count} of ${names}`;
    return md`${who} (${join(sources.slice(0, 2), ", ")})`;
  });
  return series(each, { max: 5 });
}

/** For the apply's comment, if it runs on a follow-up. */
export function followUpText({ followUp }: RootApproval): Text | undefined {
  if (!followUp) return undefined;
  const { lenders, planIds, differences } = followUp;
  const rest = differences.length > 10 ? [md`and ${differences.length - 10} more`] : [];
  const opening = md`**It ran on a follow-up:** ${series(lenders, { max: 5 })} approved ${plansText(planIds)} with ${"/approve follow-ups"}.`;
  if (differences.length === 0) return md`${opening} It wrote no other values than that plan.`;
  return lines([md`${opening} Since that plan:`, bullets([...differences.slice(0, 10), ...rest])]);
}

function plansText(ids: readonly string[]): Text {
  return md`${ids.length > 1 ? md`plans` : md`plan`} ${series(ids.map(shortId), { max: 5 })}`;
}

function fixesText(untilMs: number): Text {
  const time = new Date(untilMs).toISOString().slice(0, 16).replace("T", " ");
  return md`. The author's small fixes are covered until ${own(time)} UTC`;
}

function verdictOf(root: RootApproval, scope: Text): Verdict {
  const { isCovered, approvers, coverage, rejections, followUp, followUpsUntil } = root;
  const fixes = followUpsUntil === undefined ? empty : fixesText(followUpsUntil);
  const lent = followUp ? md`, as a follow-up to ${plansText(followUp.planIds)}` : empty;
  if (isCovered) return { state: "met", note: md`Approved by ${series(approvers, { max: 8 })}${scope}${lent}${fixes}` };
  const rejected = join(rejections.slice(0, 3).map(rejectionText), " ");
  if (coverage.problems.length > 0 || coverage.suggestions.length === 0) {
    const reason = join([md`Approval${scope} is blocked.`, ...coverage.problems.slice(0, 3)], " ");
    const mend = coverage.broken.length > 0 ? md`Owners are read from the default branch, so mend that there.` : empty;
    return { state: "unknown", reason, next: join([mend, rejected], " ") };
  }
  const missing = approvers.length > 0 && coverage.uncovered.length > 0;
  const paths = missing ? md`, to cover ${series(coverage.uncovered, { max: 3 })}` : empty;
  const reason = md`Needs ${"/approve"}${scope} from ${suggestionsText(coverage.suggestions)}${paths}.`;
  return { state: "unmet", reason, next: rejected };
}

export function objection(objectors: readonly string[]): Blocker {
  return {
    state: "unmet",
    reason: md`Changes are requested by ${series(objectors, { max: 5 })}.`,
    next: md`Ask them to approve, or have that review dismissed.`,
  };
}
