import { addHistory, readHistory } from "../../adapters/store/history.ts";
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
import type { PullRecord } from "../../core/model/record.ts";
import { digestOf } from "../../core/text/digest.ts";
import type { Job } from "../job.ts";
import type { View } from "./view.ts";

export type Thread = {
  acts: ReviewAction[];
  intactComments: Set<number>;
  snapshots: PullSnapshot[];
  /** What someone else has done to the latest plan comment. */
  planComment: "intact" | "edited" | "deleted";
};

/** Lists comments and reviews anew, so that a late webhook hides no approval, withdrawal or hold. */
export async function readThread(job: Job, { pull, rules }: View, { comment }: PullRecord): Promise<Thread> {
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
  if (unseen.length > 0) await job.write((tx) => addHistory(tx, pull, { originals: unseen }));

  const ours = listed.find(({ id }) => id === receipt?.commentId);
  const wasEdited =
    tamperings.some(({ commentId }) => commentId === receipt?.commentId) ||
    (comment && ours && !(await ownTexts(db, pull, comment.key)).includes(digestOf(withoutMarker(ours))));
  return {
    acts: reviewActionsOf({ comments, reviews, originals }),
    intactComments: new Set(intact.map(({ id }) => id)),
    snapshots,
    planComment: wasEdited ? "edited" : receipt && !ours ? "deleted" : "intact",
  };
}

function withoutMarker({ body }: Comment): string {
  return body.replace(/^<!-- leadline:\w+ key=\w+ -->/, "");
}
