import { randomUUID } from "node:crypto";
import { type RawBuilder, sql } from "kysely";
import type { PullRef, Repository } from "../../core/model/pull.ts";
import type { Db } from "./schema.ts";

// Rows are keyed by a local id, so that they outlast a rename or a transfer. Only this folder knows those ids: callers
// give any name that a repository has had, and get back the one that it has now.

export type PullColumns = { repo_id: string; pull: number };

/** Empty for a name that was never stored, which matches no row. */
export async function repoIdOf(db: Db, name: string): Promise<string> {
  const row = await db.selectFrom("repo_names").select("repo_id").where("name", "=", name).executeTakeFirst();
  return row?.repo_id ?? "";
}

export async function columnsOf(db: Db, { repo, number }: PullRef): Promise<PullColumns> {
  return { repo_id: await repoIdOf(db, repo), pull: number };
}

/** The same, for a write. A repository that is new gets its id. */
export async function addedColumnsOf(tx: Db, { repo, number }: PullRef): Promise<PullColumns> {
  return { repo_id: (await repoIdOf(tx, repo)) || (await addRepo(tx, repo)), pull: number };
}

/** For a select: the name that the row's repository has now. */
export function repoName(table: string): RawBuilder<string> {
  return sql<string>`(select name from repos where repos.id = ${sql.table(table)}.repo_id)`;
}

/** Today's name of each repository that has had another, by that other. */
export async function readRenames(db: Db): Promise<Map<string, string>> {
  const rows = await db
    .selectFrom("repo_names")
    .innerJoin("repos", "repos.id", "repo_names.repo_id")
    .select(["repo_names.name as former", "repos.name"])
    .whereRef("repo_names.name", "!=", "repos.name")
    .execute();
  return new Map(rows.map(({ former, name }) => [former, name]));
}

/** Attaches the forge's id, and follows a new name. A webhook may be late, so it cannot bring an old name back. */
export async function noteRepository(
  tx: Db,
  { id, name }: Pick<Repository, "id" | "name">,
  source: "api" | "webhook",
): Promise<void> {
  const repos = tx.selectFrom("repos").selectAll();
  const known = await repos.where("forge_id", "=", id).executeTakeFirst();
  if (known?.name === name) return;
  const namesake = await repos.where("id", "=", await repoIdOf(tx, name)).executeTakeFirst();
  if (known && known.id === namesake?.id && source === "webhook") return;

  const repoId = known?.id ?? (namesake?.forge_id === null ? namesake.id : await addRepo(tx, name));
  await tx.updateTable("repos").set({ forge_id: id }).where("id", "=", repoId).execute();
  await giveName(tx, repoId, name);
  if (!namesake || namesake.id === repoId) return;
  // Another repository has taken the name. This one is gone, or will tell its new name when it is next heard of.
  if (namesake.name === name) await giveName(tx, namesake.id, `${name}.replaced-${namesake.forge_id ?? id}`);
  // Only a link can have named it so before we heard of the rename.
  if (namesake.forge_id === null) {
    await tx.updateTable("links").set({ to_repo_id: repoId }).where("to_repo_id", "=", namesake.id).execute();
  }
}

/** Says which repository a stored name stands for, if that was never known, whatever it is called by now. */
export async function identifyRepository(
  tx: Db,
  storedName: string,
  repository: Pick<Repository, "id" | "name">,
): Promise<void> {
  const isTaken = await tx.selectFrom("repos").select("id").where("forge_id", "=", repository.id).executeTakeFirst();
  const stored = await repoIdOf(tx, storedName);
  if (!isTaken) {
    await tx
      .updateTable("repos")
      .set({ forge_id: repository.id })
      .where("id", "=", stored)
      .where("forge_id", "is", null)
      .execute();
  }
  await noteRepository(tx, repository, "api");
}

/** The names of the repositories that have open PRs or locks, and no id from the forge yet. */
export async function unidentifiedRepos(db: Db): Promise<string[]> {
  const open = db.selectFrom("pulls").select("repo_id").where("state", "=", "open");
  const locking = db.selectFrom("locks").select("repo_id").where("state", "in", ["held", "unsaved"]);
  const rows = await db
    .selectFrom("repos")
    .select("name")
    .where("forge_id", "is", null)
    .where("id", "in", open.union(locking))
    .execute();
  return rows.map(({ name }) => name);
}

/** `since` is when it was set or last changed. */
export async function driftSchedules(db: Db): Promise<{ repo: string; schedule: string; since: number }[]> {
  const rows = await db.selectFrom("repos").selectAll().where("drift_schedule", "is not", null).execute();
  return rows.map((row) => ({ repo: row.name, schedule: row.drift_schedule ?? "", since: row.drift_since ?? 0 }));
}

export async function setDriftSchedule(tx: Db, repo: string, schedule: string | null): Promise<void> {
  await tx
    .updateTable("repos")
    .set({ drift_schedule: schedule, drift_since: Date.now() })
    .where("id", "=", await repoIdOf(tx, repo))
    .where((row) => row.fn.coalesce("drift_schedule", row.val("")), "!=", schedule ?? "")
    .execute();
}

async function addRepo(tx: Db, name: string): Promise<string> {
  const id = randomUUID();
  await tx.insertInto("repos").values({ id, name }).execute();
  await giveName(tx, id, name);
  return id;
}

async function giveName(tx: Db, repo_id: string, name: string): Promise<void> {
  await tx.updateTable("repos").set({ name }).where("id", "=", repo_id).execute();
  await tx
    .insertInto("repo_names")
    .values({ name, repo_id })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ repo_id }))
    .execute();
}
