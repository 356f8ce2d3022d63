import { onBranch } from "../../core/config/listed-roots.ts";
import type { RepoConfig } from "../../core/config/repo-config.ts";
import { type Root, valuesOf } from "../../core/model/root.ts";
import type { Tree } from "../../core/model/tree.ts";
import { describeRoot } from "../../core/roots/describe.ts";
import type { Discovery, RootFacts } from "../../core/roots/discovery.ts";
import { pathRules } from "../../core/paths/globs.ts";
import { locateRoots, missingDir } from "../../core/roots/locate.ts";
import { findPredecessors } from "../../core/roots/order.ts";
import { takeSnapshot } from "../../core/roots/snapshot.ts";
import { withDependencies } from "../../core/roots/terragrunt/dependencies.ts";
import { findUnplannable, type UnplannableFacts } from "../../core/roots/unplannable.ts";
import { md, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { readContents } from "./contents.ts";
import { surveyTerragrunt } from "./terragrunt.ts";
import { finishInTurns, takingTurns } from "./turns.ts";

const maxProblems = 10;
/** Roots that all call the same long chain of modules multiply. */
const maxInputs = 1_000_000;

/** With `baseBranch`, an Atlantis project whose `branch` does not match it is left out. */
export async function discoverRoots(
  tree: Tree,
  config: RepoConfig,
  { baseBranch }: { baseBranch?: string } = {},
): Promise<Discovery> {
  const snapshot = takeSnapshot(await readContents(tree, config));
  const survey = await surveyTerragrunt(tree, snapshot);
  const onThisBranch = baseBranch === undefined ? config : onBranch(config, baseBranch);
  const located = await finishInTurns(withDependencies(survey, locateRoots(survey, onThisBranch)));
  const predecessors = findPredecessors(located);

  let inputCount = 0;
  const count = (inputs: number): void => {
    inputCount += inputs;
    if (inputCount <= maxInputs) return;
    const next = md`Put the roots that leadline need not plan under ${"ignore"}.`;
    throw new UserError(md`Together, the roots use modules and files more than ${maxInputs} times.`, { next });
  };
  const unplannable: UnplannableFacts[] = [];
  for await (const found of takingTurns(findUnplannable(survey, config.branches ? config : onThisBranch, located))) {
    unplannable.push(found);
    count(found.inputs.length + (found.shared?.length ?? 0));
  }

  const { downloadsEngines } = config;
  const roots: Root[] = [];
  const facts = new Map<string, RootFacts>();
  const problems = new Set<Text>();
  for await (const root of takingTurns(located)) {
    const { names = [], problem } = predecessors.get(root) ?? {};
    const shown = problems.size < maxProblems && (missingDir(snapshot, root) ?? problem);
    if (shown) problems.add(shown);
    if (!root.isPresent) continue;

    const { dir, name, workspace, varFiles, backendConfig, isOptIn, driver, stack } = root;
    const driven = { ...(driver && { driver }), ...(stack !== undefined && { stack }) };
    const described = describeRoot(survey, { ...root, refusal: root.refusal ?? problem, downloadsEngines });
    roots.push({
      dir,
      name,
      workspace,
      varFiles,
      backendConfig,
      after: [...names],
      isOptIn,
      ...driven,
      ...valuesOf(root),
    });
    facts.set(name, { ...described, uses: root.uses });
    count(described.inputs.length + (root.uses?.length ?? 0));
  }
  const traces = [...survey.stacks, ...survey.units.values()].flatMap((each) => each.traces);
  const flawed = [...snapshot.modules.values(), ...traces].flatMap((each) => each.flaws);
  const flaws = [...new Map(flawed.map((flaw) => [flaw.path, flaw])).values()];
  const terragrunt = { paths: survey.paths, sources: survey.sources };
  const [ignore, moduleDirs] = [pathRules(".", config.ignore), new Set(snapshot.modules.keys())];
  return { roots, facts, problems: [...problems], flaws, ignore, unplannable, moduleDirs, terragrunt };
}

/** The discovery with one root looked at again, in a tree that now has more of its files. */
export async function rediscoverRoot(tree: Tree, config: RepoConfig, known: Discovery, root: Root): Promise<Discovery> {
  const last = known.facts.get(root.name);
  if (!last) return known;
  const survey = await surveyTerragrunt(tree, takeSnapshot(await readContents(tree, config)));
  const unit = root.driver && (survey.units.get(root.dir) ?? survey.pieces.get(root.dir));
  const facts = describeRoot(survey, { ...root, ...last, unit, watch: [], pin: last.engine.pin });
  return { ...known, facts: new Map(known.facts).set(root.name, { ...facts, watch: last.watch, uses: last.uses }) };
}
