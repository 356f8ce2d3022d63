import { posix } from "node:path";
import { z } from "zod";
import type { RepoConfig } from "../config/repo-config.ts";
import { isIncluded, type PathRule, pathRules } from "../paths/globs.ts";
import { isRoot, type Located, listedRoots, plainRoot } from "./locate.ts";
import { moduleTree } from "./module-tree.ts";
import { childOf, upwardsFrom } from "../paths/paths.ts";
import { type Input, inputsOf } from "./reach.ts";
import type { Snapshot } from "./snapshot.ts";
import { findTerragruntUse } from "./terragrunt.ts";

export const causeSchema = z.enum([
  "terragrunt",
  /** A directory with a backend or a state file that the config leaves out. */
  "unlisted",
  /** The config lists it, and its files are in another language. */
  "no-hcl",
  /** Only the PR's own config lists it. */
  "new-entry",
  /** The PR's own config gives a root other settings. */
  "changed-entry",
  /** A var file or backend config that no root is given. */
  "unused-settings",
  /** HCL that no root uses, and that cannot be read to see whether it is one. */
  "unreadable",
]);
export type Cause = z.infer<typeof causeSchema>;

/** Infrastructure that leadline cannot plan. `name` is a directory, a file, or a name from the PR's config. */
export type Unplannable = { name: string; dir: string; cause: Cause };

export type UnplannableFacts = Unplannable & { inputs: Input[]; watch: PathRule[] };

/** `located` are the roots on this base branch. `config` also has those of any other that leadline may handle. */
export function* findUnplannable(
  snapshot: Snapshot,
  config: RepoConfig,
  located: readonly Located[],
): Generator<UnplannableFacts> {
  const ignore = pathRules(".", config.ignore);
  const isIgnored = (path: string): boolean => isIncluded(ignore, path) === true;
  const byDir = Map.groupBy(located, ({ dir }) => dir);
  const seen = new Set<string>();
  for (const { name, dir, cause, inputs } of candidates(snapshot, config, byDir, isIgnored)) {
    if (seen.has(name) || isIgnored(name)) continue;
    seen.add(name);
    const globs = byDir.get(name)?.flatMap(({ watch }) => watch) ?? [];
    yield { name, dir, cause, inputs: inputs(), watch: pathRules(dir, globs) };
  }
}

type Candidate = Unplannable & { inputs: () => Input[] };

function* candidates(
  snapshot: Snapshot,
  config: RepoConfig,
  byDir: ReadonlyMap<string, Located[]>,
  isIgnored: (path: string) => boolean,
): Generator<Candidate> {
  const listedDirs = new Set(listedRoots(snapshot, config).map(({ dir }) => dir));
  // leadline's own file lists a directory to have tofu run there. Atlantis's server may run Terragrunt in any project.
  const staysRoot = (dir: string): boolean =>
    byDir.get(dir)?.some(({ refusal }) => refusal !== undefined || (listedDirs.has(dir) && !config.atlantis)) === true;
  const asModule = (dir: string): Input[] => inputsOf(snapshot, plainRoot(dir), moduleTree(snapshot, dir), []);
  const asFolder = (dir: string): Input[] => (dir === "." ? [] : [{ kind: "guess", path: dir, ending: "" }]);
  const directory = (dir: string, cause: Cause, inputs: () => Input[]): Candidate => ({
    name: dir,
    dir,
    cause,
    inputs,
  });

  const { units, modules, folders, files } = findTerragruntUse(snapshot, isIgnored);
  const parents = new Set(units.values().flatMap((dir) => upwardsFrom(dir).slice(1)));
  const isWholeUnit = (dir: string): boolean =>
    units.has(dir) && !staysRoot(dir) && (!parents.has(dir) || snapshot.modules.has(dir));
  const filesByDir = Map.groupBy(files, (path) => posix.dirname(path));
  for (const dir of [...units].filter(isWholeUnit)) {
    const own = filesByDir.get(dir)?.map((path): Input => ({ kind: "read", path })) ?? [];
    // Terragrunt copies a unit's whole folder to where tofu runs.
    yield directory(dir, "terragrunt", () => [...own, ...asModule(dir), ...(parents.has(dir) ? [] : asFolder(dir))]);
  }
  for (const path of files.values().filter((each) => !isWholeUnit(posix.dirname(each)))) {
    yield { name: path, dir: posix.dirname(path), cause: "terragrunt", inputs: () => [{ kind: "read", path }] };
  }
  const inFolders = [...snapshot.modules.keys()].filter((dir) => upwardsFrom(dir).some((at) => folders.has(at)));
  for (const dir of [...modules, ...inFolders].filter((each) => !staysRoot(each))) {
    // Terragrunt fills in an empty backend block. A module that has its own settings is a root.
    const settings = Object.keys(snapshot.modules.get(dir)?.backend?.settings ?? {});
    if (settings.length === 0) yield directory(dir, "terragrunt", () => [...asModule(dir), ...asFolder(dir)]);
  }
  for (const dir of folders) if (!byDir.has(dir)) yield directory(dir, "terragrunt", () => asFolder(dir));

  for (const module of snapshot.modules.values()) {
    const { dir } = module;
    const hasState = isRoot(snapshot, module) || snapshot.entries.has(childOf(dir, "terraform.tfstate"));
    if (hasState && !byDir.has(dir) && !listedDirs.has(dir)) yield directory(dir, "unlisted", () => asModule(dir));
  }
  for (const [dir, roots] of byDir) {
    const isForeign = snapshot.folders.has(dir) && !roots.some(({ isPresent }) => isPresent);
    if (isForeign) yield directory(dir, "no-hcl", () => asFolder(dir));
  }
}
