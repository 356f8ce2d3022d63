import { warningsOf } from "../../plan/warnings.ts";
import type { SummaryPart } from "../family.ts";
import { finding } from "../finding.ts";
import type { PlanView } from "../view.ts";

/** Failed `check` blocks, and whatever else tofu warned of. */
export function warnings({ plan, mask }: PlanView): SummaryPart {
  const all = warningsOf(plan.failedChecks, plan.warnings, mask);
  return { findings: all.map(({ id, address, message, place }) => ({ ...finding(id, address, message), place })) };
}
