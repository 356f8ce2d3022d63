import { configuredModules, configuredResources } from "../../../../core/plan/configuration.ts";
import { type Change, configAddress, type Plan } from "../../../../core/plan/plan.ts";
import { at, type Json, textsAt } from "../../../../core/plan/value.ts";

/** An expression, the module instance that it is in (as a prefix of addresses), and the key of its own block. */
type Site = { expression: Json | undefined; prefix: string; key: string };

const instanceKey = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]/.source;
const lastKey = new RegExp(`${instanceKey}$`);
const lastCall = new RegExp(`module\\.[\\w-]+(${instanceKey})?\\.$`);

/**
 * Finds the `google_iam_policy` that a policy takes its `policy_data` from, where tofu reads it only at apply. It follows
 * variables and outputs of modules. A plan does not hold locals, and an expression with two sources could be either.
 */
export function deferredSourceFinder(plan: Plan): (policy: Change) => Change | undefined {
  const blocks = configuredResources(plan);
  const modules = new Map(configuredModules(plan).map((module) => [module.prefix, module]));
  const reads = new Map(
    plan.changes
      .filter(({ mode, type }) => mode === "data" && type === "google_iam_policy")
      .map((read) => [read.address, read]),
  );

  // tofu refuses a cycle, but a plan file can be made by hand.
  function sourceOf({ expression, prefix, key }: Site, stepsLeft = 20): Change | undefined {
    // tofu lists a reference and then each thing that contains it.
    const [reference, ...others] = textsAt(expression, "references").filter((name) => !/^(?:each|count)\./.test(name));
    if (!reference || stepsLeft === 0 || !others.every((name) => contains(name, reference))) return undefined;
    const [kind, name = "", output = ""] = configAddress(reference).split(".");
    if (kind === "var") {
      const expression = at(modules.get(configAddress(prefix))?.call, "expressions", name);
      const site = { expression, prefix: prefix.replace(lastCall, ""), key: lastCall.exec(prefix)?.[1] ?? "" };
      return sourceOf(site, stepsLeft - 1);
    }
    if (kind === "module") {
      const child = prefix + reference.slice(0, -output.length);
      const expression = at(modules.get(configAddress(child))?.body, "outputs", output, "expression");
      return sourceOf({ expression, prefix: child, key: "" }, stepsLeft - 1);
    }
    const address = prefix + reference.replace(/\.policy_data$/, "");
    return reads.get(address) ?? reads.get(address + key);
  }

  return ({ address, moduleAddress }) =>
    sourceOf({
      expression: at(blocks.get(configAddress(address)), "expressions", "policy_data"),
      prefix: moduleAddress === undefined ? "" : `${moduleAddress}.`,
      key: lastKey.exec(address)?.[0] ?? "",
    });
}

function contains(outer: string, inner: string): boolean {
  return inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
}
