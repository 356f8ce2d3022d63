// The functions of Terragrunt's and HCL's that tell of paths or read files. Each notes in the trace what it reads.
import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import { inRepo, upwardsFrom } from "../../paths/paths.ts";
import { unknown } from "../hcl-file.ts";
import { isInSubmodule } from "../symlinks.ts";
import { spend } from "./evaluate.ts";
import {
  absolute,
  exists,
  maxPathLength,
  pathCost,
  placeOf,
  readAt,
  realPath,
  type Trace,
  withoutWildcards,
} from "./files.ts";
import { fromJson, isKnown, joined, member, textOf, type Value } from "./values.ts";

/** The file that makes the call. */
type Caller = { path: string; includes: readonly { label: string; config: { path: string } }[] };

/** `dir` is that of the file which includes the caller, or else its own. */
type Where = { trace: Trace; dir: string };

const readsFile = /^(file(md5|(base64)?(sha\d+)?)|sops_decrypt_file|read_tfvars_file|mark_as_read)$/;

export function call(config: Caller, setting: Where, name: string, values: Value[]): Value {
  const { trace, dir } = setting;
  const [first = "", second] = values.map(textOf);
  const relative = (from: string, to: string): string => posix.relative(absolute(from), absolute(to)) || ".";
  if (name === "templatefile") {
    trace.lost.push(values[1]);
    return filledIn(readFile(config, setting, "file", first), values[1]);
  }
  if (readsFile.test(name)) return readFile(config, setting, name, first);
  switch (name) {
    case "get_repo_root":
      return absolute(".");
    case "get_terragrunt_dir":
      return absolute(dir);
    case "get_original_terragrunt_dir":
      return absolute(trace.dir);
    case "get_path_to_repo_root":
      return relative(dir, ".");
    case "get_path_from_repo_root":
      return dir;
    case "get_parent_terragrunt_dir":
      return absolute(includeDir(config, first));
    case "path_relative_to_include":
      return relative(includeDir(config, first), dir);
    case "path_relative_from_include":
      return relative(dir, includeDir(config, first));
    case "abspath":
      return first.startsWith(unknown) || first.startsWith("/") ? first : `${absolute(trace.dir)}/${first}`;
    case "find_in_parent_folders":
      return findAbove(setting, first || "terragrunt.hcl") ?? second;
    case "fileexists":
      return (
        readFile(config, setting, name, first) !== undefined &&
        (isKnown(first) ? isThere(config, setting, first) : unknown)
      );
    case "fileset":
    case "mark_glob_as_read": {
      const pattern = withoutWildcards(second ?? first);
      readFile(config, setting, name, second === undefined ? pattern : `${first}/${pattern}`);
      // One item stands for all that match.
      return pattern.includes(unknown) && second !== undefined ? [`./${pattern}`] : unknown;
    }
    case "yamldecode":
    case "jsondecode":
      return isKnown(first) ? decode(trace, first) : unknown;
    case "run_cmd":
      for (const value of values) spend(trace.budget, 16 + textOf(value).length * 2);
      trace.commands.push({ words: values.map(textOf), dir });
      return unknown;
    default:
      if (name === "get_env") trace.variables.push(first);
      trace.lost.push(values);
      return unknown;
  }
}

/** Enough of a template to show the paths in it. The result is never taken for known. */
function filledIn(template: Value, variables: Value): string {
  const parts = textOf(template).split(/[$%]\{([^{}]*)\}/);
  return (
    joined(
      parts.map((part, index) => (index % 2 === 0 ? part : member(variables, part.trim()))),
      "",
    ) + unknown
  );
}

function includeDir({ path, includes }: Caller, label: string): string {
  const named = includes.length === 1 ? includes[0] : includes.find((each) => each.label === label);
  return posix.dirname(named?.config.path ?? path);
}

/** Each place that is tried counts, since a new file there would be found first. */
function findAbove({ trace, dir }: Where, name: string): string | undefined {
  const folders = upwardsFrom(dir).slice(1);
  spend(trace.budget, folders.length * pathCost(dir + name));
  if (!isKnown(name) || name.length > maxPathLength) {
    const ending = placeOf(".", name)?.ending ?? "";
    for (const path of folders) trace.inputs.push({ kind: "data", path });
    return `${absolute(".")}/${unknown}${ending}`;
  }
  for (const path of folders.flatMap((folder) => inRepo(folder, name) ?? [])) {
    // The file itself counts where it is used, since it may only mark a folder.
    if (exists(trace.files, path)) return absolute(path);
    trace.inputs.push({ kind: "read", path });
  }
  return undefined;
}

/** HCL's own functions start at the file that calls them, and Terragrunt's at the unit. Both places count. */
function readFile({ path: caller }: Caller, { trace, dir }: Where, name: string, path: string): Value {
  const { files } = trace;
  spend(trace.budget, pathCost(dir + path));
  const places = [...new Set([posix.dirname(caller), dir])].map((start) => placeOf(start, path));
  for (const place of places) if (place && path !== "") trace.inputs.push(readAt(place, trace.dir));
  if (name === "mark_as_read") return path;

  const [place] = places;
  if (name !== "file" || !place || place.ending !== undefined) return unknown;
  if (!exists(files, place.path)) return isInSubmodule(files.snapshot, place.path) ? unknown : undefined;
  const real = realPath(files, place.path);
  const text = files.snapshot.texts.get(real);
  if (text === undefined) files.wanted.add(real);
  return text ?? unknown;
}

function isThere({ path: caller }: Caller, { trace: { files } }: Where, path: string): Value {
  const place = placeOf(posix.dirname(caller), path);
  return !place || isInSubmodule(files.snapshot, place.path) ? unknown : exists(files, place.path);
}

/** JSON is YAML too. */
function decode({ files: { decoded }, budget }: Trace, text: string): Value {
  if (!decoded.has(text)) {
    spend(budget, text.length / 8);
    try {
      decoded.set(text, fromJson(JSON.stringify(parseYaml(text, { merge: true, logLevel: "error" }))));
    } catch {
      decoded.set(text, unknown);
    }
  }
  return decoded.get(text);
}
