// Terragrunt ends before tofu starts. So what it would do later is refused, from the config as it renders it.
import { z } from "zod";
import type { Diagnostic } from "../../core/model/outcome.ts";
import { meets } from "../../core/roots/constraint.ts";
import { parseJson } from "../../core/text/json.ts";
import { md, own } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { vetArguments } from "./vet.ts";

const blocks = z
  .record(
    z.string(),
    z.object({
      commands: z.array(z.string()).nullish(),
      if: z.boolean().nullish(),
      arguments: z.array(z.string()).nullish(),
      env_vars: z.record(z.string(), z.string()).nullish(),
    }),
  )
  .nullish();

const configSchema = z.object({
  terragrunt_version_constraint: z.string().nullish(),
  terraform: z
    .object({ before_hook: blocks, after_hook: blocks, error_hook: blocks, extra_arguments: blocks })
    .nullish(),
});

/** `version` is given if Terragrunt will not check its own. `isFixed`: no hook can depend on the command. */
type Known = { version: string | undefined; isFixed: boolean };

/** Gives a warning for each hook that runs only once. */
export function vetConfig(rendered: string, { version, isFixed }: Known): Diagnostic[] {
  const config = parseJson(rendered, configSchema);
  if (!config) {
    throw new UserError(md`Terragrunt rendered a config that leadline cannot read, so its hooks are unknown.`, {
      next: md`Use the version of Terragrunt that leadline brings.`,
    });
  }
  const constraint = config.terragrunt_version_constraint;
  if (version && constraint && !meets(version, constraint)) {
    throw new UserError(md`This unit wants Terragrunt ${constraint}, and the server's is ${version}.`, {
      next: md`Change ${"terragrunt_version_constraint"}, or pin a version and ask the operator for ${"engine_downloads"}.`,
    });
  }
  const warnings: Diagnostic[] = [];
  for (const [kind, named] of Object.entries(config.terraform ?? {})) {
    for (const [name, block] of Object.entries(named ?? {})) {
      const commands = block.if === false && isFixed ? [] : (block.commands ?? []);
      // `commands` that were computed from the command say nothing of an apply.
      const isUntold =
        !isFixed && kind !== "extra_arguments" && commands.every((each) => ["", "render"].includes(each));
      if (isUntold) throw hookRefusal(kind, name, "apply", isFixed);
      const isForApplyAlone = commands.includes("apply") && !commands.includes("plan");
      if (kind === "extra_arguments") {
        if (isForApplyAlone) vetApplyArguments(name, block.arguments ?? [], block.env_vars ?? {});
      } else if (kind !== "before_hook" || isForApplyAlone) {
        const command = ["apply", "plan", "init"].find((each) => commands.includes(each));
        if (command) throw hookRefusal(kind, name, command, isFixed);
      } else if (commands.includes("apply")) {
        const summary = `The before_hook "${name}" ran before the plan, and will not run again before the apply`;
        warnings.push({ summary, detail: "The apply uses the files that it left." });
      }
    }
  }
  return warnings;
}

function vetApplyArguments(name: string, args: string[], env: Record<string, string>): void {
  // Terragrunt itself leaves variables out when it applies a saved plan.
  const { parallelism } = vetArguments("apply", args);
  if (parallelism === undefined && Object.keys(env).length === 0) return;
  throw new UserError(md`The ${"extra_arguments"} ${name} are for the apply alone, which runs as the plan did.`, {
    next: md`Add ${"plan"} to their ${"commands"}.`,
  });
}

function hookRefusal(kind: string, name: string, command: string, isFixed: boolean): UserError {
  const reason = md`leadline cannot run the ${kind} ${name} for ${own(command)}, and will not skip it.`;
  return new UserError(md`${reason} Only hooks that come before the plan can run.`, {
    next: isFixed
      ? md`Move a check to ${"steps"}, or turn the hook off here with ${"if"} and a variable in the root's ${"env"}.`
      : md`Move a check to ${"steps"}, or remove the hook. Its ${"if"} does not count while a config here calls ${"get_terraform_command"} or ${"get_terraform_cli_args"}.`,
  });
}
