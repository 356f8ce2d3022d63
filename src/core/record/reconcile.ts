import { isDeepStrictEqual } from "node:util";
import { isHeld, type RootLock } from "../model/lock.ts";
import { isSamePull } from "../model/pull.ts";
import type { PlanStart, PullRecord, RootRecord } from "./record.ts";
import type { Root } from "../model/root.ts";
import { causeText } from "../roots/explain-unplannable.ts";
import { type AffectedUnplannable, affectedRoots } from "../roots/affected.ts";
import type { Discovery } from "../roots/discovery.ts";
import { plainRoot } from "../roots/locate.ts";
import { applyOrder } from "../roots/order.ts";
import { md } from "../text/text.ts";
import { movedTo } from "./moves.ts";

export type PullChange = {
  head: string;
  before: Discovery;
  after: Discovery;
  changedPaths: readonly string[];
  /** Names ticked in the PR's description. */
  ticked: readonly string[];
};

/** The roots that the PR affects now, each with what was known of it. */
export function reconcileRoots(known: readonly RootRecord[], change: PullChange): RootRecord[] {
  const { affected, deleted, unplannable } = affectedRoots(change);
  const moved = deleted.map(({ root, paths }) => ({ root: movedTo(root, change) ?? root, paths }));
  const reached = Map.groupBy([...moved, ...affected], ({ root }) => root.name);
  const pathsOf = ({ name }: Root): string[] => [...new Set(reached.get(name)?.flatMap(({ paths }) => paths))];
  const knownByName = new Map(known.map((entry) => [entry.root.name, entry]));
  // A root that the PR ever applied stays, even if a push reverts the change.
  const staying = known
    .filter(({ applied, replacing, namedAt }) => applied || replacing || namedAt === change.head)
    .map(({ root }) => root);
  const ticked = change.after.roots.filter((root) => root.isOptIn && isTicked(root, change));

  const all = [...staying, ...ticked, ...[...moved, ...affected].map(({ root }) => root)];
  const held = unplannable.map((one) => describeUnplannable(one, knownByName.get(one.name)));
  const entries = [...new Map(all.map((root) => [root.name, root])).values()]
    .filter(({ name }) => !unplannable.some((one) => one.name === name))
    .sort((a, b) => a.name.localeCompare(b.name, "en"))
    .map((root) => describe(root, knownByName.get(root.name), pathsOf(root), change));
  return [...applyOrder(entries.map((entry) => ({ ...entry.root, entry }))).map(({ entry }) => entry), ...held];
}

/** Once a PR is merged, so is its config, and what that lists can be planned. */
export function withMergedEntries(known: readonly RootRecord[], change: PullChange): RootRecord[] {
  const entries = known.flatMap((entry) => {
    const { unplannable, root, paths } = entry;
    const listed = change.after.roots.filter(({ name, dir }) =>
      unplannable === "unlisted" ? dir === root.dir : name === root.name,
    );
    return unplannable && listed.length > 0 ? listed.map((one) => describe(one, entry, paths, change)) : [entry];
  });
  return applyOrder(entries.map((entry) => ({ ...entry.root, entry }))).map(({ entry }) => entry);
}

function describeUnplannable({ name, dir, cause, paths }: AffectedUnplannable, known?: RootRecord): RootRecord {
  const own = { root: plainRoot(dir, name), paths, obstacle: causeText(cause, [name]), unplannable: cause };
  // A waiver of a root was given for another reason.
  const waivers = known?.unplannable ? {} : { waivers: [], isWaived: false };
  return {
    shown: [],
    waivers: [],
    isWaived: false,
    ...known,
    ...waivers,
    ...own,
    isDeleted: false,
    isAutomatic: false,
  };
}

export function describe(last: Root, known: RootRecord | undefined, paths: string[], change: PullChange): RootRecord {
  const current = change.after.roots.find(({ name }) => name === last.name);
  const facts = change.after.facts.get(last.name);
  const root = current ?? last;
  const emptied = last.driver
    ? md`the unit with no ${"source"}, keeping only what generates its backend and providers`
    : md`the root with only its backend and providers left`;
  const orphaned = md`This root is gone, so its resources are orphaned, if it still has any: they keep running, and nothing manages them. To destroy them, first apply ${emptied}, then delete it. That takes a ${"/waive"} even then, since leadline does not read a deleted root's state.`;
  const entry: RootRecord = {
    shown: [],
    waivers: [],
    isWaived: false,
    ...known,
    ...(known?.unplannable && { unplannable: undefined, lastPlanTry: undefined, waivers: [], isWaived: false }),
    root,
    paths,
    obstacle: current ? facts?.refusal : orphaned,
    isDeleted: !current,
    isAutomatic: root.isOptIn ? isTicked(root, change) : (facts?.autoplan ?? true),
  };
  return known && !isDeepStrictEqual(known.root, root) ? outdate(entry) : entry;
}

/** Marks the plans that another PR's lock has outdated, and the applied roots whose lock is gone or state unsaved. */
export function withLocks(record: PullRecord, locks: ReadonlyMap<string, RootLock>): PullRecord {
  const roots = record.roots.map((entry) => {
    const { plan, lastPlanTry, applied } = entry;
    const lock = plan?.stateLocation === undefined ? undefined : locks.get(plan.stateLocation);
    const isOurs = lock !== undefined && isSamePull(lock.holder, record.ref);
    const hasEndedSince = lock !== undefined && !isHeld(lock) && !isOurs && hasChangedSince(lock, lastPlanTry);
    const isFreed = plan?.lockedBy !== undefined && !(isHeld(lock) && isSamePull(lock.holder, plan.lockedBy));
    const marked = hasEndedSince || isFreed ? outdate(entry) : entry;
    // What a drift issue applied is on the default branch, so it needs no lock to keep it.
    if (!record.repair && (lock?.state !== "held" || !isOurs)) return unlocked(marked);
    return applied ? { ...marked, applied: { ...applied, isUnlocked: false } } : marked;
  });
  return { ...record, roots };
}

/** Whether the lock was taken, used or ended after a plan began. Only the first release left a time to go by. */
export function hasChangedSince({ seq, changedAt }: RootLock, { at, lockSeq }: PlanStart = { at: 0 }): boolean {
  return lockSeq === undefined ? seq > 0 || changedAt >= at : seq > lockSeq;
}

/** Another PR may now undo what was applied, so a waiver that accepted it ends. A later one holds. */
export function unlocked(entry: RootRecord): RootRecord {
  const { applied } = entry;
  if (!applied || applied.isUnlocked) return entry;
  return { ...entry, applied: { ...applied, isUnlocked: true }, waivers: [], isWaived: false };
}

export function outdate(entry: RootRecord): RootRecord {
  return entry.lastPlanTry ? { ...entry, lastPlanTry: { ...entry.lastPlanTry, isOutdated: true } } : entry;
}

function isTicked({ name, dir }: Root, { ticked }: PullChange): boolean {
  return ticked.includes(name) || ticked.includes(dir);
}
