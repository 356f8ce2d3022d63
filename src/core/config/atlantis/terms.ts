import { compile, isGlob } from "../../paths/globs.ts";
import { md, type Text } from "../../text/text.ts";
import type { ListedRoot } from "../repo-config.ts";

/** What a project's meaning still depends on: the files in its directory. */
export type Terms = {
  /** What tofu works in. Only Atlantis's own plan step selects the workspace that the project names. */
  workspace: string;
  takesWorkspaceVars: boolean;
  /** The project's own, which it may lack. */
  name?: string;
  /** Its `extra_args` have a variable filled in that Atlantis leaves empty. */
  fillsIn?: boolean;
  /** Where the directory is a Terragrunt unit. */
  asUnit: { workspace: string } | { refusal: Text };
  /** The project's `dir`, where it plans that unit alone and so cannot stand for those below it. */
  onlyAt?: string;
  /** Refusals. */
  unlessUnit?: Text;
  ifLocked?: Text;
};

const defaultWhenModified = ["**/*.tf*", "**/*.tofu", "**/*.tofu.json", "**/terragrunt.hcl", "**/.terraform.lock.hcl"];

/** What else Atlantis tells a command. These differ from run to run, or from server to server. */
const runVariables =
  /^(ATLANTIS_(TERRAFORM_(VERSION|DISTRIBUTION)|PR_\w+)|(BASE|HEAD)_(BRANCH_NAME|REPO_(NAME|OWNER))|HEAD_COMMIT|PULL_(NUM|URL|AUTHOR)|USER_NAME|DIR|(PLAN|SHOW)FILE)$/;

/** Terragrunt ran in a `run` step, where its `get_env` found Atlantis's variables. */
function withVariables<Listed extends ListedRoot>(root: Listed, read: readonly string[]): Listed {
  const wanted = read.filter((name) => !Object.hasOwn(root.env ?? {}, name));
  const missing = wanted.find((name) => runVariables.test(name));
  if (missing !== undefined) {
    const refusal = md`The unit ${root.dir} is refused: it reads ${missing}, which only Atlantis sets. Write the value out, or give the variable a fixed ${"value"} in an ${"env"} step of its workflow.`;
    return { ...root, refusal: root.refusal ?? refusal };
  }
  const known = { WORKSPACE: root.workspace, PROJECT_NAME: root.terms?.name ?? "", REPO_REL_DIR: root.dir };
  const given = Object.entries(known).filter(([name]) => wanted.includes(name));
  return given.length === 0 ? root : { ...root, env: { ...root.env, ...Object.fromEntries(given) } };
}

/**
 * A root under Atlantis's file, listed or found, once its directory is known. `has` takes a path from there, and
 * `variables` are those that its unit reads.
 */
export function settleTerms<Listed extends ListedRoot>(
  listed: Listed,
  { isUnit, has, variables }: { isUnit: boolean; has: (file: string) => boolean; variables: readonly string[] },
): Listed {
  const root = withVariables(listed, variables);
  const { terms } = root;
  const { onlyAt = root.dir } = terms ?? {};
  const isItsUnit = isUnit && (onlyAt === root.dir || (isGlob(onlyAt) && compile(onlyAt)(root.dir)));
  const asUnit: { workspace?: string; refusal?: Text } = (isItsUnit && terms?.asUnit) || {};
  const workspace = asUnit.workspace ?? terms?.workspace ?? root.workspace;
  const refusal =
    root.refusal ??
    (isItsUnit ? asUnit.refusal : terms?.unlessUnit) ??
    (terms?.ifLocked && has(".terraform.lock.hcl") ? terms.ifLocked : undefined);
  // What a refused project reads cannot be told from its HCL, so Atlantis's own default stands.
  const watch = refusal && root.watch.length === 0 ? defaultWhenModified : root.watch;
  const settled = { ...root, workspace, refusal, watch };
  if (isUnit || terms?.takesWorkspaceVars === false) return settled;

  // Atlantis passes this file last, if it exists.
  const file = `env/${workspace}.tfvars`;
  const passed = has(file) && { varsAt: root.varsAt ?? root.varFiles.length, varFiles: [...root.varFiles, file] };
  return { ...settled, ...passed, watch: [file, ...watch] };
}
