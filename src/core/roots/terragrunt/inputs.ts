import { posix } from "node:path";
import { isVarFile, lockFile } from "../../paths/file-kinds.ts";
import { childOf, isWithin, upwardsFrom } from "../../paths/paths.ts";
import { unknown } from "../hcl-file.ts";
import { type ModuleTree, moduleTree } from "../module-tree.ts";
import { type Input, inputsOf, throughLinks } from "../reach.ts";
import { valuesFile } from "./config.ts";
import {
  exists,
  type Files,
  inputAt,
  maxPathLength,
  originOf,
  type Place,
  placeOf,
  realPath,
  type Trace,
  withoutWildcards,
} from "./files.ts";
import type { Unit } from "./unit.ts";
import { top } from "./values.ts";

type Used = { tree: ModuleTree; inputs: Input[] };

/** Many units share a module, so each is looked at once. */
export function moduleReader({ snapshot }: Files): (dir: string) => Used {
  const known = new Map<string, Used>();
  return (dir) => {
    let used = known.get(dir);
    if (!used) {
      const tree = moduleTree(snapshot, dir);
      used = { tree, inputs: inputsOf(snapshot, { dir, varFiles: [], backendConfig: [] }, tree, []) };
      known.set(dir, used);
    }
    return used;
  };
}

/** Every place where a change can alter the unit's plan, but for its dependencies. */
export function unitInputs(unit: Unit, moduleAt: (dir: string) => Used): Input[] {
  const { dir, stack, module, traces } = unit;
  const [{ files }] = traces;
  const { snapshot } = files;
  const isModule = (path: string): boolean => snapshot.modules.has(realPath(files, path));
  const sourceDirs = module && module.ending === undefined ? [module.path] : [];
  const candidates = module?.ending === undefined ? [] : candidatesFor(files, module);
  const workDirs = [dir, ...sourceDirs];
  // A downloaded module may read from any folder that it is given.
  const hasBlindRead =
    unit.remoteSource !== undefined ||
    workDirs
      .flatMap((each) => moduleAt(originOf(files, each)).tree.modules)
      .some(({ reads }) => reads.some((path) => path.startsWith(unknown)));

  // A folder around the unit is mostly a working directory, unless some read starts from a value like it.
  const words = traces.flatMap(({ mentions }) => mentions.flatMap(({ text, isCommand }) => pathsIn(text, isCommand)));
  const mentioned = [...new Set(words)]
    .flatMap((text) => workDirs.flatMap((start) => placeOf(start, text) ?? []))
    .filter((place) => hasBlindRead || inputAt(place).kind === "ending" || !isWithin(dir, place.path));
  const moduleDirs = [
    ...workDirs,
    ...candidates,
    ...sourceDirs.flatMap((source) => [
      ...calledFrom(files, dir, source),
      ...calledFrom(files, source, dir).filter((each) => isWithin(each, dir)),
    ]),
    ...mentioned
      .filter(({ path, ending }) => ending === undefined && isModule(path) && !isUnitDir(files, path))
      .map(({ path }) => path),
  ];

  const isBlind = unit.isUnseen || traces.some(({ isPartial, commands }) => isPartial || commands.length > 0);
  const own: Input[] = [
    ...traces.flatMap(tracedInputs),
    // Terragrunt copies the unit's whole folder and its module's to where tofu runs.
    ...[...workDirs, ...candidates, stack ?? "."].filter((path) => path !== ".").map((path) => guess({ path })),
    { kind: "read", path: childOf(dir, lockFile) },
    ...["terragrunt.hcl.json", valuesFile].map((name) => inputAt({ path: childOf(dir, name) })),
    ...mentioned.map((place) => (place.ending === undefined ? guess(place) : inputAt(place))),
    ...(module?.ending === "" ? [{ kind: "guess", path: module.path, ending: ".tf" } as const] : []),
    ...(isBlind ? upwardsFrom(dir).map((path) => ({ kind: "data", path }) as const) : []),
  ];
  return [
    ...throughLinks(
      snapshot,
      own.flatMap((input) => inTree(files, input)),
    ),
    ...[...new Set(moduleDirs)].flatMap((each) => moduleAt(originOf(files, each)).inputs),
  ];
}

/** What a stack's files read. */
export function stackInputs(files: Files, traces: readonly Trace[]): Input[] {
  const above = upwardsFrom(traces[0]?.dir ?? ".").map((path) => ({ kind: "data", path }) as const);
  return throughLinks(
    files.snapshot,
    [...above, ...traces.flatMap(tracedInputs)].flatMap((input) => inTree(files, input)),
  );
}

/** A file that is committed where a stack generates counts beside the template's. */
function inTree(files: Files, input: Input): Input[] {
  const path = originOf(files, input.path);
  return path === input.path ? [input] : [input, { ...input, path }];
}

/** The unit's files and its module's end up in one folder, so a module call in either starts at both. */
function calledFrom(files: Files, caller: string, start: string): string[] {
  const sources = files.snapshot.modules.get(realPath(files, caller))?.calls.flatMap((call) => call.sources) ?? [];
  return sources.filter((source) => source.startsWith(".")).flatMap((source) => placeOf(start, source)?.path ?? []);
}

function guess({ path }: Place): Input {
  return { kind: "guess", path, ending: "" };
}

function isUnitDir(files: Files, dir: string): boolean {
  return exists(files, childOf(dir, "terragrunt.hcl"));
}

function candidatesFor({ snapshot }: Files, { path, ending = "" }: Place): string[] {
  // If nothing is known of the source, every module counts by its files' ending.
  if (path === "." && ending === "") return [];
  return [...snapshot.modules.keys()].filter((dir) => isWithin(dir, path) && `/${dir}`.endsWith(ending));
}

/** What a script or an unread config opens cannot be told, so it gets the data that nothing else is known to read. */
function tracedInputs({ files, dir, inputs, commands, isPartial, budget }: Trace): Input[] {
  const named = commands.flatMap((command) =>
    command.words.flatMap((word) => pathsIn(word, true)).flatMap((text) => placeOf(command.dir, text) ?? []),
  );
  const outside = named.filter((place) => inputAt(place).kind === "ending" || !isWithin(dir, place.path));
  const scriptDirs = outside
    .filter(({ path }) => files.snapshot.entries.has(realPath(files, path)))
    .map(({ path }) => posix.dirname(path));
  const around = scriptDirs.map((each) => upwardsFrom(dir).find((folder) => isWithin(each, folder)) ?? ".");
  return [
    ...inputs,
    ...(budget.isSpent
      ? [".hcl", ".tf", ".tfvars"].map((ending) => ({ kind: "guess", path: ".", ending }) as const)
      : []),
    ...outside.map(inputAt),
    ...scriptDirs.filter((path) => !isWithin(dir, path)).map((path) => guess({ path })),
    ...[...around, ...(isPartial ? ["."] : [])].map((path) => ({ kind: "spare", path }) as const),
  ];
}

function pathsIn(text: string, isCommand: boolean): string[] {
  if (!/[./]/.test(text)) return [];
  const words = new Set([...(text.includes("\n") ? [] : [text]), ...text.split(/[\s"'`;|&<>()=,@]+/)]);
  const expanded = (word: string): string => withoutWildcards(word.replace(/\$\{?\w+\}?/g, () => unknown));
  const short = [...words].filter((word) => word.length <= maxPathLength);
  return [...new Set([...short, ...(isCommand ? short.map(expanded) : [])])].filter((word) => {
    if (word.startsWith(unknown)) return isCommand && isVarFile(word);
    return word.startsWith(top) || /^\.\.?\//.test(word) || (isCommand ? /[./]/.test(word) : isVarFile(word));
  });
}
