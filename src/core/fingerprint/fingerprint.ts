import { z } from "zod";
import type { RootValues } from "../model/root.ts";
import { maskAddress, maskerFor } from "../plan/mask.ts";
import { actionSchema, type Change, configAddress, type Plan } from "../plan/plan.ts";
import { at, type Json } from "../plan/value.ts";
import { strings } from "../text/schema.ts";
import { type AttributePrints, attributePrintsSchema, type Hash, hasher, printAttributes } from "./attributes.ts";
import { provisionersOf } from "./provisioners.ts";

export const changePrintSchema = attributePrintsSchema.extend({
  /** The hash of the address, which `address` shows masked. */
  key: z.string(),
  address: z.string(),
  type: z.string(),
  action: actionSchema,
  replacement: z.enum(["destroy-first", "create-first", "forget-old"]).optional(),
  isDeposed: z.boolean(),
  isTainted: z.boolean(),
  /** Which existing object the change is made to. */
  identity: z.string().optional(),
  movedFrom: z.string().optional(),
  importedAs: z.string().optional(),
  replacePaths: strings,
  provisioners: z.string().optional(),
  /** Of an authoritative IAM policy or binding that is created or updated, if they are all known. */
  grants: z.object({ before: strings, after: strings }).optional(),
});
export type ChangePrint = z.infer<typeof changePrintSchema>;

/** What a plan would do, in a form that can be stored and compared: every value in it is a keyed hash. */
export const fingerprintSchema = z.object({
  /** 64 hex digits. Two plans have the same id when they would do the same. */
  id: z.string(),
  changes: z.array(changePrintSchema),
  /** Unchanged ones too: a stage can leave an output at a value in between. */
  outputs: z.array(attributePrintsSchema.extend({ name: z.string(), action: actionSchema })),
  invocations: strings,
  providers: z.record(z.string(), z.string()),
  modules: z.record(z.string(), z.string()),
  handed: z.record(z.string(), z.string()).optional(),
  /** The root's `vars` and `env`. */
  fixed: z.record(z.string(), z.string()).optional(),
  /** The addresses that it was asked to replace, if any. */
  replace: strings.optional(),
});
export type Fingerprint = z.infer<typeof fingerprintSchema>;

export type OutputPrint = Fingerprint["outputs"][number];

export type PlanInputs = {
  /** Versions, by provider address. */
  providers: Record<string, string>;
  /** Downloaded modules, by the key of their call. */
  modules: Record<string, { digest: string }>;
  /** Digests of what a driver gave tofu, by name. */
  handed?: Record<string, string> | undefined;
  root?: RootValues;
  replace?: readonly string[] | undefined;
};

/** What a cloud tells of a resource that rules over a whole set of grants: a key for each, in clear. */
export type GrantLister = { grantKeys(plan: Plan): (change: Change) => ChangePrint["grants"] };

export function fingerprint(
  clouds: readonly GrantLister[],
  plan: Plan,
  inputs: PlanInputs,
  key: Uint8Array,
): Fingerprint {
  const hash = hasher(key);
  const mask = maskerFor(plan);
  const print = changePrinter(clouds, plan, hash);
  const fixed = (["vars", "env"] as const).flatMap((key) =>
    Object.entries(inputs.root?.[key] ?? {}).map(([name, value]) => [`${key}.${name}`, hash(value)] as const),
  );
  const parts = {
    changes: plan.changes.filter(doesSomething).map(print),
    outputs: plan.outputs.map((output) => ({
      name: output.name,
      action: output.action,
      ...printAttributes(output, hash, mask),
    })),
    invocations: plan.invocations.map(hash),
    providers: inputs.providers,
    modules: Object.fromEntries(Object.entries(inputs.modules).map(([name, { digest }]) => [name, hash(digest)])),
    ...(fixed.length > 0 && { fixed: Object.fromEntries(fixed) }),
    ...(inputs.handed && {
      handed: Object.fromEntries(Object.entries(inputs.handed).map(([name, digest]) => [name, hash(digest)])),
    }),
    ...(inputs.replace && { replace: inputs.replace.map(hash).sort() }),
  };
  const effects = [
    ...parts.changes.map(({ address: _masked, grants: _derived, ...change }) => effectOf(change)),
    ...parts.outputs.filter(({ action }) => action !== "no-op").map(effectOf),
  ];
  const id = hash([
    effects.map(hash).sort(),
    parts.invocations.toSorted(),
    parts.providers,
    parts.modules,
    ...(parts.handed ? [parts.handed] : []),
    ...(parts.fixed ? [{ fixed: parts.fixed }] : []),
    ...(parts.replace ? [parts.replace] : []),
  ]);
  return { id: Buffer.from(id, "base64url").toString("hex"), ...parts };
}

export function doesSomething({ action, previousAddress, importing }: Change): boolean {
  return action !== "no-op" || previousAddress !== undefined || importing !== undefined;
}

export function changePrinter(clouds: readonly GrantLister[], plan: Plan, hash: Hash): (change: Change) => ChangePrint {
  const mask = maskerFor(plan);
  const provisionersByBlock = provisionersOf(plan);
  const listers = clouds.map((cloud) => cloud.grantKeys(plan));
  return (change) => {
    const { address, type, action, replacement, previousAddress, importing } = change;
    const runsProvisioners = action === "create" || action === "replace" || action === "delete";
    const provisioners = runsProvisioners ? provisionersByBlock.get(configAddress(address)) : undefined;
    const [grants] = listers.flatMap((keysOf) => keysOf(change) ?? []);
    return {
      key: hash(address),
      address: maskAddress(address, mask),
      type,
      action,
      replacement,
      isDeposed: change.deposed !== undefined,
      isTainted: change.reason === "replace_because_tainted",
      identity: change.before === null ? undefined : hash(identityOf(change.before)),
      movedFrom: previousAddress && hash(previousAddress),
      importedAs: importing && hash(importing),
      replacePaths: change.replacePaths.map(hash).sort(),
      provisioners: provisioners === undefined ? undefined : hash(provisioners),
      grants: grants && { before: grants.before.map(hash).sort(), after: grants.after.map(hash).sort() },
      ...printAttributes(change, hash, mask),
    };
  };
}

/** What an update leaves alone is not part of what it does, and the cloud may change it at any time. */
function effectOf<T extends AttributePrints>(print: T): T {
  const differing = Object.entries(print.after).filter(([path]) => Object.hasOwn(print.before, path));
  return { ...print, after: Object.fromEntries(differing) };
}

/** Most providers give an object an `id`. The others' objects go by a name. */
function identityOf(values: Json): Json {
  const metadata = at(values, "manifest", "metadata");
  return at(values, "id") ?? at(values, "name") ?? [at(metadata, "namespace") ?? null, at(metadata, "name") ?? null];
}
