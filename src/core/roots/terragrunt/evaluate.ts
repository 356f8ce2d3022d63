import { unknown } from "../hcl-file.ts";
import type { Expression } from "./syntax.ts";
import { builtins, forgiving, isKnown, joined, member, textOf, type Value } from "./values.ts";

/** Anyone who can open a PR has their files evaluated. Once `isSpent`, all that is left is unknown. */
export type Budget = { steps: number; maxSteps: number; depth: number; isSpent: boolean };

const maxDepth = 600;

export type Scope = {
  budget: Budget;
  local(name: string): Value;
  /** `isGuarded`: inside `try` or `can`. */
  variable(name: string, isGuarded: boolean): Value;
  /** A function that looks at the tree, or at where the file is. */
  call(name: string, values: Value[]): Value;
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

function sizeOf(value: Value): number {
  if (value instanceof Map) return 1 + value.size / 8;
  return 1 + (Array.isArray(value) || typeof value === "string" ? value.length / 64 : 0);
}

function valueOf(expression: Expression, scope: Scope): Value {
  spend(scope.budget, 0);
  if (scope.budget.isSpent) return unknown;
  const all = (parts: readonly Expression[], inner = scope): Value[] => parts.map((part) => evaluate(part, inner));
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
          return isKnown(key) ? [String(key), value] : [unknown, unknown];
        }),
      );
    case "get": {
      const { from } = expression;
      const key = evaluate(expression.key, scope);
      if (from.is === "name" && from.name === "local") return scope.local(textOf(key));
      const whole = evaluate(from, scope);
      if (!isKnown(key)) spend(scope.budget, 64 * sizeOf(whole));
      return member(whole, key);
    }
    case "call": {
      const { name, parts } = expression;
      const values = all(parts, name === "try" || name === "can" ? { ...scope, isGuarded: true } : scope);
      for (const value of values) spend(scope.budget, sizeOf(value));
      const lenient = forgiving.get(name);
      if (lenient) return lenient(values);
      if (values.includes(undefined)) return undefined;
      const builtin = builtins.get(name);
      return builtin ? builtin(values) : scope.call(name, values);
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
    return parts.map((part) => evaluate(part, { ...scope, variable }))[0];
  });
  return isPlain && Array.isArray(collection) ? results : unknown;
}
