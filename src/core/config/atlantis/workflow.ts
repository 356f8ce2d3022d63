import { parse } from "shell-quote";
import { z } from "zod";
import { inRepo } from "../../paths/paths.ts";
import { md, type Text } from "../../text/text.ts";
import type { Project, Workflow } from "./schema.ts";

/** `needs` is what the workflow does that leadline would not, each to follow the word "needs". */
export type Translation = { varFiles: string[]; backendConfig: string[]; needs: Text[] };

const usualSteps = { plan: ["init", "plan"], apply: ["apply"] };

const stepWithArguments = z.strictObject({ extra_args: z.array(z.string()).default([]) }).prefault({});

/** Arguments that change how tofu talks or waits, and never what it plans. */
const harmless =
  /^(no-color|compact-warnings|concise|reconfigure|auto-approve|input=false|lock=\w+|lock-timeout=\w+|parallelism=\d+|lockfile=readonly|upgrade=false|(refresh|get|backend)(=true)?)$/;

const takesValue = ["var-file", "backend-config", "lock-timeout", "parallelism", "lockfile"];

export function translateWorkflow(workflow: Workflow, project: Project): Translation {
  const result: Translation = { varFiles: [], backendConfig: [], needs: [] };
  for (const stage of ["plan", "apply"] as const) {
    const steps = (workflow[stage]?.steps ?? usualSteps[stage]).flatMap(entriesOf);
    for (const [name, body] of steps) {
      const step = stepWithArguments.safeParse(body);
      if (name === "show" && step.success) continue;
      if (!step.success || (name !== "init" && name !== stage)) result.needs.push(md`its ${name} step`);
      else addArguments(result, name, step.data.extra_args, project);
    }
    if (result.needs.length === 0 && steps.filter(([name]) => name === stage).length !== 1) {
      result.needs.push(md`its ${stage} stage, which does not have exactly one ${stage} step`);
    }
  }
  return { ...result, backendConfig: [...new Set(result.backendConfig.toReversed())].toReversed() };
}

function entriesOf(step: unknown): [name: string, body: unknown][] {
  if (typeof step === "string") return [[step, undefined]];
  return typeof step === "object" && step !== null ? Object.entries(step) : [];
}

function addArguments(result: Translation, step: string, extraArgs: readonly string[], project: Project): void {
  const words = shellWords(extraArgs.join(" "), project);
  if (!words) {
    result.needs.push(md`a shell to work out ${extraArgs.join(" ").slice(0, 200)}`);
    return;
  }
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const bare = word.replace(/^--?/, "");
    const argument = takesValue.includes(bare) ? `${bare}=${words.shift() ?? ""}` : bare;
    const [, flag, value = ""] = /^(var-file|backend-config)=(.+)$/s.exec(argument) ?? [];
    const isSetting = flag === "backend-config" && value.includes("=");

    if (flag && !isSetting && inRepo(project.dir, value) === undefined) {
      result.needs.push(md`the file ${value} from outside the repository`);
    } else if (flag === "backend-config") {
      result.backendConfig.push(value);
    } else if (flag === "var-file") {
      // To `init` it changes nothing, and a saved plan already holds its variables.
      if (step === "plan") result.varFiles.push(value);
    } else if (!harmless.test(argument)) {
      result.needs.push(md`the argument ${word.split("=").slice(0, 2).join("=")} to ${step}`);
      if (!word.includes("=") && !words[0]?.startsWith("-")) words.shift();
    }
  }
}

/** Atlantis expands variables in arguments. Undefined if that takes more than the project's own few. */
function shellWords(line: string, { dir, name = "", workspace }: Project): string[] | undefined {
  const known = new Map([
    ["WORKSPACE", workspace],
    ["PROJECT_NAME", name],
    ["DIR", "."],
  ]);
  if (!/[*?[{]/.test(dir)) known.set("REPO_REL_DIR", dir);
  if (/`|\$\(/.test(line)) return undefined;
  try {
    const words = parse(line, (variable) => known.get(variable) ?? { variable });
    return words.every((word) => typeof word === "string") ? words : undefined;
  } catch {
    return undefined;
  }
}
