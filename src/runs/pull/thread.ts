import { readHistory } from "../../adapters/store/history.ts";
import { latestReceipt, ownTexts } from "../../adapters/store/receipts.ts";
import {
  type ReviewAction,
  reviewActionsOf,
  originalOfComment,
  isEdited,
  isStop,
  originalOfReview,
} from "../../core/approval/review-actions.ts";
import type { PullSnapshot } from "../../core/model/history.ts";
import type { Comment } from "../../core/model/pull.ts";
import { digestOf } from "../../core/text/digest.ts";
import type { Job } from "../job.ts";
import type { PullContext, PullFacts } from "./context.ts";

export type ReadThread = Pick<PullFacts, "planComment" | "unseen"> & {
  acts: ReviewAction[];
  intactComments: Set<number>;
  snapshots: PullSnapshot[];
};

/** Lists comments and reviews anew, so that a late webhook hides no approval, withdrawal or hold. */
export async function readThread(job: Job, { pull, rules, record: { comment } }: PullContext): Promise<ReadThread> {
  const { db } = job.store;
  // Read before the list, or a comment that was posted meanwhile would look deleted.
  const receipt = comment && (await latestReceipt(db, pull, comment.key));
  const { originals, snapshots, tamperings } = await readHistory(db, pull);
  const [listed, reviews, app] = await Promise.all([
    rules.repo.comments(pull.number),
    rules.repo.reviews(pull.number),
    job.forge.app(),
  ]);
  const edited = new Set(tamperings.map(({ commentId }) => commentId));
  const comments = listed
    .filter(({ author }) => author.login !== app.login)
    .map((one) => ({ ...one, wasEdited: edited.has(one.id) }));
  const firstWords = new Map(originals.filter(({ source }) => source === "comment").map((one) => [one.id, one]));
  const intact = comments.filter((one) => !isEdited(one, firstWords.get(one.id)));

  const unseen = [
    ...intact.filter(({ id }) => !firstWords.has(id)).map(originalOfComment),
    ...reviews
      .filter(({ id }) => !originals.some((one) => one.source === "review" && one.id === id))
      .map(originalOfReview)
      .filter(({ signals }) => signals.length > 0 && signals.every(isStop)),
  ];

  const ours = listed.find(({ id }) => id === receipt?.commentId);
  const wasEdited =
    tamperings.some(({ commentId }) => commentId === receipt?.commentId) ||
    (comment && ours && !(await ownTexts(db, pull, comment.key)).includes(digestOf(withoutMarker(ours))));
  const unedited = receipt && !ours ? "deleted" : "intact";
  return {
    acts: reviewActionsOf({ comments, reviews, originals }),
    intactComments: new Set(intact.map(({ id }) => id)),
    snapshots,
    unseen,
    planComment: wasEdited ? "edited" : unedited,
  };
}

function withoutMarker({ body }: Comment): string {
  return body.replace(/^<!-- leadline:\w+ key=\w+ -->/, "");
}
