import { sql } from "kysely";
import type { PullRef } from "../../core/model/pull.ts";
import { nowMs } from "./clock.ts";
import { columnsOf, type PullColumns, repoName } from "./repos.ts";
import type { Db } from "./schema.ts";

/** `watchedMs` since it began to wait, and `idleMs` since it was last looked at. */
export type Watched = PullRef & { watchedMs: number; idleMs: number };

/** Notes whether a PR waits for something of which no webhook may tell. */
export async function setWatched(tx: Db, { repo_id, pull }: PullColumns, isWatched: boolean): Promise<void> {
  const name = `watched ${repo_id}#${pull}`;
  const insert = tx.insertInto("notes").values({ name, value: "", updated_at: nowMs });
  if (isWatched) await insert.onConflict((conflict) => conflict.doNothing()).execute();
  else await tx.deleteFrom("notes").where("name", "=", name).execute();
}

/** A look that stores nothing, as where the App was removed, must not be repeated each minute. */
export async function noteLook(tx: Db, ref: PullRef): Promise<void> {
  const key = await columnsOf(tx, ref);
  const pulls = tx.updateTable("pulls").set({ updated_at: nowMs });
  await pulls.where((where) => where.and(key)).execute();
}

export async function watchedPulls(db: Db): Promise<Watched[]> {
  const name = sql<string>`'watched ' || pulls.repo_id || '#' || pulls.pull`;
  const rows = await db
    .selectFrom("pulls")
    .innerJoin("notes", (join) => join.on("notes.name", "=", name))
    .select([repoName("pulls").as("repo"), "pull as number", nowMs.as("now")])
    .select(["notes.updated_at as since", "pulls.updated_at as storedAt"])
    .execute();
  return rows.map(({ now, since, storedAt, ...ref }) => ({ ...ref, watchedMs: now - since, idleMs: now - storedAt }));
}
