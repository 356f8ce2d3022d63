import { counted, md, series, type Text } from "../../text/text.ts";
import type { AtlantisNotes, ListedRoot } from "../repo-config.ts";
import type { StepConfig } from "../repo-schema.ts";
import type { AtlantisFile } from "./schema.ts";

/** What becomes of each thing that an atlantis.yaml uses, for someone who is moving from it. */
export function notesOn(
  atlantis: AtlantisFile,
  roots: readonly ListedRoot[],
  steps: readonly StepConfig[],
): AtlantisNotes {
  const working = roots.filter(({ refusal }) => !refusal);
  const carried = features.flatMap(({ what, isUsedBy }) => {
    const count = working.filter(isUsedBy).length;
    return count === 0 ? [] : [md`${what}: ${counted(count, "project")}.`];
  });

  const names = steps.map(({ name }) => name);
  if (names.length > 0) carried.push(md`Checks, as steps: ${series(names, { max: 10 })}.`);

  const holders = [atlantis, ...atlantis.projects, ...Object.values(atlantis.workflows)];
  const keys = new Set(
    holders.flatMap((holder) =>
      Object.entries(holder).flatMap(([key, value]) => (value && value !== "false" ? [key] : [])),
    ),
  );
  const dropped = Object.entries(instead).flatMap(([key, why]) =>
    keys.has(key) ? [md`${key} has no effect: ${why}.`] : [],
  );
  if (atlantis.workflows.default && atlantis.projects.some(({ workflow }) => workflow === undefined)) {
    dropped.push(md`The workflow ${"default"} counts only for projects that name it, as in Atlantis.`);
  }
  const unselected = working.filter(({ workspace, terms }) => terms && terms.workspace !== workspace).length;
  if (unselected > 0) {
    const count = counted(unselected, "project");
    dropped.push(md`${"workspace"} is not selected in ${count}, as in Atlantis: a ${"run"} step plans without it.`);
  }

  const isUnseen =
    atlantis.projects.some(({ workflow }) => workflow === "terragrunt") && !atlantis.workflows.terragrunt;
  const assumed = isUnseen
    ? [md`The server's workflow ${"terragrunt"} is taken to be a plain plan and apply in the default workspace.`]
    : [];
  const refused = roots.flatMap(({ refusal }) => refusal ?? []);
  return { carried, dropped, assumed, refused, ignorePaths: atlantis.autodiscover.ignore_paths };
}

const features: { what: Text; isUsedBy: (root: ListedRoot) => boolean }[] = [
  { what: md`Planned as roots`, isUsedBy: () => true },
  { what: md`Names`, isUsedBy: ({ name }) => name !== undefined },
  { what: md`Workspaces`, isUsedBy: ({ terms }) => terms?.workspace !== "default" },
  { what: md`${"when_modified"}, beside what the HCL reads`, isUsedBy: ({ watch }) => watch.length > 0 },
  { what: md`Autoplan turned off`, isUsedBy: ({ autoplan }) => !autoplan },
  { what: md`Order groups`, isUsedBy: ({ orderGroup }) => orderGroup !== 0 },
  { what: md`${"depends_on"}`, isUsedBy: ({ after }) => after.length > 0 },
  { what: md`Base branches`, isUsedBy: ({ branch }) => branch !== undefined },
  {
    what: md`Engines, which the operator must install or let leadline download`,
    isUsedBy: ({ pin }) => pin !== undefined,
  },
  { what: md`${"-var-file"}`, isUsedBy: ({ varFiles }) => varFiles.length > 0 },
  { what: md`${"-var"}`, isUsedBy: ({ vars }) => vars !== undefined },
  { what: md`Fixed ${"env"} values`, isUsedBy: ({ env }) => env !== undefined },
  { what: md`Terragrunt`, isUsedBy: ({ terms }) => terms?.unlessUnit !== undefined },
  { what: md`${"-backend-config"}`, isUsedBy: ({ backendConfig }) => backendConfig.length > 0 },
];

const locking = md`a PR locks its roots at its first apply`;
const policies = md`list Rego folders under ${"policies"} in ${".github/leadline.yml"}`;
const noStateCommands = md`use ${"import"} and ${"removed"} blocks`;

const instead: Record<string, Text> = {
  automerge: md`set it in ${".github/leadline.yml"}`,
  delete_source_branch_on_merge: md`GitHub's own setting does that`,
  parallel_plan: md`plans always run in parallel`,
  parallel_apply: md`a PR's roots are applied in order`,
  abort_on_execution_order_fail: md`a failed apply always stops those after it`,
  allowed_regexp_prefixes: md`${"-p"} takes a name`,
  repo_locks: locking,
  repo_locking: locking,
  silence_pr_comments: md`every command gets one comment`,
  emoji_reaction: md`every command gets a reaction`,
  plan_requirements: md`a plan needs only a trusted person to ask, and runs in a sandbox`,
  apply_requirements: md`an apply always needs an approval and a plan on today's base, and other checks are not waited for`,
  policies,
  policy_check: policies,
  custom_policy_check: policies,
  import_requirements: noStateCommands,
  import: noStateCommands,
  state_rm: noStateCommands,
};
