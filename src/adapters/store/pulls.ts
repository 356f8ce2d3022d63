import { noCommit, type Pull, type PullRef } from "../../core/model/pull.ts";
import { type PullRecord, pullRecordSchema, stateLocations } from "../../core/record/record.ts";
import { withCurrentNames } from "../../core/record/renames.ts";
import { type ShownReports, shownReportsSchema } from "../../core/record/showing.ts";
import { digestOf } from "../../core/text/digest.ts";
import { nowMs } from "./clock.ts";
import { readIfAny, storedAs } from "./documents.ts";
import { readNote, writeNote } from "./notes.ts";
import { addedColumnsOf, columnsOf, type PullColumns, readRenames, repoIdOf, repoName } from "./repos.ts";
import type { Db } from "./schema.ts";
import { setWatched } from "./watched.ts";

export const recordDocument = storedAs("record", pullRecordSchema);
const reportsDocument = storedAs("plan comment", shownReportsSchema);

export async function readRecord(db: Db, ref: PullRef): Promise<PullRecord | undefined> {
  const key = await columnsOf(db, ref);
  const [record] = await toRecords(
    db,
    selectRecords(db).where((where) => where.and(key)),
  );
  return record;
}

/** The repository's other PRs, in any state, that were last seen with this head. */
export async function pullsWithHead(db: Db, { ref, head }: Pick<PullRecord, "ref" | "head">): Promise<PullRecord[]> {
  if (head === noCommit) return [];
  const others = selectRecords(db)
    .where("repo_id", "=", await repoIdOf(db, ref.repo))
    .where("pull", "!=", ref.number);
  return toRecords(db, others.where("head", "=", head).orderBy("pull"));
}

/** `json` takes long for a large record, so it is best made before the transaction. */
export async function saveRecord(tx: Db, record: PullRecord, json = recordDocument.write(record)): Promise<void> {
  const key = await addedColumnsOf(tx, record.ref);
  const { state, head, baseBranch } = record;
  if (state === "merged" && record.isManaged) await noteMerge(tx, key, record);
  const values = {
    state,
    head,
    base_branch: baseBranch,
    record_json: json,
    updated_at: nowMs,
  };
  await tx
    .insertInto("pulls")
    .values({ ...key, ...values })
    .onConflict((conflict) => conflict.columns(["repo_id", "pull"]).doUpdateSet(values))
    .execute();
  const awaitsMerge = state === "open" && record.automerge?.state === "waiting";
  await setWatched(tx, key, record.waitingApplies !== undefined || awaitsMerge);
  for (const table of ["links", "pull_states"] as const) {
    await tx
      .deleteFrom(table)
      .where((where) => where.and(key))
      .execute();
  }
  const states = state === "open" ? stateLocations(record).map((location) => ({ ...key, location })) : [];
  if (states.length > 0) await tx.insertInto("pull_states").values(states).execute();
  for (const { kind, ref } of record.links) {
    const to = await addedColumnsOf(tx, ref);
    const link = tx.insertInto("links").values({ ...key, kind, to_repo_id: to.repo_id, to_pull: to.pull });
    await link.onConflict((conflict) => conflict.doNothing()).execute();
  }
}

/** Of the PRs that affected this root. */
export async function lastMergedInto(
  db: Db,
  repo: string,
  branch: string,
  rootName: string,
): Promise<PullRecord | undefined> {
  const number = await readNote(db, mergeNote(await repoIdOf(db, repo), branch, rootName));
  return number === undefined ? undefined : readRecord(db, { repo, number: Number(number) });
}

async function noteMerge(tx: Db, key: PullColumns, { roots, baseBranch }: PullRecord): Promise<void> {
  const stored = tx
    .selectFrom("pulls")
    .select("state")
    .where((where) => where.and(key));
  if ((await stored.executeTakeFirst())?.state === "merged") return;
  for (const { root } of roots) await writeNote(tx, mergeNote(key.repo_id, baseBranch, root.name), String(key.pull));
}

function mergeNote(repoId: string, branch: string, rootName: string): string {
  return `merged ${repoId} ${digestOf(`${branch} ${rootName}`)}`;
}

export async function readShownReports(db: Db, ref: PullRef): Promise<ShownReports | undefined> {
  const key = await columnsOf(db, ref);
  const row = await db
    .selectFrom("pulls")
    .select("reports_json")
    .where((where) => where.and(key))
    .executeTakeFirst();
  return readIfAny(reportsDocument, row?.reports_json);
}

/** The PR's record must be stored already. */
export async function saveShownReports(tx: Db, ref: PullRef, shown: ShownReports | null): Promise<void> {
  const key = await columnsOf(tx, ref);
  await tx
    .updateTable("pulls")
    .set({ reports_json: shown && reportsDocument.write(shown) })
    .where((where) => where.and(key))
    .execute();
}

export async function openPullsOf(
  db: Db,
  repo: string,
): Promise<Pick<Pull, "repo" | "number" | "head" | "baseBranch">[]> {
  return db
    .selectFrom("pulls")
    .select([repoName("pulls").as("repo"), "pull as number", "head", "base_branch as baseBranch"])
    .where("repo_id", "=", await repoIdOf(db, repo))
    .where("state", "=", "open")
    .execute();
}

/** Whether some open PR into this branch has a plan, which shows that leadline handles the branch. */
export async function hasPlansInto(db: Db, repo: string, baseBranch: string): Promise<boolean> {
  const row = await db
    .selectFrom("pull_states")
    .innerJoin("pulls", (join) =>
      join.onRef("pulls.repo_id", "=", "pull_states.repo_id").onRef("pulls.pull", "=", "pull_states.pull"),
    )
    .select("pulls.pull")
    .where("pulls.repo_id", "=", await repoIdOf(db, repo))
    .where("base_branch", "=", baseBranch)
    .limit(1)
    .executeTakeFirst();
  return row !== undefined;
}

/** The open PRs that have planned a root whose state lives here. */
export async function pullsPlanningState(db: Db, location: string): Promise<PullRef[]> {
  const refs = db.selectFrom("pull_states").select([repoName("pull_states").as("repo"), "pull as number"]);
  return refs.where("location", "=", location).execute();
}

/** The trusted PRs whose descriptions name this one. */
export async function pullsLinkingTo(db: Db, ref: PullRef, kind?: "companion"): Promise<PullRef[]> {
  const to = await columnsOf(db, ref);
  return db
    .selectFrom("links")
    .select([repoName("links").as("repo"), "pull as number"])
    .distinct()
    .where((where) => where.and({ to_repo_id: to.repo_id, to_pull: to.pull, kind }))
    .orderBy("repo")
    .orderBy("pull")
    .execute();
}

/** Open PRs that a companion waits for. */
export async function pullsWaitedFor(db: Db): Promise<PullRef[]> {
  return db
    .selectFrom("links")
    .innerJoin("pulls", (join) =>
      join.onRef("pulls.repo_id", "=", "links.repo_id").onRef("pulls.pull", "=", "links.pull"),
    )
    .select([repoName("links").as("repo"), "links.pull as number"])
    .distinct()
    .where((where) => where.and({ "links.kind": "companion", "pulls.state": "open" }))
    .execute();
}

function selectRecords(db: Db) {
  return db.selectFrom("pulls").select(["record_json", "pull", repoName("pulls").as("repo")]);
}

async function toRecords(db: Db, query: ReturnType<typeof selectRecords>): Promise<PullRecord[]> {
  const rows = await query.execute();
  const renames = rows.length > 0 ? await readRenames(db) : new Map<string, string>();
  return rows.map(({ record_json, repo, pull }) => ({
    ...withCurrentNames(recordDocument.read(record_json), renames),
    ref: { repo, number: pull },
  }));
}
