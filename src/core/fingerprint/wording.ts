import { md, own, series, type Text } from "../text/text.ts";
import { attributeNames } from "./attributes.ts";
import type { ChangePrint, Fingerprint } from "./fingerprint.ts";

const participles = {
  create: "created",
  read: "read during the apply",
  update: "updated",
  replace: "replaced",
  delete: "destroyed",
  forget: "forgotten",
};

const replacements = {
  "destroy-first": "replaced",
  "create-first": "replaced, the new object first",
  "forget-old": "replaced, keeping the old object",
};

/** Completes "would be". */
export function fateOf({ action, replacement, isDeposed, isTainted, movedFrom }: ChangePrint): Text {
  if (action === "no-op") return own(movedFrom ? "moved" : "imported");
  if (isDeposed) return own("rid of a deposed object");
  if (isTainted) return own("replaced because it is tainted");
  return own(replacement ? replacements[replacement] : participles[action]);
}

export function attributeList(paths: readonly string[]): Text {
  return series(attributeNames(paths), { max: 5 });
}

/** How the providers, downloaded modules and inputs of two plans differ. */
export function inputDifferences(before: Fingerprint, after: Fingerprint): Text[] {
  const providers = differingKeys(before.providers, after.providers).map((name) => {
    const [old, now] = [before.providers[name], after.providers[name]];
    if (old === undefined || now === undefined) return md`Provider ${name} is ${own(old ? "no longer" : "now")} used.`;
    return md`Provider ${name} went from ${old} to ${now}.`;
  });
  const modules = differingKeys(before.modules, after.modules).map(
    (name) => md`The downloaded module ${name} changed.`,
  );
  const handed = differingKeys(before.handed ?? {}, after.handed ?? {});
  const driven = handed.length > 0 ? [md`What Terragrunt gives tofu differs in ${series(handed, { max: 5 })}.`] : [];
  const fixed = differingKeys(before.fixed ?? {}, after.fixed ?? {}).map((name) => md`The root's ${name} changed.`);
  return [...providers, ...modules, ...fixed, ...driven];
}

export function differingKeys(a: Record<string, string | null>, b: Record<string, string | null>): string[] {
  return Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);
}
