import type { RootRecord } from "../../core/record/record.ts";
import { areSameSteps, reachesSteps, stepsFor } from "../../core/steps/steps.ts";
import type { RepoRules } from "../rules.ts";

/** Whether the default branch has changed a root's steps, or a file that they get from it, since they ran. */
export async function haveStepsChanged({ root, plan, lastPlanTry }: RootRecord, rules: RepoRules): Promise<boolean> {
  if (!plan || !lastPlanTry || lastPlanTry.hasFailed || rules.configError) return false;
  if (!areSameSteps(stepsFor(rules.config, root), plan.steps)) return true;
  if (!plan.steps || plan.steps.commit === rules.commit) return false;
  if (!(await rules.mirror.has(plan.steps.commit))) return true;
  return reachesSteps(rules.config, root, await rules.mirror.changedPaths(plan.steps.commit, rules.commit));
}
