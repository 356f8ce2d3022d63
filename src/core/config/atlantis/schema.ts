import { RE2JS } from "re2js";
import { z } from "zod";
import { inRepo } from "../../paths/paths.ts";
import { maxListedRoots, text, workspaceName } from "../repo-schema.ts";

// Every scalar arrives as it was typed, since Atlantis reads `1.10` as text and `no` as false where it expects those.
const flag = z.stringbool({ truthy: ["true", "yes", "on", "y"], falsy: ["false", "no", "off", "n"] });
const requirements = z.array(z.enum(["approved", "mergeable", "undiverged"]));
const unread = z.unknown().optional();

const stage = z.strictObject({ steps: z.array(z.unknown()).max(100).optional() });

const workflow = z.strictObject({
  plan: stage.optional(),
  apply: stage.optional(),
  policy_check: unread,
  import: unread,
  state_rm: unread,
});

const project = z.strictObject({
  dir: text.transform((dir) => inRepo(".", `./${dir}`) ?? "").refine(Boolean, "must be a path inside the repository"),
  name: text.optional(),
  workspace: z.preprocess((name) => name || undefined, workspaceName.default("default")),
  branch: text.refine(isSlashedRegex, "must be a regular expression between slashes").optional(),
  workflow: text.optional(),
  terraform_distribution: z.enum(["terraform", "opentofu"]).optional(),
  terraform_version: text.regex(/^v?\d+(\.\d+){0,2}([-+][\w.+-]+)?$/, "must be a version").optional(),
  autoplan: z.strictObject({ enabled: flag.default(true), when_modified: z.array(text).optional() }).prefault({}),
  execution_order_group: text.regex(/^[-+]?\d+$/, "must be a whole number").optional(),
  depends_on: z.array(text).default([]),
  plan_requirements: requirements.optional(),
  apply_requirements: requirements.optional(),
  import_requirements: unread,
  delete_source_branch_on_merge: unread,
  repo_locking: unread,
  repo_locks: unread,
  policy_check: unread,
  custom_policy_check: unread,
  silence_pr_comments: unread,
});

/** atlantis.yaml. It is as strict about keys as Atlantis is, since an unknown one might alter a plan. */
export const atlantisSchema = z.strictObject({
  version: text.refine((version) => version === "3", "must be 3, the only version that leadline reads"),
  projects: z.array(project).max(maxListedRoots).default([]),
  workflows: z.record(z.string(), workflow.prefault({})).default({}),
  autodiscover: z
    .strictObject({
      mode: z.enum(["auto", "enabled", "disabled"]).default("auto"),
      ignore_paths: z.array(text).default([]),
    })
    .prefault({}),
  automerge: unread,
  delete_source_branch_on_merge: unread,
  parallel_plan: unread,
  parallel_apply: unread,
  abort_on_execution_order_fail: unread,
  allowed_regexp_prefixes: unread,
  repo_locks: unread,
  silence_pr_comments: unread,
  policies: unread,
  emoji_reaction: unread,
});

export type AtlantisFile = z.output<typeof atlantisSchema>;
export type Project = z.output<typeof project>;
export type Workflow = z.output<typeof workflow>;

function isSlashedRegex(value: string): boolean {
  try {
    RE2JS.compile(value.slice(1, -1));
    return /^\/.*\/$/.test(value);
  } catch {
    return false;
  }
}
