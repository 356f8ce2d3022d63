import type { StepConfig } from "../../core/config/repo-schema.ts";
import type { StepOutcome } from "../../core/model/outcome.ts";
import type { Root } from "../../core/model/root.ts";
import { planDocument } from "../../core/plan/document.ts";
import { type Mask, masker, maskerFor } from "../../core/plan/mask.ts";
import { maskedDocument } from "../../core/plan/masked-document.ts";
import { blockedNotes, failureText } from "../../core/report/failure.ts";
import { judgeExit, maxOutputLength, readableOutput, shortened } from "../../core/steps/ending.ts";
import { needsGap, stepFileKind } from "../../core/steps/files.ts";
import { type StepReport, type StepsRecord, stepKey, stepsFor, workDirOf } from "../../core/steps/steps.ts";
import { stepVariables } from "../../core/steps/variables.ts";
import { clip } from "../../core/text/clip.ts";
import { md, series, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { type Checkout, targetOf } from "../checkout/checkout.ts";
import { exportFiles } from "../checkout/files.ts";
import type { Job } from "../job.ts";
import type { PullContext } from "../pull/context.ts";
import type { MadePlan } from "./make-plan.ts";

/** Without `made` the plan failed, and only the steps that need none run. */
type Subject = { root: Root; checkout: Checkout; head: string; made?: MadePlan; signal?: AbortSignal };

/** Runs the default branch's steps on a root, each in a sandbox that the plan's programs never were in. */
export async function runSteps(
  job: Job,
  { rules, pull, paths, base, record }: PullContext,
  { root, checkout, head, made, signal }: Subject,
): Promise<{ record?: StepsRecord; reports?: StepReport[] }> {
  const steps = stepsFor(rules.config, root).filter(({ when }) => made !== undefined || when === "before-plan");
  if (steps.length === 0) return {};
  const mask = made ? maskerFor(made.plan) : masker(job.secrets);
  const wantsJson = made && steps.some(({ when }) => when === "after-plan");
  const planJson = wantsJson ? JSON.stringify(maskedDocument(planDocument(made.json), mask)) : undefined;
  const { request } = job.run;
  const user = request.kind === "command" ? request.ask.by.login : pull.author.login;
  await using standing = await exportFiles(job, rules, rules.commit);

  async function run(step: StepConfig): Promise<StepOutcome> {
    const placed = { ...step, dir: workDirOf(root) };
    const { gitToken: _forModules, ...target } = await targetOf(job, checkout, root, { planned: made?.engine, signal });
    const standingDir = await standing.folderWith(async (gaps) => gaps.filter((gap) => needsGap(placed, gap)));
    const variables = stepVariables({ pull, head: record.repair ? base : head, user, root, engine: target.engine });
    const json = step.when === "after-plan" ? planJson : undefined;
    return job.runner.runStep({ target, standingDir, step, variables, saved: made?.saved, planJson: json }, { signal });
  }

  const reports: StepReport[] = [];
  for (const step of steps) {
    const outcome = await run(step).catch(asRefusal);
    signal?.throwIfAborted();
    const report = reportOn(step, outcome, mask);
    const remarks = [...unheeded(step, root, paths), ...(made ? [] : [uninitialised])];
    const isSaid = ({ plain }: Text): boolean =>
      reports.some(({ notes }) => notes.some((note) => note.plain === plain));
    reports.push({ ...report, notes: [...report.notes, ...remarks.filter((remark) => !isSaid(remark))] });
  }
  const results = reports.map(({ output: _shown, notes: _told, ...result }) => result);
  return { record: { commit: rules.commit, results }, reports };
}

const uninitialised = md`Since the plan failed, steps ran without the root's providers and downloaded modules.`;

function asRefusal(error: unknown): StepOutcome {
  if (!(error instanceof UserError)) throw error;
  return { state: "failed", failure: { kind: "refused", reason: error.reason, next: error.next } };
}

function reportOn(step: StepConfig, outcome: StepOutcome, mask: Mask): StepReport {
  const whole = readableOutput(outcome.output ?? "", mask);
  const known = { name: step.name, key: stepKey(step), blocks: step.blocks, output: shortened(whole, maxOutputLength) };
  if (outcome.state === "failed") return { ...known, state: "unfinished", notes: [failureText(outcome.failure, mask)] };
  // The mask is the pull request's to steer, so it has no part in the verdict.
  const { state } = judgeExit(outcome.exitCode, outcome.output);
  const { notes } = judgeExit(outcome.exitCode, whole);
  return { ...known, state, notes: [...notes, ...blockedNotes(outcome.calls, mask)] };
}

function unheeded(step: StepConfig, root: Root, changedPaths: readonly string[]): Text[] {
  const kindOf = stepFileKind({ ...step, dir: workDirOf(root) });
  const own = changedPaths.filter(kindOf).map((path) => clip(path, 100));
  return own.length > 0 ? [md`Steps get the default branch's ${series(own, { max: 3 })}, not this PR's.`] : [];
}
