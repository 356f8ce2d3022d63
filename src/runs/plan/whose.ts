import { locksAt } from "../../adapters/store/locks.ts";
import { lastMergedInto, readRecord } from "../../adapters/store/pulls.ts";
import { hasher } from "../../core/fingerprint/attributes.ts";
import { changePrinter, doesSomething } from "../../core/fingerprint/fingerprint.ts";
import type { Change } from "../../core/plan/plan.ts";
import type { PullRecord } from "../../core/record/record.ts";
import { type Whose, whoseFinder } from "../../core/record/whose.ts";
import type { Job } from "../job.ts";
import type { MadePlan } from "./make-plan.ts";

/** `key` is the change's in the plan's fingerprint. */
type Inherited = Whose & { change: Change; key: string };

/** The changes in a root's plan that stored records show to be another PR's doing. */
export async function inheritedChanges(
  { store: { db }, clouds, keys }: Job,
  { ref, state, baseBranch }: Pick<PullRecord, "ref" | "state" | "baseBranch">,
  rootName: string,
  { plan, stateLocation: location }: MadePlan,
): Promise<Inherited[]> {
  const changes = plan.changes.filter(doesSomething);
  if (location === undefined || changes.length === 0 || state !== "open") return [];
  const lock = (await locksAt(db, [location])).get(location);
  const isAbandoned = lock?.state === "abandoned" && lock.holder.repo === ref.repo && lock.holder.number !== ref.number;
  const holder = isAbandoned ? await readRecord(db, lock.holder) : undefined;
  const merged = await lastMergedInto(db, ref.repo, baseBranch, rootName);
  const whose = whoseFinder({ rootName, location, lock, holder, merged });
  if (!whose) return [];

  const print = changePrinter(clouds, plan, hasher(keys.planIds));
  return changes.flatMap((change) => {
    const printed = print(change);
    const found = whose(printed);
    return found ? [{ ...found, change, key: printed.key }] : [];
  });
}
