import { posix } from "node:path";
import { childOf, inRepo, isWithin, upwardsFrom } from "../../paths/paths.ts";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { type Flaw, unknown } from "../hcl-file.ts";
import type { Input } from "../reach.ts";
import type { Snapshot } from "../snapshot.ts";
import { follow } from "../symlinks.ts";
import type { Budget } from "./evaluate.ts";
import { top, type Value } from "./values.ts";

/** The tree as it is once its stacks are generated. */
export type Files = {
  snapshot: Snapshot;
  /** The template of each directory that a stack generates from a local source. */
  templates: Map<string, string>;
  /** Data files that are read and that the snapshot has no text of. */
  wanted: Set<string>;
  /** What each text of YAML or JSON holds. */
  decoded: Map<string, Value>;
  /** Of all units and stacks so far. */
  steps: number;
};

/** What working out one unit or stack has come across. */
export type Trace = {
  files: Files;
  dir: string;
  budget: Budget;
  inputs: Input[];
  /** Strings that may hold paths. In a `command`, any word may be one. */
  mentions: { text: string; isCommand: boolean }[];
  /** What went into values that cannot be told. */
  lost: Value[];
  /** The arguments of each `run_cmd`. */
  commands: { words: string[]; dir: string }[];
  /** What it asks `get_env` for. */
  variables: string[];
  /** Dependencies that Terragrunt itself would not order by, as absolute paths. */
  guessedDependencies: string[];
  flaws: { path: string; flaw: Flaw }[];
  /** Some of its config could not be read. */
  isPartial: boolean;
  /** It fails unless a stack gives it `values`. */
  lacksValues: boolean;
};

/** After this many steps in one tree, each further unit gets few. */
const leanAfterSteps = 20_000_000;

const maxStepsInTree = 60_000_000;

export function countSteps(files: Files, steps: number): void {
  files.steps += steps;
  if (files.steps <= maxStepsInTree) return;
  throw new UserError(md`Together, Terragrunt's files take too many steps to work out.`, {
    next: md`Simplify the loops, locals and computed dependencies that many units share.`,
  });
}

export function startTrace(files: Files, path: string): Trace {
  const found = { inputs: [], mentions: [], lost: [], commands: [], variables: [], guessedDependencies: [], flaws: [] };
  const maxSteps = files.steps < leanAfterSteps ? 500_000 : 2000;
  const budget = { steps: 0, maxSteps, depth: 0, isSpent: false };
  return { files, dir: posix.dirname(path), budget, ...found, isPartial: false, lacksValues: false };
}

/** With an `ending`, the path is computed: it starts in the folder `path`, and ends so. */
export type Place = { path: string; ending?: string };

export function absolute(path: string): string {
  return posix.join(top, path);
}

export const maxPathLength = 1024;

/** Where a path leads from `dir`. Undefined if that is outside the repository. */
export function placeOf(dir: string, text: string): Place | undefined {
  if (text.length > maxPathLength) return { path: ".", ending: "" };
  const computedAt = text.indexOf(unknown);
  const known = computedAt < 0 ? text : text.slice(0, text.lastIndexOf("/", computedAt) + 1);
  const isFromTop = text === top || text.startsWith(`${top}/`) || text.startsWith(top + unknown);
  const path = isFromTop || computedAt === 0 ? inRepo(".", `./${known.slice(top.length)}`) : inRepo(dir, known);
  if (path === undefined) return undefined;
  if (computedAt < 0) return { path };
  const ending = text.slice(text.lastIndexOf(unknown) + unknown.length).replace(/\/(\.?\/)+/g, "/");
  return ending.includes("../") ? { path: ".", ending: posix.basename(ending) } : { path, ending };
}

/** For a unit whose `source` cannot be seen. */
export const anyModule: Input = { kind: "ending", path: ".", ending: ".tf" };

/** A glob as a computed path. */
export function withoutWildcards(glob: string): string {
  return glob.replace(/(?<!\$)[*?[{](.*[*?\]}])?/s, () => unknown);
}

export function inputAt({ path, ending }: Place): Input {
  if (ending === undefined) return { kind: "read", path };
  return /\.\w+$/.test(ending) ? { kind: "ending", path, ending } : { kind: "guess", path, ending };
}

/** Unlike a mention, a read of a computed path counts for every file in its folder, unless that holds the unit. */
export function readAt(place: Place, dir: string): Input {
  const input = inputAt(place);
  return input.kind === "guess" && !isWithin(dir, place.path) ? { kind: "read", path: place.path } : input;
}

/** The path in the tree that a generated one is a copy of. */
export function originOf({ templates }: Files, path: string): string {
  const dir = templates.size === 0 ? undefined : upwardsFrom(path).find((folder) => templates.has(folder));
  return dir === undefined ? path : posix.join(templates.get(dir) ?? "", path.slice(dir.length));
}

export function realPath(files: Files, path: string): string {
  return follow(files.snapshot, originOf(files, path)).real ?? "";
}

export function exists(files: Files, path: string): boolean {
  const real = realPath(files, path);
  return files.snapshot.entries.has(real) || files.snapshot.folders.has(real);
}

export function unitFileIn(files: Files, dir: string): string {
  const json = childOf(dir, "terragrunt.hcl.json");
  return exists(files, json) ? json : childOf(dir, "terragrunt.hcl");
}

/** Where a `source` leads, if it may be in the repository. */
export function sourcePlace(files: Files, dir: string, source: string): Place | undefined {
  const path = source.replace(/\?.*/s, "").replace(/^file:\/\//, "");
  if (/^[\w+-]+:|^[\w-]+@|^(\$\{\}|[\w-])+(\.[\w-]+)+\//.test(path)) return undefined;
  const places = [dir, originOf(files, dir)].map((start) =>
    placeOf(start, path.replace(/(?<=.)\/\/+/g, "/").replace(/(?<=.)\/\.?$/, "")),
  );
  // Terragrunt can be told to take a template's relative source from where the template is.
  return places.find((place) => place && exists(files, place.path)) ?? places[0];
}

/** A path is looked up part by part, and kept. */
export const pathCost = (path: string): number => 16 + path.length / 2;
