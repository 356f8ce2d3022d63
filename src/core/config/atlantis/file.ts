import type { EnginePin } from "../../model/root.ts";
import { md, series, type Text } from "../../text/text.ts";
import { rejectRepeats } from "../listed-roots.ts";
import type { ListedRoot, RepoConfig } from "../repo-config.ts";
import { placeOf, validate } from "../yaml.ts";
import { readYaml } from "../yaml-document.ts";
import { notesOn } from "./notes.ts";
import { type AtlantisFile, atlantisSchema, type Project } from "./schema.ts";
import { type Translation, translateWorkflow } from "./workflow.ts";

/** `settings` with the roots of an atlantis.yaml. */
export function parseAtlantisFile(bytes: Uint8Array, file: string, settings: RepoConfig): RepoConfig {
  const document = readYaml(bytes, { file, isVerbatim: true });
  const atlantis = validate(document, atlantisSchema);

  const roots = atlantis.projects.map((project, index): ListedRoot => {
    const { varFiles, backendConfig, needs } = translate(project, atlantis);
    const line = document.lineOf(["projects", index]);
    const refusal = needs.length > 0 ? refusalOf(project, needs, md`${file} line ${line}`) : undefined;
    return {
      dir: project.dir,
      name: project.name,
      workspace: project.workspace,
      varFiles,
      backendConfig,
      after: project.depends_on,
      orderGroup: Number(project.execution_order_group ?? 0),
      isOptIn: false,
      // What a refused project reads cannot be told from its HCL, so Atlantis's own default stands.
      watch: project.autoplan.when_modified?.map(relativeGlob) ?? (refusal ? defaultWhenModified : []),
      autoplan: project.autoplan.enabled,
      branch: project.branch?.slice(1, -1),
      pin: pinOf(project, file),
      refusal,
      place: placeOf(document, ["projects", index]),
      afterPlace: placeOf(document, ["projects", index, "depends_on"]),
    };
  });
  // Atlantis lets projects for different branches share a name.
  for (const sameBranch of Map.groupBy(roots, ({ branch }) => branch).values()) rejectRepeats(sameBranch);

  const { mode, ignore_paths } = atlantis.autodiscover;
  return {
    ...settings,
    files: [...settings.files, file],
    roots,
    findsRoots: mode === "enabled" || (mode === "auto" && roots.length === 0),
    ignore: [...settings.ignore, ...ignore_paths],
    atlantis: notesOn(atlantis, roots),
  };
}

const defaultWhenModified = ["**/*.tf*", "**/*.tofu", "**/*.tofu.json", "**/terragrunt.hcl", "**/.terraform.lock.hcl"];

function translate(project: Project, { workflows }: AtlantisFile): Translation {
  const name = project.workflow;
  const workflow = name !== undefined && Object.hasOwn(workflows, name) ? workflows[name] : undefined;
  if (workflow) return translateWorkflow(workflow, project);
  const isBuiltIn = name === undefined || name === "default";
  return {
    varFiles: [],
    backendConfig: [],
    needs: isBuiltIn ? [] : [md`a definition that only the Atlantis server has`],
  };
}

function refusalOf({ name, dir, workflow = "" }: Project, needs: readonly Text[], place: Text): Text {
  const distinct = [...new Map(needs.map((need) => [need.plain, need])).values()];
  const reason = md`The project ${name ?? dir} (${place}) is refused: its workflow ${workflow} needs ${series(distinct, { max: 4 })}.`;
  return md`${reason} leadline runs only ${"init"}, ${"plan"} and ${"apply"}, with ${"-var-file"} and ${"-backend-config"}. Write the workflow in that file with only those, or handle the project by hand and ${"/waive"} it.`;
}

/** Atlantis joins each pattern to the project's directory, even one that starts with a slash. */
function relativeGlob(glob: string): string {
  return glob.trim().replace(/^(!?)\/+/, "$1");
}

function pinOf(
  { terraform_distribution: distribution, terraform_version: version }: Project,
  file: string,
): EnginePin | undefined {
  if (!distribution && !version) return undefined;
  return { file, version, kind: distribution === "opentofu" ? "tofu" : distribution };
}
