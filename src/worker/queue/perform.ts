import { branchMoved } from "../../runs/branch.ts";
import { runCommand } from "../../commands/dispatch.ts";
import { hasBegunApplying } from "../../core/record/run.ts";
import { checkDrift } from "../../runs/drift.ts";
import type { Effects, Job } from "../../runs/job.ts";
import { mergePull } from "../../runs/merge.ts";
import { judgeMergeQueue } from "../../runs/merge-queue.ts";
import { makePlanText } from "../../runs/plan-text.ts";
import { survey } from "../../runs/survey.ts";
import { sync } from "../../runs/sync.ts";

/** Runs a job's recipe, and gives what is to be stored with its end. */
export async function perform(job: Job): Promise<Effects> {
  const { request, ref, effect } = job.run;
  const goesOnWithoutForge = effect === "cancels" || hasBegunApplying(job.run);
  // Prow forwards the events of repositories in which leadline is not installed, too.
  if (!goesOnWithoutForge && !(await job.forge.repo(ref.repo).isInstalled())) return { run: { outcome: "ignored" } };
  switch (request.kind) {
    case "command":
      return runCommand(job, request);
    case "sync":
      return sync(job);
    case "merge":
      return mergePull(job);
    case "branch":
      return branchMoved(job);
    case "survey":
      return survey(job);
    case "merge-queue":
      return judgeMergeQueue(job);
    case "drift":
      return checkDrift(job, request);
    case "plan-text":
      return makePlanText(job, request);
  }
}
