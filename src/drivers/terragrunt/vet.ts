// What Terragrunt would call tofu with. `extra_arguments` can put anything there, so only what is known passes.
import { md, own } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { DriverJob, HandOver } from "../../ports/driver.ts";

export type Command = "init" | "plan" | "apply";

export type Arguments = Pick<HandOver, "variableArgs" | "backendConfig" | "parallelism">;

/** These change only how tofu talks, waits or names its plan file, which is leadline's business. */
const idleFlags = new Set([
  "input",
  "no-color",
  "compact-warnings",
  "concise",
  "consolidate-warnings",
  "consolidate-errors",
  "json",
  "lock",
  "lock-timeout",
  "lockfile",
  "reconfigure",
  "detailed-exitcode",
  "auto-approve",
  "out",
]);
const flagsWithValue = new Set(["var", "var-file", "backend-config", "parallelism", "lock-timeout", "lockfile", "out"]);

/** The shell's own, Terragrunt's notes to its hooks, and the same kind of settings. */
const idleVariables = /^(_|SHLVL|(OLD)?PWD|TRACEPARENT|TG_\w+|TF_(INPUT|IN_AUTOMATION|LOG\w*|PLUGIN_CACHE_\w+))$/;

const awsKeys = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"];

export function vetArguments(command: Command, args: readonly string[]): Arguments {
  const found: Arguments = { variableArgs: [], backendConfig: [] };
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    const [, flag = "", attached] = /^--?([a-z-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    const value = attached ?? (flagsWithValue.has(flag) ? rest.shift() : undefined);
    if (idleFlags.has(flag) || (flag === "refresh" && (value ?? "true") === "true")) continue;
    if (value && (flag === "var" || flag === "var-file")) found.variableArgs.push(`-${flag}=${value}`);
    else if (value && flag === "backend-config" && command === "init") found.backendConfig.push(value);
    else if (flag === "parallelism" && /^[1-9]\d{0,3}$/.test(value ?? "")) found.parallelism = Number(value);
    // A value may be a secret.
    else throw refusal(command, flag ? `-${flag}` : undefined);
  }
  return found;
}

/** What `handed` adds to the environment that Terragrunt was `given`. */
export function vetEnvironment(
  given: Record<string, string>,
  handed: Record<string, string>,
  maySet: DriverJob["maySet"],
): Record<string, string> {
  const added = Object.entries(handed).filter(([name, value]) => given[name] !== value && !idleVariables.test(name));
  for (const [name] of added) {
    // With `iam_role` under an `aws` binding only the session's token changes, and it lasts until the apply.
    if (awsKeys.includes(name)) {
      throw new UserError(md`Terragrunt gives tofu AWS keys of its own, which the apply could not renew.`, {
        next: md`Ask the operator for a binding of type ${"aws"}, with each ${"iam_role"} under its ${"roles"}.`,
      });
    }
    if (!maySet(name) && !name.startsWith("TF_VAR_") && name !== "AWS_SESSION_TOKEN") {
      throw new UserError(md`Terragrunt sets ${name} for tofu, which is the sandbox's or the operator's to set.`, {
        next: md`Remove it from the ${"env_vars"} of ${"extra_arguments"}.`,
      });
    }
  }
  // Beside the keys that `expose_token` gives a later step, that token would be ignored, and with it the role.
  const hasRole = added.some(([name]) => name === "AWS_SESSION_TOKEN");
  return Object.fromEntries([
    ...added,
    ...Object.entries(handed).filter(([name]) => hasRole && awsKeys.includes(name)),
  ]);
}

function refusal(command: Command, flag: string | undefined): UserError {
  const what = flag ? md`${flag}` : md`an argument that is no flag`;
  return new UserError(md`Terragrunt adds ${what} to tofu's ${own(command)}, and leadline does not run that.`, {
    next: md`Remove it from ${"extra_arguments"}. ${"-var"}, ${"-var-file"}, ${"-backend-config"} and ${"-parallelism"} are passed on.`,
  });
}
