import type { Change, Plan } from "../../../core/plan/plan.ts";
import { type GkePool, poolsOf } from "../plan/pools/changes.ts";
import type { PoolSpec } from "../plan/pools/spec.ts";
import { textAt } from "../../../core/plan/value.ts";

/** A stage may give access to the accounts that its pools will run as, and take it from those that no other pool uses. */
export type StageAccounts = { gaining: Set<string>; losing: Set<string> };

export function stageAccounts(plan: Plan, pools: readonly GkePool[]): StageAccounts {
  const inUse = accountsOf(remainingPools(plan, new Set(pools.map(({ address }) => address))), "before");
  const gaining = accountsOf(pools, "after");
  return { gaining, losing: gaining.union(accountsOf(pools, "before")).difference(inUse) };
}

/** The pools that stay as they are when the resources at these addresses are applied. */
export function remainingPools(plan: Plan, applied: ReadonlySet<string>): GkePool[] {
  return poolsOf(plan).filter(({ before, action, address }) => before && (action === "no-op" || !applied.has(address)));
}

export function accountOfPool(spec: PoolSpec | undefined): string | undefined {
  return spec?.serviceAccount && accountOfEmail(spec.serviceAccount);
}

export function accountOfMember(member: string): string {
  return accountOfEmail(member.replace(/^(?:deleted:)?serviceAccount:|\?uid=\d+$/g, ""));
}

/** The account that one side of a `google_service_account` is. */
export function accountOfResource(change: Change, side: "before" | "after"): string | undefined {
  const email = isAccount(change) ? textAt(change[side], "email") : undefined;
  return email && accountOfEmail(email);
}

export function isAccount({ mode, type }: Change): boolean {
  return mode === "managed" && type === "google_service_account";
}

function accountsOf(pools: readonly GkePool[], side: "before" | "after"): Set<string> {
  return new Set(pools.flatMap((pool) => accountOfPool(pool[side]) ?? []));
}

/** GKE calls Compute Engine's default account `default`. */
function accountOfEmail(email: string): string {
  return email.endsWith("-compute@developer.gserviceaccount.com") ? "default" : email.toLowerCase();
}
