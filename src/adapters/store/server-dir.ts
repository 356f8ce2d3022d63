import { mkdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { md, prose } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";
import { randomFile } from "./keys.ts";
import type { StoreLocation } from "./store.ts";

/** The part of the data folder that one server has to itself: mirrors, checkouts and running applies. */
export type ServerDir = { id: string; dir: string; release(): void };

/** Servers on PostgreSQL may share a data folder, and each takes the first of these that is free. */
export function claimServerDir({ dataDir, databaseUrl }: StoreLocation): ServerDir {
  for (let index = 0; ; index++) {
    const dir = join(dataDir, "servers", String(index));
    const release = tryLock(dir, dataDir);
    if (release) return { id: randomFile(join(dir, "id")), dir, release };
    if (databaseUrl) continue;
    throw new UserError(md`Another leadline server is using ${dataDir}.`, {
      next: md`Stop it, or set ${"DATABASE_URL"} so that several can share PostgreSQL.`,
    });
  }
}

/** SQLite's file lock is the kernel's, so it ends the moment that its process does, however that ends. */
function tryLock(dir: string, dataDir: string): (() => void) | undefined {
  let lock: Sqlite.Database | undefined;
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    lock = new Sqlite(join(dir, "lock"), { timeout: 200 });
    lock.exec("pragma journal_mode = memory; begin exclusive");
    return lock.close.bind(lock);
  } catch (error) {
    lock?.close();
    if (error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") return undefined;
    throw new UserError(md`The data folder ${dataDir} cannot be used: ${prose(messageOf(error))}.`, {
      next: md`Set ${"LEADLINE_DATA_DIR"} to a folder that this user can write.`,
      cause: error,
    });
  }
}
