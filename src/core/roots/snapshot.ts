import { posix } from "node:path";
import { isDownloaded, isModuleFile } from "../paths/file-kinds.ts";
import type { HclFile } from "./hcl-file.ts";
import { type Module, mergeModule } from "./module.ts";
import { append, upwardsFrom } from "../paths/paths.ts";
import { follow, type Layout } from "./symlinks.ts";
import type { TerragruntFile } from "./terragrunt/syntax.ts";

/** What was read from a tree, by real path: parsed HCL, and the text of version files and of Terragrunt's data. */
export type Contents = Layout & {
  hcl: ReadonlyMap<string, HclFile>;
  /** Empty unless the tree has a Terragrunt unit. */
  terragrunt: ReadonlyMap<string, TerragruntFile>;
  texts: ReadonlyMap<string, string>;
};

/** A tree's contents, indexed so that the work for one root does not grow with the repository. */
export type Snapshot = Contents & {
  filesByDir: ReadonlyMap<string, string[]>;
  folders: ReadonlySet<string>;
  /** Every directory that has module files. */
  modules: ReadonlyMap<string, Module>;
  /** The modules without a backend at any depth under each folder. */
  modulesByFolder: ReadonlyMap<string, string[]>;
  /** The symlinks at any depth under each folder. */
  linksByFolder: ReadonlyMap<string, string[]>;
  linkTargets: ReadonlySet<string | undefined>;
  submodules: string[];
};

export function takeSnapshot(contents: Contents): Snapshot {
  const paths = [...contents.entries.keys()].filter((path) => !isDownloaded(path));
  const filesByDir = Map.groupBy(paths, (path) => posix.dirname(path));

  const modules = new Map<string, Module>();
  for (const [dir, files] of filesByDir) {
    const members = files.filter(isModuleFile).map((path) => ({ path, file: hclAt(contents, path) }));
    if (members.length > 0) modules.set(dir, mergeModule(dir, members));
  }

  const links = [...contents.links.keys()];
  const callable = [...modules.values()].filter(({ backend }) => !backend).map(({ dir }) => dir);
  return {
    ...contents,
    filesByDir,
    folders: new Set(filesByDir.keys().flatMap(upwardsFrom)),
    modules,
    modulesByFolder: byFolder(callable),
    linksByFolder: byFolder(links),
    linkTargets: new Set(links.map((link) => follow(contents, link).real)),
    submodules: paths.filter((path) => contents.entries.get(path)?.kind === "submodule"),
  };
}

export function hclAt(contents: Contents, path: string): HclFile | undefined {
  return contents.hcl.get(follow(contents, path).real ?? "");
}

function byFolder(paths: readonly string[]): Map<string, string[]> {
  const index = new Map<string, string[]>();
  for (const path of paths) {
    for (const folder of upwardsFrom(posix.dirname(path))) append(index, folder, path);
  }
  return index;
}
