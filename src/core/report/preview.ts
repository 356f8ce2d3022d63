import { finding } from "../summary/finding.ts";
import type { Summary } from "../summary/schema.ts";
import { md } from "../text/text.ts";

/** Opens the warnings of a plan that was made with mock outputs. */
export function asPreview(summary: Summary): Summary {
  const message = md`**This is a preview, and is never applied.** It uses ${"mock_outputs"}, since a dependency lacks an output. Once that is applied, this unit is planned again and shown for approval.`;
  const dangers = summary.findings.filter(({ severity }) => severity === "danger").length;
  return { ...summary, findings: summary.findings.toSpliced(dangers, 0, finding("mock-outputs", "", message)) };
}
