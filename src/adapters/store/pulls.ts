import type { PullRef } from "../../core/model/pull.ts";
import { type PullRecord, stateLocations } from "../../core/model/record.ts";
import { type Db, fromJson } from "./schema.ts";

export async function readRecord(db: Db, ref: PullRef): Promise<PullRecord | undefined> {
  const row = await db
    .selectFrom("pulls")
    .select("record_json")
    .where((where) => where.and({ repo: ref.repo, pull: ref.number }))
    .executeTakeFirst();
  return fromJson(row?.record_json);
}

export async function saveRecord(tx: Db, record: PullRecord): Promise<void> {
  const key = { repo: record.ref.repo, pull: record.ref.number };
  const values = {
    state: record.state,
    base_branch: record.baseBranch,
    record_json: JSON.stringify(record),
    updated_at: Date.now(),
  };
  await tx
    .insertInto("pulls")
    .values({ ...key, ...values })
    .onConflict((conflict) => conflict.columns(["repo", "pull"]).doUpdateSet(values))
    .execute();
  for (const table of ["links", "stakes"] as const) {
    await tx
      .deleteFrom(table)
      .where((where) => where.and(key))
      .execute();
  }
  const stakes = record.state === "open" ? stateLocations(record).map((location) => ({ ...key, location })) : [];
  if (stakes.length > 0) await tx.insertInto("stakes").values(stakes).execute();
  const links = record.links.map(({ kind, ref }) => ({ ...key, kind, to_repo: ref.repo, to_pull: ref.number }));
  if (links.length > 0) await tx.insertInto("links").values(links).execute();
}

export async function openPullsOf(db: Db, repo: string): Promise<(PullRef & { baseBranch: string })[]> {
  return db
    .selectFrom("pulls")
    .select(["repo", "pull as number", "base_branch as baseBranch"])
    .where((where) => where.and({ repo, state: "open" }))
    .execute();
}

/** Whether some open PR into this branch has a plan, which shows that leadline handles the branch. */
export async function hasPlansInto(db: Db, repo: string, baseBranch: string): Promise<boolean> {
  const row = await db
    .selectFrom("stakes")
    .innerJoin("pulls", (join) => join.onRef("pulls.repo", "=", "stakes.repo").onRef("pulls.pull", "=", "stakes.pull"))
    .select("stakes.pull")
    .where((where) => where.and({ "pulls.repo": repo, "pulls.base_branch": baseBranch }))
    .limit(1)
    .executeTakeFirst();
  return row !== undefined;
}

/** The open PRs that have planned a root whose state lives here. */
export async function pullsPlanningState(db: Db, location: string): Promise<PullRef[]> {
  return db.selectFrom("stakes").select(["repo", "pull as number"]).where("location", "=", location).execute();
}

/** The trusted PRs whose descriptions name this one. */
export async function pullsLinkingTo(db: Db, ref: PullRef, kind?: "companion"): Promise<PullRef[]> {
  return db
    .selectFrom("links")
    .select(["repo", "pull as number"])
    .distinct()
    .where((where) => where.and({ to_repo: ref.repo, to_pull: ref.number, kind }))
    .orderBy("repo")
    .orderBy("pull")
    .execute();
}

/** Open PRs that a companion waits for. */
export async function pullsWaitedFor(db: Db): Promise<PullRef[]> {
  return db
    .selectFrom("links")
    .innerJoin("pulls", (join) => join.onRef("pulls.repo", "=", "links.repo").onRef("pulls.pull", "=", "links.pull"))
    .select(["links.repo", "links.pull as number"])
    .distinct()
    .where((where) => where.and({ "links.kind": "companion", "pulls.state": "open" }))
    .execute();
}

/** The repository's other PRs, in any state, that were last seen with this head. */
export async function pullsWithHead(db: Db, { ref, head }: PullRecord): Promise<PullRecord[]> {
  const rows = await db
    .selectFrom("pulls")
    .select("record_json")
    .where("repo", "=", ref.repo)
    .where("pull", "!=", ref.number)
    .where("record_json", "like", `%"head":"${head}"%`)
    .orderBy("pull")
    .execute();
  return rows.map((row) => fromJson<PullRecord>(row.record_json)).filter((other) => other.head === head);
}
