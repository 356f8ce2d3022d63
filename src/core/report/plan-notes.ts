import { holderText } from "../gates/root-lock.ts";
import type { RootLock } from "../model/lock.ts";
import { isSamePull } from "../model/pull.ts";
import type { PullRecord } from "../record/record.ts";
import { bullets, lines } from "../text/blocks.ts";
import { md, series, type Text } from "../text/text.ts";

const maxDifferences = 5;

/** Says whose applied work these plans would undo. */
export function lockWarnings({ ref, roots, state }: PullRecord, locks: ReadonlyMap<string, RootLock>): Text[] {
  const again = state === "merged" ? md`so comment ${"/plan"}` : md`and is made again`;
  const warnings = roots.flatMap(({ root, plan }) => {
    const lock = plan?.hasChanges && plan.stateLocation !== undefined ? locks.get(plan.stateLocation) : undefined;
    if (!lock || lock.state === "ended" || isSamePull(lock.holder, ref)) return [];
    return [{ name: root.name, holder: holderText(lock.holder, ref), isAbandoned: lock.state === "abandoned" }];
  });
  const groups = Map.groupBy(warnings, ({ holder, isAbandoned }) => `${holder.markdown} ${isAbandoned}`);
  return [...groups.values()].flatMap((group) => {
    const names = series(
      group.map(({ name }) => name),
      { max: 5 },
    );
    return group
      .slice(0, 1)
      .map(({ holder, isAbandoned }) =>
        isAbandoned
          ? md`⚠️ **${holder} was applied to ${names} but never merged,** so this plan may undo its work.`
          : md`🔒 **This plan may undo the work of ${holder},** which holds the root lock on ${names}: it has applied and is not merged yet. The plan cannot be approved, ${again} when that lock ends.`,
      );
  });
}

export function differenceNotes(differences: readonly Text[]): Text[] {
  if (differences.length === 0) return [];
  const rest = differences.length - maxDifferences;
  const items = [...differences.slice(0, maxDifferences), ...(rest > 0 ? [md`and ${rest} more`] : [])];
  return [lines([md`**Since the plan before**`, bullets(items)])];
}
