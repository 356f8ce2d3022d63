import { type Link, parseLinks } from "../links/links.ts";
import type { PullSnapshot } from "../model/history.ts";
import type { Moment } from "../model/message.ts";
import { type ForgeTime, type Pull, pullKey } from "../model/pull.ts";

/** Since when something has stood as it does now, and the last sighting of it standing otherwise. */
export type Stood<Seen> = { since: ForgeTime; lastOther?: Seen };

/**
 * A change that was later undone still ends the run of time. With no sighting to go by, it never stood. Two in one
 * second are taken to end as it is now, so callers also give the time until which each other state lasted.
 */
export function stoodSince<Seen extends { at: ForgeTime }>(
  snapshots: readonly Seen[],
  isAsNow: (seen: Seen) => boolean,
): Stood<Seen> {
  const inOrder = snapshots.toSorted((a, b) => a.at - b.at);
  const lastOther = inOrder.findLast((seen) => !isAsNow(seen));
  const first = inOrder.find((seen) => isAsNow(seen) && seen.at >= (lastOther?.at ?? -Infinity));
  return { since: first?.at ?? Infinity, lastOther };
}

/** GitHub's clock ticks in seconds. A tie is no proof of order, unless both are comments. */
export function isAfter(later: Moment, earlier: Moment): boolean {
  if (later.at !== earlier.at) return later.at > earlier.at;
  return later.commentId !== undefined && earlier.commentId !== undefined && later.commentId > earlier.commentId;
}

export function snapshotOf(pull: Pull): PullSnapshot {
  const links = linksOf(pull).links.map(({ kind, ref }) => `${kind} ${pullKey(ref)}`);
  return { at: pull.updatedAt, head: pull.head, baseBranch: pull.baseBranch, links };
}

/**
 * The times until which the description, oldest first, had other links than now, which a late webhook would hide.
 * Those with the same links are left out: they do not tell the base branch, so they cannot vouch for anything.
 */
export function withOtherLinks(pull: Pull, descriptions: readonly { at: ForgeTime; body: string }[]): PullSnapshot[] {
  const now = snapshotOf(pull).links.join();
  return descriptions
    .map(({ at, body }, index) => snapshotOf({ ...pull, body, updatedAt: descriptions[index + 1]?.at ?? at }))
    .filter(({ links }) => links.join() !== now);
}

/** Each push also shows that the head which it replaced stood until then. */
export function withReplacedHeads(
  heads: readonly Pick<PullSnapshot, "at" | "head" | "before">[],
): Pick<PullSnapshot, "at" | "head">[] {
  return heads.flatMap(({ at, head, before }) => [...(before ? [{ at, head: before }] : []), { at, head }]);
}

export function linksOf({ body, repo, url }: Pull): ReturnType<typeof parseLinks> {
  return parseLinks(body, { repo, host: new URL(url).host });
}

export function isSameLink(a: Link, b: Link): boolean {
  return a.kind === b.kind && pullKey(a.ref) === pullKey(b.ref);
}
