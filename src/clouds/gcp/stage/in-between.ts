import type { BindingFinder } from "../plan/access/bindings.ts";
import { type Grant, grantKey, policyGrants } from "../plan/access/grant.ts";
import { iamType } from "../plan/access/holders.ts";
import { embeddedJson } from "../../../core/plan/json.ts";
import { type Change, unknown } from "../../../core/plan/plan.ts";
import { at, hasMark, isObject, type Json, listAt, textAt } from "../../../core/plan/value.ts";
import { accountOfMember, type StageAccounts } from "./accounts.ts";

/** What a stage makes of a policy or binding: its present members, changed only for the stage's accounts. */
export type InBetween = {
  /** For the argument that `grantsArgument` names. */
  value: Json;
  added: Grant[];
  /** How much of the resource's approved change this is. */
  share: "none" | "part" | "all";
};

/** The argument that holds all the grants of an authoritative resource. Other resources have none. */
export function grantsArgument(change: Change): "policy_data" | "members" | undefined {
  const form = iamType(change)?.form;
  return form === "policy" ? "policy_data" : form === "binding" ? "members" : undefined;
}

/** Undefined if the value cannot be written out: part of it is unknown, or it would lose its mark as sensitive. */
export function inBetween(change: Change, accounts: StageAccounts, bindingsOf: BindingFinder): InBetween | undefined {
  const argument = grantsArgument(change);
  const [before, after] = [bindingsOf(change, "before"), bindingsOf(change, "after")];
  if (!argument || !before || !after || hasMark(change.afterSensitive, argument)) return undefined;
  if (grantsOf(after).some((grant) => grantKey(grant).includes(unknown))) return undefined;

  // A new policy has no members of its own to keep, and half of it would wipe the other half's live access.
  const isDivisible = change.action === "update" || change.action === "no-op";
  const goesNow = (among: Set<string>, grant: Grant): boolean =>
    !isDivisible || among.has(accountOfMember(grant.member));
  const [toAdd, toRemove] = [lacking(grantsOf(after), grantsOf(before)), lacking(grantsOf(before), grantsOf(after))];
  const added = toAdd.filter((grant) => goesNow(accounts.gaining, grant));
  const removed = toRemove.filter((grant) => goesNow(accounts.losing, grant));
  const bindings = [...only(before, lacking(grantsOf(before), removed)), ...only(after, added)];
  const done = added.length + removed.length;
  const changesAudits = isDivisible && ![undefined, auditsOf(change.before)].includes(auditsOf(change.after));
  const share = done === 0 ? "none" : done < toAdd.length + toRemove.length || changesAudits ? "part" : "all";

  if (argument === "members") return { value: grantsOf(bindings).map(({ member }) => member), added, share };
  const data = textAt(isDivisible ? change.before : change.after, "policy_data");
  const policy = embeddedJson(data ?? "");
  return { value: JSON.stringify({ ...(isObject(policy) && policy), bindings: merged(bindings) }), added, share };
}

export function grantsOf(bindings: Json[] | undefined): Grant[] {
  return policyGrants({ bindings: bindings ?? [] });
}

/** The rest of a policy, if it is known. */
export function auditsOf(values: Json): string | undefined {
  const data = textAt(values, "policy_data");
  return data && JSON.stringify(listAt(embeddedJson(data), "auditConfigs"));
}

/** The grants that are not among the others. */
export function lacking(grants: readonly Grant[], others: readonly Grant[]): Grant[] {
  const keys = new Set(others.map(grantKey));
  return grants.filter((grant) => !keys.has(grantKey(grant)));
}

function only(bindings: Json[], wanted: Grant[]): Json[] {
  const keys = new Set(wanted.map(grantKey));
  return bindings.filter(isObject).flatMap((binding) => {
    const members = grantsOf([binding]).flatMap((grant) => (keys.has(grantKey(grant)) ? [grant.member] : []));
    return members.length > 0 ? [{ ...binding, members }] : [];
  });
}

/** One binding for each role and condition, as Google will give it back. */
function merged(bindings: Json[]): Json[] {
  const scopeOf = (binding: Json): string =>
    JSON.stringify([
      at(binding, "role"),
      ...["title", "description", "expression"].map((field) => textAt(binding, "condition", field)),
    ]);
  return [...Map.groupBy(bindings.filter(isObject), scopeOf).values()].map((alike) => ({
    ...alike[0],
    members: alike.flatMap((binding) => listAt(binding, "members")),
  }));
}
