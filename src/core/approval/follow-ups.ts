import { posix } from "node:path";
import { compareFollowUp } from "../fingerprint/follow-up.ts";
import { approversOf } from "../owners/ownership.ts";
import { isForPeople, isModuleFile, isVarFile } from "../paths/file-kinds.ts";
import { type PullRecord, type RootRecord, shortSha } from "../record/record.ts";
import { onShow, postedPlans } from "../record/succession.ts";
import { clip } from "../text/clip.ts";
import { counted, empty, join, md, series, type Text } from "../text/text.ts";
import type { ApprovalFacts } from "./judge.ts";
import type { Approval } from "./reviewer-states.ts";
import { isAfter, withReplacedHeads } from "./timeline.ts";
import { type Flaw, isPinnedTo, isSameFor, strandingFlaw, termsFlaw, wasHidden } from "./validity.ts";

const lifeMs = 24 * 3_600_000;

/** The plans that were approved, and how the root's plan differs from them. */
export type FollowUp = { planIds: string[]; differences: Text[] };

/**
 * For an approval that does not hold by itself: whether its `follow-ups` covers the root as it stands. Undefined where
 * that word adds nothing to say.
 */
export function judgeFollowUp(
  approval: Approval,
  entry: RootRecord,
  record: PullRecord,
  facts: ApprovalFacts,
): FollowUp | Flaw | undefined {
  const { plan } = entry;
  if (approval.name !== "approve" || !approval.followUps || !plan) return undefined;
  const { past } = facts;
  const { moment, planIds } = approval;
  const approved = postedPlans(entry).findLast(({ revision }) => {
    const posted = past.revisions.get(revision);
    return posted !== undefined && isAfter(moment, posted);
  });
  if (!approved || wasHidden(approved, moment, entry, past)) return undefined;
  const gone = approved.goneBy === undefined ? undefined : past.revisions.get(approved.goneBy);
  if (approved.goneBy !== undefined && !(gone && isAfter(gone, moment)))
    return { reason: md`it was given while the comment showed no plan for this root, so it has no follow-ups.` };
  if (planIds.length > 0 && !isPinnedTo(planIds, [approved])) return undefined;

  if (plan.lockedBy) return { reason: md`it waits for the root lock to end.` };
  if (!onShow(entry)) return undefined;

  const flaw = termsFlaw(moment, past) ?? strandingFlaw(entry, [approved]);
  if (flaw) return flaw;
  if (Math.max(past.time, past.now.at) - moment.at >= lifeMs)
    return { reason: md`its follow-ups ended after 24 hours.` };
  if (!approved.scope || !plan.scope) return beyond([md`The plan was made without ${"approval.follow_ups"}.`]);

  const diffs = past.diffs.filter((diff) => diff.at >= moment.at && !isSameFor(entry, diff));
  const paths = [...new Set(diffs.flatMap((diff) => diff.paths))];
  const { objections, tweaks } = compareFollowUp(
    { fingerprint: approved.fingerprint, scope: approved.scope },
    { fingerprint: plan.fingerprint, scope: plan.scope },
    entry.applied?.made ?? [],
  );
  const all = [
    ...pushObjections(approval, record.head, facts),
    ...(diffs.some((diff) => diff.paths.length === 0) ? [md`An earlier commit can no longer be read.`] : []),
    ...pathObjections(approval.by, paths, record, facts),
    ...objections,
  ];
  if (all.length > 0) return beyond(all);
  const pushed =
    paths.length > 0
      ? [
          md`The author has pushed to ${series(
            paths.map((path) => clip(path)),
            { max: 5 },
          )}.`,
        ]
      : [];
  return {
    planIds: [approved.fingerprint.id],
    differences: [...tweaks, ...pushed],
  };
}

/** When the last of these approvals stops covering fixes to the root's plan. Undefined if none covers any. */
export function followUpsEnd(
  approvals: readonly Approval[],
  entry: RootRecord,
  record: PullRecord,
  facts: ApprovalFacts,
): number | undefined {
  const last = approvals.findLast((approval) => "planIds" in (judgeFollowUp(approval, entry, record, facts) ?? {}));
  return last && last.moment.at + lifeMs;
}

function beyond(objections: readonly Text[]): Flaw {
  const rest =
    objections.length > 2
      ? md`There ${objections.length > 3 ? md`are` : md`is`} ${counted(objections.length - 2, "more reason")}.`
      : empty;
  return { reason: join([md`this goes beyond its follow-ups.`, ...objections.slice(0, 2), rest], " ") };
}

/** Every head since must be one that GitHub itself says the author pushed. A commit's own names prove nothing. */
function pushObjections({ moment, commit }: Approval, head: string, { author, past }: ApprovalFacts): Text[] {
  if (author.endsWith("[bot]")) return [md`The author is an App, which others can set to work.`];
  const [earlier, since] = [
    past.heads.filter(({ at }) => at < moment.at),
    past.heads.filter(({ at }) => at >= moment.at),
  ];
  const lastAt = earlier.reduce((latest, { at }) => Math.max(latest, at), -Infinity);
  const stood = earlier.filter(({ at }) => at === lastAt).map((seen) => seen.head);
  if (commit !== undefined && !stood.includes(commit)) return [md`It is a review of an earlier commit.`];

  const pushes = since.filter(({ by, before }) => by && before !== undefined);
  const others = [...new Set(pushes.flatMap(({ by }) => (by && by.login !== author ? by.login : [])))];
  if (others.length > 0) return [md`${series(others, { max: 3 })} pushed, and only the author may.`];
  const known = new Set([...stood, ...pushes.map((push) => push.head)]);
  const unknown = [head, ...withReplacedHeads(since).map((seen) => seen.head)].find((one) => !known.has(one));
  return unknown === undefined ? [] : [md`GitHub has not said who pushed ${shortSha(unknown)}.`];
}

function pathObjections(login: string, paths: readonly string[], record: PullRecord, facts: ApprovalFacts): Text[] {
  const reaching = new Set(record.roots.flatMap((entry) => (entry.unplannable ? [] : entry.paths)));
  // Any other file may be a script or an archive, of which a plan shows only the path.
  const isCode = (path: string): boolean =>
    isModuleFile(path) || (isVarFile(path) && !posix.basename(path).includes("backend"));
  // A file that a push put back as the base has it reaches no root any more.
  const isPlanned = (path: string): boolean => isCode(path) && (reaching.has(path) || !record.paths.includes(path));
  const isProse = (path: string): boolean => isForPeople(path) && !reaching.has(path);
  const isRule = (path: string): boolean => posix.basename(path).includes("OWNERS");
  const foreign = paths.filter((path) => !approversOf(facts.ownership, path).logins.includes(login));
  const unplanned = paths.filter((path) => isRule(path) || !(isPlanned(path) || isProse(path)));
  const list = (some: string[]): Text =>
    series(
      some.map((path) => clip(path)),
      { max: 3 },
    );
  return [
    ...(foreign.length > 0 ? [md`A push changed ${list(foreign)}, which they do not own.`] : []),
    ...(unplanned.length > 0 ? [md`A push changed ${list(unplanned)}, which no plan shows.`] : []),
  ];
}
