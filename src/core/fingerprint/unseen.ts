import { configuredResources } from "../plan/configuration.ts";
import { maskAddress, maskerFor } from "../plan/mask.ts";
import { configAddress, type Plan } from "../plan/plan.ts";
import { at, entriesAt, type Json, listAt, textAt } from "../plan/value.ts";
import { anyTransformed, type Definition, type Definitions, unlistedKey } from "../roots/hcl-file.ts";
import { clip } from "../text/clip.ts";
import { md, type Text } from "../text/text.ts";
import { referencesIn } from "./provisioners.ts";

// What decides an apply and is in none of the plan's changes.

/** Why two plans of this root cannot be told to do the same, if they cannot. */
export function barOf(plan: Plan, definitions: Definitions): Text | undefined {
  const [blocks, mask] = [configuredResources(plan), maskerFor(plan)];
  const changing = new Set(
    plan.changes.filter(({ action }) => action !== "no-op").map(({ address }) => configAddress(address)),
  );
  for (const [address, block] of blocks) {
    const name = (): string => clip(maskAddress(address, mask));
    if (listAt(block, "provisioners").length > 0) return md`${name()} has a provisioner.`;
    if (at(block, "mode") === "data" && at(block, "type") === "external")
      return md`${name()} runs an external program.`;
    if (changing.has(address) && /_wo":/.test(JSON.stringify(at(block, "expressions") ?? null)))
      return md`${name()} has a write-only argument, which no plan shows.`;
  }
  if (plan.transformed?.has(unlistedKey("provisioner"))) return md`The root has a provisioner.`;
  if (plan.transformed?.has(anyTransformed))
    return md`The root has a file that leadline cannot search for provisioners.`;
  if (plan.transformed?.has(unlistedKey("ephemeral")) || blocks.values().some((it) => at(it, "mode") === "ephemeral"))
    return md`The root has an ephemeral resource, which no plan shows.`;
  if (plan.invocations.length > 0) return md`The plan invokes an action.`;
  const keys = [...changing].map((address) => textAt(blocks.get(address), "provider_config_key") ?? "");
  return providerBar(plan, definitions, new Set(keys.map(providerName)), [...blocks.keys()]);
}

/** A provider that makes a change must take its settings from nothing but the root's variables and locals. */
function providerBar(plan: Plan, definitions: Definitions, used: Set<string>, objects: string[]): Text | undefined {
  const untold = (name: string): Text => md`The plan does not show the settings of provider ${clip(name)}.`;
  for (const [key, provider] of entriesAt(plan.configuration, "provider_config")) {
    const isPassedIn = at(provider, "module_address") !== undefined && referencesIn(provider).length > 0;
    if (isPassedIn && used.has(providerName(key))) return untold(providerName(key));
  }
  const types = new Set(["data", "module", "resource", ...objects.map((address) => address.split(".").at(-2))]);
  for (const [index, all] of definitions.entries()) {
    const isUntold = (reference: string): boolean => {
      const [kind, name = ""] = reference.split(".");
      return kind === "var" ? index > 0 || at(plan.variables, name) === undefined : types.has(kind);
    };
    const providers = Map.groupBy(
      all.filter(({ name }) => name.startsWith("provider.")),
      ({ name }) => name.slice("provider.".length),
    );
    for (const [name, blocks] of providers) {
      if (blocks.some(({ text }) => /\bexec"?\s*[{=]/.test(text)))
        return md`Provider ${clip(name)} runs an external program.`;
      if (used.has(name) && withLocals(blocks, all).some(({ references }) => references.some(isUntold)))
        return untold(name);
    }
  }
  return undefined;
}

/** The `provider` and `terraform` blocks, with the locals and variables that they read. */
export function settingsOf({ configuration, variables }: Plan, definitions: Definitions): Json {
  const providers = at(configuration, "provider_config") ?? null;
  const written = definitions.flatMap((all) =>
    withLocals(
      all.filter(({ name }) => !name.startsWith("local.")),
      all,
    ),
  );
  const references = [...referencesIn(providers), ...written.flatMap((one) => one.references)];
  const names = references.flatMap((reference) => /^var\.([\w-]+)/.exec(reference)?.[1] ?? []);
  const values = [...new Set(names)].sort().map((name) => at(variables, name) ?? null);
  return [providers, written.map(({ text }) => text), values];
}

/** Its data sources, and the archives that they have packed, which a resource names only by their paths. */
export function dataSourcesOf(plan: Plan): Json {
  const blocks = [...configuredResources(plan)].filter(([, block]) => at(block, "mode") === "data");
  const archives = plan.prior.filter(({ mode, type }) => mode === "data" && type === "archive_file");
  return [
    blocks.map(([address]) => address).sort(),
    archives.map(({ values }) => ["output_path", "output_sha", "output_sha256"].map((it) => at(values, it) ?? null)),
  ];
}

function withLocals(blocks: readonly Definition[], all: readonly Definition[]): Definition[] {
  const byName = Map.groupBy(all, ({ name }) => name);
  // Both grow while they are walked.
  const [found, asked] = [new Set(blocks), new Set<string>()];
  for (const { references } of found) {
    for (const name of references.filter((one) => one.startsWith("local.") && !asked.has(one))) {
      asked.add(name);
      for (const local of byName.get(name) ?? []) found.add(local);
    }
  }
  return [...found];
}

/** Of a key such as `module.a:name.alias`. */
function providerName(key: string): string {
  return key.replace(/^.*:/, "").split(".")[0] ?? "";
}
