import { posix } from "node:path";
import { bindingFinder } from "../plan/access/bindings.ts";
import { type Change, configAddress, type Plan } from "../../../core/plan/plan.ts";
import { at, textAt } from "../../../core/plan/value.ts";
import { accountOfMember, accountOfResource, type StageAccounts } from "./accounts.ts";
import { callsOf, type Key, sharedDepth } from "../../../core/stage/address.ts";
import { grantsArgument, type InBetween, inBetween } from "./in-between.ts";
import { interpolated, literal, type Patch } from "../../../core/stage/overrides/patch.ts";

/** The policies and bindings whose expression a stage replaces, and the value that each is given. */
export type Pins = Map<Change, InBetween>;

/** An argument to override. Its `expression` is evaluated only after each of `waits`. */
type Argument = { dir: string; path: string[]; expression: string; waits: Set<string> };

/** Tells a module which of its instances it is. */
const variable = "leadline_instance";

/**
 * An override holds for every instance of its block, in every call of its module, so they are pinned together. A block
 * in a downloaded module cannot be overridden.
 */
export function policiesToPin(plan: Plan, accounts: StageAccounts, rootDir: string): Pins {
  const bindingsOf = bindingFinder(plan);
  const policies = plan.changes.filter((change) => grantsArgument(change) && change.after !== null);
  const local = policies.filter((change) => dirsOf(plan, change, rootDir));
  const blocks = Map.groupBy(
    local,
    (change) => `${dirsOf(plan, change, rootDir)?.at(-1)} ${change.type}.${change.name}`,
  );
  return new Map(
    [...blocks.values()].flatMap((instances) => {
      const pins = instances.flatMap((change) => {
        const between = inBetween(change, accounts, bindingsOf);
        return between ? [[change, between] as const] : [];
      });
      const mustWait = pins.some(([{ action }, { share }]) => action === "update" && share !== "all");
      return mustWait && pins.length === instances.length ? pins : [];
    }),
  );
}

/** Each block looks its value up in a table, by an instance name that its callers hand down. */
export function pinPolicies(plan: Plan, pins: Pins, included: ReadonlySet<Change>, rootDir: string): Patch[] {
  const additions: Patch[] = [];
  const overridden = new Map<string, Argument>();
  const override = (dir: string, path: string[], expression: string): Argument => {
    const argument = overridden.get([dir, ...path].join(" ")) ?? { dir, path, expression, waits: new Set<string>() };
    overridden.set([dir, ...path].join(" "), argument);
    return argument;
  };
  const newAccounts = [...included].filter(({ action }) => action === "create" || action === "replace");

  for (const [policy, { added }] of pins) {
    const dirs = dirsOf(plan, policy, rootDir) ?? [];
    const calls = callsOf(policy);
    const siblings = [...pins].filter(([other]) => other.type === policy.type && other.name === policy.name);
    const table = literal(Object.fromEntries(siblings.map(([other, { value }]) => [instanceName(other), value])));
    // From the root down: the argument of each call, then the policy's own.
    const chain = dirs.map((dir, depth) => {
      additions.push({ dir, kind: "addition", path: ["variable", variable], value: { default: "" } });
      const call = calls[depth];
      if (call) return override(dir, ["module", call.name, variable], nameExpression(call.name, call.key));
      const path = ["resource", policy.type, policy.name, grantsArgument(policy) ?? ""];
      return override(dir, path, `${table}[${nameExpression("", policy.index)}]`);
    });

    // Google refuses a member that does not exist, and a literal would not wait for its account.
    const members = new Set(added.map(({ member }) => accountOfMember(member)));
    for (const account of newAccounts.filter((change) => members.has(accountOfResource(change, "after") ?? ""))) {
      const depth = sharedDepth(calls, callsOf(account));
      const { reference, outputs } = referenceTo(plan, account, depth, rootDir);
      chain[depth]?.waits.add(reference);
      additions.push(...outputs);
    }
  }
  const overrides = [...overridden.values()].map(
    ({ dir, path, expression, waits }): Patch => ({
      dir,
      kind: "override",
      path,
      value: after([...waits], expression),
    }),
  );
  return [...additions, ...overrides];
}

/** How the module `depth` calls below the root can name this resource, and the outputs that carry it up to there. */
function referenceTo(
  plan: Plan,
  resource: Change,
  depth: number,
  rootDir: string,
): { reference: string; outputs: Patch[] } {
  const calls = callsOf(resource);
  const output = `leadline_${configAddress(resource.address).replaceAll(".", "_")}`;
  const outputs: Patch[] = [];
  let reference = `${resource.type}.${resource.name}`;
  for (const [index, call] of [...calls.entries()].slice(depth).reverse()) {
    const dir = dirsOf(
      plan,
      {
        moduleAddress: calls
          .slice(0, index + 1)
          .map(({ text }) => text)
          .join("."),
      },
      rootDir,
    )?.at(-1);
    // A downloaded module takes no new output, so the wait is for all of it.
    if (dir === undefined) {
      reference = `module.${call.name}`;
      continue;
    }
    outputs.push({ dir, kind: "addition", path: ["output", output], value: { value: after([reference], '""') } });
    // Another call of the same parent may have no instance with this key.
    reference = `try(${call.text}.${output}, "")`;
  }
  return { reference, outputs };
}

function after(waits: string[], expression: string): string {
  return interpolated(`[${[expression, ...waits].join(", ")}][0]`);
}

function instanceName(change: Change): string {
  return [...callsOf(change), { name: "", key: change.index }].map(({ name, key }) => `/${name}/${key ?? ""}`).join("");
}

/** Spells `instanceName` in HCL, one step at a time. */
function nameExpression(name: string, key: Key): string {
  const keyExpression = key === undefined ? '""' : typeof key === "number" ? "count.index" : "each.key";
  return `join("/", [var.${variable}, "${name}", ${keyExpression}])`;
}

/** The folders of the root and of each module down to the resource, unless one of those is downloaded. */
function dirsOf(plan: Plan, resource: Pick<Change, "moduleAddress">, rootDir: string): string[] | undefined {
  const dirs = [posix.normalize(rootDir)];
  let module = at(plan.configuration, "root_module");
  for (const { name } of callsOf(resource)) {
    const source = textAt(module, "module_calls", name, "source") ?? "";
    if (!/^\.\.?\//.test(source)) return undefined;
    dirs.push(posix.join(dirs.at(-1) ?? "", source, "."));
    module = at(module, "module_calls", name, "module");
  }
  return dirs;
}
