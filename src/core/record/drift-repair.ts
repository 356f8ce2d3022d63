import type { Pull } from "../model/pull.ts";
import { md } from "../text/text.ts";
import { describe, type PullChange } from "./reconcile.ts";
import type { PullRecord, RootRecord } from "./record.ts";

/**
 * The one root of a drift issue. Someone else's `/plan` makes them the author, and leaves nothing that was asked for or
 * approved before: or two people could take turns, and each approve what they had asked for.
 */
export function rootsToRepair(stored: PullRecord | undefined, pull: Pull, change: PullChange): RootRecord[] {
  const [known] = stored?.roots ?? [];
  const root = known?.root ?? change.after.roots.find(({ name }) => name === pull.repairs);
  if (!root) return [];
  const { login } = pull.author;
  if (!known || stored?.repair?.author.login === login) return [describe(root, known, [], change)];

  const { plan, lastPlanTry, applied } = known;
  const lapse = md`${login} has asked for the plan since, and is now its author.`;
  return [{ ...describe(root, undefined, [], change), plan, lastPlanTry, applied, lapse }];
}
