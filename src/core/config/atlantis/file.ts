import { isGlob } from "../../paths/globs.ts";
import { upwardsFrom } from "../../paths/paths.ts";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { rejectRepeats } from "../listed-roots.ts";
import type { ListedRoot, RepoConfig } from "../repo-config.ts";
import type { StepConfig } from "../repo-schema.ts";
import { placeOf, validate } from "../yaml.ts";
import { readYaml } from "../yaml-document.ts";
import { notesOn } from "./notes.ts";
import { type Meaning, meaningOf } from "./project.ts";
import { type AtlantisFile, atlantisSchema, type Project } from "./schema.ts";
import { type Translated, translateWorkflow } from "./workflow.ts";

const maxWorkflowText = 1_000_000;

/** `settings` with the roots of an atlantis.yaml. */
export function parseAtlantisFile(bytes: Uint8Array, file: string, settings: RepoConfig): RepoConfig {
  const document = readYaml(bytes, { file, isVerbatim: true });
  const atlantis = validate(document, atlantisSchema);

  const translate = translator(atlantis, file);
  const projects = atlantis.projects.map((project, index) => {
    const { steps = [], ...meaning } = meaningOf(project, translate(project), {
      file,
      line: document.lineOf(["projects", index]),
    });
    const root: ListedRoot = {
      dir: project.dir,
      name: project.name,
      workspace: project.workspace,
      varFiles: [],
      backendConfig: [],
      ...meaning,
      after: project.depends_on,
      orderGroup: Number(project.execution_order_group ?? 0),
      isOptIn: false,
      watch: project.autoplan.when_modified?.map(relativeGlob) ?? [],
      autoplan: project.autoplan.enabled,
      branch: project.branch?.slice(1, -1),
      place: placeOf(document, ["projects", index]),
      afterPlace: placeOf(document, ["projects", index, "depends_on"]),
    };
    return { root, steps };
  });
  const roots = projects.map(({ root }) => root);
  // Atlantis lets projects for different branches share a name.
  for (const sameBranch of Map.groupBy(roots, ({ branch }) => branch).values()) rejectRepeats(sameBranch);

  const steps = stepsOf(projects, settings.steps);
  const { mode, ignore_paths } = atlantis.autodiscover;
  return {
    ...settings,
    files: [...settings.files, file],
    roots,
    steps: [...settings.steps, ...steps],
    findsRoots: mode === "enabled" || (mode === "auto" && roots.length === 0),
    ignore: [...settings.ignore, ...ignore_paths],
    atlantis: notesOn(atlantis, roots, steps),
  };
}

/** Reads each workflow once for all projects that it cannot tell apart. */
function translator({ workflows }: AtlantisFile, file: string): (project: Project) => Translated | undefined {
  const known = new Map(
    Object.entries(workflows).map(([name, workflow]) => {
      const text = JSON.stringify([workflow.plan, workflow.apply]);
      const [usesName, usesDir] = ["PROJECT_NAME", "REPO_REL_DIR"].map((variable) => text.includes(variable));
      return [name, { workflow, size: text.length, usesName, usesDir, readings: new Map<string, Translated>() }];
    }),
  );
  let total = 0;
  return (project) => {
    const entry = project.workflow === undefined ? undefined : known.get(project.workflow);
    if (!entry) return undefined;
    const { workspace, name, dir } = project;
    // The depth decides whether a path leaves the repository.
    const key = JSON.stringify([workspace, entry.usesName && name, entry.usesDir ? dir : upwardsFrom(dir).length]);
    const earlier = entry.readings.get(key);
    if (earlier) return earlier;
    total += entry.size;
    if (total > maxWorkflowText) {
      const reason = md`Counted once for each project that fills them in differently, the workflows in ${file} have over ${maxWorkflowText} characters.`;
      throw new UserError(reason, { next: md`Shorten them.` });
    }
    const reading = translateWorkflow(entry.workflow, project);
    entry.readings.set(key, reading);
    return reading;
  };
}

/** One step for each distinct check, under a name that is not taken. */
function stepsOf(
  projects: readonly { root: ListedRoot; steps: NonNullable<Meaning["steps"]> }[],
  own: readonly StepConfig[],
): StepConfig[] {
  const selectorOf = selectors(projects.map(({ root }) => root));
  const uses = projects.flatMap(({ root, steps }) => {
    const selector = steps.length > 0 ? selectorOf(root) : "";
    return steps.map((step) => ({ step, selector }));
  });
  const taken = new Set(own.map(({ name }) => name));
  const counts = new Map<string, number>();
  return [...Map.groupBy(uses, ({ step }) => JSON.stringify(step)).values()].flatMap((alike) => {
    const step = alike[0]?.step;
    if (!step) return [];
    let [name, count] = [step.name, counts.get(step.name) ?? 1];
    while (taken.has(name)) name = `${step.name}-${++count}`;
    taken.add(name);
    counts.set(step.name, count);
    return [{ ...step, name, roots: [...new Set(alike.map(({ selector }) => selector))], files: [] }];
  });
}

/** A root's name where that is sure, and otherwise its directory, which can only make a step run for more. */
function selectors(roots: readonly ListedRoot[]): (root: ListedRoot) => string {
  const nameOf = ({ name, dir, workspace }: ListedRoot): string => name ?? `${dir}:${workspace}`;
  const byName = Map.groupBy(roots, nameOf);
  const byDir = Map.groupBy(roots, ({ dir }) => dir);
  // A PR's own file is read too, so no glob is run here.
  const globStarts = [...byDir.keys()].filter(isGlob).map((glob) => glob.slice(0, glob.search(/[*?[{]/)));
  return (root) => {
    const isShared = byDir.get(root.dir)?.some((other) => other !== root && other.branch === root.branch);
    const isNamed = root.name !== undefined || (isShared && !globStarts.some((start) => root.dir.startsWith(start)));
    return isNamed && !isGlob(root.dir) && byName.get(nameOf(root))?.length === 1 ? nameOf(root) : root.dir;
  };
}

/** Atlantis joins each pattern to the project's directory, even one that starts with a slash. */
function relativeGlob(glob: string): string {
  return glob.trim().replace(/^(!?)\/+/, "$1");
}
