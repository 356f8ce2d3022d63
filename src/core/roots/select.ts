import { optionHint, type RootSelector } from "../model/command.ts";
import type { Root } from "../model/root.ts";
import { nearest } from "../text/nearest.ts";
import { join, md, series } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { compile } from "../paths/globs.ts";
import { inRepo } from "../paths/paths.ts";

/** More could make one match take minutes. */
const maxWildcards = 3;

/** The roots that a command names, in the order of `roots`. No selector means all of them. */
export function selectRoots<T extends Root>(selectors: readonly RootSelector[], roots: readonly T[]): T[] {
  const chosen = new Set(selectors.flatMap((selector) => select(selector, roots)));
  return roots.filter((root) => selectors.length === 0 || chosen.has(root));
}

function select<T extends Root>(selector: RootSelector, roots: readonly T[]): T[] {
  const typed = "name" in selector ? selector.name : selector.dir;
  const named = "name" in selector ? roots.filter(({ name }) => name === typed) : [];
  const candidates = named.length > 0 ? named : inDir(typed, roots);
  if (candidates.length === 0) throw noSuchRoot(typed, "name" in selector, roots);

  const { workspace } = selector;
  const matches = candidates.filter((root) => workspace === undefined || root.workspace === workspace);
  if (matches.length > 0) return matches;
  const workspaces = [...new Set(candidates.map((root) => root.workspace))];
  throw new UserError(md`${typed} has no workspace ${workspace ?? ""}.`, {
    next: md`Use ${series(workspaces, { word: "or", max: 10 })}, or list it in the repository's config.`,
  });
}

function inDir<T extends Root>(typed: string, roots: readonly T[]): T[] {
  const exact = roots.filter((root) => root.dir === inRepo(".", `./${typed}`));
  const matches = typedGlob(typed);
  return exact.length > 0 ? exact : roots.filter((root) => matches(root.dir));
}

/** A glob from a comment. One that could take long matches only its own text. */
export function typedGlob(typed: string): (path: string) => boolean {
  const glob = inRepo(".", `./${typed}`) ?? "";
  const isCostly = (glob.match(/\*+/g)?.length ?? 0) > maxWildcards || glob.length > 200 || glob.includes("(");
  return isCostly ? (path) => path === glob : compile(glob);
}

function noSuchRoot(typed: string, couldBeName: boolean, roots: readonly Root[]): UserError {
  const names = roots.map(({ name }) => name);
  const guess = nearest(typed, [...(couldBeName ? names : []), ...roots.map(({ dir }) => dir)]);
  let next = md`A root is a directory with a ${"backend"} block, or one listed in ${".github/leadline.yml"}.`;
  if (names.length > 0) next = md`The roots are ${series(names, { max: 10 })}.`;
  if (guess) next = md`Did you mean ${guess}?`;
  return new UserError(md`There is no root ${typed}.`, { next: join([next, optionHint(typed)], " ") });
}
