import { parseSignals } from "../command-syntax/signals.ts";
import type { OriginalComment, Signal } from "../model/history.ts";
import type { Moment } from "../model/message.ts";
import type { Comment, ForgeTime, LineComment, Review } from "../model/pull.ts";
import { digestOf } from "../text/digest.ts";
import { md } from "../text/text.ts";

/** One thing that a person said about going ahead. `key` names the comment or review, and `commit` what a review was of. */
export type ReviewAction = { key: string; by: string; moment: Moment; commit?: string } & Word;

type Word = Signal | { name: "request-changes" | "dismissed" };

export type Thread = {
  comments: readonly Comment[];
  reviews: readonly Review[];
  /** As they read now. */
  lines: readonly OriginalComment[];
  originals: readonly OriginalComment[];
  allowsFollowUps?: boolean;
};

const editedApproval: Signal = {
  name: "inexact-approve",
  reason: md`its comment was edited.`,
  next: md`Comment ${"/approve"} anew.`,
};

const approvalOnLine: Signal = {
  name: "inexact-approve",
  reason: md`it is in a comment on a line.`,
  next: md`Comment ${"/approve"} on the PR itself.`,
};

/**
 * What GitHub lists now, held against what was first written. An edit or a deletion can take an
 * approval away, but it can never give one, nor take back a withdrawal or a hold.
 */
export function reviewActionsOf({ comments, reviews, lines, originals, allowsFollowUps }: Thread): ReviewAction[] {
  const firstWords = new Map(originals.map((statement) => [`${statement.source} ${statement.id}`, statement]));
  const listed = new Set([
    ...comments.map(({ id }) => `comment ${id}`),
    ...reviews.map(({ id }) => `review ${id}`),
    ...lines.map(({ id }) => `line ${id}`),
  ]);
  const heed = (signals: Signal[]): Signal[] => (allowsFollowUps ? signals.map(asFollowUps) : signals);
  const acts = [
    ...comments.flatMap((comment) => commentActs(comment, firstWords.get(`comment ${comment.id}`), heed)),
    ...reviews.flatMap((review) => reviewActs(review, firstWords.get(`review ${review.id}`), heed)),
    ...lines.flatMap((line) => lineActs(line, firstWords.get(`line ${line.id}`))),
    ...[...firstWords].flatMap(([key, gone]) =>
      listed.has(key) ? [] : toActs(gone, gone.signals.filter(isNoApproval)),
    ),
  ];
  return acts.sort((a, b) => a.moment.at - b.moment.at || orderInOneSecond(a) - orderInOneSecond(b));
}

export function originalOfComment({ id, author, body, createdAt }: Comment): OriginalComment {
  return {
    source: "comment",
    id,
    by: author.login,
    at: createdAt,
    signals: parseSignals(body),
    digest: digestOf(body),
  };
}

export function originalOfReview({ id, author, body, submittedAt: at, commit }: Review): OriginalComment {
  return { source: "review", id, by: author.login, at, signals: parseSignals(body), digest: digestOf(body), commit };
}

/** On a line, only what stops an apply counts. `at` is when it was published: it may have been drafted long before. */
export function originalOfLine(comment: LineComment, at: ForgeTime): OriginalComment {
  const original = originalOfComment(comment);
  const signals = original.signals.map((signal): Signal => {
    if (signal.name === "unhold") return { name: "inexact-unhold" };
    return isNoApproval(signal) ? signal : approvalOnLine;
  });
  return { ...original, source: "line", at, signals };
}

export function isEdited(comment: Comment, original: OriginalComment | undefined): boolean {
  const hasOtherWords = original !== undefined && original.digest !== digestOf(comment.body);
  return comment.wasEdited === true || hasOtherWords;
}

/** Whether only the forge can tell if it was edited: its first words are unknown, or may have been put back. */
export function isInDoubt(comment: Comment, original: OriginalComment | undefined): boolean {
  return !isEdited(comment, original) && (!original || comment.updatedAt > comment.createdAt);
}

function asFollowUps(signal: Signal): Signal {
  const planIds = signal.name === "inexact-approve" ? signal.followUps : undefined;
  return planIds ? { name: "approve", planIds, followUps: true } : signal;
}

/** What words mean under the repository's config. */
type Heed = (signals: Signal[]) => Signal[];

function commentActs(comment: Comment, original: OriginalComment | undefined, heed: Heed): ReviewAction[] {
  const first = original ?? originalOfComment(comment);
  if (!isEdited(comment, original)) return toActs(first, heed(first.signals));

  const approves = heed([...first.signals, ...parseSignals(comment.body)]).some(({ name }) => name === "approve");
  // If we never saw its first words, they may have been a withdrawal.
  const kept: Signal[] = original
    ? original.signals.filter(isNoApproval)
    : [{ name: "withdraw" }, ...first.signals.filter(isStop)];
  return toActs(first, approves ? [...kept, editedApproval] : kept);
}

/** GitHub does not say whether a review was edited, so only its webhook can vouch for its words. */
function reviewActs(review: Review, original: OriginalComment | undefined, heed: Heed): ReviewAction[] {
  // GitHub may move a review to a later commit, so the first that it named counts.
  const first = { ...(original ?? originalOfReview(review)), commit: original?.commit ?? review.commit };
  const others = first.signals.filter(original ? isNoApproval : isStop);
  const isIntact = original?.digest === digestOf(review.body);
  switch (review.state) {
    case "approved": {
      // The review approves whatever its body says, but an exact /approve there can pin it.
      const pins = heed(first.signals)
        .filter((signal) => signal.name === "approve")
        .map((pin) => (isIntact ? pin : { name: pin.name, planIds: pin.planIds }));
      return toActs(first, [...(pins.length > 0 ? pins : [{ name: "approve" as const, planIds: [] }]), ...others]);
    }
    case "changes_requested":
      return toActs(first, [...others, { name: "request-changes" }]);
    case "dismissed":
      return toActs(first, [...others, { name: "dismissed" }]);
    case "commented":
      return toActs(first, isIntact ? heed(first.signals) : others);
  }
}

function lineActs(line: OriginalComment, original = line): ReviewAction[] {
  const first = { ...original, at: Math.max(original.at, line.at) };
  return toActs(first, original.digest === line.digest ? line.signals : [...original.signals, ...line.signals]);
}

function toActs({ source, id, by, at, commit }: OriginalComment, said: readonly Word[]): ReviewAction[] {
  const moment = source === "comment" ? { at, commentId: id } : { at };
  return said.map((signal) => ({ ...signal, key: `${source}-${id}`, by, moment, commit }));
}

export function isStop({ name }: Signal): boolean {
  return name === "hold" || name === "withdraw";
}

function isNoApproval({ name }: Signal): boolean {
  return name !== "approve" && name !== "inexact-approve";
}

/** Comments have ids to order them. A review has none to compare, so there stopping wins. */
function orderInOneSecond({ name, moment }: ReviewAction): number {
  return moment.commentId ?? (name === "approve" || name === "unhold" ? 0 : Number.MAX_SAFE_INTEGER);
}
