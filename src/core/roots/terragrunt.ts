import { posix } from "node:path";
import { isForPeople, isModuleFile, isTerragruntUnit, mayBeTerragrunt } from "./file-kinds.ts";
import { type Template, unknown } from "./hcl-file.ts";
import { localsExpander } from "./module.ts";
import { childOf, inRepo, upwardsFrom } from "./paths.ts";
import type { Snapshot } from "./snapshot.ts";
import { follow } from "./symlinks.ts";

/** What Terragrunt runs or may read. Nothing is run to find that out, so it errs towards more. */
export type TerragruntUse = {
  /** Directories. */
  units: Set<string>;
  modules: Set<string>;
  /** Folders that are named and hold no module themselves. */
  folders: Set<string>;
  /** Includes and data, and the units' own files. */
  files: Set<string>;
};

export function findTerragruntUse(snapshot: Snapshot, isIgnored: (path: string) => boolean): TerragruntUse {
  const paths = [...snapshot.filesByDir.values()].flat().filter((path) => mayBeTerragrunt(path) && !isIgnored(path));
  const unitFiles = paths.filter(isTerragruntUnit);
  const units = new Set(unitFiles.map((path) => posix.dirname(path)));
  const shared = paths.filter((path) => snapshot.terragrunt.get(follow(snapshot, path).real ?? "")?.isTerragrunt);
  const files = new Set(units.size > 0 ? [...unitFiles, ...shared] : []);
  const use: TerragruntUse = { units, modules: new Set(), folders: new Set(), files };

  // Terragrunt's path functions all give a unit's directory or one above it.
  const everyStart = [...new Set(units.values().flatMap(upwardsFrom))];
  const parents = new Set(units.values().flatMap((dir) => upwardsFrom(dir).slice(1)));
  // A script or a computed path may read the data that lies between the top and a unit, such as `account.json`.
  for (const dir of parents.difference(new Set(["."]))) {
    for (const path of snapshot.filesByDir.get(dir) ?? [])
      if (/\.(json|ya?ml|toml|env)$/.test(path) && isData(path)) files.add(path);
  }
  const searched = new Set<string>();
  // Grows while it is walked.
  for (const file of files) {
    const dir = posix.dirname(file);
    const isIncluded = !isTerragruntUnit(file) || parents.has(dir);
    for (const path of pathsIn(snapshot, file)) {
      const tail = path.replace(/^(?:(?:\$\{\}|\.\.?)?\/)+/, "");
      if (!isIncluded && path.startsWith(".")) note(snapshot, use, dir, path);
      else if (!isIncluded) for (const start of upwardsFrom(dir)) note(snapshot, use, start, tail);
      else {
        for (const start of searched.has(tail) ? [dir] : [dir, ...everyStart]) note(snapshot, use, start, tail);
        searched.add(tail);
      }
    }
  }
  return use;
}

/** The strings of a file that could be paths in the repository. */
function pathsIn(snapshot: Snapshot, path: string): Template[] {
  const file = snapshot.terragrunt.get(follow(snapshot, path).real ?? "");
  const expand = localsExpander(new Map(file?.locals));
  const strings = file?.mentions.flatMap((template) => expand(template)) ?? [];
  const local = strings.filter((value) => /[./]/.test(value) && !/:\/\/|::|@|\n/.test(value));
  return [...new Set(local.map((value) => value.replace(/\?.*/, "").replace(/\*+/g, () => unknown)))];
}

function note(snapshot: Snapshot, use: TerragruntUse, start: string, template: Template): void {
  const computedAt = template.indexOf("${");
  const known = computedAt < 0 ? template : template.slice(0, template.lastIndexOf("/", computedAt) + 1);
  const path = inRepo(start, known);
  const { real, via } = path === undefined ? { real: undefined, via: [] } : follow(snapshot, path);
  for (const link of via) use.files.add(link);
  if (real === undefined || real.startsWith(".github")) return;

  const ending = template.slice(template.lastIndexOf("}") + 1);
  const isAbove = upwardsFrom(start).includes(real);
  if (computedAt >= 0 && isAbove) {
    // Such as `${local.env}.yaml`, beside a unit or above it.
    const siblings = /\.\w+$/.test(ending) ? snapshot.filesByDir.get(real) : undefined;
    for (const file of siblings ?? []) if (file.endsWith(ending) && isData(file)) use.files.add(file);
  } else if (snapshot.entries.has(real)) {
    // A name such as `provider.tf` is of a file that Terragrunt generates.
    if (!isModuleFile(real)) use.files.add(real);
  } else if (snapshot.modules.has(real) && computedAt < 0) {
    if (!isAbove || known.startsWith(".")) use.modules.add(real);
  } else if (snapshot.folders.has(real) && !isAbove && !snapshot.entries.has(childOf(real, "terragrunt.hcl"))) {
    use.folders.add(real);
  }
}

function isData(path: string): boolean {
  return !isModuleFile(path) && !isForPeople(path) && !/^\.|^atlantis\./.test(posix.basename(path));
}
