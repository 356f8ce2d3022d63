import type { EnginePin } from "../../model/root.ts";
import { join, md, series, type Text } from "../../text/text.ts";
import type { ListedRoot } from "../repo-config.ts";
import type { Project } from "./schema.ts";
import type { Need, Translated, Translation } from "./workflow.ts";

/** What a project's workflow and engine make of its root. */
export type Meaning = Partial<Translation["settings"]> &
  Pick<ListedRoot, "refusal" | "terms" | "pin"> & { steps?: Translation["steps"] };

type Place = { file: string; line: number };

const copyWorkflow = md`Copy the workflow from the server's config into that file.`;
const onServer = { reason: md`a definition that only the Atlantis server has`, next: copyWorkflow };

/** `translation` is missing where the file does not define the workflow that the project names. */
export function meaningOf(project: Project, translation: Translated | undefined, place: Place): Meaning {
  const refuse = (...needs: Need[]): Text => refusalOf(project, needs, place);
  if (!translation) return { pin: pinOf(project, place.file), ...byServer(project, refuse) };

  if ("needs" in translation) return { refusal: refuse(...translation.needs) };
  const { settings, planner, engine, upgrades, fillsIn, steps } = translation;
  const { workspace, ...values } = settings;
  const pin = pinOf(project, place.file, engine);
  if (engine?.kind && pin?.kind !== engine.kind) {
    const reason = md`${engine.kind} although ${"terraform_distribution"} names the other`;
    return { refusal: refuse({ reason, next: md`Make them agree.` }) };
  }
  const noUnit = { reason: md`Terragrunt where there is no unit`, next: md`Give the project a unit's directory.` };
  const bare = { reason: md`to plan a Terragrunt unit without Terragrunt`, next: md`Run ${"terragrunt"} in it.` };
  const upgrade = {
    reason: md`the argument ${"-upgrade"} to ${"init"}, which overrides the lock file`,
    next: md`Remove the argument, and commit upgrades to the lock file.`,
  };
  const terms = {
    workspace,
    name: project.name,
    fillsIn,
    takesWorkspaceVars: planner === "built-in",
    ...(planner === "terragrunt"
      ? { asUnit: { workspace }, onlyAt: project.dir, unlessUnit: refuse(noUnit) }
      : { asUnit: { refusal: refuse(bare) } }),
    // With no lock file, every init takes the newest providers.
    ifLocked: upgrades ? refuse(upgrade) : undefined,
  };
  return { ...values, pin, terms, steps };
}

/** The server's default is taken to be the usual workflow for the directory, and so is its `terragrunt` for a unit. */
function byServer({ name, workflow, workspace, dir }: Project, refuse: (need: Need) => Text): Meaning {
  const isDefault = workflow === undefined || workflow === "default";
  if (!isDefault && workflow !== "terragrunt") return { refusal: refuse(onServer) };
  // terragrunt-atlantis-config names a workspace for each directory only so that Atlantis plans them side by side.
  const isGenerated = dir.includes("/") && workspace === dir.replace(/[^\w-]+/g, "_");
  const reason = md`the server's definition to tell whether Terragrunt selects the workspace ${workspace}`;
  const asUnit =
    workspace === "default" || isGenerated
      ? { workspace: "default" }
      : { refusal: refuse({ reason, next: copyWorkflow }) };
  return {
    terms: { workspace, name, takesWorkspaceVars: true, asUnit, unlessUnit: isDefault ? undefined : refuse(onServer) },
  };
}

function refusalOf({ name, dir, workflow = "default" }: Project, needs: readonly Need[], { file, line }: Place): Text {
  const distinct = (texts: Text[]): Text[] => [...new Map(texts.map((text) => [text.plain, text])).values()];
  const reasons = series(distinct(needs.map(({ reason }) => reason)), { max: 4 });
  const advice = join(distinct(needs.map(({ next }) => next)).slice(0, 4), " ");
  return md`The project ${name ?? dir} (${file} line ${line}) is refused: its workflow ${workflow} needs ${reasons}. ${advice} Until then, handle the project by hand and ${"/waive"} it.`;
}

/** `called` is what the workflow's own command names. */
function pinOf(project: Project, file: string, called: Translation["engine"] = {}): EnginePin | undefined {
  const { terraform_distribution: distribution } = project;
  const version = called.version ?? project.terraform_version;
  if (distribution) return { file, version, kind: distribution === "opentofu" ? "tofu" : distribution };
  // As for Atlantis's own steps, tofu will do on a server that has no Terraform.
  if (called.kind) return { file, version, kind: called.kind, allowsTofu: called.kind === "terraform" };
  return version ? { file, version } : undefined;
}
