import { posix } from "node:path";
import { childOf, inRepo } from "../../paths/paths.ts";
import { unknown } from "../hcl-file.ts";
import { mergedConfigs, openConfig, valuesIn } from "./config.ts";
import { evaluate, type Scope, spend } from "./evaluate.ts";
import {
  absolute,
  anyModule,
  countSteps,
  exists,
  type Files,
  inputAt,
  maxPathLength,
  originOf,
  sourcePlace,
  startTrace,
  type Trace,
} from "./files.ts";
import { attributeOf, type Block, blocksOf } from "./syntax.ts";
import { isKnown, textOf, type Value } from "./values.ts";

export const stackFile = "terragrunt.stack.hcl";
export const generatedFolder = ".terragrunt-stack";

const maxNesting = 8;
const partCost = 100;
/** Of the whole tree's steps, since few lines can generate many units. */
const unitCost = 1000;

/** A unit that a stack generates. `traces` are those of the stacks around it. */
export type StackUnit = { dir: string; source: string; values: Value; dependencies: string[]; traces: Trace[] };

/** `isComplete`: it generates no units beyond these. */
export type Stack = { dir: string; units: StackUnit[]; traces: Trace[]; isComplete: boolean; lacksValues: boolean };

/** Also notes in `files` which template each generated directory is a copy of. */
export function expandStack(files: Files, dir: string, given?: Value, outer: readonly Trace[] = []): Stack {
  const trace = startTrace(files, childOf(dir, stackFile));
  // Nested stacks multiply, so they share one budget.
  trace.budget = outer[0]?.budget ?? trace.budget;
  const config = openConfig(childOf(dir, stackFile), { trace, dir, values: given ?? valuesIn(trace), trail: [] });
  const traces = [...outer, trace];
  const stack: Stack = {
    dir,
    units: [],
    traces: [trace],
    isComplete: !trace.isPartial,
    lacksValues: trace.lacksValues,
  };

  const parts = mergedConfigs(config).flatMap((each) =>
    each.body.blocks
      .filter(({ type }) => type === "unit" || type === "stack")
      .map((block) => ({ block, each, target: targetOf(dir, (name) => each.value(block, name)) })),
  );
  const paths = new Map(
    parts.map(({ block, target }) => [block.label, new Map([["path", target && absolute(target)]])]),
  );

  for (const { block, each, target } of parts) {
    spend(trace.budget, partCost);
    countSteps(files, unitCost);
    const source = textOf(each.value(block, "source"));
    const place = sourcePlace(files, dir, source);
    const template = place && place.ending === undefined ? originOf(files, place.path) : undefined;
    if (place?.ending !== undefined)
      trace.inputs.push(inputAt(place), inputAt({ ...place, ending: ".hcl" }), anyModule);
    if (target !== undefined && template !== undefined) files.templates.set(target, template);

    const values = each.value(block, "values");
    if (target === undefined || trace.budget.isSpent) {
      stack.isComplete = false;
      if (template !== undefined) trace.inputs.push({ kind: "read", path: template });
    } else if (block.type === "unit") {
      stack.units.push({
        dir: target,
        source,
        values,
        dependencies: addedDependencies(block, each.scope, paths),
        traces,
      });
    } else if (outer.length < maxNesting && exists(files, childOf(target, stackFile))) {
      const nested = expandStack(files, target, values, traces);
      stack.units.push(...nested.units);
      stack.traces.push(...nested.traces);
      stack.isComplete &&= nested.isComplete;
    } else {
      stack.isComplete = false;
      if (template !== undefined) trace.inputs.push({ kind: "read", path: template });
    }
  }
  return stack;
}

function targetOf(dir: string, attribute: (name: string) => Value): string | undefined {
  const [path, isBeside = false] = [attribute("path"), attribute("no_dot_terragrunt_stack")];
  const below = isKnown(path) && typeof isBeside === "boolean" ? inRepo(".", String(path)) : undefined;
  if (below === undefined || dir.length + below.length > maxPathLength) return undefined;
  return posix.join(dir, isBeside ? "" : generatedFolder, below);
}

/** Those of an `autoinclude` block, which names the other units as `unit.NAME.path`. */
function addedDependencies(block: Block, scope: Scope, paths: Value): string[] {
  const variable: Scope["variable"] = (name, isGuarded) =>
    name === "unit" || name === "stack" ? paths : scope.variable(name, isGuarded);
  return blocksOf(block, "autoinclude")
    .flatMap((added) => blocksOf(added, "dependency"))
    .map((dependency) => textOf(evaluate(attributeOf(dependency, "config_path"), { ...scope, variable }) ?? unknown));
}
