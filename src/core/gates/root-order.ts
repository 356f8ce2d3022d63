import type { PullRecord, RootRecord } from "../record/record.ts";
import { isGreen, standingOf } from "../record/standing.ts";
import { md, series } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

/** A root's `after` roots are done, or are part of the same apply. */
export function rootOrder({ record, roots }: GateFacts): Verdict[] {
  const applying = new Set(roots.map(({ root }) => root.name));
  return roots.flatMap((entry): Verdict[] => {
    const left = earlierRoots(entry, record)
      .filter((earlier) => !applying.has(earlier.root.name) && !isGreen(standingOf(earlier, record.head)))
      .map(({ root }) => root.name);
    if (left.length === 0) return [];
    const reason = md`${entry.root.name} goes after ${series(left, { max: 5 })}.`;
    return [{ state: "unmet", reason, next: md`Finish ${left.length === 1 ? md`that root` : md`those`} first.` }];
  });
}

/** The PR's roots that this one goes after. */
export function earlierRoots({ root }: RootRecord, record: PullRecord): RootRecord[] {
  return record.roots.filter((other) => root.after.includes(other.root.name));
}
