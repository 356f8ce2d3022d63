import { holderText } from "../gates/root-lock.ts";
import type { RootLock } from "../model/lock.ts";
import { isSamePull } from "../model/pull.ts";
import { maskAddress, maskerFor } from "../plan/mask.ts";
import type { Change, Plan } from "../plan/plan.ts";
import type { PullRecord } from "../record/record.ts";
import type { Whose } from "../record/whose.ts";
import { bullets, lines } from "../text/blocks.ts";
import { clip } from "../text/clip.ts";
import { counted, md, series, type Text } from "../text/text.ts";

const maxDifferences = 5;
const maxWhoseLines = 3;

/** Says whose applied work these plans would undo. */
export function lockWarnings({ ref, roots, state }: PullRecord, locks: ReadonlyMap<string, RootLock>): Text[] {
  const again = state === "merged" ? md`so comment ${"/plan"}` : md`and is made again`;
  const warnings = roots.flatMap(({ root, plan }) => {
    const lock =
      plan?.hasChanges && !plan.changesNothing && plan.stateLocation !== undefined
        ? locks.get(plan.stateLocation)
        : undefined;
    if (!lock || lock.state === "ended" || isSamePull(lock.holder, ref)) return [];
    return [
      {
        name: root.name,
        holder: holderText(lock.holder, ref),
        isAbandoned: lock.state === "abandoned",
        isRepair: lock.isRepair,
      },
    ];
  });
  const groups = Map.groupBy(warnings, ({ holder, isAbandoned }) => `${holder.markdown} ${isAbandoned}`);
  return [...groups.values()].flatMap((group) => {
    const names = series(
      group.map(({ name }) => name),
      { max: 5 },
    );
    return group.slice(0, 1).map(({ holder, isAbandoned, isRepair }) => {
      if (isAbandoned)
        return md`⚠️ **${holder} was applied to ${names} but never merged,** so this plan may undo its work.`;
      const why = isRepair
        ? md`**${holder} holds the root lock on ${names},** to repair drift there.`
        : md`**This plan may undo the work of ${holder},** which holds the root lock on ${names}: it has applied and is not merged yet.`;
      return md`🔒 ${why} The plan cannot be approved, ${again} when that lock ends.`;
    });
  });
}

export function whoseMark({ kind, pull }: Whose): string {
  return kind === "left" ? `left unapplied by #${pull}` : `undoes #${pull}`;
}

/** One line for each other PR whose changes a plan holds, and one for all past the first few. */
export function whoseNotes(inherited: readonly (Whose & { change: Change })[], plan: Plan): Text[] {
  const mask = maskerFor(plan);
  const sorted = inherited.toSorted((a, b) => b.kind.localeCompare(a.kind) || a.pull - b.pull);
  const byPull = [...Map.groupBy(sorted, whoseMark).values()];
  const groups = [...byPull.slice(0, maxWhoseLines - 1), byPull.slice(maxWhoseLines - 1).flat()];
  return groups.flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const pulls = [...new Set(group.map(({ pull }) => pull))].map((pull) => md`#${pull}`);
    const whose = series(pulls, { max: 5 });
    const addresses = group.map(({ change }) => clip(maskAddress(change.address, mask), 80));
    const which = series(addresses, { max: addresses.length > 2 ? 1 : 2 });
    return first.kind === "left"
      ? md`**${counted(group.length, "change is", "changes are")} left from ${whose},** which merged unapplied: ${which}.`
      : md`⚠️ **${counted(group.length, "change undoes", "changes undo")} ${whose},** which was applied but never merged: ${which}.`;
  });
}

export function differenceNotes(differences: readonly Text[]): Text[] {
  if (differences.length === 0) return [];
  const rest = differences.length - maxDifferences;
  const items = [...differences.slice(0, maxDifferences), ...(rest > 0 ? [md`and ${rest} more`] : [])];
  return [lines([md`**Since the plan before**`, bullets(items)])];
}
