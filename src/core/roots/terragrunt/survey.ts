import { posix } from "node:path";
import { isTerragruntUnit } from "../../paths/file-kinds.ts";
import { childOf, upwardsFrom } from "../../paths/paths.ts";
import type { Module } from "../module.ts";
import type { Snapshot } from "../snapshot.ts";
import { valuesFile } from "./config.ts";
import { countSteps, type Files, originOf, realPath } from "./files.ts";
import { moduleReader } from "./inputs.ts";
import { expandStack, generatedFolder, type Stack, stackFile } from "./stacks.ts";
import { isTerragrunts } from "./syntax.ts";
import { readUnit, type Unit } from "./unit.ts";

/** All that Terragrunt would run in a tree. */
export type Survey = {
  files: Files;
  moduleAt: ReturnType<typeof moduleReader>;
  /** By directory. */
  units: ReadonlyMap<string, Unit>;
  /** Directories with a unit's file that others include or copy. One is a unit only if the config lists it. */
  pieces: ReadonlyMap<string, Unit>;
  stacks: Stack[];
  /** Modules whose empty backend block Terragrunt fills in. */
  filledIn: ReadonlySet<string>;
  /** The directories whose modules units run. */
  sources: ReadonlySet<string>;
  /** Terragrunt's files and links to units' folders, but for templates that cannot run by themselves. */
  paths: ReadonlySet<string>;
};

/** These backends can take all of their settings from the environment. */
const worksEmpty = /^(local|http|pg|cloud)$/;

/** Yields after each unit and stack, so that the caller can take turns. */
export function* survey(snapshot: Snapshot): Generator<undefined, Survey> {
  const files: Files = { snapshot, templates: new Map(), wanted: new Set(), decoded: new Map(), steps: 0 };
  // `terragrunt scaffold` fills in what is under `.boilerplate`.
  const isScaffold = (path: string): boolean => /(^|\/)\.boilerplate\//.test(path);
  const all =
    snapshot.terragrunt.size === 0 ? [] : [...snapshot.filesByDir.values()].flat().filter((path) => !isScaffold(path));
  const found = all.filter((path) => isTerragruntUnit(path) && !path.split("/").includes(generatedFolder));
  const dirsOf = (paths: string[]): string[] => [...new Set(paths.map((path) => posix.dirname(path)))];

  const expanded: Stack[] = [];
  for (const dir of dirsOf(found.filter((path) => posix.basename(path) === stackFile))) {
    const stack = expandStack(files, dir);
    expanded.push(stack);
    countSteps(files, stack.traces[0]?.budget.steps ?? 0);
    yield;
  }
  const templates = new Set(files.templates.values());
  const isTemplate = (dir: string): boolean => templates.has(dir) || files.templates.has(dir);
  const stacks = expanded.filter(({ dir, lacksValues }) => !lacksValues && !isTemplate(dir));

  const read = new Map<string, Unit>();
  const generated = new Map(stacks.flatMap(({ units }) => units).map((unit) => [unit.dir, unit]));
  const unitDirs = dirsOf(found.filter((path) => !posix.basename(path).startsWith(stackFile)));
  for (const dir of new Set([...unitDirs, ...generated.keys()])) {
    const unit = readUnit(files, dir, generated.get(dir));
    read.set(dir, unit);
    countSteps(files, unit.traces[0].budget.steps);
    yield;
  }

  const included = new Set(read.values().flatMap((unit) => unit.included.filter(isTerragruntUnit)));
  const parents = new Set(read.keys().flatMap((dir) => upwardsFrom(dir).slice(1)));
  const hasCode = ({ module, remoteSource, writesCode }: Unit): boolean => !!module || !!remoteSource || writesCode;
  const isShared = (unit: Unit): boolean =>
    !snapshot.modules.has(unit.dir) && (included.has(unit.engine.path) || (parents.has(unit.dir) && !hasCode(unit)));
  const lacksValues = ({ stack, traces }: Unit): boolean => stack === undefined && traces[0].lacksValues;
  const mayBePiece = (unit: Unit): boolean =>
    unit.stack === undefined && (templates.has(unit.dir) || lacksValues(unit) || isShared(unit));
  // What others include or copy has state of its own too, if it has its own values or a unit reads its outputs.
  const needed = new Set(
    read
      .values()
      .flatMap((unit) => (mayBePiece(unit) ? [] : unit.dependencies))
      .flatMap(({ path, isSure, hasOutputs }) => (isSure && hasOutputs ? [path] : [])),
  );
  const isLive = (unit: Unit): boolean =>
    !lacksValues(unit) && (needed.has(unit.dir) || snapshot.entries.has(childOf(unit.dir, valuesFile)));
  const units = new Map([...read].filter(([, unit]) => !mayBePiece(unit) || isLive(unit)));
  const pieces = new Map([...read].filter(([dir, unit]) => !units.has(dir) && !(isShared(unit) && parents.has(dir))));

  const inert = new Set([
    ...[...read.values()].filter(lacksValues).map(({ engine }) => engine.path),
    ...expanded.filter((stack) => stack.lacksValues).map(({ dir }) => childOf(dir, stackFile)),
  ]);
  const isOwn = (path: string): boolean => {
    const file = snapshot.terragrunt.get(realPath(files, path));
    return file !== undefined && (isTerragruntUnit(path) || isTerragrunts(file));
  };
  const holdsUnits = (dir: string): boolean => read.has(dir) || parents.has(dir);
  const leadsToUnits = (path: string): boolean => snapshot.links.has(path) && holdsUnits(realPath(files, path));
  const paths = new Set(all.filter((path) => (isOwn(path) && !inert.has(path)) || leadsToUnits(path)));
  return { files, moduleAt: moduleReader(files), units, pieces, stacks, ...filledIn(files, read), paths };
}

/** A module beside one that a unit uses counts too, since it may be waiting for its first unit. */
function filledIn(files: Files, units: ReadonlyMap<string, Unit>): Pick<Survey, "filledIn" | "sources"> {
  const places = [...units.values()].flatMap(({ dir, module }) => (module && module.path !== dir ? module : []));
  const known = places.filter(({ ending }) => ending === undefined).map(({ path }) => realPath(files, path));
  const computed = places.filter(({ ending }) => ending !== undefined).map(({ path }) => path);
  const shelves = new Set([...known.map((dir) => posix.dirname(dir)), ...computed]);
  const sources = new Set([...known, ...units.keys().map((dir) => originOf(files, dir))]);
  const isShelved = (dir: string): boolean => upwardsFrom(dir).some((folder) => folder !== "." && shelves.has(folder));
  const isFilledIn = ({ dir, backend }: Module): boolean =>
    backend !== undefined &&
    Object.keys(backend.settings).length === 0 &&
    (sources.has(dir) || (isShelved(dir) && !worksEmpty.test(backend.type)));
  return {
    filledIn: new Set(
      files.snapshot.modules
        .values()
        .filter(isFilledIn)
        .map(({ dir }) => dir),
    ),
    sources,
  };
}

/** What comments call a unit. */
export function unitName(dir: string): string {
  return posix.join(...dir.split("/").filter((part) => part !== generatedFolder));
}
