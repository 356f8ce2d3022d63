import { posix } from "node:path";
import type { Tree } from "../model/tree.ts";
import { upwardsFrom } from "../paths/paths.ts";
import { md, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { type CodeownersRule, parseCodeowners } from "./codeowners.ts";

export const aliasesPath = "OWNERS_ALIASES";

/** In the order that GitHub looks. */
const codeownersPaths = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

export type Broken = { problem: Text };

const maxYamlKiB = 256;
/** GitHub's own limit. */
const maxCodeownersKiB = 3 * 1024;

/** Prow's defaults. It searches them in each folder's path, so `tf_output` is skipped too. */
const skippedFolders = /\.git$|_output$|vendor\/.*\//;

export function isOwnersPath(path: string): boolean {
  return path === "OWNERS" || path.endsWith("/OWNERS");
}

/** Why Prow does not read this OWNERS file, if it does not. */
export function whySkipped(tree: Tree, path: string): Text | undefined {
  if (tree.entries.get(path)?.kind !== "file") return md`it is not a regular file`;
  const folder = upwardsFrom(posix.dirname(path)).findLast((dir) => skippedFolders.test(dir));
  return folder === undefined ? undefined : md`Prow skips the folder ${folder}`;
}

/** Each file that exists gives what `parse` made of it, or why that failed. */
export async function readFiles<Parsed>(
  tree: Tree,
  paths: readonly string[],
  parse: (bytes: Uint8Array, file: string) => Parsed,
  maxKiB = maxYamlKiB,
): Promise<Map<string, Parsed | Broken>> {
  const results = new Map<string, Parsed | Broken>();
  for (const path of paths) {
    const entry = tree.entries.get(path);
    if (entry && entry.kind !== "file") {
      results.set(path, {
        problem: md`${path} is a ${entry.kind === "symlink" ? md`symlink` : md`submodule`}. Make it a regular file.`,
      });
    } else if (entry && entry.sizeBytes > maxKiB * 1024) {
      results.set(path, { problem: md`${path} is larger than ${maxKiB} KiB. Make it smaller.` });
    }
  }
  for (const [path, bytes] of await tree.read(paths.filter((path) => !results.has(path)))) {
    try {
      results.set(path, parse(bytes, path));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      results.set(path, { problem: md`${error.reason} ${error.next}` });
    }
  }
  return results;
}

/** The CODEOWNERS file that GitHub uses. One that cannot be read at all blocks every path. */
export async function readCodeowners(tree: Tree): Promise<{ file: string; rules: CodeownersRule[] } | undefined> {
  const file = codeownersPaths.find((path) => tree.entries.has(path));
  if (!file) return undefined;
  const read = (await readFiles(tree, [file], parseCodeowners, maxCodeownersKiB)).get(file) ?? [];
  return { file, rules: "problem" in read ? [{ ...read, matches: () => true, owners: [] }] : read };
}

export function hasOwnersFile(tree: Tree): boolean {
  return tree.entries.keys().some((path) => isOwnersPath(path) && !whySkipped(tree, path));
}
