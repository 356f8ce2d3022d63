import { accessTerms } from "../../core/owners/access.ts";
import type { Ownership } from "../../core/owners/ownership.ts";
import { md } from "../../core/text/text.ts";
import { type Diagnosis, ok, warning } from "../../core/diagnosis/diagnosis.ts";

/** Whether enough approvers are left is `judgeOwners`'s to say. */
export function judgeOwnerAccess(ownership: Ownership): Diagnosis {
  const { file, access } = accessTerms(ownership);
  if (ownership.lackingAccess.size === 0) return ok("owners", md`Everyone in ${file} has ${access}.`);
  const text = md`These names in ${file} count for nothing, since they have no ${access}:`;
  const items = [...ownership.lackingAccess].sort().map((login) => md`${login}`);
  return warning("owners", text, md`Give them that, or correct or remove the names.`, items);
}
