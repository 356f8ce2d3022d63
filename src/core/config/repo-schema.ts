import { Cron } from "croner";
import { z } from "zod";
import { inRepo } from "../paths/paths.ts";
import { mayRootSet } from "./variables.ts";

export const maxListedRoots = 5000;

export const text = z.string().min(1).max(1000);

export const repoPath = text
  .refine((path) => inRepo(".", path) !== undefined, "must be a path inside the repository, from its top")
  .overwrite((path) => inRepo(".", path) ?? path);

export const workspaceName = text.regex(
  /^(?!\.\.?$)[\w.~$&+=:@][\w.~$&+=:@-]*$/,
  "is not a name that tofu allows for a workspace",
);

export const stepName = z
  .string()
  .regex(
    /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,49}$/u,
    "must be up to 50 letters, digits, dots, dashes and underscores",
  );

const argument = z
  .string()
  .max(10_000)
  .refine((value) => !value.includes("\0"), "must not hold a null character");

const fixedValue = z.union([argument, z.number(), z.boolean()], {
  error: "must be one value. Put a list or a map in quotes, as a shell would need",
});

export const variableName = z.string().regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, "is not a name that a variable can have");

const root = z.strictObject({
  dir: repoPath.describe("The directory that tofu runs in, from the top of the repository."),
  name: text
    .regex(/^[^\s-]\S*$/, "must have no spaces and not start with a dash, since commands take it")
    .optional()
    .describe("What comments call the root and commands take. Default: its directory."),
  workspace: workspaceName.default("default").describe("The tofu workspace."),
  var_files: z.array(text).default([]).describe("Files for -var-file, relative to dir."),
  vars: z.record(variableName, fixedValue).default({}).describe("Values for -var. They win over var_files."),
  env: z
    .record(
      variableName.refine(mayRootSet, "is reserved, since it decides how the sandbox or the engine runs"),
      fixedValue,
    )
    .default({})
    .describe("Fixed environment variables for the engine and the steps. Never secrets."),
  backend_config: z
    .array(text)
    .default([])
    .describe("Values for -backend-config: KEY=VALUE, or a file relative to dir."),
  watch: z
    .array(text)
    .default([])
    .describe("Globs of more files whose changes plan this root, from the top of the repository or from dir."),
  after: z.array(text).default([]).describe("Names or directories of the roots that are applied before this one."),
  opt_in: z.boolean().default(false).describe("Plan only when named in a command or ticked in the PR description."),
});

/** It would fail anyway, with no state, no credentials and nowhere to write. */
const plansOrApplies =
  /(?:^|[\n;&|(])[ \t]*(?:\w+=\S* +)*(?:tofu|terraform|terragrunt) +(?:(?:-\S+|run|run-all) +)*(?:plan|apply|destroy|import)(?![\w.-])/;

const step = z.strictObject({
  name: stepName.describe("What comments call the step, and what a binding's steps name."),
  run: argument
    .regex(/\S/, "must not be empty")
    .refine(
      (run) => !plansOrApplies.test(run),
      "plans or applies, which only leadline itself does: a step can only check",
    )
    .describe("A command for sh, run in the root's directory."),
  when: z
    .enum(["before-plan", "after-plan"])
    .default("before-plan")
    .describe("after-plan also gets the plan's masked JSON, as SHOWFILE."),
  blocks: z.boolean().default(true).describe("Whether an apply needs it to pass. Otherwise a failure is a warning."),
  roots: z
    .array(text)
    .min(1)
    .optional()
    .describe("Names of roots, or globs of their directories. Default: every root."),
  files: z
    .array(text)
    .default([])
    .describe("Globs of more files that it gets from the default branch, from the top of the repository."),
});

export type StepConfig = z.output<typeof step>;

export const maxSteps = 200;

const trusted = z.strictObject({
  writers: z.boolean().default(true).describe("Collaborators with write access."),
  org_members: z.boolean().default(false).describe("Members of the organisation that owns the repository."),
  teams: z.array(text).default([]).describe("Teams, as SLUG or ORG/SLUG."),
  apps: z.array(text).default([]).describe("Apps whose pushes are planned. No App approves or applies."),
});

const approval = z.strictObject({
  count: z.int().min(1).default(1).describe("How many approvers each changed path needs."),
  allow_author: z.boolean().default(false).describe("Whether the PR's author may be one of them."),
  follow_ups: z
    .boolean()
    .default(false)
    .describe("Whether /approve follow-ups also covers the author's small fixes for 24 hours."),
  skip_collaborators: z
    .boolean()
    .default(false)
    .describe("Count names in OWNERS that are not collaborators, and names in CODEOWNERS without write access."),
});

const companions = z.strictObject({
  require_approval: z.boolean().default(true).describe("Whether a companion PR must be approved before an apply."),
  prow_login: text
    .regex(/^@?[\w-]+(\[bot\])?$/, "is not a GitHub login")
    .optional()
    .describe("The account whose approved label counts on a companion, if its name has neither prow nor ci-robot."),
});

const pools = z.strictObject({
  drain: z.boolean().default(false).describe("Drain every node pool before it is destroyed, as --drain does."),
});

const drift = z.strictObject({
  schedule: text
    .refine(isSchedule, "is not a cron schedule of five fields: minute, hour, day, month and weekday")
    .optional()
    .describe("When to check the default branch for drift, as five cron fields in UTC. Off unless set."),
  repair: z.boolean().default(false).describe("Let /plan, /approve and /apply on a drift issue repair its root."),
});

/** .github/leadline.yml. The defaults are the safe choices. */
export const repoSchema = z.strictObject({
  roots: z
    .array(root)
    .max(maxListedRoots)
    .default([])
    .describe("Roots to add to those found by their backend blocks, or to adjust."),
  ignore: z.array(text).default([]).describe("Globs of directories in which no roots are looked for."),
  branches: z
    .array(text)
    .min(1)
    .optional()
    .describe("Globs of the base branches whose PRs are handled. Default: the default branch."),
  autoplan: z.boolean().default(true).describe("Plan on open and push, for trusted authors."),
  trusted: trusted.prefault({}).describe("Who may ask, beside people in OWNERS."),
  approval: approval.prefault({}).describe("What an apply needs from approvers."),
  companions: companions.prefault({}).describe("PRs in other repositories that wait for this one."),
  checklist: z.array(text).default([]).describe("Items to tick in the PR description before an apply."),
  policies: z.array(repoPath).default([]).describe("Folders of Rego policies, from the top of the repository."),
  steps: z.array(step).max(maxSteps).default([]).describe("Commands that check each planned root, in the sandbox."),
  pools: pools.prefault({}).describe("What happens to node pools."),
  drift: drift.prefault({}).describe("Checks for drift, and its repair."),
  automerge: z
    .literal([false, "merge", "squash", "rebase"])
    .default(false)
    .describe("How to merge a PR once it is applied and verified. The App then needs the permission contents: write."),
  atlantis_commands: z.boolean().default(false).describe("Also obey atlantis plan, apply and unlock."),
});

function isSchedule(pattern: string): boolean {
  // Croner takes a pattern with a colon for a single date.
  if (pattern.includes(":")) return false;
  try {
    // The date is arbitrary. It shows up a schedule that never fires, such as 30 February.
    return new Cron(pattern, { mode: "5-part", timezone: "UTC" }).nextRun(new Date(0)) !== null;
  } catch {
    return false;
  }
}
