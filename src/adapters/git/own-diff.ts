import { createHash } from "node:crypto";
import { GitError } from "./git-error.ts";
import { nulFields } from "./paths.ts";
import type { Git } from "./run-git.ts";

type FileChange = { path: string; status: string; oldMode: string; newMode: string; oldId: string; newId: string };

/**
 * A digest for each path in `range`, which is of full ids. An edited text file is known by its hunks, with one line of context and the
 * top-level block that they are in, but without line numbers, which a rebase shifts.
 */
export async function ownDiff(git: Git, range: string): Promise<Record<string, string>> {
  const diff = ["diff", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
  const [raw, patch] = await Promise.all([
    git([...diff, "--raw", "-z", "--no-abbrev", range, "--"], { isFixed: true }),
    git([...diff, "--unified=1", "--diff-filter=M", range, "--"], { isFixed: true }),
  ]);
  const changes = parseRaw(raw.stdout);
  // Both commands list files in one order, which spares reading git's quoted names.
  const patches = `\n${patch.stdout.toString("latin1")}`.split("\ndiff --git ").slice(1);
  const edits = changes.filter((change) => change.status === "M");
  if (edits.length !== patches.length) throw new GitError(`git diff gave ${patches.length} of ${edits.length} patches`);
  const hunks = new Map(edits.map((change, index) => [change, hunkLines(patches[index] ?? "")]));
  return Object.fromEntries(changes.map((change) => [change.path, digest(change, hunks.get(change) ?? [])]));
}

function parseRaw(output: Buffer): FileChange[] {
  const fields = nulFields(output);
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [oldMode = "", newMode = "", oldId = "", newId = "", status = ""] = (fields[2 * index] ?? "")
      .slice(1)
      .split(" ");
    return { path: fields[2 * index + 1] ?? "", status, oldMode, newMode, oldId, newId };
  });
}

function hunkLines(patch: string): string[] {
  const start = patch.indexOf("\n@@ ");
  if (start < 0) return [];
  let lastBlock = "";
  // git joins hunks that lie close together, so a header counts only where it names another block.
  return patch
    .slice(start)
    .split("\n")
    .flatMap((line) => {
      if (!line.startsWith("@@ ")) return line === "" ? [] : [line];
      const block = line.slice(line.indexOf(" @@") + 3);
      const isNew = block !== lastBlock;
      lastBlock = block;
      return isNew ? [`@${block}`] : [];
    });
}

function digest({ status, oldMode, newMode, oldId, newId }: FileChange, hunks: readonly string[]): string {
  const modes = oldMode === newMode ? "" : `${oldMode} ${newMode}`;
  const blobs = oldId === newId ? "" : `${oldId} ${newId}`;
  const content = hunks.length > 0 ? hunks.join("\n") : blobs;
  return createHash("sha256").update(`${status}\n${modes}\n${content}`, "latin1").digest("hex");
}
