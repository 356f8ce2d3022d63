import { posix } from "node:path";
import { parse as parseYaml } from "yaml";
import { childOf, inRepo, upwardsFrom } from "../../paths/paths.ts";
import { unknown } from "../hcl-file.ts";
import { isInSubmodule } from "../symlinks.ts";
import { evaluate, type Scope, spend } from "./evaluate.ts";
import {
  absolute,
  exists,
  maxPathLength,
  originOf,
  placeOf,
  readAt,
  realPath,
  type Trace,
  unitFileIn,
  withoutWildcards,
} from "./files.ts";
import { attributeOf, blocksOf, type Body, type Expression } from "./syntax.ts";
import { fromJson, isKnown, joined, member, merge, textOf, type Value } from "./values.ts";

/** One file of Terragrunt's, as one unit or stack sees it. */
export type Config = {
  path: string;
  body: Body;
  includes: Include[];
  scope: Scope;
  value(body: Body | undefined, attribute: string): Value;
  /** As `read_terragrunt_config` gives it. */
  asValue(): Value;
};

type Include = { label: string; strategy: Value; config: Config };

/** `dir` is that of the file which includes this one, or else its own. `trail` has the files that led here. */
type Setting = { trace: Trace; dir: string; values: Value; trail: readonly string[]; isIncluded?: boolean };

const emptyBody: Body = { attributes: [], blocks: [] };
const maxTrail = 12;

/** A path is looked up part by part, and kept. */
const pathCost = (path: string): number => 16 + path.length / 2;
/** Finding each member of a body by its name takes a search. */
const bodyCost = ({ attributes, blocks }: Body): number => {
  const size = attributes.length + blocks.length;
  return size + size ** 2 / 128;
};

/** Evaluates the whole file, and notes in the trace what that reads. */
export function openConfig(path: string, setting: Setting): Config {
  const { trace } = setting;
  const body = bodyAt(path, setting);
  const expressions = new Map(blocksOf(body, "locals").flatMap(({ attributes }) => attributes));
  const known = new Map<Expression | undefined, Value>();
  const once = (expression: Expression | undefined): Value => {
    if (!known.has(expression)) {
      // Set first, so that a local which refers to itself ends as unknown.
      known.set(expression, unknown);
      known.set(expression, evaluate(expression, config.scope));
    }
    return known.get(expression);
  };
  const members = (holder: Body): Map<string, Value> => {
    spend(trace.budget, bodyCost(holder));
    const { attributes, blocks } = trace.budget.isSpent ? emptyBody : holder;
    return new Map([
      ...blocks.map((block): [string, Value] => [
        block.label ? `${block.type} ${block.label}` : block.type,
        members(block),
      ]),
      ...attributes.map(([name, expression]): [string, Value] => [name, once(expression)]),
    ]);
  };

  const config: Config = {
    path,
    body,
    includes: [],
    value: (holder, attribute) => once(attributeOf(holder, attribute)),
    asValue() {
      const all = members(body).set(unknown, unknown);
      const inputs = mergedConfigs(config).map((each) => each.value(each.body, "inputs") ?? null);
      return all.set("inputs", merge(inputs));
    },
    scope: {
      budget: trace.budget,
      local: (name) => (expressions.has(name) ? once(expressions.get(name)) : unknown),
      variable: (name, isGuarded) =>
        name === "local" ? merge(blocksOf(body, "locals").map(members)) : variable(config, setting, name, isGuarded),
      lose: (value) => void trace.lost.push(value),
      call: (name, values) => call(config, { ...setting, trail: [...setting.trail, path] }, name, values),
    },
  };

  for (const block of setting.isIncluded ? [] : blocksOf(body, "include")) {
    const target = configPath(setting, config.value(block, "path"));
    if (target === undefined) continue;
    // Whether another file sees the unit's values is not documented, so nothing rests on it.
    const included = openConfig(target, {
      ...setting,
      values: unknown,
      trail: [...setting.trail, path],
      isIncluded: true,
    });
    config.includes.push({ label: block.label, strategy: config.value(block, "merge_strategy"), config: included });
  }
  for (const block of body.blocks) members(block);
  members({ ...body, blocks: [] });
  return config;
}

/** The files whose settings count. A later one overrides an earlier one. */
export function mergedConfigs(config: Config): Config[] {
  return [...config.includes.filter(({ strategy }) => strategy !== "no_merge").map((each) => each.config), config];
}

function bodyAt(path: string, { trace, trail }: Setting): Body {
  const { files } = trace;
  spend(trace.budget, pathCost(path));
  trace.inputs.push({ kind: "read", path });
  const file =
    trail.includes(path) || trail.length > maxTrail ? undefined : files.snapshot.terragrunt.get(realPath(files, path));
  if (!file || file.flaw) trace.isPartial = true;
  if (file?.flaw) trace.flaws.push({ path: originOf(files, path), flaw: file.flaw });
  if (file && !trace.budget.isSpent) spend(trace.budget, bodyCost(file));
  if (!file || trace.budget.isSpent) return emptyBody;
  if (file.strings) trace.lost.push(file.strings);
  return file;
}

/** The file that a path to a config names, unless that cannot be told. */
function configPath({ trace, dir }: Setting, path: Value): string | undefined {
  const place = path === undefined || path === "" ? undefined : placeOf(dir, textOf(path));
  if (!place) return undefined;
  if (place.ending === undefined) {
    const isFolder = trace.files.snapshot.folders.has(realPath(trace.files, place.path));
    return isFolder ? unitFileIn(trace.files, place.path) : place.path;
  }
  trace.inputs.push({
    kind: "ending",
    path: place.path,
    ending: place.ending.endsWith(".hcl") ? place.ending : ".hcl",
  });
  trace.isPartial = true;
  return undefined;
}

function variable(config: Config, { trace, values }: Setting, name: string, isGuarded: boolean): Value {
  switch (name) {
    case "values":
      if (values === undefined && !isGuarded) trace.lacksValues = true;
      return values;
    case "include": {
      const exposed = new Map(config.includes.map(({ label, config: each }) => [label, each.asValue()]));
      return exposed.get("") ?? exposed.set(unknown, unknown);
    }
    case "feature": {
      for (const { body } of mergedConfigs(config)) spend(trace.budget, 1 + body.blocks.length);
      const flags = mergedConfigs(config).flatMap((each) =>
        blocksOf(each.body, "feature").map(
          (flag) => [flag.label, new Map([["value", each.value(flag, "default")]])] as const,
        ),
      );
      return new Map<string, Value>([[unknown, unknown], ...flags]);
    }
    default:
      return unknown;
  }
}

const readsFile = /^(file(md5|(base64)?(sha\d+)?)|sops_decrypt_file|read_tfvars_file|mark_as_read)$/;

function call(config: Config, setting: Setting, name: string, values: Value[]): Value {
  const { trace, dir } = setting;
  const [first = "", second] = values.map(textOf);
  const relative = (from: string, to: string): string => posix.relative(absolute(from), absolute(to)) || ".";
  spend(trace.budget, config.includes.length);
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
    case "read_terragrunt_config":
      return readConfig(setting, first, values[1]);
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

function includeDir({ path, includes }: Config, label: string): string {
  const named = includes.length === 1 ? includes[0] : includes.find((each) => each.label === label);
  return posix.dirname(named?.config.path ?? path);
}

/** Each place that is tried counts, since a new file there would be found first. */
function findAbove({ trace, dir }: Setting, name: string): string | undefined {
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

function readConfig(setting: Setting, path: string, fallback: Value): Value {
  const { trace } = setting;
  spend(trace.budget, pathCost(path));
  const target = configPath(setting, path);
  if (target === undefined) return isKnown(path) ? fallback : unknown;
  if (!exists(trace.files, target) && !isInSubmodule(trace.files.snapshot, target)) {
    trace.inputs.push({ kind: "read", path: target });
    return fallback;
  }
  const dir = posix.dirname(target);
  const config = openConfig(target, { ...setting, dir, values: unknown, isIncluded: false });
  for (const block of blocksOf(config.body, "dependency")) {
    const place = placeOf(dir, textOf(config.value(block, "config_path")));
    if (place && place.ending === undefined) trace.guessedDependencies.push(absolute(place.path));
  }
  return config.asValue();
}

/** HCL's own functions start at the file that calls them, and Terragrunt's at the unit. Both places count. */
function readFile({ path: caller }: Config, { trace, dir }: Setting, name: string, path: string): Value {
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

function isThere({ path: caller }: Config, { trace: { files } }: Setting, path: string): Value {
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

export const valuesFile = "terragrunt.values.hcl";

/** What such a file beside a unit or stack gives it. */
export function valuesIn(trace: Trace): Value {
  const path = childOf(trace.dir, valuesFile);
  if (!exists(trace.files, path)) return undefined;
  return openConfig(path, { trace, dir: trace.dir, values: undefined, trail: [] }).asValue();
}
