import type { RepoConfig } from "../config/repo-config.ts";
import { noCommit } from "../model/pull.ts";
import type { PullRecord, RootRecord, Waiver } from "../record/record.ts";
import { postedPlans } from "../record/succession.ts";
import { noAccess } from "../owners/access.ts";
import { type Coverage, coverage } from "../owners/coverage.ts";
import { approversOf, approversOfRoot, distinct, type Ownership } from "../owners/ownership.ts";
import { md, type Text } from "../text/text.ts";
import { type FollowUp, followUpsEnd, judgeFollowUp } from "./follow-ups.ts";
import type { ReviewerState } from "./reviewer-states.ts";
import { isAfter } from "./timeline.ts";
import { type Flaw, flawOf, isPinnedTo, type Past, termsFlaw } from "./validity.ts";

export type ApprovalFacts = {
  rules: RepoConfig["approval"];
  /** Knows the access of everyone who has approved, waived or objected. */
  ownership: Ownership;
  /** Paths that include each root's own files. */
  files: readonly string[];
  author: string;
  /** Whoever pushed a change to the diff. */
  pushers: readonly string[];
  /** Whoever set a coding agent to work on this PR. */
  prompters: readonly string[];
  /** Whoever asked for a `--replace` in the root that is judged. */
  replacers?: readonly string[] | undefined;
  /** Logins that read like an alias which nobody defined, and that neither write here nor are in the organisation. */
  suspectAliases: readonly string[];
  reviewers: readonly ReviewerState[];
  /** The ids of the comments that stand as they were written. */
  intactComments: ReadonlySet<number>;
  past: Past;
};

export type Rejection = Flaw & { login: string; key: string };

export type RootApproval = {
  name: string;
  isCovered: boolean;
  /** The owners whose word counts. */
  approvers: string[];
  coverage: Coverage;
  rejections: Rejection[];
  /** Set if some of `approvers` count only by their `/approve follow-ups`. */
  followUp?: FollowUp & { lenders: string[] };
  /** Set if approvals with `follow-ups` cover the root by themselves: when the first of them ends. */
  followUpsUntil?: number | undefined;
  /** The owners who have asked for changes. */
  objectors: string[];
};

export function judgeApproval(entry: RootRecord, record: PullRecord, ofPull: ApprovalFacts): RootApproval {
  const facts = { ...ofPull, replacers: entry.replacing && entry.replacers };
  const owners = ownersOf(entry, record, facts);
  const approvers: string[] = [];
  const lent = new Map<string, FollowUp>();
  const ends = new Map<string, number>();
  const rejections: Rejection[] = [];
  for (const { login, approvals } of facts.reviewers.filter((stance) => owners.has(stance.login))) {
    const isForOthers = (planIds: string[]): boolean =>
      !isPinnedTo(planIds, postedPlans(entry)) && record.roots.some((other) => isPinnedTo(planIds, postedPlans(other)));
    const meant = approvals.filter((approval) => approval.name !== "approve" || !isForOthers(approval.planIds));
    const barred = barWithNext(login, facts);
    const results = meant.map((approval) => {
      const flaw = flawOf(approval, entry, facts.past);
      return barred ?? (flaw && (judgeFollowUp(approval, entry, record, facts) ?? flaw));
    });
    const followUp = results.findLast((result) => result !== undefined && "planIds" in result);
    const end = barred ? undefined : followUpsEnd(meant, entry, record, facts);
    if (end !== undefined) ends.set(login, end);
    const [flaw, latest] = [results.at(-1), meant.at(-1)];
    if (results.includes(undefined)) approvers.push(login);
    else if (followUp) lent.set(login, followUp);
    else if (flaw && "reason" in flaw && latest) rejections.push({ ...flaw, login, key: latest.key });
  }
  const coversFixes = ends.size > 0 && cover([...ends.keys()], entry, record, facts).isCovered;
  const followUpsUntil = coversFixes ? Math.min(...ends.values()) : undefined;
  const asShown = cover(approvers, entry, record, facts);
  if (asShown.isCovered || lent.size === 0) return { ...asShown, rejections, followUpsUntil };
  const [lenders, all] = [[...lent.keys()], [...lent.values()]];
  const planIds = [...new Set(all.flatMap((one) => one.planIds))];
  const followUp = { lenders, planIds, differences: distinct(all.flatMap(({ differences }) => differences)) };
  return { ...cover([...approvers, ...lenders], entry, record, facts), rejections, followUp, followUpsUntil };
}

/** A waiver is held to an approval's rules, but is for one head and needs no plan. */
export function judgeWaiver(entry: RootRecord, record: PullRecord, facts: ApprovalFacts): RootApproval {
  const owners = ownersOf(entry, record, facts);
  const holds = ({ ask, head }: Waiver): boolean => {
    const withdrewAt = facts.reviewers.find(({ login }) => login === ask.by.login)?.withdrewAt;
    const isWithdrawn = !facts.intactComments.has(ask.commentId) || (withdrewAt && !isAfter(ask, withdrewAt));
    return head === record.head && !isWithdrawn && !termsFlaw(ask, facts.past);
  };
  const waivers = entry.waivers.filter(holds).map(({ ask }) => ask.by.login);
  const counted = [...new Set(waivers)].filter((login) => owners.has(login) && !barOf(login, facts));
  return { ...cover(counted, entry, record, facts), rejections: [] };
}

/** Everyone who is named for the root, or for a path that its apply needs approved. `barOf` says who does not count. */
export function ownersOf(entry: RootRecord, record: PullRecord, { ownership, files }: ApprovalFacts): Set<string> {
  const ofPaths = pathsToApprove(entry, record).map((path) => approversOf(ownership, path));
  const all = [...ofPaths, approversOfRoot(ownership, entry.root.dir, files)];
  return new Set(all.flatMap(({ logins, lackingAccess }) => [...logins, ...lackingAccess]));
}

/** Why this person's word does not count on this PR, whatever they own. */
export function barOf(login: string, facts: ApprovalFacts): Text | undefined {
  return barWithNext(login, facts)?.reason;
}

function barWithNext(
  login: string,
  { rules, ownership, author, pushers, prompters, replacers, suspectAliases, past }: ApprovalFacts,
): Flaw | undefined {
  const next = md`The plan comment says who can approve.`;
  if (login.endsWith("[bot]")) return { reason: md`no App approves.`, next };
  if (suspectAliases.includes(login)) {
    return { reason: md`the name reads like an alias that is not defined, and it has no write access here.`, next };
  }
  if (!rules.allow_author && login === author) {
    if (past.now.head !== noCommit) return { reason: md`they are the PR's author.`, next };
    const other = md`Another approver can approve, or someone else can comment ${"/plan"} first.`;
    return { reason: md`they asked for the plan, which makes them its author.`, next: other };
  }
  if (!rules.allow_author && pushers.includes(login)) return { reason: md`they pushed a change to this PR.`, next };
  if (!rules.allow_author && prompters.includes(login)) return { reason: md`they had an agent write this PR.`, next };
  if (!rules.allow_author && replacers?.includes(login))
    return { reason: md`they asked for its ${"--replace"}.`, next };
  if (!ownership.lackingAccess.has(login)) return undefined;
  const lack = noAccess(ownership);
  return { reason: lack.reason, next: md`${lack.next} ${next}` };
}

function cover(
  approvers: string[],
  entry: RootRecord,
  record: PullRecord,
  facts: ApprovalFacts,
): Omit<RootApproval, "rejections"> {
  const { name, dir } = entry.root;
  const covered = coverage(facts.ownership, {
    paths: pathsToApprove(entry, record),
    roots: [{ name, dir, files: facts.files }],
    approvers,
    count: facts.rules.count,
    excluded: facts.rules.allow_author
      ? facts.suspectAliases
      : [facts.author, ...facts.pushers, ...facts.prompters, ...(facts.replacers ?? []), ...facts.suspectAliases],
  });
  const owners = ownersOf(entry, record, facts);
  const mayObject = (login: string): boolean => owners.has(login) && !facts.ownership.lackingAccess.has(login);
  const objectors = facts.reviewers.filter(({ login, requestsChanges }) => requestsChanges && mayObject(login));
  return {
    name,
    isCovered: covered.uncovered.length + covered.uncoveredRoots.length + covered.problems.length === 0,
    approvers,
    coverage: covered,
    objectors: objectors.map(({ login }) => login),
  };
}

/**
 * Every changed path needs an approver. One that reaches only other roots is approved with those. One that reaches
 * none, or only roots whose plan has no changes and so needs no approval, is approved with each.
 */
function pathsToApprove(entry: RootRecord, record: PullRecord): string[] {
  const approved = record.roots.filter(({ plan, applied }) => plan?.hasChanges !== false || applied);
  const reaching = new Set(approved.flatMap(({ paths }) => paths));
  return [...entry.paths, ...record.paths.filter((path) => !reaching.has(path))];
}
