import { posix } from "node:path";
import { isTerragruntUnit } from "../../paths/file-kinds.ts";
import { childOf, upwardsFrom } from "../../paths/paths.ts";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import type { Snapshot } from "../snapshot.ts";
import { type Files, originOf, realPath, type Trace } from "./files.ts";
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
  /** Terragrunt's files, but for templates that cannot run by themselves. */
  paths: ReadonlySet<string>;
};

const maxSteps = 60_000_000;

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
    yield count(files, stack.traces[0]);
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
    yield count(files, unit.traces[0]);
  }

  const included = new Set(read.values().flatMap((unit) => unit.included.filter(isTerragruntUnit)));
  const parents = new Set(read.keys().flatMap((dir) => upwardsFrom(dir).slice(1)));
  const isParent = ({ dir, module, remoteSource, engine }: Unit): boolean =>
    !snapshot.modules.has(dir) && (included.has(engine.path) || (parents.has(dir) && !module && !remoteSource));
  const lacksValues = ({ stack, traces }: Unit): boolean => stack === undefined && traces[0].lacksValues;
  const isPiece = (unit: Unit): boolean =>
    unit.stack === undefined && (templates.has(unit.dir) || lacksValues(unit) || isParent(unit));
  const units = new Map([...read].filter(([, unit]) => !isPiece(unit)));
  const pieces = new Map([...read].filter(([dir, unit]) => !units.has(dir) && !isParent(unit)));

  const inert = new Set([
    ...[...read.values()].filter(lacksValues).map(({ engine }) => engine.path),
    ...expanded.filter((stack) => stack.lacksValues).map(({ dir }) => childOf(dir, stackFile)),
  ]);
  const isOwn = (path: string): boolean => {
    const file = snapshot.terragrunt.get(realPath(files, path));
    return file !== undefined && (isTerragruntUnit(path) || isTerragrunts(file));
  };
  const paths = new Set(all.filter((path) => isOwn(path) && !inert.has(path)));
  return { files, moduleAt: moduleReader(files), units, pieces, stacks, filledIn: filledIn(files, read), paths };
}

function count(files: Files, trace: Trace | undefined): undefined {
  files.steps += trace?.budget.steps ?? 0;
  if (files.steps <= maxSteps) return undefined;
  throw new UserError(md`Together, Terragrunt's files take too many steps to work out.`, {
    next: md`Simplify the loops and locals that many units share.`,
  });
}

/** A module beside one that a unit uses counts too, since it may be waiting for its first unit. */
function filledIn(files: Files, units: ReadonlyMap<string, Unit>): Set<string> {
  const places = [...units.values()].flatMap(({ module }) => module ?? []);
  const sources = places.filter(({ ending }) => ending === undefined).map(({ path }) => realPath(files, path));
  const computed = places.filter(({ ending }) => ending !== undefined).map(({ path }) => path);
  const shelves = new Set([...sources.map((dir) => posix.dirname(dir)), ...computed]);
  const used = new Set([...sources, ...units.keys().map((dir) => originOf(files, dir))]);
  const isShelved = (dir: string): boolean => upwardsFrom(dir).some((folder) => folder !== "." && shelves.has(folder));
  const empty = [...files.snapshot.modules.values()].filter(
    ({ backend }) => backend && Object.keys(backend.settings).length === 0,
  );
  return new Set(empty.map(({ dir }) => dir).filter((dir) => used.has(dir) || isShelved(dir)));
}

/** What comments call a unit. */
export function unitName(dir: string): string {
  return posix.join(...dir.split("/").filter((part) => part !== generatedFolder));
}
