import { append, isWithin, upwardsFrom } from "../../paths/paths.ts";
import type { Located } from "../locate.ts";
import { countSteps } from "./files.ts";
import type { Survey } from "./survey.ts";
import type { Dependency } from "./unit.ts";

/** Directories of other units: those that are applied first, and those whose outputs are read. */
type Links = { after: string[]; uses: string[] };

type Linked = Located & Partial<Links>;

/** A computed path that could name more units than this says nothing of the order. */
const maxGuesses = 16;
const linkCost = 40;

/** Adds each unit's dependencies to its root. Yields often, so that the caller can take turns. */
export function* withDependencies(survey: Survey, roots: readonly Located[]): Generator<undefined, Linked[]> {
  const links = yield* linkUnits(survey);
  const rootDirs = new Set(roots.map(({ dir }) => dir));
  // The order holds across a unit that is no root, such as an ignored one.
  const nearestRoots = (dirs: readonly string[]): string[] => {
    const found = new Set(dirs);
    for (const dir of found) if (!rootDirs.has(dir)) for (const next of links.get(dir)?.after ?? []) found.add(next);
    return [...found].filter((dir) => rootDirs.has(dir));
  };
  return roots.map((root) => {
    const own = root.unit && links.get(root.dir);
    if (!own) return root;
    return { ...root, after: [...root.after, ...nearestRoots(own.after).map((dir) => `./${dir}`)], uses: own.uses };
  });
}

function* linkUnits({ files, stacks, units: byDir, pieces }: Survey): Generator<undefined, Map<string, Links>> {
  const units = [...byDir.values(), ...pieces.values()];
  const dirs = new Set(units.map(({ dir }) => dir));
  const stackDirs = new Set(stacks.flatMap(({ traces }) => traces.map(({ dir }) => dir)));
  const byStack = new Map<string, string[]>();
  for (const { dir } of units.filter(({ stack }) => stack !== undefined)) {
    for (const folder of upwardsFrom(dir).filter((each) => stackDirs.has(each))) append(byStack, folder, dir);
  }
  const targetsOf = ({ path, ending }: Dependency): string[] => {
    if (ending === undefined) return dirs.has(path) ? [path] : (byStack.get(path) ?? []);
    return [...dirs].filter((dir) => isWithin(dir, path) && `/${dir}`.endsWith(ending.replace(/\/$/, "")));
  };

  const links = new Map<string, Links>();
  const guesses: [from: string, to: string][] = [];
  for (const { dir, dependencies } of units) {
    const [after, uses] = [new Set<string>(), new Set<string>()];
    for (const dependency of dependencies) {
      const targets = targetsOf(dependency);
      countSteps(files, (dependency.ending === undefined ? 0 : dirs.size) + linkCost * targets.length);
      for (const target of targets) {
        if (dependency.isSure) after.add(target);
        else if (targets.length <= maxGuesses) guesses.push([dir, target]);
        if (dependency.hasOutputs) uses.add(target);
      }
      yield;
    }
    links.set(dir, { after: [...after], uses: [...uses] });
  }
  // A guess must not make a cycle, which would refuse the units in it.
  for (const [from, to] of guesses) {
    const earlier = new Set([to]);
    for (const dir of earlier) for (const next of links.get(dir)?.after ?? []) earlier.add(next);
    countSteps(files, earlier.size);
    if (!earlier.has(from)) links.get(from)?.after.push(to);
    yield;
  }
  return links;
}
