import { configuredModules } from "../plan/configuration.ts";
import type { Plan } from "../plan/plan.ts";
import { at, entriesAt, type Json, listAt, textAt, textsAt } from "../plan/value.ts";

type ConfiguredModule = ReturnType<typeof configuredModules>[number];

/**
 * The provisioners of each block that has any, by its `configAddress`, with what the variables that they read are set
 * to. A plan holds a provisioner only as written, never the command that it comes to.
 */
export function provisionersOf(plan: Plan): Map<string, Json> {
  const modules = new Map(configuredModules(plan).map((module) => [module.prefix, module]));

  function inputsOf(references: readonly string[], { prefix, call, body }: ConfiguredModule): Json {
    const names = variablesRead(references, body);
    if (!call) return names.map((name) => [name, at(plan.variables, name) ?? null]);
    const given = names.map((name) => at(call, "expressions", name) ?? at(body, "variables", name, "default") ?? null);
    const caller = modules.get(prefix.replace(/module\.[^.]+\.$/, ""));
    const passedOn = [...referencesIn(given), ...textsAt(call, "for_each_expression", "references")];
    return [given, caller ? inputsOf(passedOn, caller) : null];
  }

  const entries = [...modules.values()].flatMap((module) =>
    listAt(module.body, "resources").flatMap((block): [string, Json][] => {
      const written = at(block, "provisioners");
      if (written === undefined) return [];
      const references = [...referencesIn(written), ...textsAt(block, "for_each_expression", "references")];
      return [[module.prefix + textAt(block, "address"), [written, inputsOf(references, module)]]];
    }),
  );
  return new Map(entries);
}

/** A plan does not say what a `local` is made of, so it may be any variable. */
function variablesRead(references: readonly string[], body: Json): string[] {
  const declared = entriesAt(body, "variables").map(([name]) => name);
  if (references.some((reference) => reference.startsWith("local."))) return declared.sort();
  return declared.filter((name) => references.includes(`var.${name}`)).sort();
}

export function referencesIn(expressions: Json): string[] {
  if (Array.isArray(expressions)) return expressions.flatMap(referencesIn);
  return entriesAt(expressions).flatMap(([key, value]) => {
    if (key === "constant_value") return [];
    return key === "references" ? textsAt(value) : referencesIn(value);
  });
}
