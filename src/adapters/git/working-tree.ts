import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Tree, TreeEntry } from "../../core/model/tree.ts";
import { md, prose } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";
import { GitError } from "./git-error.ts";
import { nulFields, pathFromBytes, pathOnDisk } from "./paths.ts";
import { gitIn } from "./run-git.ts";

const skipped = new Set([".git", ".terraform"]);

/** What a commit of everything in `dir` would hold. It blocks while it reads, which suits only the command line. */
export async function workingTree(dir: string): Promise<Tree> {
  const top = resolve(dir);
  if (!reading(dir, () => statSync(top))?.isDirectory()) {
    throw new UserError(md`${dir} is not a directory.`, { next: md`Name the top of a repository.` });
  }
  const known = await pathsKnownToGit(top);
  const entries = new Map<string, TreeEntry>();
  for (const path of (known.length > 0 ? known : [...walk(top, "")]).sort()) {
    if (path.split("/").some((part) => skipped.has(part))) continue;
    const stats = reading(path, () => lstatSync(pathOnDisk(top, path)));
    const entry = stats && entryOf(stats);
    if (entry) entries.set(path, entry);
  }
  return treeOnDisk(top, entries);
}

/** These entries, read from the files below `top`. */
export function treeOnDisk(top: string, entries: Tree["entries"]): Tree {
  const read = (path: string): [string, Uint8Array][] => {
    const bytes = reading(path, () => contentOf(pathOnDisk(top, path), entries.get(path)));
    return bytes ? [[path, bytes]] : [];
  };
  return { entries, read: async (paths) => new Map(paths.flatMap(read)) };
}

/** None outside a repository, in a folder that it ignores, or without git. */
async function pathsKnownToGit(top: string): Promise<string[]> {
  // Listing runs nothing from the repository's config, so a checkout that another user owns is safe to list.
  const git = gitIn(["-C", top], { "safe.directory": "*" });
  try {
    const { stdout } = await git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    return nulFields(stdout).map((path) => path.replace(/\/$/, ""));
  } catch (error) {
    if (error instanceof GitError) return [];
    throw error;
  }
}

function* walk(top: string, prefix: string): Generator<string> {
  const list = () => readdirSync(pathOnDisk(top, prefix), { encoding: "buffer", withFileTypes: true });
  for (const child of reading(prefix || top, list) ?? []) {
    const name = pathFromBytes(child.name);
    if (!child.isDirectory()) yield prefix + name;
    else if (!skipped.has(name)) yield* walk(top, `${prefix}${name}/`);
  }
}

function entryOf(stats: Stats): TreeEntry | undefined {
  if (stats.isFile()) return { kind: "file", sizeBytes: stats.size };
  if (stats.isSymbolicLink()) return { kind: "symlink", sizeBytes: stats.size };
  // git lists a directory only where it is another repository.
  return stats.isDirectory() ? { kind: "submodule", sizeBytes: 0 } : undefined;
}

function contentOf(file: string | Buffer, entry: TreeEntry | undefined): Uint8Array | undefined {
  if (entry?.kind === "symlink") return readlinkSync(file, "buffer");
  return entry?.kind === "file" ? readFileSync(file) : undefined;
}

/** Undefined for a path that is not there, such as a tracked file that was deleted. */
function reading<Result>(path: string, read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && "code" in error && (error.code === "ENOENT" || error.code === "ENOTDIR"))
      return undefined;
    throw new UserError(md`${path} cannot be read: ${prose(messageOf(error).split(",")[0] ?? "")}.`, {
      next: md`Check its permissions.`,
      cause: error,
    });
  }
}
