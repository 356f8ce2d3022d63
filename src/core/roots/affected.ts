import { posix } from "node:path";
import type { Root } from "../model/root.ts";
import type { Tree } from "../model/tree.ts";
import type { Text } from "../text/text.ts";
import { flawText, isOverLimit } from "./describe.ts";
import type { Discovery, RootFacts } from "./discovery.ts";
import { isDownloaded, isHcl, isSample, isSettingsFile } from "../paths/file-kinds.ts";
import { isIncluded } from "../paths/globs.ts";
import { append, isWithin, upwardsFrom } from "../paths/paths.ts";
import { readerFinder, rootFinder } from "./reached.ts";
import type { Unplannable } from "./unplannable.ts";

/** `paths` are the changed paths that reach the root. */
export type AffectedRoot = { root: Root; paths: string[]; refusal?: Text; autoplan: boolean };

export type AffectedUnplannable = Unplannable & { paths: string[] };

export type Affected = {
  affected: AffectedRoot[];
  /** Roots whose directory or backend block is gone, which leaves their resources orphaned. */
  deleted: { root: Root; paths: string[] }[];
  unplannable: AffectedUnplannable[];
  /** Changed HCL that reaches no root and is not ignored. */
  unreached: string[];
};

type TreeChange = { before: Discovery; after: Discovery; changedPaths: readonly string[] };

/** `changedPaths` must hold both ends of a rename. Both trees are asked, so that what is gone still counts. */
export function affectedRoots({ before, after, changedPaths }: TreeChange): Affected {
  const trees = [...new Set([before, after])];
  const rootFinders = trees.map(rootFinder);
  const otherFinders = trees.map((tree) => readerFinder(tree, tree.unplannable));
  const lastFinders = trees.map((tree) =>
    readerFinder(
      tree,
      tree.unplannable.map((other) => ({ ...other, inputs: other.shared ?? [] })),
    ),
  );
  const pathsByRoot = new Map<string, string[]>();
  const unplannable = new Map<string, AffectedUnplannable>();
  const hold = ({ name, dir, cause }: Unplannable, paths: readonly string[]): void =>
    void unplannable.set(name, {
      name,
      dir,
      cause,
      paths: [...new Set([...(unplannable.get(name)?.paths ?? []), ...paths])],
    });

  const unreached: string[] = [];
  for (const path of new Set(changedPaths)) {
    const roots = rootFinders.flatMap((find) => find(path));
    for (const name of new Set(roots.map((root) => root.name))) append(pathsByRoot, name, path);
    const isRefused = roots.some(({ name, dir }) => isWithin(path, dir) && after.facts.get(name)?.refusal);
    const others = isRefused
      ? []
      : [...otherFinders, ...(roots.length === 0 ? lastFinders : [])].flatMap((find) => find(path));
    for (const other of others.flatMap((one) => asItStands(one, after))) hold(other, [path]);

    const isTerragrunts = trees.some(({ terragrunt }) => terragrunt.paths.has(path));
    if (roots.length > 0 || !(isHcl(path) || isTerragrunts) || isDownloaded(path) || isIncluded(after.ignore, path))
      continue;
    unreached.push(path);
    const stray = others.length === 0 ? strayAt(path, trees) : undefined;
    if (stray) hold(stray, [path]);
  }

  const terragruntPaths = changedPaths.filter((path) => trees.some(({ terragrunt }) => terragrunt.paths.has(path)));
  const result: Omit<Affected, "unplannable"> = { affected: [], deleted: [], unreached };
  for (const root of [...after.roots, ...before.roots.filter(({ name }) => !after.facts.has(name))]) {
    const paths = pathsByRoot.get(root.name) ?? (becamePiece(root, after) ? terragruntPaths : undefined);
    if (!paths || paths.length === 0) continue;
    const facts = after.facts.get(root.name) ?? factsIfUnreadable(root, before, after);
    const successors = facts ? [] : after.unplannable.filter((other) => takesOver(other, root));
    for (const successor of successors) hold(successor, paths);
    if (facts) result.affected.push({ root, paths, refusal: facts.refusal, autoplan: facts.autoplan });
    else if (successors.length === 0 && !becameModule(root, before, after)) result.deleted.push({ root, paths });
  }
  return { ...result, unplannable: [...unplannable.values()] };
}

/** All that a PR would be held for, if it changed every file of this tree. */
export function allUnplannable(discovery: Discovery, { entries }: Pick<Tree, "entries">): Unplannable[] {
  const { unplannable } = affectedRoots({ before: discovery, after: discovery, changedPaths: [...entries.keys()] });
  return unplannable.map(({ name, dir, cause }) => ({ name, dir, cause }));
}

/** A directory that gets its first HCL or a backend, or is no longer excluded, is planned from then on. One that the PR lists goes by its entry. */
function asItStands(was: Unplannable, after: Discovery): Unplannable[] {
  if (was.cause !== "no-hcl" && was.cause !== "unlisted" && was.cause !== "excluded") return [was];
  if (after.roots.some(({ dir }) => dir === was.dir)) return [];
  const entries = after.unplannable.filter(({ dir, cause }) => dir === was.dir && cause === "new-entry");
  return entries.length > 0 ? entries : [was];
}

/** Such a root is not deleted: something that leadline cannot plan stands in its place. */
function takesOver({ dir, cause }: Unplannable, root: Root): boolean {
  if (cause === "terragrunt") return dir === root.stack;
  return dir === root.dir && (cause === "excluded" || cause.endsWith("-entry"));
}

/** A unit stops being a root, with no change to its own files, once another includes it or a stack copies it. */
function becamePiece({ name, dir, driver }: Root, { facts, terragrunt, roots }: Discovery): boolean {
  return !!driver && !facts.has(name) && terragrunt.sources.has(dir) && !roots.some((root) => root.dir === dir);
}

/** Its backend block was empty, so it had no state of its own before its first unit came. */
function becameModule(root: Root, before: Discovery, after: Discovery): boolean {
  const { settings = {} } = before.facts.get(root.name)?.versions.backend ?? {};
  return after.terragrunt.sources.has(root.dir) && Object.keys(settings).length === 0 && !root.driver;
}

/** HCL that nothing is known to use, and that may still be someone's infrastructure. */
function strayAt(path: string, trees: readonly Discovery[]): Unplannable | undefined {
  const place = { name: path, dir: posix.dirname(path) };
  if (isSample(path)) return undefined;
  const isUnread = trees.some(({ flaws }) => flaws.some((file) => file.path === path && file.flaw !== "syntax"));
  if (isUnread) return { ...place, cause: "unreadable" };
  if (trees.some(({ terragrunt }) => terragrunt.paths.has(path))) return { ...place, cause: "terragrunt" };
  if (!isSettingsFile(path)) return undefined;

  // Some script passes it to tofu, unless it belongs to a module that is no root.
  const home = upwardsFrom(path).find((dir) => trees.some(({ moduleDirs }) => moduleDirs.has(dir)));
  const isRun = (tree: Discovery): boolean =>
    [...tree.roots, ...tree.unplannable].some(({ dir }) => home === undefined || dir === home);
  return trees.some(isRun) ? { ...place, cause: "unused-settings" } : undefined;
}

/** A root whose backend block may be in a file that can no longer be read is broken, not deleted. */
function factsIfUnreadable(root: Root, before: Discovery, after: Discovery): RootFacts | undefined {
  const facts = before.facts.get(root.name);
  const flaws = after.flaws.filter(({ path }) => posix.dirname(path) === root.dir);
  const overLimit = flaws.find(isOverLimit);
  return facts && flaws.length > 0 ? { ...facts, refusal: overLimit ? flawText(overLimit) : facts.refusal } : undefined;
}
