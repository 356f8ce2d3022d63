import { isPolicyPath } from "../../core/config/repo-config.ts";
import type { PolicyResult } from "../../core/record/record.ts";
import { maskerFor } from "../../core/plan/mask.ts";
import type { Plan } from "../../core/plan/plan.ts";
import { failureText } from "../../core/report/failure.ts";
import { summaryJson } from "../../core/summary/json.ts";
import type { Summary } from "../../core/summary/schema.ts";
import { join, prose } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { exportFiles } from "../checkout/files.ts";
import type { RecipeServices } from "../job.ts";
import type { RepoRules } from "../rules.ts";

type Subject = { json: Uint8Array; plan: Plan; summary: Summary };

/** Runs the default branch's Rego on a plan and our summary of it. */
export async function checkPolicies(
  services: RecipeServices,
  rules: RepoRules,
  { json, plan, summary }: Subject,
): Promise<PolicyResult | undefined> {
  const policyDirs = rules.config.policies;
  if (policyDirs.length === 0 || !summary.hasChanges) return undefined;

  await using files = await exportFiles(services, rules, rules.commit);
  let treeDir: string;
  try {
    treeDir = await files.folderWith(async (gaps) => gaps.filter((path) => isPolicyPath(path, rules.config)));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { state: "failed", reason: join([error.reason, error.next], " ") };
  }
  const input = JSON.stringify({
    ...(JSON.parse(new TextDecoder().decode(json)) as object),
    leadline: summaryJson(summary),
  });
  const outcome = await services.runner.checkPolicies({ treeDir, policyDirs, input });
  const mask = maskerFor(plan);
  if (outcome.state === "failed") {
    const reason = prose(failureText(outcome.failure, mask).plain.slice(0, 500));
    return { state: "failed", reason, isOurFault: outcome.failure.kind === "internal" };
  }
  return { state: "checked", deny: outcome.deny.map(mask), warn: outcome.warn.map(mask) };
}
