import { sql } from "kysely";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { createTables } from "./migrations/format-1.ts";
import { keyByRepoId } from "./migrations/format-2.ts";
import type { Db, Dialect } from "./schema.ts";

/** The format's version is the length of this list. Append to it; a released entry never changes. */
const migrations: ((db: Db, dialect: Dialect) => Promise<void>)[] = [createTables, keyByRepoId];

/** Call it inside a write, so that servers which start together migrate once. */
export async function migrate(tx: Db, dialect: Dialect): Promise<void> {
  await sql`create table if not exists format (version integer not null)`.execute(tx);
  const stored = await storedFormat(tx);
  for (const [index, migration] of migrations.entries()) {
    if (index < stored) continue;
    await migration(tx, dialect);
    await sql`insert into format (version) values (${index + 1})`.execute(tx);
  }
}

export async function assertFormat(db: Db): Promise<void> {
  const stored = await storedFormat(db);
  if (stored === migrations.length) return;
  throw new UserError(md`The database has format ${stored}, and this leadline needs ${migrations.length}.`, {
    next: md`Use the server's own version, or restart the server with this one, which upgrades it.`,
  });
}

/** Refuses one that is newer than ours. */
async function storedFormat(db: Db): Promise<number> {
  const { rows } = await sql<{ version: number | null }>`select max(version) as version from format`.execute(db);
  const stored = rows[0]?.version ?? 0;
  if (stored <= migrations.length) return stored;
  throw new UserError(md`The database has format ${stored}, and this leadline knows up to ${migrations.length}.`, {
    next: md`Run the newer leadline, or restore the backup from before the upgrade.`,
  });
}
