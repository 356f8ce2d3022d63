import { readRecord } from "../adapters/store/pulls.ts";
import { savedPlanOf } from "../core/record/plan-text.ts";
import type { Request } from "../core/record/run.ts";
import { failureText } from "../core/report/failure.ts";
import { maskerFor } from "../core/plan/mask.ts";
import { maskedPlanText } from "../core/summary/plan-text.ts";
import { checkOut, targetOf } from "./checkout/checkout.ts";
import { requireOwnRepo } from "./identity.ts";
import type { Effects, Job } from "./job.ts";
import { sourceAsPlanned } from "./pull/planned-source.ts";
import { loadRules } from "./rules.ts";
import { openPlan, readPlan } from "./vault.ts";

/** Has tofu print a saved plan, for the run page. It goes beside the PR's other runs, so it writes only its own. */
export async function makePlanText(job: Job, asked: Extract<Request, { kind: "plan-text" }>): Promise<Effects> {
  const { ref } = job.run;
  const current = async () => savedPlanOf(await readRecord(job.store.db, ref), asked);
  const known = await current();
  const saved = known && (await readPlan(job, known.entry));
  // Another run may have replaced the plan between those two reads.
  if (!known || !saved || !(await current())) return { run: { outcome: "skipped" } };

  const { entry, baseBranch } = known;
  const { rules } = await loadRules(job, await requireOwnRepo(job, await job.forge.repo(ref.repo).info()));
  const source = await sourceAsPlanned(rules, baseBranch, entry.plan, entry.lastPlanTry);
  await using checkout = await checkOut(job, { ...source, before: source.after });
  const target = await targetOf(job, checkout, entry.root, { planned: saved.engine });
  const shown = await job.runner.showPlan({ target, saved: saved.saved });

  const plan = openPlan(job, saved);
  if (shown.state === "failed")
    return { run: { outcome: "failed", remarks: failureText(shown.failure, maskerFor(plan)) } };
  const summarizers = await Promise.all(job.clouds.map((cloud) => cloud.summarizer(plan, undefined)));
  const planText = maskedPlanText(summarizers, plan, shown.text, shown.isCut);
  return {
    run: { outcome: "answered", roots: [{ name: asked.root, outcome: "planned", planId: asked.planId, planText }] },
  };
}
