import { unknown } from "../hcl-file.ts";
import type { Expression } from "./syntax.ts";
import { builtins, forgiving, isKnown, joined, member, textOf, type Value } from "./values.ts";

/** Anyone who can open a PR has their files evaluated. Once `isSpent`, all that is left is unknown. */
export type Budget = { steps: number; maxSteps: number; depth: number; isSpent: boolean };

const maxDepth = 600;
/** From this argument on, an error may not count. */
const guardedFrom = new Map(Object.entries({ try: 0, can: 0, "?": 1, "&&": 1, "||": 1 }));

export type Scope = {
  budget: Budget;
  local(name: string): Value;
  /** `isGuarded`: inside `try`, `can` or a branch. */
  variable(name: string, isGuarded: boolean): Value;
  /** A function that looks at the tree, or at where the file is. */
  call(name: string, values: Value[]): Value;
  /** Hears of values that went into an unknown one, since the paths in them may still be used. */
  lose(value: Value): void;
  isGuarded?: boolean;
};

/** Every part is evaluated, even a branch that is not taken, so that `scope` hears of all that may be read. */
export function evaluate(expression: Expression | undefined, scope: Scope): Value {
  if (!expression) return undefined;
  const { budget } = scope;
  budget.depth++;
  const value = valueOf(expression, scope);
  budget.depth--;
  spend(budget, expression.is === "call" || expression.is === "text" ? sizeOf(value) : 1);
  return value;
}

export function spend(budget: Budget, steps: number): void {
  budget.steps += steps;
  budget.isSpent ||= budget.steps > budget.maxSteps || budget.depth > maxDepth;
}

/** Every string in a value, at any depth. */
export function stringsIn(value: Value, budget: Budget): string[] {
  // Grows while it is walked. A list that is used twice is entered once.
  const seen = new Set([value]);
  for (const each of seen) {
    if (typeof each !== "object" || each === null || budget.isSpent) continue;
    for (const item of each.values()) seen.add(item);
    spend(budget, 1 + (each instanceof Map ? each.size : each.length) / 4);
  }
  return [...seen].filter((each) => typeof each === "string");
}

function sizeOf(value: Value): number {
  if (value instanceof Map) return 1 + value.size / 8;
  return 1 + (Array.isArray(value) || typeof value === "string" ? value.length / 64 : 0);
}

function valueOf(expression: Expression, scope: Scope): Value {
  spend(scope.budget, 0);
  if (scope.budget.isSpent) return unknown;
  const all = (parts: readonly Expression[]): Value[] => parts.map((part) => evaluate(part, scope));
  switch (expression.is) {
    case "literal":
      return expression.value;
    case "name":
      return scope.variable(expression.name, scope.isGuarded ?? false);
    case "list":
      return all(expression.parts);
    case "text": {
      const parts = all(expression.parts);
      if (parts.length === 1) return parts[0];
      return parts.includes(undefined) ? undefined : joined(parts, "");
    }
    case "object":
      return new Map(
        expression.entries.map((entry) => {
          const [key, value] = all(entry);
          return isKnown(key) ? [String(key), value] : [unknown, madeOf(value, unknown, scope)];
        }),
      );
    case "get": {
      const { from } = expression;
      const key = evaluate(expression.key, scope);
      if (from.is === "name" && from.name === "local") return scope.local(textOf(key));
      const whole = evaluate(from, scope);
      if (!isKnown(key) || Array.isArray(whole)) spend(scope.budget, (isKnown(key) ? 1 : 64) * sizeOf(whole));
      return isKnown(key) ? member(whole, key) : madeOf(whole, member(whole, key), scope);
    }
    case "call": {
      const { name, parts } = expression;
      const values = parts.map((part, index) =>
        evaluate(part, index >= (guardedFrom.get(name) ?? Infinity) ? { ...scope, isGuarded: true } : scope),
      );
      for (const value of values) spend(scope.budget, sizeOf(value));
      const lenient = forgiving.get(name);
      if (lenient) return madeOf(values, lenient(values), scope);
      if (values.includes(undefined)) return undefined;
      const builtin = builtins.get(name);
      return builtin ? madeOf(values, builtin(values), scope) : scope.call(name, values);
    }
    case "for":
      return loop(expression, scope);
  }
}

function loop({ names, over, parts, isPlain }: Expression & { is: "for" }, scope: Scope): Value {
  const collection = evaluate(over, scope);
  const entries: [Value, Value][] =
    typeof collection === "object" && collection !== null ? [...collection.entries()] : [[unknown, unknown]];
  const results = entries.map((entry) => {
    const bound = entry.slice(-names.length);
    const variable: Scope["variable"] = (name, isGuarded) =>
      names.includes(name) ? bound[names.indexOf(name)] : scope.variable(name, isGuarded);
    return parts.map((part) => evaluate(part, { ...scope, variable }));
  });
  return isPlain && Array.isArray(collection) ? results.map(([item]) => item) : madeOf(results, unknown, scope);
}

function madeOf(parts: Value, result: Value, scope: Scope): Value {
  const isLost = result instanceof Map ? result.has(unknown) : typeof result === "string" && result.startsWith(unknown);
  if (isLost) scope.lose(parts);
  return result;
}
