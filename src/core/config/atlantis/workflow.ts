import { z } from "zod";
import { type RootValues, valuesOf } from "../../model/root.ts";
import { md, type Text } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { type StepConfig, workspaceName } from "../repo-schema.ts";
import { exportLines } from "./environment.ts";
import { engineNamed } from "./invocation.ts";
import { takeRunStep } from "./run-step.ts";
import type { Project, Workflow } from "./schema.ts";
import { spelled } from "./shell.ts";
import { type Call, type Stage, takeBuiltIn, takeEnvStep } from "./stage.ts";

/** A workflow in leadline's terms. */
export type Translation = {
  settings: RootValues & { workspace: string; varFiles: string[]; backendConfig: string[] };
  /** What makes the plan: Atlantis's own step, or a command that is written out. */
  planner: "built-in" | "engine" | "terragrunt";
  engine?: { kind?: "tofu" | "terraform"; version?: string };
  upgrades: boolean;
  /** It has a variable filled in that Atlantis leaves empty. */
  fillsIn: boolean;
  steps: Pick<StepConfig, "name" | "run" | "when" | "blocks">[];
};

/** What a workflow does that leadline would not, to follow the word "needs", and what to do about it. */
export type Need = { reason: Text; next: Text };

export type Translated = Translation | { needs: Need[] };

const usualSteps = { plan: ["init", "plan"], apply: ["apply"] };

const stepWithArguments = z.strictObject({ extra_args: z.array(z.string()).default([]) }).prefault({});

export function translateWorkflow(workflow: Workflow, project: Project): Translated {
  const needs: Need[] = [];
  const attempt = <Result>(work: () => Result): Result | undefined => {
    try {
      return work();
    } catch (error) {
      if (error instanceof UserError) return void needs.push(error);
      throw error;
    }
  };
  let isPlain = true;
  const read = (name: Stage["name"], { selected, planFile }: Pick<Stage, "selected" | "planFile">): Stage => {
    const stage = {
      name,
      project,
      selected,
      planFile,
      settings: [],
      jsonFiles: new Set<string>(),
      calls: [],
      checks: [],
    };
    const steps = (workflow[name]?.steps ?? usualSteps[name]).flatMap(entriesOf);
    isPlain &&= steps.every(([kind]) => kind !== "run" && kind !== "env");
    for (const [kind, body] of steps) attempt(() => takeStep(stage, kind, body));
    return stage;
  };
  const planning = read("plan", { selected: "default" });
  const applying = read("apply", planning);
  return (needs.length === 0 && attempt(() => translation(planning, applying, isPlain))) || { needs };
}

function entriesOf(step: unknown): [name: string, body: unknown][] {
  if (typeof step === "string") return [[step, undefined]];
  return typeof step === "object" && step !== null ? Object.entries(step) : [];
}

function takeStep(stage: Stage, kind: string, body: unknown): void {
  if (kind === "run") return takeRunStep(stage, body);
  if (kind === "env") return takeEnvStep(stage, body);
  const step = stepWithArguments.safeParse(body).data;
  if (step && kind === "show") return;
  if (step && (kind === "init" || kind === stage.name)) return takeBuiltIn(stage, kind, step.extra_args);
  const next = kind === "multienv" ? md`Use ${"env"} steps, or have the operator bind secrets.` : md`Remove the step.`;
  throw new UserError(md`its ${kind} step`, { next });
}

/** `isPlain`: it has only built-in steps. */
function translation(planning: Stage, applying: Stage, isPlain: boolean): Translation {
  const [plan, apply] = [onlyCall(planning), onlyCall(applying)];
  if (plan.planFile === undefined || plan.planFile !== apply.planFile) {
    throw new UserError(md`an ${"apply"} of something other than the saved plan`, {
      next: md`Plan with ${"-out $PLANFILE"}, and apply ${"$PLANFILE"}.`,
    });
  }
  for (const call of planning.calls) rejectUnlike(call, plan, [...call.env.keys(), ...plan.env.keys()]);
  // Each stage starts with no variables, and leadline applies with those that it planned with.
  for (const call of applying.calls) rejectUnlike(call, plan, [...call.env.keys()]);
  if (
    !workspaceName.safeParse(plan.workspace).success ||
    ![plan.workspace, planning.selected].includes(apply.workspace)
  ) {
    throw new UserError(md`the workspace ${apply.workspace}`, { next: md`Plan and apply in one valid workspace.` });
  }
  const engine = plan.engine === undefined ? {} : engineNamed(plan.engine);
  if (!engine) {
    throw new UserError(md`Terragrunt to run ${spelled(plan.engine ?? "")}`, { next: md`Name tofu or terraform.` });
  }

  const calls = [...planning.calls, ...applying.calls];
  const unset = planning.unset ?? applying.unset;
  // Plain workflows without `-var` have always had these filled in, and their state may be where that put it.
  if (unset !== undefined && !(isPlain && calls.every(({ vars }) => vars.size === 0))) {
    throw new UserError(md`${`$${unset}`} in ${"extra_args"}, where Atlantis leaves it empty`, {
      next: md`Write out the value that Atlantis passed.`,
    });
  }
  const backendConfig = calls.flatMap((call) => call.backendConfig);
  const varsAt = plan.varsAt === plan.varFiles.length ? undefined : plan.varsAt;
  const written = plan.isTerragrunt ? "terragrunt" : "engine";
  return {
    settings: {
      workspace: plan.workspace,
      varFiles: plan.varFiles,
      backendConfig: [...new Set(backendConfig.toReversed())].toReversed(),
      ...valuesOf({ vars: Object.fromEntries(plan.vars), varsAt, env: Object.fromEntries(plan.env) }),
    },
    planner: plan.isBuiltIn ? "built-in" : written,
    engine,
    upgrades: calls.some(({ upgrades }) => upgrades),
    fillsIn: unset !== undefined,
    steps: stepsOf(planning, plan),
  };
}

function onlyCall({ name, calls }: Stage): Call {
  const [call, second] = calls.filter(({ verb }) => verb === name);
  if (call && !second) return call;
  throw new UserError(md`its ${name} stage, which does not have exactly one ${name} step`, { next: md`Give it one.` });
}

/** A root has one driver and one set of values, for all that runs in it. */
function rejectUnlike(call: Call, plan: Call, names: readonly string[]): void {
  const isBareInit = call.verb === "init" && !call.isTerragrunt && call.backendConfig.length === 0;
  if (call.isTerragrunt !== plan.isTerragrunt && !isBareInit) {
    throw new UserError(md`Terragrunt for only one of ${call.verb} and ${"plan"}`, { next: md`Use it for both.` });
  }
  const isMoot = (name: string): boolean => call.verb === "init" && name.startsWith("TF_VAR_") && !call.env.has(name);
  const name =
    names.find((each) => call.env.get(each) !== plan.env.get(each) && !isMoot(each)) ??
    call.vars.keys().find((each) => call.vars.get(each) !== plan.vars.get(each));
  if (name === undefined) return;
  throw new UserError(md`${name} to differ between ${call.verb} and ${"plan"}`, {
    next: md`Give it one value, at the start of each stage.`,
  });
}

function stepsOf({ checks, project }: Stage, plan: Call): Translation["steps"] {
  let plugins: string[] = [];
  return checks.flatMap(({ name, run, blocks, isAfterPlan, settings }, at) => {
    // Steps share no files, so what this fetches would be gone by the next.
    if (run === "tflint --init" && checks.slice(at + 1).some((later) => later.name === name)) {
      plugins = [run];
      return [];
    }
    const isMentioned = [run, ...settings.map(({ command }) => command ?? "")].some((text) =>
      /\bWORKSPACE\b/.test(text),
    );
    const workspace = { name: "WORKSPACE", value: project.workspace };
    const given = isMentioned && plan.workspace !== project.workspace ? [workspace, ...settings] : settings;
    const lines = [...exportLines(given, plan.env), ...(name === "tflint" ? plugins : []), run];
    return [{ name, run: lines.join("\n"), when: isAfterPlan ? "after-plan" : "before-plan", blocks } as const];
  });
}
