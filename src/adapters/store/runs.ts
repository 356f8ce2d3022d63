import { randomBytes } from "node:crypto";
import type { Selectable, SelectQueryBuilder } from "kysely";
import { z } from "zod";
import { textSchema } from "../../core/text/schema.ts";
import { applyProgressSchema } from "../../core/model/outcome.ts";
import type { PullRef } from "../../core/model/pull.ts";
import {
  attemptSchema,
  type NewRun,
  type Request,
  type Run,
  requestSchema,
  runKind,
  runRootSchema,
} from "../../core/record/run.ts";
import { databaseNow, nowMs } from "./clock.ts";
import { readIfAny, storedAs } from "./documents.ts";
import { readNote } from "./notes.ts";
import { addedColumnsOf, columnsOf, type PullColumns, repoIdOf, repoName } from "./repos.ts";
import type { Db, Tables } from "./schema.ts";

export type RunChanges = Partial<Pick<Run, "head" | "roots" | "remarks" | "outcome" | "progress" | "cancellers">> & {
  attempt?: Run["attempt"] | null;
};

type Row = Selectable<Tables["runs"]> & { repo: string };

const documents = {
  request: storedAs("request", requestSchema),
  attempt: storedAs("attempt", attemptSchema, [
    ({ home, ...rest }: { home: string }) => ({ ...rest, serverDir: home }),
  ]),
  progress: storedAs("progress", applyProgressSchema),
  roots: storedAs("list of roots", z.array(runRootSchema)),
  remarks: storedAs("remark", textSchema),
};

/** How a run that did nothing in any root is told in a query. */
export const noRoots = "[]";

/** False if it adds nothing: it was stored before, or the same look at a PR or branch is still waiting. */
export async function addRun(tx: Db, { ref, request, effect, isAudited, idempotencyKey }: NewRun): Promise<boolean> {
  const key = await addedColumnsOf(tx, ref);
  const lane = `${key.repo_id}#${key.pull}${ownLane(request, effect)}`;
  if (request.kind !== "command" && (await joinWaiting(tx, lane, request))) return false;
  const ask = request.kind === "command" ? request.ask : undefined;
  const added = await tx
    .insertInto("runs")
    .values({
      ...key,
      id: randomBytes(16).toString("hex"),
      idempotency_key: idempotencyKey && `${key.repo_id} ${idempotencyKey}`,
      lane,
      kind: runKind(request),
      effect,
      is_audited: isAudited ? 1 : 0,
      request_json: documents.request.write(request),
      asker: ask?.by.login,
      state: "queued",
      interrupt: ask && ask.commentId < (await cancelledUpTo(tx, key)) ? "cancel" : null,
      starts: 0,
      failures: 0,
      not_before: 0,
      roots_json: noRoots,
      created_at: nowMs,
    })
    .onConflict((conflict) => conflict.column("idempotency_key").doNothing())
    .returning("seq")
    .executeTakeFirst();
  return added !== undefined;
}

/** Runs in one lane go one at a time, in order. A `/cancel` waits only for its asker's last one. */
function ownLane(request: Request, effect: Run["effect"]): string {
  if (effect === "cancels" && request.kind === "command") return ` cancel ${request.ask.by.login}`;
  return ["drift", "merge-queue", "plan-text"].includes(request.kind) ? ` ${request.kind}` : "";
}

/** Whether the same look is waiting. It learns of a newer head, since that is where its statuses belong. */
async function joinWaiting(tx: Db, lane: string, request: Request): Promise<boolean> {
  const json = documents.request.write(request);
  const waiting = await tx
    .selectFrom("runs")
    .select("seq")
    .where((where) => where.and({ state: "queued", lane, kind: request.kind }))
    .where("interrupt", "is", null)
    .$if(request.kind !== "sync", (query) => query.where("request_json", "=", json))
    .executeTakeFirst();
  if (waiting && request.kind === "sync" && request.head !== undefined) {
    await tx.updateTable("runs").set({ request_json: json }).where("seq", "=", waiting.seq).execute();
  }
  return waiting !== undefined;
}

export async function isStored(db: Db, { ref, idempotencyKey }: NewRun): Promise<boolean> {
  const key = `${await repoIdOf(db, ref.repo)} ${idempotencyKey}`;
  return (
    (await db.selectFrom("runs").select("seq").where("idempotency_key", "=", key).executeTakeFirst()) !== undefined
  );
}

/** The stored run that has this one's `idempotencyKey`. */
export async function findRunLike(db: Db, { ref, idempotencyKey }: NewRun): Promise<Run | undefined> {
  const key = `${await repoIdOf(db, ref.repo)} ${idempotencyKey}`;
  const row = await selectRuns(db).where("idempotency_key", "=", key).executeTakeFirst();
  return row && toRun(row);
}

export async function findRun(db: Db, { id }: Pick<Run, "id">): Promise<Run | undefined> {
  const row = await selectRuns(db).where("id", "=", id).executeTakeFirst();
  return row && toRun(row);
}

/** Newest first, without the routine looks at a PR that planned nothing. */
export async function listRuns(db: Db, { repo, number, limit }: Partial<PullRef> & { limit: number }): Promise<Run[]> {
  const repo_id = repo && (await repoIdOf(db, repo));
  const rows = await selectRuns(db)
    .where((where) => where.and({ repo_id, pull: number }))
    .where((where) => where.or([where("asker", "is not", null), where("roots_json", "!=", noRoots)]))
    .where("kind", "!=", "plan-text")
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map(toRun);
}

/** This PR's applies that were not refused, newest first. */
export async function latestApplies(db: Db, ref: PullRef, limit: number): Promise<Run[]> {
  const key = await columnsOf(db, ref);
  const rows = await selectRuns(db)
    .where((where) => where.and({ ...key, effect: "applies" }))
    .where("outcome", "in", ["verified", "warnings", "failed", "unverified", "partial"])
    .orderBy("seq", "desc")
    .limit(limit)
    .execute();
  return rows.map(toRun);
}

export async function updateRun(tx: Db, id: string, changes: RunChanges): Promise<void> {
  const { head, outcome, roots, remarks, attempt, progress, cancellers } = changes;
  await tx
    .updateTable("runs")
    .set({
      id,
      head,
      outcome,
      cancellers: cancellers?.join(" "),
      roots_json: roots && (roots.length > 0 ? documents.roots.write(roots) : noRoots),
      remarks_json: remarks && documents.remarks.write(remarks),
      progress_json: attempt === null ? null : progress && documents.progress.write(progress),
      attempt_json: attempt && documents.attempt.write(attempt),
      // Once tofu's result is stored, any server can carry on.
      attempt_ends_by: attempt && (attempt.outcome ? null : attempt.endsBy),
    })
    .where("id", "=", id)
    .execute();
}

/** How many commands this person gave on this PR in the last minute, and how many of theirs wait anywhere. */
export async function commandLoad(
  db: Db,
  { asker, ref }: { asker: string; ref: PullRef },
): Promise<{ recent: number; waiting: number }> {
  const key = await columnsOf(db, ref);
  const now = await databaseNow(db);
  const theirs = db
    .selectFrom("runs")
    .select(({ fn }) => fn.countAll<number>().as("count"))
    .where("asker", "=", asker);
  const recent = await theirs
    .where((where) => where.between("created_at", now - 60_000, now))
    .where((where) => where.and(key))
    .executeTakeFirstOrThrow();
  const waiting = await theirs.where("state", "=", "queued").executeTakeFirstOrThrow();
  return { recent: recent.count, waiting: waiting.count };
}

/** The comment of the PR's last `/cancel`. */
export async function cancelledUpTo(db: Db, key: PullColumns): Promise<number> {
  return Number((await readNote(db, cancelNote(key))) ?? 0);
}

export function cancelNote({ repo_id, pull }: PullColumns): string {
  return `cancelled ${repo_id}#${pull}`;
}

export function selectRuns(db: Db): SelectQueryBuilder<Tables, "runs", Row> {
  return db.selectFrom("runs").selectAll().select(repoName("runs").as("repo"));
}

export function toRun(row: Row): Run {
  return {
    id: row.id,
    ref: { repo: row.repo, number: row.pull },
    request: documents.request.read(row.request_json),
    effect: row.effect,
    isAudited: row.is_audited === 1,
    state: row.state,
    createdAt: row.created_at,
    startedAt: row.started_at ?? undefined,
    finishedAt: row.finished_at ?? undefined,
    starts: row.starts,
    failures: row.failures,
    interrupt: row.interrupt ?? undefined,
    head: row.head ?? undefined,
    cancellers: row.cancellers?.split(" "),
    attempt: readIfAny(documents.attempt, row.attempt_json),
    progress: readIfAny(documents.progress, row.progress_json),
    roots: documents.roots.read(row.roots_json),
    remarks: readIfAny(documents.remarks, row.remarks_json),
    outcome: row.outcome ?? undefined,
  };
}
