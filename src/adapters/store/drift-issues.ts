import { type DriftIssue, driftIssueSchema } from "../../core/model/drift-issue.ts";
import type { PullRef } from "../../core/model/pull.ts";
import { digestOf } from "../../core/text/digest.ts";
import { readIfAny, storedAs } from "./documents.ts";
import { readNote, writeNote } from "./notes.ts";
import { addedColumnsOf, repoIdOf } from "./repos.ts";
import type { Db } from "./schema.ts";

const document = storedAs("drift issue", driftIssueSchema);

/** Undefined for a PR, and for anybody else's issue. */
export async function readDriftIssue(db: Db, { repo, number }: PullRef): Promise<DriftIssue | undefined> {
  return readIfAny(document, await readNote(db, `${prefixOf(await repoIdOf(db, repo))}${number}`));
}

/** Closed ones too, oldest first. */
export async function driftIssuesOf(db: Db, repo: string): Promise<DriftIssue[]> {
  const prefix = prefixOf(await repoIdOf(db, repo));
  const rows = await db.selectFrom("notes").select("value").where("name", "like", `${prefix}%`).execute();
  return rows.map(({ value }) => document.read(value)).sort((a, b) => a.number - b.number);
}

export async function openDriftIssuesOf(db: Db, repo: string): Promise<DriftIssue[]> {
  return (await driftIssuesOf(db, repo)).filter(({ isOpen }) => isOpen);
}

export async function saveDriftIssue(tx: Db, repo: string, issue: DriftIssue): Promise<void> {
  const { repo_id } = await addedColumnsOf(tx, { repo, number: issue.number });
  await writeNote(tx, `${prefixOf(repo_id)}${issue.number}`, document.write(issue));
}

/** An id from format 1 is a name, whose `_` would match any letter in a `like`. */
function prefixOf(repoId: string): string {
  return `drift-issue ${digestOf(repoId)} `;
}
