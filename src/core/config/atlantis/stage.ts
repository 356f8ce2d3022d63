import { z } from "zod";
import { isGlob } from "../../paths/globs.ts";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { type Arguments, extraArguments, fixed, readArguments } from "./arguments.ts";
import type { Scope } from "./checks.ts";
import { engineEnvironment, type Setting, valuesOf } from "./environment.ts";
import type { Invocation } from "./invocation.ts";
import type { Project } from "./schema.ts";
import { echoed, placeholder, splitArguments, type Variables } from "./shell.ts";

/** One `init`, `plan` or `apply`, built in or written out. */
export type Call = Omit<Invocation, "args"> & Arguments & { env: Variables; workspace: string; isBuiltIn: boolean };

export type Check = { name: string; run: string; blocks: boolean; isAfterPlan: boolean; settings: readonly Setting[] };

/** What the steps of a stage have done so far. */
export type Stage = {
  name: "plan" | "apply";
  project: Project;
  settings: readonly Setting[];
  /** Selected in the working directory, so the apply stage starts with the plan stage's. */
  selected: string;
  planFile?: string;
  jsonFiles: Set<string>;
  calls: Call[];
  checks: Check[];
  /** A variable in `extra_args` that Atlantis sets only for commands. */
  unset?: string;
};

/** Each command asks several times, and a stage's `settings` are replaced rather than changed. */
const variablesBySettings = new WeakMap<readonly Setting[], Variables>();

export function scopeOf({ project, settings, planFile, jsonFiles }: Stage): Scope {
  const variables = variablesBySettings.get(settings) ?? variablesOf(project, settings);
  variablesBySettings.set(settings, variables);
  return { variables, planFile, jsonFiles };
}

function variablesOf({ dir, name = "", workspace }: Project, settings: readonly Setting[]): Variables {
  return new Map([
    ["WORKSPACE", workspace],
    ["PROJECT_NAME", name],
    ["COMMENT_ARGS", ""],
    ...(isGlob(dir) ? [] : [["REPO_REL_DIR", dir] as const]),
    ...valuesOf(settings),
  ]);
}

const maxSettings = 100;
const maxCalls = 10;

const envStep = z.strictObject({
  name: z.string(),
  value: z.string().max(10_000).optional(),
  command: z.string().optional(),
  shell: z.enum(["sh", "bash"]).optional(),
});

export function takeEnvStep(stage: Stage, body: unknown): void {
  const { name = "", value: given, command } = envStep.safeParse(body).data ?? {};
  const value = given || command === undefined ? (given ?? "") : echoed(command, scopeOf(stage).variables);
  if (name === "" || value === undefined) {
    throw new UserError(name ? md`a command to work out the variable ${name}` : md`its ${"env"} step`, {
      next: md`Give it a fixed ${"value"}, or have the operator bind it if it is a secret.`,
    });
  }
  addSetting(stage, given ? { name, value: fixed(value) } : { name, value, command });
}

export function addSetting(stage: Stage, setting: Setting): void {
  if (stage.settings.length >= maxSettings) {
    throw new UserError(md`more than ${maxSettings} variables`, { next: md`Put values in a var file.` });
  }
  stage.settings = [...stage.settings, setting];
}

export function takeBuiltIn(stage: Stage, verb: string, extraArgs: readonly string[]): void {
  const { workspace } = stage.project;
  // Only Atlantis's own plan step selects the project's workspace.
  if (verb === "plan") stage.selected = workspace;
  const given = valuesOf(stage.settings);
  const named = extraArgs.join(" ").match(/(?<=\$\{?)(PROJECT_NAME|REPO_REL_DIR)\b/g);
  stage.unset ??= named?.find((name) => !given.has(name));
  const args = extraArguments(extraArgs, scopeOf(stage).variables);
  const call = takeCall(stage, { isTerragrunt: false, verb, args }, { isBuiltIn: true });
  if (verb === "plan" && call.workspace !== workspace) {
    throw new UserError(md`a ${"TF_WORKSPACE"} other than the project's`, { next: md`Set ${"workspace"} instead.` });
  }
}

export function takeCall(stage: Stage, { args, ...invocation }: Invocation, { isBuiltIn = false } = {}): Call {
  if (stage.calls.length >= maxCalls) {
    throw new UserError(md`more than ${maxCalls} calls of tofu in a stage`, { next: md`Keep one ${"init"}.` });
  }
  const { verb, isTerragrunt } = invocation;
  const values = valuesOf(stage.settings);
  const implied = ["TF_CLI_ARGS", `TF_CLI_ARGS_${verb}`].map((name) => {
    const line = fixed(values.get(name) ?? "");
    // tofu splits these as a shell would, and expands nothing.
    return line === "" ? [] : splitArguments(line, new Map());
  });
  // tofu puts each right after the verb, so the second comes first.
  const read = readArguments(verb, [...implied.toReversed().flat(), ...args], stage.project.dir);
  const engine = invocation.engine ?? values.get("TG_TF_PATH") ?? values.get("TERRAGRUNT_TFPATH");
  const call: Call = {
    ...invocation,
    ...read,
    engine: isTerragrunt ? engine : invocation.engine,
    planFile: read.planFile ?? (isBuiltIn ? placeholder("PLANFILE") : undefined),
    env: engineEnvironment(values),
    workspace: fixed(values.get("TF_WORKSPACE") || stage.selected),
    isBuiltIn,
  };
  stage.calls.push(call);
  if (verb === "plan") stage.planFile = call.planFile;
  return call;
}
