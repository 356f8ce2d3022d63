import type { ApplyOutcome } from "../model/outcome.ts";
import { maskAddress, maskerFor } from "../plan/mask.ts";
import { configAddress, type Plan } from "../plan/plan.ts";
import { clip } from "../text/clip.ts";
import { nearest } from "../text/nearest.ts";
import { empty, join, md, series, type Text } from "../text/text.ts";
import { outdate } from "./reconcile.ts";
import type { RootRecord } from "./record.ts";
import { keeping } from "./succession.ts";

/** The root with what `/plan` asked for. No approval of a replacement that was applied covers another. */
export function withReplacing(
  entry: RootRecord,
  addresses: readonly string[],
  resets: boolean,
  login: string,
): RootRecord {
  const all = [...new Set([...(resets ? [] : (entry.replacing ?? [])), ...addresses])].sort();
  if (all.join() === (entry.replacing ?? []).join()) return entry;
  const shown = entry.shown.filter(({ wasApplied }) => !wasApplied || addresses.length === 0);
  const replacers = [...new Set([...(entry.replacing ? (entry.replacers ?? []) : []), login])];
  return outdate({ ...keeping(entry, shown), replacing: orNone(all), replacers });
}

/** tofu ignores an address that names no object in the state, so the plan would quietly leave it out. */
export function unmatched(entry: RootRecord, plan: Plan): { error: Text; replacing: string[] | undefined } | undefined {
  const { root, replacing = [] } = entry;
  const existing = plan.changes
    .filter(({ mode, before, after }) => mode === "managed" && before !== null && after !== null)
    .map(({ address }) => address);
  const missing = replacing.filter((address) => !existing.includes(address));
  const [first] = missing;
  if (first === undefined) return undefined;

  const guess = existing.find((one) => configAddress(one) === configAddress(first)) ?? nearest(first, existing);
  const meant = guess ? md`Did you mean ${clip(maskAddress(guess, maskerFor(plan)))}?` : empty;
  const reason = md`${series(missing, { max: 5 })} cannot be replaced: ${root.name} has no such resource that exists and stays.`;
  const next = md`That option is dropped. Comment ${`/plan ${root.name} --replace ADDRESS`} with an address as ${"tofu state list"} prints it, or ${`/plan ${root.name}`} to go on without.`;
  return {
    error: join([reason, meant, next], " "),
    replacing: orNone(replacing.filter((one) => !missing.includes(one))),
  };
}

export function replacingNotes({ root, replacing }: RootRecord): Text[] {
  if (!replacing) return [];
  const options = replacing.map((address) => `--replace ${clip(address)}`);
  return [
    md`**Planned with** ${series(options, { max: 10 })}, which stays until it is applied or ${`/plan ${root.name} --reset`}.`,
  ];
}

/** Once tofu may have touched an object, the state says what is left to do. Asking again would replace it twice. */
export function stillToReplace({ replacing = [] }: RootRecord, outcome: ApplyOutcome): string[] | undefined {
  if (outcome.state === "lost") return undefined;
  const touched = new Set(outcome.resources.filter(({ state }) => state !== "failed").map(({ address }) => address));
  return orNone(replacing.filter((address) => !touched.has(address)));
}

function orNone(addresses: string[]): string[] | undefined {
  return addresses.length > 0 ? addresses : undefined;
}

/** Whether a replacement was asked for, and no apply has run on a plan that has it. */
export function awaitsReplacing({ replacing, shown }: RootRecord): boolean {
  return replacing !== undefined && !shown.some(({ wasApplied }) => wasApplied);
}
