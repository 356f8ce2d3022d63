import { z } from "zod";
import type { RepoConfig } from "../config/repo-config.ts";
import { isIncluded, type PathRule, pathRules } from "../paths/globs.ts";
import { isRoot, type Located, listedRoots, plainRoot } from "./locate.ts";
import { moduleTree } from "./module-tree.ts";
import { childOf } from "../paths/paths.ts";
import { type Input, inputsOf } from "./reach.ts";
import { originOf } from "./terragrunt/files.ts";
import { stackFile } from "./terragrunt/stacks.ts";
import { stackInputs, unitInputs } from "./terragrunt/inputs.ts";
import { type Survey, unitName } from "./terragrunt/survey.ts";

export const causeSchema = z.enum([
  /** A stack whose units cannot all be told, or a file of Terragrunt's that no unit is known to use. */
  "terragrunt",
  /** A unit that its own config takes out of Terragrunt's runs. */
  "excluded",
  /** A directory with a backend or a state file that the config leaves out. */
  "unlisted",
  /** The config lists it, and its files are in another language. */
  "no-hcl",
  /** Only the PR's own config lists it. */
  "new-entry",
  /** The PR's own config gives a root other settings. */
  "changed-entry",
  /** A var file or backend config that no root is given. */
  "unused-settings",
  /** HCL that no root uses, and that cannot be read to see whether it is one. */
  "unreadable",
]);
export type Cause = z.infer<typeof causeSchema>;

/** Infrastructure that leadline cannot plan. `name` is a directory, a file, or a name from the PR's config. */
export type Unplannable = { name: string; dir: string; cause: Cause };

/** `shared` counts only for a change that reaches no root. */
export type UnplannableFacts = Unplannable & { inputs: Input[]; shared?: Input[]; watch: PathRule[] };

/** `located` are the roots on this base branch. `config` also has those of any other that leadline may handle. */
export function* findUnplannable(
  survey: Survey,
  config: RepoConfig,
  located: readonly Located[],
): Generator<UnplannableFacts> {
  const ignore = pathRules(".", config.ignore);
  const isIgnored = (path: string): boolean => isIncluded(ignore, path) === true;
  const byDir = Map.groupBy(located, ({ dir }) => dir);
  const seen = new Set<string>();
  for (const { name, dir, cause, inputs, shared } of candidates(survey, config, byDir)) {
    if (seen.has(name) || isIgnored(name) || isIgnored(dir)) continue;
    seen.add(name);
    const globs = byDir.get(name)?.flatMap(({ watch }) => watch) ?? [];
    yield { name, dir, cause, inputs: inputs(), shared: shared?.(), watch: pathRules(dir, globs) };
  }
}

type Candidate = Unplannable & { inputs: () => Input[]; shared?: () => Input[] };

function* candidates(survey: Survey, config: RepoConfig, byDir: ReadonlyMap<string, Located[]>): Generator<Candidate> {
  const { snapshot } = survey.files;
  const listedDirs = new Set(listedRoots(survey, config).map(({ dir }) => dir));
  const isLeftOut = (dir: string): boolean => !byDir.has(dir) && !listedDirs.has(dir);
  const asModule = (dir: string): Input[] => inputsOf(snapshot, plainRoot(dir), moduleTree(snapshot, dir), []);
  const asFolder = (dir: string): Input[] => (dir === "." ? [] : [{ kind: "guess", path: dir, ending: "" }]);
  const directory = (dir: string, cause: Cause, inputs: () => Input[]): Candidate => ({
    name: dir,
    dir,
    cause,
    inputs,
  });

  for (const { dir, traces } of survey.stacks.filter(({ isComplete }) => !isComplete)) {
    yield { name: childOf(dir, stackFile), dir, cause: "terragrunt", inputs: () => stackInputs(survey.files, traces) };
  }
  for (const unit of survey.units.values().filter(({ dir }) => isLeftOut(dir))) {
    const { dir, engine, isExcluded } = unit;
    const place = { name: unitName(dir), dir };
    // What an excluded unit shares with others is meant for those.
    const own = (): Input[] => [
      { kind: "read", path: originOf(survey.files, engine.path) },
      ...asModule(dir),
      ...asFolder(dir),
    ];
    const all = (): Input[] => unitInputs(unit, survey.moduleAt);
    if (isExcluded) yield { ...place, cause: "excluded", inputs: own, shared: all };
    else yield { ...place, cause: "unlisted", inputs: all };
  }
  for (const module of snapshot.modules.values()) {
    const { dir } = module;
    const hasState = isRoot(snapshot, module) || snapshot.entries.has(childOf(dir, "terraform.tfstate"));
    if (hasState && isLeftOut(dir) && !survey.filledIn.has(dir)) yield directory(dir, "unlisted", () => asModule(dir));
  }
  for (const [dir, roots] of byDir) {
    const isForeign = snapshot.folders.has(dir) && !roots.some(({ isPresent }) => isPresent);
    if (isForeign) yield directory(dir, "no-hcl", () => asFolder(dir));
  }
}
