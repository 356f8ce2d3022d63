import { z } from "zod";
import { configuredModules, configuredResources } from "../plan/configuration.ts";
import { type Mask, maskerFor, maskValue } from "../plan/mask.ts";
import { type Change, configAddress, type Plan, writes } from "../plan/plan.ts";
import { type SourceFinder, sourceFinder } from "../plan/references.ts";
import { at, entriesAt, isObject, type Json, listAt, type Path, textAt } from "../plan/value.ts";
import { type Definitions, unlistedKey } from "../roots/hcl-file.ts";
import { strings, textSchema } from "../text/schema.ts";
import { type Hash, spell } from "./attributes.ts";
import { barOf, dataSourcesOf, settingsOf } from "./unseen.ts";

/** The origin of an unknown value that the code does not set. */
export const byProvider = "provider";

const changeScopeSchema = z.object({
  /** The provider block that it goes through. */
  provider: z.string().optional(),
  /** Its type is of a cloud that leadline knows. */
  isOfCloud: z.boolean(),
  /** The top-level attributes that hold a secret. */
  sensitive: strings,
  /** Where its unknown values come from, by their paths: `byProvider`, or `KEY.ATTRIBUTE`. One in doubt is absent. */
  origins: z.record(z.string(), z.string()),
  /** How often this PR has created, replaced or destroyed the object. */
  turns: z.number(),
  /** It is tainted because this PR's last apply could not finish creating it. */
  isHalfMade: z.boolean(),
});
export type ChangeScope = z.infer<typeof changeScopeSchema>;

/** What a follow-up is judged by, beside its fingerprint. It holds no value but as a keyed hash. */
export const scopeSchema = z.object({
  /** Of all the rest. */
  digest: z.string(),
  /** Why the plan does not show all that its code does. */
  bar: textSchema.optional(),
  providerSettings: z.string(),
  dataSources: z.string(),
  moduleSources: z.string(),
  stateLocation: z.string().optional(),
  engine: z.string().optional(),
  /** Its warnings and dangers. */
  alerts: z.array(z.object({ key: z.string(), id: z.string(), address: z.string() })),
  /** By each change's key. */
  changes: z.record(z.string(), changeScopeSchema),
  /** What the origins in earlier plans have come to. */
  values: z.record(z.string(), z.string()),
});
export type Scope = z.infer<typeof scopeSchema>;

/** What the plan itself does not tell. `turned` has a change's key once for each of its `turns`. */
export type ScopeFacts = Pick<Scope, "alerts" | "stateLocation" | "engine" | "bar"> & {
  definitions: Definitions;
  typePrefixes: readonly string[];
  turned: readonly string[];
  halfMade: readonly string[];
  earlier: readonly Scope[];
};

/** These name an object, and no change that a follow-up may make to it shows in them. */
const naming = /^(?:id|name|self_link|arn|email|member|number|\w+_id)$/;

export function scopeOf(plan: Plan, hash: Hash, told: ScopeFacts): Scope {
  const { definitions, typePrefixes, turned, halfMade, earlier, ...facts } = told;
  const [blocks, mask, sourceOf] = [configuredResources(plan), maskerFor(plan), sourceFinder(plan)];
  const turns = Map.groupBy(turned, (key) => key);
  const changes = plan.changes
    .filter((change) => (writes(change) || change.action === "read") && change.deposed === undefined)
    .map((change): [string, ChangeScope] => {
      const [key, block] = [hash(change.address), blocks.get(configAddress(change.address))];
      const scope = {
        provider: textAt(block, "provider_config_key"),
        isOfCloud: typePrefixes.some((prefix) => change.type.startsWith(prefix)),
        sensitive: sensitiveIn(change, mask),
        origins:
          block === undefined ? {} : originsIn(change, block, sourceOf, { hash, mask, transformed: plan.transformed }),
        turns: turns.get(key)?.length ?? 0,
        isHalfMade: change.reason === "replace_because_tainted" && halfMade.includes(key),
      };
      return [key, scope];
    });
  const halves = new Set(changes.flatMap(([key, { isHalfMade }]) => (isHalfMade ? key : [])));
  const calls = configuredModules(plan).map(({ prefix, call }) => [prefix, at(call, "source") ?? null]);
  const parts = {
    ...facts,
    bar: facts.bar ?? barOf(plan, definitions),
    providerSettings: hash(settingsOf(plan, definitions)),
    dataSources: hash(dataSourcesOf(plan)),
    moduleSources: hash(calls),
    alerts: facts.alerts.filter(({ id, address }) => id !== "replaced" || !halves.has(hash(address))),
    changes: Object.fromEntries(changes),
    values: valuesOf(plan, earlier, hash),
  };
  return { digest: hash(parts), ...parts };
}

function sensitiveIn({ after, afterSensitive, before, beforeSensitive }: Change, mask: Mask): string[] {
  const hiddenIn = (values: Json): string[] => {
    const shown = maskValue(values, [beforeSensitive, afterSensitive], mask);
    return entriesAt(values).flatMap(([name, value]) =>
      JSON.stringify(value) === JSON.stringify(at(shown, name)) ? [] : [mask(name)],
    );
  };
  return [...new Set([...hiddenIn(before), ...hiddenIn(after)])];
}

function originsIn(
  change: Change,
  block: Json,
  sourceOf: SourceFinder,
  { hash, mask, transformed }: { hash: Hash; mask: Mask } & Pick<Plan, "transformed">,
): ChangeScope["origins"] {
  const origins = unknownPaths(change.afterUnknown).flatMap((path): [string, string][] => {
    const spelled = path.map(spell).join("");
    const old = change.action === "update" ? at(change.before, ...path) : undefined;
    // Blocks that were known can have become unknown through a downloaded module's `dynamic` block.
    if (mask(spelled) !== spelled || (Array.isArray(old) && old.every(isObject))) return [];
    const isDynamic = path.some((step) => transformed?.has(unlistedKey("dynamic", `${step}`)));
    if (!isDynamic && !mayBeWritten(at(block, "expressions"), change.after, path)) return [[spelled, byProvider]];
    const { change: source, attribute = "", isWhole } = sourceOf(change, path) ?? {};
    const isPlain = isWhole && source?.mode === "managed" && naming.test(attribute);
    return isPlain ? [[spelled, `${hash(source.address)}.${attribute}`]] : [];
  });
  return Object.fromEntries(origins);
}

function unknownPaths(marks: Json): Path[] {
  if (marks === true) return [[]];
  const inner = Array.isArray(marks) ? [...marks.entries()] : entriesAt(marks);
  return inner.flatMap(([step, mark]) => unknownPaths(mark).map((path) => [step, ...path]));
}

/** A plan lists no `dynamic` block, so one that it has no expression for may set anything. */
function mayBeWritten(expressions: Json | undefined, values: Json | undefined, [name, index, ...rest]: Path): boolean {
  if (name === undefined) return true;
  const written = at(expressions, name);
  if (typeof index !== "number") return written !== undefined;
  if (!Array.isArray(written) || written.length !== listAt(values, name).length) return true;
  return written.some((block) => mayBeWritten(block, at(values, name, index), rest));
}

function valuesOf({ changes }: Plan, earlier: readonly Scope[], hash: Hash): Scope["values"] {
  const wanted = new Set(
    earlier.flatMap((scope) => Object.values(scope.changes).flatMap(({ origins }) => Object.values(origins))),
  );
  const values = changes.flatMap(({ address, after }) => {
    if (wanted.size === 0 || !isObject(after)) return [];
    const key = hash(address);
    return Object.entries(after)
      .filter(([name]) => wanted.has(`${key}.${name}`))
      .map(([name, value]): [string, string] => [`${key}.${name}`, hash(value)]);
  });
  return Object.fromEntries(values);
}
