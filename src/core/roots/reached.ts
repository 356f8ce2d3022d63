import { posix } from "node:path";
import type { Discovery, RootFacts } from "./discovery.ts";
import { isAutoVarFile, isForPeople, isHcl, isModuleFile } from "../paths/file-kinds.ts";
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
    return [...new Set(reached.map(({ reader }) => reader))];
  };
}

/** Gives the roots that a path reaches. */
export function rootFinder(discovery: Discovery): (path: string) => Reader[] {
  const { roots, facts } = discovery;
  const readers = roots.map(({ name, dir }): Reader => ({ inputs: [], watch: [], ...facts.get(name), name, dir }));
  const find = readerFinder(discovery, readers);
  return (path) => {
    if (posix.basename(path) !== ".gitattributes") return find(path);
    // Attributes decide the line ends of every file below them, and which come from LFS.
    const below = readers.filter(({ inputs }) => inputs.some((input) => isWithin(input.path, posix.dirname(path))));
    return [...find(path), ...below];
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
    case "guess": {
      if (isIgnored) return false;
      if (input.ending !== "" && path.endsWith(input.ending)) return true;
      const isAnotherRoots = owner !== undefined && !isWithin(input.path, owner) && owner !== dir;
      return !isAnotherRoots && !isForPeople(path) && !isHcl(path);
    }
  }
}
