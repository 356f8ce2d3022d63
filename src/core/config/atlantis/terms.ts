import { compile, isGlob } from "../../paths/globs.ts";
import type { Text } from "../../text/text.ts";
import type { ListedRoot } from "../repo-config.ts";

/** What a project's meaning still depends on: the files in its directory. */
export type Terms = {
  /** What tofu works in. Only Atlantis's own plan step selects the workspace that the project names. */
  workspace: string;
  takesWorkspaceVars: boolean;
  /** Where the directory is a Terragrunt unit. */
  asUnit: { workspace: string } | { refusal: Text };
  /** The project's `dir`, where it plans that unit alone and so cannot stand for those below it. */
  onlyAt?: string;
  /** Refusals. */
  unlessUnit?: Text;
  ifLocked?: Text;
};

const defaultWhenModified = ["**/*.tf*", "**/*.tofu", "**/*.tofu.json", "**/terragrunt.hcl", "**/.terraform.lock.hcl"];

/** A root under Atlantis's file, listed or found, once its directory is known. `has` takes a path from there. */
export function settleTerms<Listed extends ListedRoot>(
  root: Listed,
  { isUnit, has }: { isUnit: boolean; has: (file: string) => boolean },
): Listed {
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
