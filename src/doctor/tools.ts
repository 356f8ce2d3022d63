import { existsSync } from "node:fs";
import { basename } from "node:path";
import which from "which";
import { systemPath } from "../adapters/sandbox/host.ts";
import { pinnedPrograms, whereIs } from "../adapters/tools/programs.ts";
import { nodesIn, parseScript, wordsOf } from "../core/config/atlantis/shell.ts";
import type { OperatorConfig } from "../core/config/operator.ts";
import type { RepoConfig } from "../core/config/repo-config.ts";
import { type Diagnosis, failed, ok, warning } from "../core/diagnosis/diagnosis.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import { counted, md, series } from "../core/text/text.ts";
import { brought } from "../runner/step-runner.ts";

/** Whether this machine has the programs that the repository needs. It runs and installs none. */
export async function examineTools(
  { steps }: RepoConfig,
  { roots }: Discovery,
  operator: OperatorConfig | undefined,
): Promise<Diagnosis[]> {
  const units = roots.filter(({ driver }) => driver === "terragrunt").length;
  const found = units > 0 ? [await examineTerragrunt(units)] : [];

  const installed = new Set(operator?.programs.filter((path) => existsSync(path)).map((path) => basename(path)));
  const isThere = async (name: string): Promise<boolean> => {
    if (installed.has(name) || /^(tofu|terraform)[\d.]*$/.test(name)) return true;
    const pinned = brought.find((each) => each === name);
    return Boolean((await which(name, { path: systemPath, nothrow: true })) ?? (pinned && (await whereIs(pinned))));
  };
  const lacks = [];
  for (const { name, run } of steps) {
    const missing = [];
    for (const program of new Set(programsIn(run))) if (!(await isThere(program))) missing.push(program);
    if (missing.length > 0) lacks.push(md`The step ${name} calls ${series(missing)}.`);
  }
  if (lacks.length === 0) return found;
  const fix = md`On the server, install each in ${"/usr/local/bin"}, or list it under ${"programs"} in the operator's file.`;
  return [
    ...found,
    warning("programs", md`Some steps cannot pass on this machine, which lacks a program:`, fix, lacks),
  ];
}

async function examineTerragrunt(units: number): Promise<Diagnosis> {
  const [where, needed] = [await whereIs("terragrunt"), md`Terragrunt, which runs ${counted(units, "unit")},`];
  if (where === "installed") return ok("programs", md`${needed} is installed.`);
  if (where === "on-demand") {
    const { version } = pinnedPrograms.terragrunt;
    return ok("programs", md`${needed} is not installed yet. micromamba brings ${version} for the first plan.`);
  }
  const fix = md`On the server, put ${"terragrunt"} on PATH, or install micromamba, which brings it.`;
  return failed("programs", md`${needed} is not installed.`, fix);
}

const builtIn =
  /^(alias|break|cd|command|continue|echo|eval|exec|exit|export|false|getopts|hash|local|printf|pwd|read|readonly|return|set|shift|test|times|trap|true|type|ulimit|umask|unalias|unset|wait)$/;

/** Those that are called by a plain name. None can be told where a script sets its own PATH or reads in another. */
function programsIn(run: string): string[] {
  const nodes = (parseScript(run) ?? []).flatMap(nodesIn);
  const defined = new Set(nodes.flatMap((node) => (node.type === "Function" ? node.name.value : [])));
  const commands = nodes.flatMap((node) => (node.type === "Command" ? [wordsOf(node, new Map())] : []));
  if (/\bPATH=/.test(run) || commands.some(([name]) => name === ".")) return [];
  return commands.flatMap(([name = "", flag, script = ""]) => {
    if (!/^\w[\w.+-]*$/.test(name) || builtIn.test(name) || defined.has(name)) return [];
    return /^(ba)?sh$/.test(name) && flag === "-c" ? [name, ...programsIn(script)] : [name];
  });
}
