import { type Template, unknown } from "./hcl-file.ts";
import type { Module } from "./module.ts";
import { inRepo } from "../paths/paths.ts";
import type { Snapshot } from "./snapshot.ts";
import { follow } from "./symlinks.ts";

/** A root's own module and every one that it calls, at any depth. */
export type ModuleTree = {
  modules: Module[];
  /** The directories as the calls name them, even those that do not exist. */
  dirs: string[];
  /** Modules from outside the repository, by address. */
  remote: Record<string, { source: string; version?: string }>;
};

export function moduleTree(snapshot: Snapshot, rootDir: string): ModuleTree {
  const modules = new Set<Module>();
  const remote: ModuleTree["remote"] = {};
  const searched = new Set<string>();
  // Grows while it is walked. A directory is entered once, which ends cycles.
  const addressByDir = new Map([[rootDir, ""]]);
  const enter = (dir: string | undefined, address: string): void => {
    if (dir !== undefined && !addressByDir.has(dir)) addressByDir.set(dir, address);
  };

  for (const [dir, address] of addressByDir) {
    const module = snapshot.modules.get(follow(snapshot, dir).real ?? "");
    if (!module || modules.has(module)) continue;
    modules.add(module);

    for (const { name, sources, version } of module.calls) {
      for (const source of sources.map(asRelative).filter((each) => !isComputed(each))) {
        if (isLocal(source)) enter(inRepo(module.dir, source), `${address}module.${name}.`);
        else remote[`${address}module.${name}`] = { source, version };
      }
    }
    for (const folder of foldersOfComputedCalls(module).filter((each) => !searched.has(each))) {
      searched.add(folder);
      const candidates = snapshot.modulesByFolder.get(follow(snapshot, folder).real ?? "") ?? [];
      for (const candidate of [folder, ...candidates]) enter(candidate, `${address}module[${candidate}].`);
    }
  }
  return { modules: [...modules], dirs: [...addressByDir.keys()], remote };
}

/** A computed source may name any module in the folder that is known of it. */
function foldersOfComputedCalls({ dir, calls, mentions }: Module): string[] {
  const sources = calls.flatMap((call) => call.sources.map(asRelative)).filter(isComputed);
  // A source that starts with a variable finds its default among the paths that the caller mentions.
  const paths = [...sources, ...(sources.some((source) => source.startsWith(unknown)) ? mentions : [])];
  const known = paths
    .filter(isLocal)
    .map((path) => (path.includes(unknown) ? path.slice(0, path.lastIndexOf("/", path.indexOf(unknown))) : path));
  return [...new Set(known.flatMap((path) => inRepo(dir, path) ?? []))];
}

function asRelative(source: Template): Template {
  return source.replaceAll("\\", "/").replace(/^\$\{path\.module\}/, ".");
}

function isLocal(source: Template): boolean {
  return /^\.\.?(\/|$)/.test(source);
}

function isComputed(source: Template): boolean {
  return source.startsWith(unknown) || (isLocal(source) && source.includes(unknown));
}
