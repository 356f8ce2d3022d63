import picomatch from "picomatch";
import { inRepo, isWithin, upwardsFrom } from "./paths.ts";

/** Tests names against globs in order: the last one that matches decides, and one that starts with `!` excludes. */
export function globMatcher(globs: readonly string[]): (name: string) => boolean {
  const rules = globs.map(splitSign).map(({ isExclusion, glob }) => ({ isExclusion, matches: compile(glob) }));
  return (name) => rules.findLast(({ matches }) => matches(name))?.isExclusion === false;
}

/** One glob over paths. It matches nothing outside the folder `base`. */
export type PathRule = { isExclusion: boolean; base: string; matches: (path: string) => boolean };

/** Globs are relative to `dir`, or to the top if they start with `/`. One that matches a folder matches all in it. */
export function pathRules(dir: string, globs: readonly string[]): PathRule[] {
  return globs.map(splitSign).flatMap(({ isExclusion, glob }) => {
    const scanned = picomatch.scan(glob.replace(/^\/+|\/$/g, ""), { unescape: true });
    const base = inRepo(glob.startsWith("/") ? "." : dir, scanned.base);
    if (base === undefined) return [];
    // The base stays out of the glob, since a directory's name may hold a glob's special characters.
    const prefix = base === "." ? "" : `${base}/`;
    const matchesRest = scanned.glob === "" ? undefined : compile(scanned.glob);
    const matchesOne = (path: string): boolean =>
      path === base
        ? ["", "**"].includes(scanned.glob)
        : path.startsWith(prefix) && !!matchesRest?.(path.slice(prefix.length));
    return [{ isExclusion, base, matches: (path: string) => upwardsFrom(path).some(matchesOne) }];
  });
}

/** Undefined if no rule matches. */
export function isIncluded(rules: readonly PathRule[], path: string): boolean | undefined {
  const rule = rules.findLast(({ matches }) => matches(path));
  return rule && !rule.isExclusion;
}

/** Whether a rule is aimed at a folder whose files are not known. One that starts at the top is aimed at none. */
export function mayMatchInside({ isExclusion, base }: PathRule, folder: string): boolean {
  return !isExclusion && base !== "." && (isWithin(base, folder) || isWithin(folder, base));
}

export function isGlob(path: string): boolean {
  return /[*?[{]/.test(path);
}

export function compile(glob: string): (name: string) => boolean {
  return glob === "" ? () => false : picomatch(glob, { dot: true });
}

function splitSign(signed: string): { isExclusion: boolean; glob: string } {
  const isExclusion = signed.startsWith("!");
  return { isExclusion, glob: signed.slice(isExclusion ? 1 : 0) };
}
