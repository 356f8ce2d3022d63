import { z } from "zod";
import type { RepoConfig } from "../config/repo-config.ts";
import type { StepConfig } from "../config/repo-schema.ts";
import type { Root } from "../model/root.ts";
import { globMatcher } from "../paths/globs.ts";
import { digestOf } from "../text/digest.ts";
import { textSchema } from "../text/schema.ts";
import { md, type Text } from "../text/text.ts";
import { stepFileKind } from "./files.ts";

/** `unfinished`: it could not start or was stopped, and so has no verdict. `key` stands for how it was defined. */
const stepResultSchema = z.object({
  name: z.string(),
  key: z.string(),
  blocks: z.boolean(),
  state: z.enum(["passed", "failed", "unfinished"]),
});
export type StepResult = z.output<typeof stepResultSchema>;

/** How the steps ended on one plan, as this commit of the default branch had them. */
export const stepsRecordSchema = z.object({ commit: z.string(), results: z.array(stepResultSchema) });
export type StepsRecord = z.output<typeof stepsRecordSchema>;

/** All of it is masked and bounded. */
export const stepReportSchema = stepResultSchema.extend({ output: z.string(), notes: z.array(textSchema) });
export type StepReport = z.output<typeof stepReportSchema>;

/** In the order in which they run. */
export function stepsFor({ steps }: Pick<RepoConfig, "steps">, root: Pick<Root, "name" | "dir">): StepConfig[] {
  const own = steps.filter((step) => isFor(step, root));
  return ["before-plan", "after-plan"].flatMap((time) => own.filter(({ when }) => when === time));
}

/** A slip in `roots` would otherwise switch a gate off in silence. */
export function idleStepWarnings({ steps }: Pick<RepoConfig, "steps">, roots: readonly Root[]): Text[] {
  return steps
    .filter((step) => step.roots && !roots.some((root) => isFor(step, root)))
    .map(({ name }) => md`The ${"roots"} of the step ${name} match no root, so it never runs`);
}

function isFor({ roots }: StepConfig, { name, dir }: Pick<Root, "name" | "dir">): boolean {
  if (!roots || roots.includes(name)) return true;
  return globMatcher(roots.map((glob) => glob.replace(/(?<=.)\/+$/, "")))(dir);
}

export function stepKey({ name, run, when, blocks, files }: StepConfig): string {
  return digestOf(JSON.stringify([name, run, when, blocks, files]));
}

export function areSameSteps(steps: readonly StepConfig[], record: StepsRecord | undefined): boolean {
  return steps.map(stepKey).join() === (record?.results ?? []).map(({ key }) => key).join();
}

/** Whether a change to these files of the default branch may alter what the root's steps say. */
export function reachesSteps(config: Pick<RepoConfig, "steps">, root: Root, changedPaths: readonly string[]): boolean {
  // Bots change the first daily, and of the second only `steps` counts.
  const others = changedPaths.filter((path) => !/^\.github\/(workflows\/|leadline\.ya?ml$)/.test(path));
  return stepsFor(config, root).some((step) => others.some(stepFileKind({ ...step, dir: workDirOf(root) })));
}

export function isBlocking({ blocks, state }: StepResult): boolean {
  return blocks && state !== "passed";
}

/** A stack's units are generated, so their folders are not in the tree. */
export function workDirOf({ dir, stack }: Root): string {
  return stack ?? dir;
}
