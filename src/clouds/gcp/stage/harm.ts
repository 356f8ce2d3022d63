import { bindingFinder } from "../plan/access/bindings.ts";
import type { Grant } from "../plan/access/grant.ts";
import { type Holder, iamHolders } from "../plan/access/holders.ts";
import { targetKey } from "../plan/access/target.ts";
import { maskAddress, maskerFor } from "../../../core/plan/mask.ts";
import { type Change, destroys, type Plan, writes } from "../../../core/plan/plan.ts";
import type { GkePool } from "../plan/pools/changes.ts";
import { at, textAt } from "../../../core/plan/value.ts";
import { md, series, type Text } from "../../../core/text/text.ts";
import { accountOfMember, accountOfPool, accountOfResource, remainingPools } from "./accounts.ts";
import { grantsOf, lacking } from "./in-between.ts";

/** What the narrow plan takes from pools that it leaves running, though each of its changes may be approved. */
export function harmToRemainingPools(full: Plan, narrow: Plan): Text[] {
  const mask = maskerFor(narrow);
  const written = narrow.changes.filter(writes);
  const lost = lostGrants(full, narrow);
  return remainingPools(full, new Set(written.map(({ address }) => address))).flatMap((pool) =>
    written.flatMap((change) => {
      const [address, name] = [maskAddress(change.address, mask), mask(pool.label)];
      if (removesFooting(change, pool)) return [md`This stage would take away ${address}, which ${name} still uses.`];
      const own = (lost.get(change) ?? []).filter(
        ({ member }) => accountOfMember(member) === accountOfPool(pool.before),
      );
      const roles = series([...new Set(own.map(({ role }) => mask(role)))], { max: 5 });
      return own.length > 0 ? [md`${address} would take ${roles} from the account that ${name} still runs as.`] : [];
    }),
  );
}

/** Whether the change destroys the pool's cluster, or destroys or disables its account. */
function removesFooting(change: Change, pool: GkePool): boolean {
  if (change.type === "google_container_cluster") {
    const id = `projects/${pool.project}/locations/${pool.location}/clusters/${pool.cluster}`;
    return destroys(change) && textAt(change.before, "id") === id;
  }
  const account = accountOfResource(change, "before");
  const disables = at(change.after, "disabled") === true && at(change.before, "disabled") !== true;
  return account !== undefined && account === accountOfPool(pool.before) && (destroys(change) || disables);
}

function lostGrants(full: Plan, narrow: Plan): Map<Change, Grant[]> {
  const bindingsOf = bindingFinder(narrow);
  const holders = iamHolders(narrow).filter(({ change }) => writes(change));
  const present = [...iamHolders(full), ...holders].filter(({ side }) => side === "before");
  const given = ({ form, grants, change }: Holder): Grant[] =>
    form === "member" ? grants : grantsOf(bindingsOf(change, "after"));

  // A policy or binding that is written also wipes what other resources granted in its scope.
  const atRisk = (holder: Holder): Grant[] => {
    if (holder.side === "before" || holder.form === "member") return holder.side === "before" ? holder.grants : [];
    const ruled = ({ target, scope }: Holder): boolean =>
      targetKey(target) === targetKey(holder.target) && (holder.form === "policy" || scope === holder.scope);
    return present.filter(ruled).flatMap(({ grants }) => grants);
  };
  return new Map(
    [...Map.groupBy(holders, ({ change }) => change)].map(([change, sides]) => {
      const after = sides.find(({ side }) => side === "after");
      const staysOnTarget = sides.every(({ target }) => after && targetKey(target) === targetKey(after.target));
      return [change, lacking(sides.flatMap(atRisk), after && staysOnTarget ? given(after) : [])];
    }),
  );
}
