import { readHistory } from "../../adapters/store/history.ts";
import { latestReceipt, ownTexts } from "../../adapters/store/receipts.ts";
import {
  type ReviewAction,
  reviewActionsOf,
  originalOfComment,
  originalOfLine,
  isEdited,
  isInDoubt,
  isStop,
  originalOfReview,
} from "../../core/approval/review-actions.ts";
import type { OriginalComment, PullSnapshot } from "../../core/model/history.ts";
import type { Comment, Pull, Review } from "../../core/model/pull.ts";
import type { PullRecord } from "../../core/record/record.ts";
import { digestOf } from "../../core/text/digest.ts";
import { md } from "../../core/text/text.ts";
import type { ForgeRepo } from "../../ports/forge.ts";
import type { Job } from "../job.ts";
import type { PullFacts } from "./context.ts";

export type ReadThread = Pick<PullFacts, "planComment" | "unseen"> & {
  acts: ReviewAction[];
  intactComments: Set<number>;
  snapshots: PullSnapshot[];
};

type Subject = {
  pull: Pull;
  rules: { repo: ForgeRepo; config: { approval: { follow_ups: boolean } } };
  record: Pick<PullRecord, "comment">;
};

/** Lists comments and reviews anew, so that a late webhook hides no approval, withdrawal or hold. */
export async function readThread(job: Job, { pull, rules, record: { comment } }: Subject): Promise<ReadThread> {
  const { db } = job.store;
  // Read before the list, or a comment that was posted meanwhile would look deleted.
  const receipt = comment && (await latestReceipt(db, pull, comment.key));
  const { originals, snapshots, tamperings } = await readHistory(db, pull);
  const [listed, reviews, app] = await Promise.all([
    rules.repo.comments(pull.number),
    rules.repo.reviews(pull.number),
    job.forge.app(),
  ]);
  const firstWords = new Map(originals.filter(({ source }) => source === "comment").map((one) => [one.id, one]));
  const others = listed
    .filter(({ author }) => author.login !== app.login)
    .map((one) => ({ ...one, wasEdited: tamperings.some(({ commentId }) => commentId === one.id) }));
  const [comments, lines] = await Promise.all([
    withEditsKnown(rules.repo, others, firstWords),
    readLines(rules.repo, pull.number, reviews),
  ]);
  const intact = comments.filter((one) => !isEdited(one, firstWords.get(one.id)));

  const unseen = [
    ...intact.filter(({ id }) => !firstWords.has(id)).map(originalOfComment),
    ...reviews.map(originalOfReview).filter(({ signals }) => signals.length > 0 && signals.every(isStop)),
    ...lines.filter(({ signals }) => signals.some(isStop)),
  ].filter(({ source, id }) => !originals.some((one) => one.source === source && one.id === id));

  const ours = listed.find(({ id }) => id === receipt?.commentId);
  const wasEdited =
    tamperings.some(({ commentId }) => commentId === receipt?.commentId) ||
    (comment && ours && !(await ownTexts(db, pull, comment.key)).includes(digestOf(withoutMarker(ours))));
  const unedited = receipt && !ours ? "deleted" : "intact";
  const acts = reviewActionsOf({
    comments,
    reviews,
    lines,
    originals,
    allowsFollowUps: rules.config.approval.follow_ups,
  });
  return {
    acts: pull.repairs === undefined ? acts : acts.map(onIssue),
    intactComments: new Set(intact.map(({ id }) => id)),
    snapshots,
    unseen,
    planComment: wasEdited ? "edited" : unedited,
  };
}

/** No setting would make `/approve follow-ups` count there. */
function onIssue(act: ReviewAction): ReviewAction {
  if (act.name !== "inexact-approve" || !act.followUps) return act;
  return { ...act, reason: md`an issue has no follow-ups.`, next: md`Comment ${"/approve"} alone.` };
}

async function withEditsKnown(
  repo: ForgeRepo,
  comments: readonly Comment[],
  firstWords: ReadonlyMap<number, OriginalComment>,
): Promise<Comment[]> {
  const doubted = comments.filter((one) => isInDoubt(one, firstWords.get(one.id))).map(({ nodeId }) => nodeId);
  const edited = new Set(doubted.length > 0 ? await repo.editedComments(doubted) : []);
  return comments.map((one) => (edited.has(one.nodeId) ? { ...one, wasEdited: true } : one));
}

/** Each comment on a line is part of a review, and is published with it. */
async function readLines(repo: ForgeRepo, number: number, reviews: readonly Review[]): Promise<OriginalComment[]> {
  const submitted = new Map<number | undefined, number>(reviews.map(({ id, submittedAt }) => [id, submittedAt]));
  const lines = reviews.length > 0 ? await repo.lineComments(number) : [];
  return lines.map((line) => originalOfLine(line, Math.max(line.createdAt, submitted.get(line.reviewId) ?? 0)));
}

function withoutMarker({ body }: Comment): string {
  return body.replace(/^<!-- leadline:\w+ key=\w+ -->/, "");
}
