import { createHmac } from "node:crypto";
import { z } from "zod";
import { type Mask, maskKey } from "../plan/mask.ts";
import type { Action, Values } from "../plan/plan.ts";
import { at, isObject, type Json, marksAt } from "../plan/value.ts";

/** Hashes by the path of each innermost value, such as `.node_config[0].spot`. */
export const attributePrintsSchema = z.object({
  /** Only the attributes that differ. Null where there was no value, or it does not count. */
  before: z.record(z.string(), z.string().nullable()),
  /** Every attribute. Null where the value is unknown until apply. */
  after: z.record(z.string(), z.string().nullable()),
});
export type AttributePrints = z.infer<typeof attributePrintsSchema>;

/** A keyed hash of a JSON value, whatever the order of its keys. */
export type Hash = (value: unknown) => string;

type MarkedPath = { path: string; unknown: Json | undefined; sensitive: (Json | undefined)[] };

/** Stands in a path for a map's key that is itself a secret. */
const secretStep = "[sensitive ";

/** What an autoscaler or any other writer changes by the way, while a plan waits for its approval. */
const restless = /\.(?:node_count|desired_(?:size|capacity)|etag|(?:\w+_)?fingerprint)$/;

export function printAttributes(change: Values & { action: Action }, hash: Hash, mask: Mask): AttributePrints {
  if (change.action === "delete" || change.action === "forget") return { before: {}, after: {} };
  const sensitive = [change.beforeSensitive, change.afterSensitive];
  const leavesOf = (value: Json, unknown?: Json): Map<string, string | null> =>
    new Map(leaves(value, { path: "", unknown, sensitive }, hash, mask));
  const after = leavesOf(change.after, change.afterUnknown);
  // The old half of a replacement is a destroyed object, which adds only its identity.
  const before = change.action === "update" ? leavesOf(change.before) : new Map<string, null>();
  const differing = [...new Set([...after.keys(), ...before.keys()])].filter(
    (path) => change.action !== "no-op" && before.get(path) !== after.get(path),
  );
  return {
    before: Object.fromEntries(
      differing.map((path) => [path, restless.test(path) ? null : (before.get(path) ?? null)]),
    ),
    after: Object.fromEntries(after),
  };
}

export function hasher(key: Uint8Array): Hash {
  const sorted = (_: string, value: Json): Json =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return (value) => createHmac("sha256", key).update(JSON.stringify(value, sorted)).digest("base64url");
}

/** Paths as a person reads them, each once. */
export function attributeNames(paths: readonly string[]): string[] {
  const names = paths.map((path) => path.split(secretStep)[0]?.replace(/^\./, "") || "value");
  return [...new Set(names)].sort();
}

/** Whether the value at `path`, or one that holds it, is unknown until apply. */
export function isUnknownIn({ after }: AttributePrints, path: string): boolean {
  const ends = [...path.matchAll(/[.[]|$/g)].map(({ index }) => index);
  return ends.some((end) => after[path.slice(0, end)] === null);
}

function leaves(value: Json | undefined, place: MarkedPath, hash: Hash, mask: Mask): [string, string | null][] {
  if (place.unknown === true) return [[place.path, null]];
  // An unknown attribute is missing from the value, and named only by its mark.
  const steps = new Set([...stepsOf(value), ...stepsOf(place.unknown).filter((step) => at(place.unknown, step))]);
  if (steps.size === 0) return [[place.path, hash(value ?? null)]];
  return [...steps].flatMap((step) => {
    const isSecret = typeof step === "string" && (place.sensitive.includes(true) || maskKey(step, mask) !== step);
    const inner = {
      path: place.path + (isSecret ? `${secretStep}${hash(step)}]` : spell(step)),
      unknown: marksAt(place.unknown, step),
      sensitive: place.sensitive.map((marks) => marksAt(marks, step)),
    };
    return leaves(at(value, step), inner, hash, mask);
  });
}

function stepsOf(value: Json | undefined): (string | number)[] {
  if (Array.isArray(value)) return [...value.keys()];
  return isObject(value) ? Object.keys(value) : [];
}

export function spell(step: string | number): string {
  return typeof step === "string" && /^[a-z_][\w-]*$/i.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
}
