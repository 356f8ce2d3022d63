import { posix } from "node:path";
import type { Discovery, RootFacts } from "./discovery.ts";
import { isAutoVarFile, isData, isForPeople, isHcl, isModuleFile } from "../paths/file-kinds.ts";
import { isIncluded } from "../paths/globs.ts";
import { isWithin, upwardsFrom } from "../paths/paths.ts";
import type { Input } from "./reach.ts";

/** A root, or anything else that has inputs. */
export type Reader = { name: string; dir: string } & Pick<RootFacts, "inputs" | "watch">;

/** Gives the readers that a path reaches. Only what is at or above the path is looked at. */
export function readerFinder<T extends Reader>(discovery: Discovery, readers: readonly T[]): (path: string) => T[] {
  const places = readers.flatMap((reader) => [
    ...reader.inputs.map((input) => ({ at: input.path, reader, input })),
    ...reader.watch.map(({ base }) => ({ at: base, reader, input: undefined })),
  ]);
  const placesByPath = Map.groupBy(places, ({ at }) => at);
  const rootDirs = new Set(discovery.roots.map(({ dir }) => dir));

  return (path) => {
    const around = upwardsFrom(path);
    const context = {
      path,
      owner: around.find((dir) => rootDirs.has(dir)),
      isIgnored: !!isIncluded(discovery.ignore, path),
    };
    const reached = around
      .flatMap((at) => placesByPath.get(at) ?? [])
      .filter(({ reader, input }) => isIncluded(reader.watch, path) ?? (input && covers(reader, input, context)));
    const sure = reached.filter(({ input }) => input?.kind !== "spare");
    return [...new Set((sure.length > 0 ? sure : reached).map(({ reader }) => reader))];
  };
}

/** Gives the roots that a path reaches, and those that read their outputs. */
export function rootFinder(discovery: Discovery): (path: string) => Reader[] {
  const { roots, facts } = discovery;
  const readers = roots.map(({ name, dir }): Reader => ({ inputs: [], watch: [], ...facts.get(name), name, dir }));
  const find = readerFinder(discovery, readers);
  const direct = (path: string): Reader[] => {
    if (posix.basename(path) !== ".gitattributes") return find(path);
    // Attributes decide the line ends of every file below them, and which come from LFS.
    const below = readers.filter(({ inputs }) => inputs.some((input) => isWithin(input.path, posix.dirname(path))));
    return [...find(path), ...below];
  };

  const uses = readers.flatMap((reader) => facts.get(reader.name)?.uses?.map((dir) => ({ dir, reader })) ?? []);
  const usesByDir = Map.groupBy(uses, ({ dir }) => dir);
  return (path) => {
    // Grows while it is walked.
    const reached = new Set(direct(path));
    for (const { dir } of reached) for (const { reader } of usesByDir.get(dir) ?? []) reached.add(reader);
    return [...reached];
  };
}

/** `owner` is the directory of the nearest root around the path. */
type PathContext = { path: string; owner: string | undefined; isIgnored: boolean };

function covers({ dir }: Reader, input: Input, { path, owner, isIgnored }: PathContext): boolean {
  if (input.path === path) return true;
  switch (input.kind) {
    case "read":
      return true;
    case "module":
      return posix.dirname(path) === input.path && isModuleFile(path);
    case "vars":
      return posix.dirname(path) === input.path && isAutoVarFile(path);
    case "ending":
      return `/${path}`.endsWith(input.ending);
    case "data":
      return posix.dirname(path) === input.path && isData(path) && !isIgnored;
    case "spare":
      return isData(path) && !isIgnored;
    case "guess": {
      if (isIgnored) return false;
      if (input.ending !== "" && path.endsWith(input.ending)) return true;
      const isAnotherRoots = owner !== undefined && !isWithin(input.path, owner) && owner !== dir;
      return !isAnotherRoots && !isForPeople(path) && !isHcl(path);
    }
  }
}
