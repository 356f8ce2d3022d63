import { type Change, destroys, type Plan } from "../../../../core/plan/plan.ts";
import { projectFinder } from "../projects.ts";
import { at, hasMark, type Json, listAt } from "../../../../core/plan/value.ts";
import { bindingFinder } from "./bindings.ts";
import { bindingGrants, bindingScope, type Grant, policyGrants, scopeKey } from "./grant.ts";
import { type IamTarget, lacksPlace, targetOf } from "./target.ts";

/** A policy rules over all of its target's access, a binding over one role, and a member over one grant. */
export type IamForm = "policy" | "binding" | "member";

/** One side of one IAM resource: what it grants on a target before the apply, or after it. */
export type Holder = {
  change: Change;
  side: "before" | "after";
  form: IamForm;
  target: IamTarget;
  /** The role and condition of a binding or member. */
  scope: string;
  grants: Grant[];
  /** The whole policy, or the whole list of members, is unknown until apply. That is not the same as empty. */
  isOpaque: boolean;
};

export function iamHolders(plan: Plan): Holder[] {
  const projectOf = projectFinder(plan);
  const bindingsOf = bindingFinder(plan);
  const holders = plan.changes.flatMap((change): Holder[] => {
    const type = iamType(change);
    if (!type) return [];
    const sides = (["before", "after"] as const).filter((side) => change[side] !== null);
    return sides.map((side) => {
      const values = change[side];
      const unknowns = side === "after" ? change.afterUnknown : false;
      const bindings = type.form === "policy" ? bindingsOf(change, side) : [];
      return {
        change,
        side,
        form: type.form,
        target: targetOf(type.kind, values, unknowns, projectOf(change, side)),
        scope: scopeKey(bindingScope(values, conditionOf(values, unknowns))),
        grants:
          type.form === "policy"
            ? policyGrants({ bindings: bindings ?? [] })
            : listedGrants(type.form, values, unknowns),
        isOpaque: bindings === undefined || at(unknowns, "members") === true,
      };
    });
  });
  return withPlaces(holders);
}

/** A new resource on topic `T` of some project is about the topic `P/T` that an old one lets go of, if only one does. */
function withPlaces(holders: Holder[]): Holder[] {
  const nameOf = ({ kind, id }: IamTarget): string => `${kind} ${id?.split("/").at(-1)}`;
  const leaving = holders.filter(({ side, change }) => side === "before" && destroys(change));
  const byName = Map.groupBy(leaving, ({ target }) => nameOf(target));
  const idsByName = new Map([...byName].map(([name, group]) => [name, new Set(group.map(({ target }) => target.id))]));
  return holders.map((holder) => {
    const { side, change, target } = holder;
    if (side === "before" || target.id === undefined || !lacksPlace(change.afterUnknown)) return holder;
    const parts = new Set(target.id.split("/"));
    const [id, rival] = [...(idsByName.get(nameOf(target)) ?? [])].filter((old) =>
      parts.isSubsetOf(new Set(old?.split("/"))),
    );
    return id === undefined || rival !== undefined ? holder : { ...holder, target: { ...target, id } };
  });
}

export function iamType({ mode, type }: Change): { kind: string; form: IamForm } | undefined {
  const [, kind, form] = /^google_(\w+)_iam_(policy|binding|member)$/.exec(type) ?? [];
  const isForm = form === "policy" || form === "binding" || form === "member";
  return mode === "managed" && kind !== undefined && isForm ? { kind, form } : undefined;
}

function listedGrants(form: IamForm, values: Json, unknowns: Json): Grant[] {
  const members = form === "binding" ? listAt(values, "members") : [at(values, "member") ?? null];
  return bindingGrants(values, members, conditionOf(values, unknowns));
}

function conditionOf(values: Json, unknowns: Json): Json | undefined {
  return at(values, "condition", 0) ?? (hasMark(unknowns, "condition") ? {} : undefined);
}
