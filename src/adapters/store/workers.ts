import type { Db } from "./schema.ts";

/** One `serve` process. `serverDir` names its data folder, which outlasts it. */
export type WorkerId = { id: string; serverDir: string };

export type Pulse = WorkerId & { seenAt: number };

/** Says that this worker lives, and gives the others' latest word. */
export async function beat(tx: Db, worker: WorkerId): Promise<Pulse[]> {
  const seen = { seen_at: Date.now() };
  await tx
    .insertInto("workers")
    .values({ id: worker.id, server_dir: worker.serverDir, ...seen })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(seen))
    .execute();
  return tx
    .selectFrom("workers")
    .select(["id", "server_dir as serverDir", "seen_at as seenAt"])
    .where("id", "!=", worker.id)
    .execute();
}

/** Forgets these workers, and puts back the work that no known worker holds. */
export async function dismissWorkers(tx: Db, ids: readonly string[]): Promise<void> {
  if (ids.length > 0) await tx.deleteFrom("workers").where("id", "in", ids).execute();
  const living = tx.selectFrom("workers").select("id");
  await tx
    .updateTable("runs")
    .set({ state: "queued", worker: null })
    .where("state", "=", "running")
    .where("worker", "not in", living)
    .execute();
  await tx
    .updateTable("messages")
    .set({ state: "waiting", worker: null })
    .where("state", "=", "sending")
    .where("worker", "not in", living)
    .execute();
}
