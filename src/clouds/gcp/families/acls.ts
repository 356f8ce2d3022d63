import { writes } from "../../../core/plan/plan.ts";
import { type Json, listAt, textAt, textsAt } from "../../../core/plan/value.ts";
import type { SummaryPart } from "../../../core/summary/family.ts";
import { finding } from "../../../core/summary/finding.ts";
import { clip } from "../../../core/text/clip.ts";
import { md } from "../../../core/text/text.ts";
import type { GoogleView } from "./view.ts";

const types = /^google_(?:storage_\w+_(?:acl|access_control)|bigquery_dataset(?:_access)?)$/;
const entryAttributes = ["entity", "predefined_acl", "default_acl", "special_group", "iam_member"];

/** Cloud Storage and BigQuery have access lists beside IAM, and those can make data public too. */
export function acls(view: GoogleView): SummaryPart {
  const opened = view.plan.changes.filter(
    (change) => writes(change) && types.test(change.type) && isPublic(change.after) && !isPublic(change.before),
  );
  return {
    findings: opened
      .map(view.address)
      .map((address) =>
        finding("public-access", address, md`**Public access:** ${clip(address)} opens data to anyone.`),
      ),
  };
}

function isPublic(acl: Json): boolean {
  const entries = [...entryAttributes.map((name) => textAt(acl, name) ?? ""), ...textsAt(acl, "role_entity")];
  return (
    entries.some((entry) =>
      /(?:^|:)(?:allUsers|allAuthenticatedUsers)$|^(?:publicRead|authenticatedRead)/.test(entry),
    ) || listAt(acl, "access").some(isPublic)
  );
}
