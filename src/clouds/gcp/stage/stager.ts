import { type Change, configAddress, type Plan } from "../../../core/plan/plan.ts";
import { isObject, type Json } from "../../../core/plan/value.ts";
import type { Stager } from "../../../core/stage/stage.ts";
import { bindingFinder } from "../plan/access/bindings.ts";
import { clusterKeyOf, namesOf, poolChanges } from "../plan/pools/changes.ts";
import { stageAccounts } from "./accounts.ts";
import { belongings, withDependencies } from "./belongings.ts";
import { harmToRemainingPools } from "./harm.ts";
import { auditsOf, grantsArgument, grantsOf, lacking } from "./in-between.ts";
import { pinPolicies, policiesToPin } from "./pins.ts";

export const googleStager: Stager = {
  poolChanges: (plan) =>
    poolChanges(plan).map((pool) => ({ ...pool, names: namesOf(pool), clusterKey: clusterKeyOf(pool) })),

  belongings(plan, picked, rootDir) {
    const pools = poolChanges(plan).filter((pool) =>
      picked.some(({ change, label }) => change === pool.change && label === pool.label),
    );
    const accounts = stageAccounts(plan, pools);
    const pins = policiesToPin(plan, accounts, rootDir);
    return {
      pinned: new Map([...pins].map(([change, { share }]) => [change, { share, argument: grantsArgument(change) }])),
      changes: (dependenciesOf) => withDependencies(plan, belongings(plan, pools, accounts), dependenciesOf),
      patches(included, reached) {
        const used = new Map([...pins].filter(([{ address }]) => reached.has(configAddress(address))));
        return pinPolicies(plan, used, included, rootDir);
      },
    };
  },

  review(full, narrow) {
    const isInBetween = inBetweenTest(full, narrow);
    return {
      harm: harmToRemainingPools(full, narrow),
      // It only spells out a policy, which is judged where it is written.
      isIncidental: ({ mode, type }) => mode === "data" && type === "google_iam_policy",
      divided(approved, change) {
        const policy = approved.find((one) => grantsArgument(one) && one.action === "update");
        if (!policy || change.action !== "update") return undefined;
        return {
          isWithin: isInBetween(policy, change),
          approved: withoutGrants(policy),
          change: withoutGrants(change),
        };
      },
    };
  },
};

/** Whether a policy gains only approved members, loses only those whose removal was approved, and is otherwise the same. */
function inBetweenTest(full: Plan, narrow: Plan): (approved: Change, change: Change) => boolean {
  const [inFull, inNarrow] = [bindingFinder(full), bindingFinder(narrow)];
  return (approved, change) => {
    const [wanted, written] = [inFull(approved, "after"), inNarrow(change, "after")];
    // The approval of a policy that nobody can know yet holds for that very expression only.
    if (!wanted || !written) return !wanted && !written;
    const present = grantsOf(inNarrow(change, "before"));
    const mayGo = lacking(grantsOf(inFull(approved, "before")), grantsOf(wanted));
    return (
      lacking(grantsOf(written), [...present, ...grantsOf(wanted)]).length === 0 &&
      lacking(present, [...grantsOf(written), ...mayGo]).length === 0 &&
      [auditsOf(change.before), auditsOf(approved.after)].includes(auditsOf(change.after))
    );
  };
}

function withoutGrants(change: Change): Change {
  const without = (values: Json): Json =>
    isObject(values) ? { ...values, [grantsArgument(change) ?? ""]: null } : values;
  const { before, after, afterUnknown } = change;
  return { ...change, before: without(before), after: without(after), afterUnknown: without(afterUnknown) };
}
