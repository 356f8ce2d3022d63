import { inRepo } from "../../paths/paths.ts";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { variableName } from "../repo-schema.ts";
import { isFixed, placeholder, spelled, splitArguments, untold, type Variables } from "./shell.ts";

/** What the arguments of one `init`, `plan` or `apply` say. */
export type Arguments = {
  varFiles: string[];
  vars: Map<string, string>;
  /** How many of `varFiles` come before `vars`. */
  varsAt?: number;
  backendConfig: string[];
  /** What `plan` writes, or `apply` reads. */
  planFile?: string;
  upgrades: boolean;
};

/** Arguments that change how tofu talks or waits, and never what it plans. */
const harmless =
  /^(no-color|compact-warnings|concise|reconfigure|auto-approve|input=false|lock=\w+|lock-timeout=\w+|parallelism=\d+|lockfile=readonly|upgrade=false|(refresh|get|backend)(=true)?)$/;

const takesValue = ["var", "var-file", "backend-config", "out", "lock-timeout", "parallelism", "lockfile"];

export function readArguments(verb: string, given: readonly string[], dir: string): Arguments {
  const result: Arguments = { varFiles: [], vars: new Map(), backendConfig: [], upgrades: false };
  const words = [...given];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const bare = word.replace(/^--?/, "");
    const argument = takesValue.includes(bare) ? `${bare}=${words.shift() ?? ""}` : bare;
    const [, flag, value = ""] = /^(var|var-file|backend-config|out)=(.+)$/s.exec(argument) ?? [];

    if (flag === "var") addVariable(result, value);
    else if (flag === "var-file") result.varFiles.push(fileIn(dir, value));
    else if (flag === "backend-config") result.backendConfig.push(settingOrFile(dir, value));
    else if (flag === "out" && verb === "plan" && !value.includes(untold)) result.planFile = value;
    else if (verb === "init" && /^upgrade(=true)?$/.test(argument)) result.upgrades = true;
    else if (harmless.test(argument)) continue;
    else if (verb === "apply" && word === bare && words.length === 0) result.planFile = word;
    else {
      const reason = md`the argument ${fixed(word).split("=").slice(0, 2).join("=")} to ${verb}`;
      throw new UserError(reason, { next: md`Remove the argument.` });
    }
  }
  return result;
}

/** Atlantis long gave `extra_args` to a shell, and now passes each as it is. This is the reading that can have worked. */
export function extraArguments(extraArgs: readonly string[], variables: Variables): string[] {
  const line = extraArgs.map((argument, at) => {
    const assignment = /^--?var$/.test(extraArgs[at - 1] ?? "") ? argument : /^--?var=(.*)/s.exec(argument)?.[1];
    const [, name, value = ""] = /^([\w-]+)=(.*)/s.exec(assignment ?? "") ?? [];
    if (name === undefined || /\s([-#;&|]|\d?[<>]|$)/.test(value)) return argument;
    if (!/['"\\]/.test(value)) return `"${argument}"`;
    throw new UserError(md`quotes in the ${"-var"} ${name}, which Atlantis's releases read differently`, {
      next: md`Put the value in a var file, or quote ${"NAME=VALUE"} as a whole.`,
    });
  });
  return splitArguments(line.join(" "), variables);
}

/** The value, unless it takes a run to know it. */
export function fixed(value: string): string {
  if (isFixed(value)) return value;
  throw new UserError(md`a shell to work out ${spelled(value)}`, {
    next: md`Write the value out, or have the operator bind it if it is a secret.`,
  });
}

function addVariable(result: Arguments, assignment: string): void {
  const [, name = "", value = ""] = /^([^=]*)=(.*)$/s.exec(fixed(assignment)) ?? [];
  if (!variableName.safeParse(name).success || name === "__proto__") {
    throw new UserError(md`a ${"-var"} that is not ${"NAME=VALUE"}`, { next: md`Correct it.` });
  }
  result.varsAt ??= result.varFiles.length;
  if (result.varsAt !== result.varFiles.length) {
    throw new UserError(md`a ${"-var-file"} between two ${"-var"}`, { next: md`Put every ${"-var"} together.` });
  }
  result.vars.set(name, value);
}

function settingOrFile(dir: string, value: string): string {
  return value.includes("=") ? fixed(value.replaceAll(placeholder("DIR"), ".")) : fileIn(dir, value);
}

function fileIn(dir: string, path: string): string {
  const file = fixed(path.replaceAll(placeholder("DIR"), "."));
  if (inRepo(dir, file) !== undefined) return file;
  throw new UserError(md`the file ${file} from outside the repository`, {
    next: md`Commit the file, or have the operator bind its secrets.`,
  });
}
