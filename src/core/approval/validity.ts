import type { PullSnapshot } from "../model/history.ts";
import type { Moment } from "../model/message.ts";
import { type ForgeTime, noCommit } from "../model/pull.ts";
import { type RootRecord, type ShownPlan, shortId, shortSha } from "../record/record.ts";
import { counted, empty, md, series, type Text } from "../text/text.ts";
import type { Approval } from "./reviewer-states.ts";
import { isAfter, stoodSince } from "./timeline.ts";

/** The PR's diff at some commit, by how it differs from now. `roots` is absent if that concerns them all. */
export type OtherDiff = { paths: string[]; isSame: boolean; roots?: string[] };

export type DiffSnapshot = OtherDiff & { at: ForgeTime };

/** What stood on the PR when, all by GitHub's clock. */
export type Past = {
  time: ForgeTime;
  now: PullSnapshot;
  /** Each head that was seen, and the pushes that GitHub lists. */
  heads: readonly Pick<PullSnapshot, "at" | "head" | "by" | "before">[];
  snapshots: readonly PullSnapshot[];
  diffs: readonly DiffSnapshot[];
  /** By each commit that an approving review was of. */
  reviewed: ReadonlyMap<string, OtherDiff>;
  /** When each revision of the plan comment appeared. */
  revisions: ReadonlyMap<string, Moment>;
};

/**
 * `reason` follows "does not count:". `next` is for a notice. A lapse that comes with a new plan or a push has none,
 * since the plan comment tells of it.
 */
export type Flaw = { reason: Text; next?: Text };

const approveAgain = md`Read the latest plan comment, then comment ${"/approve"} again.`;

/** Why an approval does not hold for this root as it stands, if it does not. */
export function flawOf(approval: Approval, entry: RootRecord, past: Past): Flaw | undefined {
  if (approval.name === "inexact-approve") return { reason: approval.reason, next: approval.next };
  return (
    planFlaw(approval, entry, past) ??
    diffFlaw(approval.moment, entry, past) ??
    commitFlaw(approval, entry, past) ??
    termsFlaw(approval.moment, past)
  );
}

export function isPinnedTo(planIds: readonly string[], plans: readonly ShownPlan[]): boolean {
  return plans.some(({ fingerprint }) => planIds.some((pin) => fingerprint.id.startsWith(pin)));
}

function planFlaw(
  { moment, planIds }: Approval & { name: "approve" },
  entry: RootRecord,
  past: Past,
): Flaw | undefined {
  const { plan, shown, lapse } = entry;
  const isBefore = (posted: Moment | undefined): boolean => posted !== undefined && isAfter(moment, posted);
  const posted = shown.filter(({ revision }) => isBefore(past.revisions.get(revision)));
  const seen = posted.filter((one) => !wasHidden(one, moment, entry, past));
  if (plan?.lockedBy) {
    const id = seen.at(-1)?.fingerprint.id;
    if (id)
      return { reason: md`it waits for the root lock to end, and holds again if the plan is then ${shortId(id)}.` };
    const merged = past.now.head === noCommit ? empty : md`, or on ${"/plan"} if this PR is merged`;
    const next = md`The plan is made again when that lock ends${merged}. Approve it then.`;
    return { reason: md`a plan that is made under another PR's root lock cannot be approved.`, next };
  }

  if (seen.length > 0) {
    if (planIds.length === 0 || isPinnedTo(planIds, seen)) return strandingFlaw(entry, seen);
    const current = shortId(seen.at(-1)?.fingerprint.id ?? "");
    return { reason: md`it names ${series(planIds, { max: 3 })}, and the plan is ${current}.`, next: approveAgain };
  }
  if (posted.length > 0) return { reason: md`it was given while the plan was under another PR's root lock.` };
  if ([...past.revisions.values()].some(isBefore))
    return { reason: lapse ?? md`it was given before this root's plan was posted.` };
  return { reason: md`it came before the plan was posted.`, next: approveAgain };
}

/** Whether a plan under a lock may have stood in its place by then. While that plan stands, it may not be posted yet. */
export function wasHidden({ hiddenBy }: ShownPlan, moment: Moment, { plan }: RootRecord, { revisions }: Past): boolean {
  if (hiddenBy === undefined) return false;
  const hidden = revisions.get(hiddenBy);
  return hidden ? !isAfter(hidden, moment) : !plan?.lockedBy;
}

/** What counts is the comment as it stood at the approval, whatever it has been edited to show since. */
export function strandingFlaw({ plan }: RootRecord, seen: RootRecord["shown"]): Flaw | undefined {
  const shown = new Set(seen.at(-1)?.stranded);
  const count = new Set(plan?.stranded).difference(shown).size;
  if (count === 0) return undefined;
  const way = md`Make room and apply again, or read the plan comment and ${"/approve"} again.`;
  return { reason: md`the comment did not then show ${counted(count, "workload")} as having nowhere to go. ${way}` };
}

function diffFlaw({ at }: Moment, entry: RootRecord, { diffs }: Past): Flaw | undefined {
  const { since, lastOther } = stoodSince(diffs, (diff) => isSameFor(entry, diff));
  return at > since ? undefined : { reason: md`a push has changed the diff since${whereOf(lastOther)}.` };
}

/** A review can be begun on one commit and submitted after the next push. */
function commitFlaw({ commit }: Approval, entry: RootRecord, { reviewed }: Past): Flaw | undefined {
  if (commit === undefined) return undefined;
  const diff = reviewed.get(commit);
  if (diff && isSameFor(entry, diff)) return undefined;
  const reason = md`it is a review of ${shortSha(commit)}, and the diff has changed since${whereOf(diff)}.`;
  return { reason, next: md`Read the latest commit and its plan, then approve again.` };
}

export function isSameFor({ root }: RootRecord, { isSame, roots }: OtherDiff): boolean {
  return isSame || roots?.includes(root.name) === false;
}

function whereOf(diff: OtherDiff | undefined): Text {
  return diff && diff.paths.length > 0 ? md`, in ${series(diff.paths, { max: 3 })}` : empty;
}

/** The links and the base branch. */
export function termsFlaw({ at }: Moment, { now, snapshots }: Pick<Past, "now" | "snapshots">): Flaw | undefined {
  // Nothing tells until when another base stood, so a sighting in the same second cannot end it.
  const seen = snapshots.map((each) => (each.baseBranch === now.baseBranch ? each : { ...each, at: each.at + 1 }));
  const { since, lastOther } = stoodSince(
    [...seen, now],
    ({ links, baseBranch }) => baseBranch === now.baseBranch && links.join() === now.links.join(),
  );
  return at > since ? undefined : { reason: termsChange(lastOther, now), next: approveAgain };
}

function termsChange(last: PullSnapshot | undefined, now: PullSnapshot): Text {
  if (!last) return md`leadline cannot tell how the PR stood when it was given.`;
  if (last.baseBranch !== now.baseBranch) return md`the base branch has changed since.`;
  const changes = [
    ...last.links.filter((link) => !now.links.includes(link)).map((link) => md`${link} was removed`),
    ...now.links.filter((link) => !last.links.includes(link)).map((link) => md`${link} was added`),
  ];
  return md`the links have changed since: ${series(changes, { max: 3 })}.`;
}
