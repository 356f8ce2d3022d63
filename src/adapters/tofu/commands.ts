import type { Engine, Root } from "../../core/model/root.ts";
import { supports } from "./engine.ts";

/** With the arguments that its driver adds, which come before its own. */
export type WorkingRoot = Root & { variableArgs?: string[]; parallelism?: number };

type Variables = Pick<WorkingRoot, "varFiles" | "vars" | "varsAt" | "variableArgs">;

type PlanScope = {
  targets?: readonly string[];
  replace?: readonly string[];
  providers: readonly string[];
  patient: readonly string[];
};

/** These call no API, so like the `patient` ones they tolerate a burst of reads. */
const offline = ["archive", "local", "null", "random", "time", "tls"];

export function initCommand(engine: Engine, root: Variables & Pick<Root, "backendConfig">): string[] {
  const format = supports(engine, "jsonInit") ? "-json" : "-no-color";
  const backend = root.backendConfig.map((setting) => `-backend-config=${setting}`);
  return ["init", "-input=false", format, ...backend, ...earlyVariables(engine, root)];
}

/** An init that downloads nothing: a step's `/tmp` starts empty. */
export function backendInitCommand(engine: Engine, root: WorkingRoot): string[] {
  return [...initCommand(engine, root), "-get=false", "-plugin-dir=/tmp"];
}

export function workspaceCommand(engine: Engine, root: WorkingRoot, action: "select" | "new"): string[] {
  return ["workspace", action, "-no-color", ...tofuVariables(engine, root), "--", root.workspace];
}

export function planCommand(
  root: WorkingRoot,
  planFile: string,
  { targets = [], replace = [], providers, patient }: PlanScope,
): string[] {
  const toleratesBursts = (address: string): boolean =>
    [...offline, ...patient].some((name) => address.endsWith(`/hashicorp/${name}`));
  const targeting = [
    ...targets.map((address) => `-target=${address}`),
    ...replace.map((address) => `-replace=${address}`),
  ];
  const pace = parallelism(root.parallelism ?? (providers.every(toleratesBursts) ? 32 : undefined));
  return [
    "plan",
    "-input=false",
    "-lock=false",
    "-json",
    `-out=${planFile}`,
    ...pace,
    ...variables(root),
    ...targeting,
  ];
}

export function showCommand(
  engine: Engine,
  root: WorkingRoot,
  planFile: string,
  format: "json" | "text" = "json",
): string[] {
  return ["show", ...(format === "json" ? ["-json"] : []), "-no-color", ...tofuVariables(engine, root), planFile];
}

export function applyCommand(engine: Engine, root: WorkingRoot, planFile: string): string[] {
  const values = supports(engine, "ephemeralVariables") ? variables(root) : tofuVariables(engine, root);
  return ["apply", "-input=false", "-json", ...parallelism(root.parallelism), ...values, planFile];
}

export function unlockCommand(lockId: string): string[] {
  return ["force-unlock", "-no-color", "-force", "--", lockId];
}

function parallelism(count: number | undefined): string[] {
  return count === undefined ? [] : [`-parallelism=${count}`];
}

function variables({ variableArgs = [], varFiles, vars = {}, varsAt = varFiles.length }: Variables): string[] {
  const values = Object.entries(vars).map(([name, value]) => `-var=${name}=${value}`);
  return [...variableArgs, ...varFiles.map((file) => `-var-file=${file}`).toSpliced(varsAt, 0, ...values)];
}

function earlyVariables(engine: Engine, root: Variables): string[] {
  return supports(engine, "earlyVariables") ? variables(root) : [];
}

/** OpenTofu evaluates variables in every command that reads the configuration. */
function tofuVariables(engine: Engine, root: WorkingRoot): string[] {
  return engine.kind === "tofu" ? earlyVariables(engine, root) : [];
}
