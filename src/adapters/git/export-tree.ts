import { mkdir, mkdtemp, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import type { Gap, TreeEntry } from "../../core/model/tree.ts";
import { md, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { findLfsFiles, findSubmodules } from "./gaps.ts";
import { GitError } from "./git-error.ts";
import { type ListedFile, listFiles } from "./objects.ts";
import { pathOnDisk } from "./paths.ts";
import { type Git, gitIn } from "./run-git.ts";

const maxFiles = 200_000;
export const maxTreeMiB = 1024;
const maxFileMiB = 128;
const maxNameBytes = 255;
const maxPathBytes = 2048;

/** git checks the files out, so attributes count as in a clone. No config defines a filter, so none can run. */
export async function exportTree(git: Git, gitDir: string, commitOrTree: string, dir: string): Promise<Gap[]> {
  const files = await listFiles(git, commitOrTree);
  checkSize(files);
  for (const file of files) checkFile(file);
  checkUnique(files, foldersOf(files));

  await mkdir(dir, { recursive: true });
  if ((await readdir(dir)).length > 0) throw new GitError(`${dir} is not empty`);
  // The mirror overrides every attribute, so this takes a repository of its own that borrows the objects.
  const scratch = await mkdtemp(join(gitDir, "export-"));
  try {
    await symlink(join(gitDir, "objects"), join(scratch, "objects"));
    await mkdir(join(scratch, "refs"));
    await writeFile(join(scratch, "HEAD"), "ref: refs/heads/unborn\n");
    const inWorkTree = gitIn(["-C", dir, `--git-dir=${scratch}`, "--work-tree=."], { "core.protectNTFS": "false" });
    await inWorkTree(["read-tree", "--reset", "-u", commitOrTree], { timeoutMs: 600_000 });
    const gaps = [...(await findSubmodules(inWorkTree, files)), ...(await findLfsFiles(inWorkTree, files))];
    for (const gap of gaps) await markGap(dir, gap);
    return gaps;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** A link to itself fails whatever reads it, where a pointer or an empty folder would pass for the content. */
async function markGap(dir: string, { kind, path }: Gap): Promise<void> {
  const link = kind === "lfs" ? path : `${path}/not-fetched.tf`;
  await rm(pathOnDisk(dir, link), { force: true });
  await symlink(pathOnDisk(".", posix.basename(link)), pathOnDisk(dir, link));
}

function foldersOf(files: readonly ListedFile[]): Set<string> {
  const folders = new Set<string>();
  for (const { path, kind } of files) {
    for (const slash of path.matchAll(/\//g)) folders.add(path.slice(0, slash.index));
    if (kind === "submodule") folders.add(path);
  }
  return folders;
}

export function checkSize(files: readonly (TreeEntry & { path: string })[]): void {
  const next = md`Move large or generated files out of the repository.`;
  const large = files.find((file) => file.sizeBytes > maxFileMiB * 2 ** 20);
  if (large) throw new UserError(md`${large.path} is larger than ${maxFileMiB} MiB.`, { next });
  const totalBytes = files.reduce((sum, file) => sum + file.sizeBytes, 0);
  if (files.length > maxFiles || totalBytes > maxTreeMiB * 2 ** 20) {
    throw new UserError(md`The repository holds more than ${maxFiles} files or ${maxTreeMiB} MiB.`, { next });
  }
}

// git's own commands make none of these trees, but its plumbing can, and a server may accept them.
function checkFile({ path, kind, sizeBytes }: ListedFile): void {
  if (kind === "symlink" && (sizeBytes === 0 || sizeBytes > maxPathBytes)) {
    throw unwritable(path, md`is a symlink whose target is not a path`);
  }
  if (kind === "symlink" && /(^|\/)\.gitmodules(\/|$)/i.test(path)) throw unwritable(path, md`is a symlink`);
  const parts = path.split("/");
  if (parts.some((part) => /^(|\.|\.\.|\.git)$/i.test(part))) throw unwritable(path, md`has a reserved name in it`);
  if (Buffer.byteLength(path) > maxPathBytes || parts.some((part) => Buffer.byteLength(part) > maxNameBytes)) {
    throw unwritable(`${path.slice(0, 100)}…`, md`is too long a name`);
  }
}

function checkUnique(files: readonly ListedFile[], folders: ReadonlySet<string>): void {
  const taken = new Set(folders);
  for (const { path, kind } of files) {
    if (kind !== "submodule" && taken.has(path)) throw unwritable(path, md`is in the commit twice`);
    taken.add(path);
  }
}

function unwritable(path: string, fault: Text): UserError {
  return new UserError(md`${path} ${fault}, so it cannot be checked out.`, { next: md`Remove or rename it.` });
}
