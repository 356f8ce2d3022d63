import type { ChangeProgress } from "../../../../core/checks/check.ts";
import { type Change, type Plan, unknown } from "../../../../core/plan/plan.ts";
import { type AccessChange, accessChanges, type GrantChange } from "../../plan/access/changes.ts";
import { type Grant, grantKey } from "../../plan/access/grant.ts";
import { isPolicyKind, policyOwner } from "../readings.ts";
import type { ExpectedAccess } from "./schema.ts";

export function expectedAccess(plan: Plan, progress: ChangeProgress): ExpectedAccess {
  const isMade = ({ change }: { change: Change }): boolean =>
    !progress.isPending(change.address) && !progress.isUnfinished(change.address);
  const parts = accessChanges(plan).map((access) => {
    const added = [...access.added.filter(isMade), ...keptAgainstRemoval(access).filter(isMade)];
    const kept = new Set(added.map(grantKey));
    const removed = access.removed.filter((grant) => isMade(grant) && !kept.has(grantKey(grant)));
    return expectedOn(access, { added, removed, opaque: access.opaque.filter(isMade) });
  });
  return {
    policies: parts.flatMap(({ policies }) => policies),
    uncheckedAccess: parts.flatMap(({ uncheckedAccess }) => uncheckedAccess),
  };
}

/** Where one resource takes a grant and another that was written gives it, a wrong order loses it unnoticed. */
function keptAgainstRemoval({ contested, removed }: AccessChange): GrantChange[] {
  const lost = new Set(removed.map(grantKey));
  return contested.filter((grant) => !lost.has(grantKey(grant))).map((grant) => ({ ...grant, change: grant.keeper }));
}

function expectedOn(
  { target }: AccessChange,
  { added, removed, opaque }: { added: GrantChange[]; removed: GrantChange[]; opaque: { change: Change }[] },
): ExpectedAccess {
  const unchecked = (items: { change: Change }[], why: "other-kind" | "unknown-values") =>
    [...new Set(items.map(({ change }) => change.address))].map((address) => ({ address, why }));
  const owner = policyOwner(target);
  if (!owner) {
    const why = isPolicyKind(target.kind) ? "unknown-values" : "other-kind";
    return { policies: [], uncheckedAccess: unchecked([...added, ...removed, ...opaque], why) };
  }
  const bare = (grants: GrantChange[]): Grant[] =>
    grants.filter(isKnown).map(({ role, member, condition }) => ({ role, member, condition }));
  // A grant that is unknown until apply may turn out to be the very one that seems to be removed.
  const vague = [...added.filter((grant) => !isKnown(grant)), ...opaque];
  const policy = { owner, added: bare(added), removed: vague.length > 0 ? [] : bare(removed) };
  return {
    policies: policy.added.length + policy.removed.length > 0 ? [policy] : [],
    uncheckedAccess: unchecked(vague.length > 0 ? [...vague, ...removed] : [], "unknown-values"),
  };
}

function isKnown({ role, member, condition }: Grant): boolean {
  return ![role, member, condition?.expression].includes(unknown);
}
