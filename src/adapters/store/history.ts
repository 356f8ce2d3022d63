import type { PullSnapshot, OriginalComment } from "../../core/model/history.ts";
import type { ForgeTime, PullRef } from "../../core/model/pull.ts";
import { digestOf } from "../../core/text/digest.ts";
import { type Db, fromJson, type Tables } from "./schema.ts";

/** Someone else edited or deleted a comment of ours. */
export type Tampering = { commentId: number; by: string; at: ForgeTime };

export type History = { snapshots: PullSnapshot[]; originals: OriginalComment[]; tamperings: Tampering[] };

/** What is stored stays: a repeat, or a later version of a statement, changes nothing. */
export async function addHistory(tx: Db, ref: PullRef, history: Partial<History>): Promise<void> {
  const row = (kind: Tables["history"]["kind"], value: object, key?: string): Tables["history"] => {
    const json = JSON.stringify(value);
    return { repo: ref.repo, pull: ref.number, kind, key: key ?? digestOf(json), json };
  };
  const rows = [
    ...(history.snapshots ?? []).map((sighting) => row("sighting", sighting)),
    ...(history.tamperings ?? []).map((tampering) => row("tampering", tampering)),
    ...(history.originals ?? []).map((statement) => row("statement", statement, `${statement.source} ${statement.id}`)),
  ];
  for (const values of rows) {
    await tx
      .insertInto("history")
      .values(values)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
}

export async function readHistory(db: Db, ref: PullRef): Promise<History> {
  const rows = await db
    .selectFrom("history")
    .select(["kind", "json"])
    .where((where) => where.and({ repo: ref.repo, pull: ref.number }))
    .execute();
  const ofKind = <Value>(kind: Tables["history"]["kind"]): Value[] =>
    rows.filter((row) => row.kind === kind).map((row) => fromJson<Value>(row.json));
  return { snapshots: ofKind("sighting"), originals: ofKind("statement"), tamperings: ofKind("tampering") };
}
