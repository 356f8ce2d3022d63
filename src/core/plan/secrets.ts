import { configuredModules } from "./configuration.ts";
import { embeddedJson, maxDepth } from "./json.ts";
import type { Plan, Values } from "./plan.ts";
import { at, entriesAt, type Json } from "./value.ts";

/** Every value that tofu marks as sensitive, anywhere in the plan, so that its unmarked copies can be masked too. */
export function sensitiveValues(plan: Omit<Plan, "secrets">): string[] {
  return [
    ...[...plan.changes, ...plan.drift, ...plan.outputs].flatMap(secretsOf),
    ...plan.prior.flatMap(({ values, sensitive }) => markedLeaves(values, sensitive)),
    ...sensitiveVariables(plan).flatMap((value) => leaves(value)),
  ];
}

export function secretsOf({ before, after, beforeSensitive, afterSensitive }: Values): string[] {
  return [...markedLeaves(before, beforeSensitive), ...markedLeaves(after, afterSensitive)];
}

function sensitiveVariables(plan: Pick<Plan, "configuration" | "variables">): (Json | undefined)[] {
  return configuredModules(plan).flatMap(({ call, body }) =>
    entriesAt(body, "variables")
      .filter(([, variable]) => at(variable, "sensitive") === true)
      .flatMap(([name, variable]) => [
        at(variable, "default"),
        call ? at(call, "expressions", name, "constant_value") : at(plan.variables, name, "value"),
      ]),
  );
}

function markedLeaves(value: Json | undefined, marks: Json, found: string[] = []): string[] {
  if (marks === true) {
    for (const leaf of leaves(value)) found.push(leaf);
  } else if (Array.isArray(marks)) {
    for (const [index, inner] of marks.entries()) markedLeaves(at(value, index), inner, found);
  } else {
    for (const [key, inner] of entriesAt(marks)) markedLeaves(at(value, key), inner, found);
  }
  return found;
}

export function leaves(value: Json | undefined, depth = 0): string[] {
  const within = (inner: Json | undefined): string[] => leaves(inner, depth + 1);
  if (typeof value === "number") return [String(value)];
  if (typeof value === "string") return depth > maxDepth ? [value] : [value, ...within(embeddedJson(value))];
  if (Array.isArray(value)) return value.flatMap(within);
  return entriesAt(value).flatMap(([key, inner]) => (isFieldName(key) ? within(inner) : [key, ...within(inner)]));
}

/** A sensitive map's keys are sensitive too, but masking `password` or `clientId` everywhere would hide nothing. */
function isFieldName(key: string): boolean {
  return /^(?:[a-z]{1,15}(?:[_.-][a-z]{1,15}|[A-Z][a-z]{1,15}){0,5}|[A-Z]{1,15}(?:_[A-Z]{1,15}){0,5})$/.test(key);
}
