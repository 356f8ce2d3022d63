import type { GrantLister } from "../../../../core/fingerprint/fingerprint.ts";
import { type Change, type Plan, unknown } from "../../../../core/plan/plan.ts";
import { bindingFinder } from "./bindings.ts";
import { grantKey, policyGrants } from "./grant.ts";
import { iamType } from "./holders.ts";

/** A policy or a binding, which removes whoever it does not list. */
export function isAuthoritative(change: Change): boolean {
  return (iamType(change)?.form ?? "member") !== "member";
}

export function grantKeys(plan: Plan): ReturnType<GrantLister["grantKeys"]> {
  const bindingsOf = bindingFinder(plan);
  return (change) => {
    if (!isAuthoritative(change) || (change.action !== "create" && change.action !== "update")) return undefined;
    const [before, after] = (["before", "after"] as const).map((side) => {
      const bindings = bindingsOf(change, side);
      return bindings && [...new Set(policyGrants({ bindings }).map(grantKey))];
    });
    return before && after && !after.some((grant) => grant.includes(unknown)) ? { before, after } : undefined;
  };
}
