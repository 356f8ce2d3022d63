import { posix } from "node:path";
import { childOf } from "../../paths/paths.ts";
import { unknown } from "../hcl-file.ts";
import { isInSubmodule } from "../symlinks.ts";
import { evaluate, type Scope, spend } from "./evaluate.ts";
import { absolute, exists, originOf, pathCost, placeOf, realPath, type Trace, unitFileIn } from "./files.ts";
import { call } from "./functions.ts";
import { attributeOf, blocksOf, type Body, type Expression } from "./syntax.ts";
import { isKnown, merge, textOf, type Value } from "./values.ts";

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
      call(name, values) {
        spend(trace.budget, config.includes.length);
        if (name !== "read_terragrunt_config") return call(config, setting, name, values);
        const [target = ""] = values.map(textOf);
        return readConfig({ ...setting, trail: [...setting.trail, path] }, target, values[1]);
      },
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

export const valuesFile = "terragrunt.values.hcl";

/** What such a file beside a unit or stack gives it. */
export function valuesIn(trace: Trace): Value {
  const path = childOf(trace.dir, valuesFile);
  if (!exists(trace.files, path)) return undefined;
  return openConfig(path, { trace, dir: trace.dir, values: undefined, trail: [] }).asValue();
}
