import { isHeld, type RootLock } from "../../core/model/lock.ts";
import { isSamePull, noCommit, type PullRef } from "../../core/model/pull.ts";
import { syncRun } from "../../core/record/run.ts";
import { nowMs } from "./clock.ts";
import { pullsPlanningState } from "./pulls.ts";
import { addedColumnsOf, columnsOf, repoIdOf, repoName } from "./repos.ts";
import { addRun } from "./runs.ts";
import type { Db, Tables } from "./schema.ts";

export type LockRequest = Pick<RootLock, "location" | "rootName">;

/** Ended ones too, by location. */
export async function locksAt(db: Db, locations: readonly string[]): Promise<Map<string, RootLock>> {
  if (locations.length === 0) return new Map();
  const rows = await selectLocks(db).where("location", "in", locations).execute();
  return new Map(rows.map((row) => [row.location, toLock(row)]));
}

export async function heldLocks(db: Db, holder?: PullRef): Promise<RootLock[]> {
  const key = holder ? await columnsOf(db, holder) : {};
  const rows = await selectLocks(db)
    .where("state", "in", ["held", "unsaved"])
    .where((where) => where.and(key))
    .orderBy("location")
    .execute();
  return rows.map(toLock);
}

/** Those that this repository's PRs hold, or have abandoned. */
export async function standingLocksOf(db: Db, repo: string): Promise<RootLock[]> {
  const rows = await selectLocks(db)
    .where("repo_id", "=", await repoIdOf(db, repo))
    .where("state", "!=", "ended")
    .orderBy("seq", "desc")
    .execute();
  return rows.map(toLock);
}

/** Takes all or none. Gives the locks that stand in the way. Other PRs that a new lock stops are looked at again. */
export async function takeLocks(tx: Db, holder: PullRef, wanted: readonly LockRequest[]): Promise<RootLock[]> {
  const locks = await locksAt(
    tx,
    wanted.map(({ location }) => location),
  );
  const own = new Set((await heldLocks(tx, holder)).map(({ location }) => location));
  const inTheWay = [...locks.values()].filter(
    (lock) => isHeld(lock) && (lock.state === "unsaved" || !own.has(lock.location)),
  );
  if (inTheWay.length > 0) return inTheWay;

  for (const { location, rootName } of wanted) {
    const change = { state: "held", changed_at: nowMs, seq: (await lastLockSeq(tx)) + 1 } as const;
    const values = { ...(await addedColumnsOf(tx, holder)), root_name: rootName, ...change };
    await tx
      .insertInto("locks")
      .values({ location, ...values })
      .onConflict((conflict) => conflict.column("location").doUpdateSet(values))
      .execute();
    if (locks.get(location)?.state === "held") continue;
    for (const ref of await pullsPlanningState(tx, location))
      if (!isSamePull(ref, holder)) await addRun(tx, syncRun(ref));
  }
  return [];
}

/** Locks a root against everyone, whoever holds it or last did. */
export async function lockForUnsavedState(tx: Db, location: string): Promise<void> {
  const lock = (await locksAt(tx, [location])).get(location);
  if (!lock || lock.state === "unsaved") return;
  await tx.updateTable("locks").set({ state_before: lock.state }).where("location", "=", location).execute();
  await changeLock(tx, { ...lock, from: lock.state, to: "unsaved" });
}

/** Puts it back as it was. If its holder has closed meanwhile, the look at that PR ends it. */
export async function liftUnsavedLock(tx: Db, lock: RootLock): Promise<void> {
  const row = await selectLocks(tx).where("location", "=", lock.location).executeTakeFirstOrThrow();
  const isLifted = await changeLock(tx, { ...lock, from: "unsaved", to: row.state_before ?? "held" });
  if (isLifted) await addRun(tx, syncRun(lock.holder));
}

/** Whatever happens to a lock from now on has a higher `seq`. */
export async function lastLockSeq(db: Db): Promise<number> {
  const last = db.selectFrom("locks").select(({ fn }) => fn.max<number | null>("seq").as("seq"));
  return (await last.executeTakeFirstOrThrow()).seq ?? 0;
}

export type LockChange = Pick<RootLock, "location" | "holder"> & {
  from: RootLock["state"];
  to: RootLock["state"];
  /** The holder's own run has yet to report, and no look at that PR is to follow. */
  isMidRun?: boolean;
};

/** Does nothing, and says so, unless the lock stands as the caller saw it. When one ends, others plan again. */
export async function changeLock(tx: Db, { location, holder, from, to, isMidRun }: LockChange): Promise<boolean> {
  const key = await columnsOf(tx, holder);
  const result = await tx
    .updateTable("locks")
    .set({ state: to, changed_at: nowMs, seq: (await lastLockSeq(tx)) + 1 })
    .where((where) => where.and({ ...key, location, state: from }))
    .executeTakeFirstOrThrow();
  if (result.numUpdatedRows === 0n) return false;
  for (const ref of await pullsPlanningState(tx, location)) {
    if (!isMidRun || !isSamePull(ref, holder)) await addRun(tx, syncRun(ref));
  }
  return true;
}

function selectLocks(db: Db) {
  return db
    .selectFrom("locks")
    .selectAll()
    .select(repoName("locks").as("repo"))
    .select((query) =>
      query
        .selectFrom("pulls")
        .select("head")
        .whereRef("pulls.repo_id", "=", "locks.repo_id")
        .whereRef("pulls.pull", "=", "locks.pull")
        .as("head"),
    );
}

function toLock(row: Tables["locks"] & { repo: string; head: string | null }): RootLock {
  const { location, state, seq } = row;
  const holder = { repo: row.repo, number: row.pull };
  return {
    location,
    holder,
    rootName: row.root_name,
    state,
    changedAt: row.changed_at,
    seq,
    ...(row.head === noCommit && { isRepair: true }),
  };
}
