import { settleTerms } from "../config/atlantis/terms.ts";
import type { ListedRoot, RepoConfig } from "../config/repo-config.ts";
import type { Root } from "../model/root.ts";
import { nearest } from "../text/nearest.ts";
import { md, type Text } from "../text/text.ts";
import { compile, isGlob, isIncluded, pathRules } from "../paths/globs.ts";
import type { Module } from "./module.ts";
import { childOf } from "../paths/paths.ts";
import type { Snapshot } from "./snapshot.ts";
import { follow, isInSubmodule } from "./symlinks.ts";
import { asRoot, type WithUnit, withUnits } from "./terragrunt/listed.ts";
import { type Survey, unitName } from "./terragrunt/survey.ts";

/** A root that the config lists or a backend block makes. Its `after` is still as the config spells it. */
export type Located = WithUnit & Root & { isPresent: boolean };

/** Listing a directory replaces the root that its backend block or its unit would make. */
export function locateRoots(survey: Survey, config: RepoConfig): Located[] {
  const { snapshot } = survey.files;
  const listed = listedRoots(survey, config);
  const listedDirs = new Set(listed.map(({ dir }) => dir));
  const ignore = pathRules(".", config.ignore);
  const isIgnored = (dir: string): boolean => !!(isIncluded(ignore, dir) ?? isIncluded(ignore, unitName(dir)));
  const modules = [...snapshot.modules.values()]
    .filter((module) => isRoot(snapshot, module) && !survey.units.has(module.dir) && !survey.filledIn.has(module.dir))
    .map(foundRoot);
  const units = [...survey.units.values()]
    .filter(({ isExcluded }) => !isExcluded)
    .map((unit) => asRoot(foundRoot(unit), unit));
  const found = (config.findsRoots ? [...modules, ...units] : []).filter(
    ({ dir }) => !listedDirs.has(dir) && !isIgnored(dir),
  );

  return named([...listed, ...found])
    .map((root) => (config.atlantis ? underAtlantis(snapshot, root) : root))
    .map((root) => ({ ...root, isPresent: root.unit !== undefined || isPresent(snapshot, root) }))
    .sort((a, b) => Number(a.dir > b.dir) - Number(a.dir < b.dir));
}

export function listedRoots(survey: Survey, config: RepoConfig): WithUnit[] {
  const listed = config.roots.flatMap((root) => (config.atlantis ? expandGlob(survey, root) : [root]));
  return withUnits(listed, survey);
}

/** A directory as a root with no settings. */
export function plainRoot(dir: string, name = dir): Root {
  return { dir, name, workspace: "default", varFiles: [], backendConfig: [], after: [], isOptIn: false };
}

/** For a listed root whose directory has no files at all. One with a README may be waiting for its HCL. */
export function missingDir(snapshot: Snapshot, { dir, place, isPresent }: Located): Text | undefined {
  if (isPresent || snapshot.folders.has(dir)) return undefined;
  const guess = nearest(dir, [...snapshot.modules.keys()]);
  const next = guess ? md`Did you mean ${guess}?` : md`Correct it, or remove the root.`;
  return md`${place} has the ${"dir"} ${dir}, which is not a directory of the repository. ${next}`;
}

export function isRoot({ linkTargets }: Snapshot, { backend, hasResources }: Module): boolean {
  // A backend file that roots link to is a shared piece, if its own directory declares nothing.
  return backend !== undefined && (hasResources || !linkTargets.has(backend.path));
}

function foundRoot({ dir }: { dir: string }): ListedRoot {
  return { ...plainRoot(dir), name: undefined, watch: [], autoplan: true, place: md`${dir}` };
}

function expandGlob({ files, units }: Survey, root: ListedRoot): ListedRoot[] {
  if (!isGlob(root.dir)) return [root];
  const matches = compile(root.dir);
  return [...new Set([...files.snapshot.modules.keys(), ...units.keys()])]
    .filter((dir) => matches(dir))
    .map((dir) => ({ ...root, dir }));
}

function isPresent(snapshot: Snapshot, { dir, refusal }: ListedRoot): boolean {
  const real = follow(snapshot, dir).real ?? "";
  if (isInSubmodule(snapshot, dir)) return true;
  // A refused project may be in a language that is not HCL, and must still be refused by name.
  return snapshot.modules.has(real) || (refusal !== undefined && snapshot.folders.has(real));
}

function named(roots: readonly WithUnit[]): (WithUnit & Root)[] {
  const byDir = Map.groupBy(roots, ({ dir }) => dir);
  const configured = new Set(roots.map(({ name }) => name));
  const uses = new Map<string, number>();
  return roots.map((root) => {
    const short = root.unit && !byDir.has(unitName(root.dir)) ? unitName(root.dir) : root.dir;
    let name = root.name ?? (byDir.get(root.dir)?.length === 1 ? short : `${short}:${root.workspace}`);
    if (root.name === undefined && configured.has(name)) name = `./${name}`;
    // Atlantis's globs and branches can give one name twice.
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    return { ...root, name: use === 1 ? name : `${name}:${use}` };
  });
}

function underAtlantis<Listed extends WithUnit>(snapshot: Snapshot, root: Listed): Listed {
  const has = (file: string): boolean => snapshot.entries.has(follow(snapshot, childOf(root.dir, file)).real ?? "");
  const variables = root.unit?.traces.flatMap((trace) => trace.variables) ?? [];
  return settleTerms(root, { isUnit: root.unit !== undefined, has, variables });
}
