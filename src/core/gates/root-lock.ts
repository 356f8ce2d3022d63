import { isHeld, type RootLock } from "../model/lock.ts";
import { isSamePull, type PullRef, pullText } from "../model/pull.ts";
import { locationOf, type PullRecord } from "../record/record.ts";
import { md, series, type Text } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

/** An apply locks all of the PR's roots or none, so a lock on any of them counts. */
export function rootLock({ record, locks }: GateFacts): Verdict[] {
  const inTheWay = record.roots.flatMap((entry) => {
    const location = locationOf(entry);
    const lock = location === undefined ? undefined : locks.get(location);
    const blocks = isHeld(lock) && (lock.state === "unsaved" || !isSamePull(lock.holder, record.ref));
    return blocks ? [{ name: entry.root.name, lock }] : [];
  });
  const groups = Map.groupBy(inTheWay, ({ lock }) => `${lock.state} ${lock.holder.repo} ${lock.holder.number}`);
  return [...groups.values()].flatMap((group) => {
    const names = group.map(({ name }) => name);
    return group[0] ? [explain(group[0].lock, series(names, { max: 5 }), record)] : [];
  });
}

/** A PR elsewhere may be private, so only one in the same repository is named. */
export function holderText(holder: PullRef, reader: PullRef): Text {
  return holder.repo === reader.repo ? pullText(holder) : md`a PR in another repository`;
}

function explain({ state, holder, isRepair }: RootLock, names: Text, reader: PullRecord): Verdict {
  if (state === "unsaved") {
    return {
      state: "unmet",
      reason: md`${names} is locked because tofu could not save its state.`,
      next: md`Ask leadline's operator to recover it.`,
    };
  }
  const after = reader.state === "merged" ? md`then comment ${"/plan"} here` : md`this one is then planned again`;
  return {
    state: "unmet",
    reason: md`The root lock on ${names} is held by ${holderText(holder, reader.ref)}.`,
    next: isRepair
      ? md`It is repairing drift, and the lock ends with its verification; ${after}.`
      : md`Merge or close that PR, or comment ${"/unlock"} there; ${after}.`,
  };
}
