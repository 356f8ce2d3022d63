import { realpathSync } from "node:fs";
import { totalBytes } from "../../adapters/sandbox/entries.ts";
import { type Entry, type Listed, listFiles, readEntries } from "../../adapters/sandbox/inside/files.ts";
import { places } from "../../adapters/tofu/places.ts";
import { limitPassed } from "./failures.ts";
import type { Task } from "./task.ts";

const batchBytes = 8 * 2 ** 20;

/** Copies a tree into the sandbox, links as links. Returns what `isHeldBack` kept out. */
export async function copyTree(task: Task, treeDir: string, isHeldBack?: (path: string) => boolean): Promise<Entry[]> {
  const base = realpathSync(treeDir);
  const listed = listFiles(base);
  const copied = listed.filter(({ path }) => !isHeldBack?.(path));
  const heldBack = listed.filter(({ path }) => isHeldBack?.(path));
  requireRoom(task, listed);
  await copyListed(task, base, copied);
  return readEntries(base, heldBack.map(withPlainMode));
}

/** Copies these entries of a folder into the sandbox's tree. */
export async function copyListed(task: Task, base: string, listed: readonly Listed[]): Promise<void> {
  requireRoom(task, listed);
  for (const batch of batches(listed.map(withPlainMode))) {
    await task.sandbox.call("write", places.repo, readEntries(base, batch));
  }
}

function requireRoom({ setup }: Task, listed: readonly Listed[]): void {
  if (totalBytes(listed) > setup.operator.limits.disk_mb * 2 ** 20) throw limitPassed(setup, "disk_mb");
}

/** Modes end up in archives, so they must not depend on the umask of the server that exported the tree. */
function withPlainMode(entry: Listed): Listed {
  return { ...entry, mode: entry.mode & 0o100 ? 0o755 : 0o644 };
}

/** Brings files out of the sandbox, as far as the output limit allows. Equal ones count once. */
export async function collect(task: Task, base: string, listed: readonly Listed[]): Promise<Entry[]> {
  const { disk_mb, output_mb } = task.setup.operator.limits;
  // Sparse files and hard links can claim more than the disk holds, and an apply would have to write it all.
  const isWritable = totalBytes(listed) <= Math.max(disk_mb, output_mb) * 2 ** 20;
  const entries = isWritable && (await task.sandbox.call("read", base, listed, maxOutputBytes(task)));
  if (!entries) throw limitPassed(task.setup, "output_mb");
  return entries;
}

/** What was written and removed since `places.files` was listed. */
export async function changesSince(
  task: Task,
  before: readonly Listed[],
): Promise<{ written: Entry[]; removed: string[] }> {
  const after = await task.sandbox.call("list", places.files);
  const stamps = new Map(before.map(({ path, stamp }) => [path, stamp]));
  const remaining = new Set(after.map(({ path }) => path));
  const changed = after.filter(({ path, stamp }) => stamps.get(path) !== stamp);
  return {
    written: await collect(task, places.files, changed),
    removed: before.map(({ path }) => path).filter((path) => !remaining.has(path)),
  };
}

/** Undefined where there is no such regular file inside `base`. */
export async function readFile(task: Task, base: string, path: string): Promise<Uint8Array | undefined> {
  const content = await task.sandbox.call("readPart", base, path, 0, maxOutputBytes(task) + 1);
  if (content && content.length > maxOutputBytes(task)) throw limitPassed(task.setup, "output_mb");
  return content;
}

/** Empty where there is no such file. */
export async function readText(task: Task, base: string, path: string): Promise<string> {
  return new TextDecoder().decode(await readFile(task, base, path));
}

/** For a file too large to hold at once. Only the disk limit bounds it. */
export async function* streamFile(task: Task, base: string, { path, sizeBytes }: Listed): AsyncIterable<Uint8Array> {
  for (let offset = 0; offset < sizeBytes; offset += batchBytes) {
    const part = await task.sandbox.call("readPart", base, path, offset, batchBytes);
    if (!part) throw new Error(`${path} vanished from the sandbox`);
    yield part;
  }
}

function maxOutputBytes({ setup }: Task): number {
  return setup.operator.limits.output_mb * 2 ** 20;
}

function* batches(listed: readonly Listed[]): Iterable<Listed[]> {
  let batch: Listed[] = [];
  let bytes = 0;
  for (const entry of listed) {
    batch.push(entry);
    bytes += entry.sizeBytes;
    if (bytes < batchBytes) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  yield batch;
}
