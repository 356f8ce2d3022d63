import { at, type Json, type Path } from "../../plan/value.ts";
import { clip } from "../../text/clip.ts";
import { md, type Text } from "../../text/text.ts";
import type { SummaryPart } from "../family.ts";
import { finding } from "../finding.ts";
import type { PlanView } from "../view.ts";

type Protection = { path: Path; isOn: (value: Json | undefined) => boolean; loss: Text };

const isTrue = (value: Json | undefined): boolean => value === true;

const known: Protection[] = [
  { path: ["deletion_protection"], isOn: isTrue, loss: md`its deletion protection` },
  { path: ["settings", 0, "deletion_protection_enabled"], isOn: isTrue, loss: md`its deletion protection` },
  { path: ["deletion_policy"], isOn: (value) => value === "PREVENT", loss: md`its deletion protection` },
  {
    path: ["force_destroy"],
    isOn: (value) => value === false,
    loss: md`its guard against being destroyed while it holds data`,
  },
  { path: ["settings", 0, "backup_configuration", 0, "enabled"], isOn: isTrue, loss: md`its backups` },
  { path: ["versioning", 0, "enabled"], isOn: isTrue, loss: md`object versioning` },
  { path: ["retention_policy", 0], isOn: Boolean, loss: md`its retention policy` },
  { path: ["soft_delete_policy", 0, "retention_duration_seconds"], isOn: Boolean, loss: md`soft delete` },
  { path: ["public_access_prevention"], isOn: (value) => value === "enforced", loss: md`public access prevention` },
  { path: ["uniform_bucket_level_access"], isOn: isTrue, loss: md`uniform access, so object ACLs count again` },
  { path: ["dnssec_config", 0, "state"], isOn: (value) => value === "on", loss: md`DNSSEC` },
];

/** An update that switches a safeguard off looks harmless, and is often the step before a destroy. */
export function protections(view: PlanView): SummaryPart {
  const updates = view.plan.changes.filter(({ action }) => action === "update");
  return {
    findings: updates.flatMap((change) =>
      known
        .filter(({ path, isOn }) => isOn(at(change.before, ...path)) && !isOn(at(change.after, ...path)))
        .filter(({ path }) => at(change.afterUnknown, ...path.slice(0, 1)) !== true)
        .map(({ loss }) =>
          finding("protection-removed", view.address(change), md`${clip(view.address(change))} loses ${loss}.`),
        ),
    ),
  };
}
