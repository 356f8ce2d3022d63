import { unknown } from "../../../../core/plan/plan.ts";
import { at, type Json, listAt, textAt } from "../../../../core/plan/value.ts";

export type Condition = { title: string; expression: string };

export type Grant = { role: string; member: string; condition?: Condition };

/** The grants of a policy, as `policy_data` and Google's `getIamPolicy` both spell it. */
export function policyGrants(policy: Json | undefined): Grant[] {
  return listAt(policy, "bindings").flatMap((binding) =>
    bindingGrants(binding, listAt(binding, "members"), at(binding, "condition")),
  );
}

export function bindingGrants(binding: Json, members: readonly Json[], condition: Json | undefined): Grant[] {
  const scope = bindingScope(binding, condition);
  return members.map((member) => ({ ...scope, member: textAt(member) ?? unknown }));
}

export function bindingScope(binding: Json, condition: Json | undefined): Omit<Grant, "member"> {
  const role = textAt(binding, "role") ?? unknown;
  if (!condition) return { role };
  const title = textAt(condition, "title") ?? "";
  return { role, condition: { title, expression: textAt(condition, "expression") ?? unknown } };
}

/** Google ignores the letter case of an e-mail address. */
export function grantKey(grant: Grant): string {
  return `${scopeKey(grant)}\n${grant.member.includes("://") ? grant.member : grant.member.toLowerCase()}`;
}

/** What one `_iam_binding` is authoritative for. */
export function scopeKey({ role, condition }: Omit<Grant, "member">): string {
  return JSON.stringify([role, condition?.title, condition?.expression]);
}
