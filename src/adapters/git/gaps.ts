import { posix } from "node:path";
import type { LfsFile, Submodule } from "../../core/model/tree.ts";
import { type ListedFile, readBlobs } from "./objects.ts";
import { nulFields } from "./paths.ts";
import type { Git } from "./run-git.ts";

const maxPointerBytes = 1024;

/** `git` has the tree checked out. */
export async function findSubmodules(git: Git, files: readonly ListedFile[]): Promise<Submodule[]> {
  const submodules = files.filter(({ kind }) => kind === "submodule");
  const urls = submodules.length > 0 ? await urlsByPath(git) : undefined;
  return submodules.map(({ path, id }) => ({ kind: "submodule", path, commit: id, url: urls?.get(path) }));
}

/** A file that is missing or does not parse names none. */
async function urlsByPath(git: Git): Promise<Map<string, string | undefined>> {
  const { stdout } = await git(["config", "--no-includes", "-z", "--list", "--file=.gitmodules"], { answers: [128] });
  const settings = new Map(nulFields(stdout).map((field) => field.split("\n", 2) as [string, string | undefined]));
  const paths = [...settings].filter(([key]) => /^submodule\..+\.path$/s.test(key));
  return new Map(paths.map(([key, path = ""]) => [posix.join(path, "."), settings.get(key.replace(/path$/, "url"))]));
}

/** As in a clone, a file needs both the attribute and a pointer's text. */
export async function findLfsFiles(git: Git, files: readonly ListedFile[]): Promise<LfsFile[]> {
  if (!files.some(({ path }) => posix.basename(path) === ".gitattributes")) return [];
  const tracked = new Set(nulFields((await git(["ls-files", "-z", "--", ":(attr:filter=lfs)"])).stdout));
  const small = files.filter(
    ({ path, kind, sizeBytes }) => tracked.has(path) && kind === "file" && sizeBytes <= maxPointerBytes,
  );
  const found: LfsFile[] = [];
  for await (const batch of readBlobs(git, small)) {
    for (const { file, bytes } of batch) {
      const pointer = parsePointer(bytes.toString());
      if (pointer) found.push({ kind: "lfs", path: file.path, isExecutable: file.isExecutable, ...pointer });
    }
  }
  return found;
}

export function parsePointer(text: string): Pick<LfsFile, "oid" | "sizeBytes"> | undefined {
  if (!/^\s*version https?:\/\/(git-lfs|hawser|git-media)\./.test(text)) return undefined;
  const [, oid] = /^oid sha256:([0-9a-f]{64})\r?$/m.exec(text) ?? [];
  const [, size] = /^size (\d+)\s*$/m.exec(text) ?? [];
  return oid && size ? { oid, sizeBytes: Number(size) } : undefined;
}
