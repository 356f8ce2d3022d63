import { posix } from "node:path";
import { isForPeople, isModuleFile, isTerragruntUnit, mayBeTerragrunt } from "../paths/file-kinds.ts";
import { type Template, unknown } from "./hcl-file.ts";
import { localsExpander } from "./module.ts";
import { inRepo, upwardsFrom } from "../paths/paths.ts";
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
  for (const dir of parents) for (const path of dataAbove(snapshot, dir)) files.add(path);

  const searched = new Set<string>();
  // Grows while it is walked.
  for (const file of files) {
    const dir = posix.dirname(file);
    const isIncluded = !isTerragruntUnit(file) || parents.has(dir);
    for (const mention of mentionsIn(snapshot, file)) {
      const fromAnyStart = { ...mention, path: mention.path.replace(/^(?:(?:\$\{[\w.]*\}|\.\.?)(?:\/+|$))+/, "") };
      const key = JSON.stringify(fromAnyStart);
      if (!isIncluded && mention.path.startsWith(".")) note(snapshot, use, dir, mention);
      else if (!isIncluded) for (const start of upwardsFrom(dir)) note(snapshot, use, start, fromAnyStart);
      else
        for (const start of searched.has(key) ? [dir] : [dir, ...everyStart]) note(snapshot, use, start, fromAnyStart);
      if (isIncluded) searched.add(key);
    }
  }
  return use;
}

/** A script or a computed path may read what lies between the top and a unit, such as `account.json`. */
function dataAbove(snapshot: Snapshot, dir: string): string[] {
  const paths = snapshot.filesByDir.get(dir) ?? [];
  const isProgram = paths.some((path) =>
    /(^|\/)(package\.json|go\.mod|Cargo\.toml|pyproject\.toml|pom\.xml|Dockerfile)$/.test(path),
  );
  return dir === "." || isProgram ? [] : paths.filter((path) => /\.(json|ya?ml|toml|env)$/.test(path) && isData(path));
}

/** A `path` is written as one. Any other `string` counts only if it names a file, since it may be a URL's path or a key. */
type Mention = { path: Template; kind: "source" | "path" | "string" };

function mentionsIn(snapshot: Snapshot, path: string): Mention[] {
  const file = snapshot.terragrunt.get(follow(snapshot, path).real ?? "");
  const expand = localsExpander(new Map(file?.locals));
  const local = (templates: readonly Template[] = []): Template[] =>
    templates
      .flatMap((template) => expand(template))
      .filter((value) => !/^\/|:\/\/|::|@|\n/.test(value))
      .map((value) => value.replace(/\?.*/, "").replace(/\*+/g, () => unknown));
  const sources = local(file?.calls.flatMap((call) => call.sources)).filter((value) => value !== unknown);
  const strings = new Set(local(file?.mentions).filter((value) => /[./]/.test(value)));
  return [
    ...sources.map((value): Mention => ({ path: value, kind: "source" })),
    ...[...strings].map(
      (value): Mention => ({ path: value, kind: /^(\.\.?\/|\$\{path\.)/.test(value) ? "path" : "string" }),
    ),
  ];
}

function note(snapshot: Snapshot, use: TerragruntUse, start: string, { path: template, kind }: Mention): void {
  const computedAt = template.indexOf("${");
  const path = inRepo(start, computedAt < 0 ? template : template.slice(0, template.lastIndexOf("/", computedAt) + 1));
  const { real, via } = path === undefined ? { real: undefined, via: [] } : follow(snapshot, path);
  if (kind !== "string") for (const link of via) use.files.add(link);
  if (real === undefined || real.startsWith(".github")) return;

  const ending = template.slice(template.lastIndexOf("}") + 1);
  const isAbove = upwardsFrom(start).includes(real);
  if (computedAt >= 0 && (isAbove || kind === "string")) {
    // Such as `${local.env}.yaml`.
    const siblings = /\.\w+$/.test(ending) ? snapshot.filesByDir.get(real) : undefined;
    for (const file of siblings ?? []) if (file.endsWith(ending) && isData(file)) use.files.add(file);
  } else if (snapshot.entries.has(real)) {
    // A bare name such as `provider.tf` is of a file that Terragrunt generates.
    if (kind !== "string" || !isModuleFile(real)) use.files.add(real);
  } else if (kind === "string" || (isAbove && kind !== "source")) {
    return;
  } else if (snapshot.modules.has(real) && computedAt < 0) {
    use.modules.add(real);
  } else if (snapshot.folders.has(real) && !isAbove && !use.units.has(real)) {
    use.folders.add(real);
  }
}

function isData(path: string): boolean {
  return !isModuleFile(path) && !isForPeople(path) && !/^\.|^atlantis\./.test(posix.basename(path));
}
