import { onBranch } from "../../core/config/listed-roots.ts";
import type { RepoConfig } from "../../core/config/repo-config.ts";
import { type Root, valuesOf } from "../../core/model/root.ts";
import type { Tree } from "../../core/model/tree.ts";
import { describeRoot } from "../../core/roots/describe.ts";
import type { Discovery, RootFacts } from "../../core/roots/discovery.ts";
import { pathRules } from "../../core/paths/globs.ts";
import { locateRoots, missingDir } from "../../core/roots/locate.ts";
import { findPredecessors } from "../../core/roots/order.ts";
import type { Input } from "../../core/roots/reach.ts";
import { takeSnapshot } from "../../core/roots/snapshot.ts";
import { findUnplannable, type UnplannableFacts } from "../../core/roots/unplannable.ts";
import { md, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { readContents } from "./contents.ts";
import { takingTurns } from "./turns.ts";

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
  const onThisBranch = baseBranch === undefined ? config : onBranch(config, baseBranch);
  const located = locateRoots(snapshot, onThisBranch);
  const predecessors = findPredecessors(located);

  let inputCount = 0;
  const count = (inputs: readonly Input[]): void => {
    inputCount += inputs.length;
    if (inputCount <= maxInputs) return;
    const next = md`Put the roots that leadline need not plan under ${"ignore"}.`;
    throw new UserError(md`Together, the roots use modules and files more than ${maxInputs} times.`, { next });
  };
  const unplannable: UnplannableFacts[] = [];
  for await (const found of takingTurns(findUnplannable(snapshot, config.branches ? config : onThisBranch, located))) {
    unplannable.push(found);
    count(found.inputs);
  }
  const terragruntDirs = new Set(unplannable.flatMap(({ name, cause }) => (cause === "terragrunt" ? [name] : [])));

  const roots: Root[] = [];
  const facts = new Map<string, RootFacts>();
  const problems = new Set<Text>();
  for await (const root of takingTurns(located)) {
    const { names = [], problem } = predecessors.get(root) ?? {};
    const shown = problems.size < maxProblems && (missingDir(snapshot, root) ?? problem);
    if (shown) problems.add(shown);
    if (!root.isPresent || terragruntDirs.has(root.dir)) continue;

    const { dir, name, workspace, varFiles, backendConfig, isOptIn } = root;
    const described = describeRoot(snapshot, { ...root, refusal: root.refusal ?? problem });
    roots.push({ dir, name, workspace, varFiles, backendConfig, after: [...names], isOptIn, ...valuesOf(root) });
    facts.set(name, described);
    count(described.inputs);
  }
  const flaws = [...snapshot.modules.values()].flatMap((module) => module.flaws);
  const [ignore, moduleDirs] = [pathRules(".", config.ignore), new Set(snapshot.modules.keys())];
  return { roots, facts, problems: [...problems], flaws, ignore, unplannable, moduleDirs };
}

/** The discovery with one root looked at again, in a tree that now has more of its files. */
export async function rediscoverRoot(tree: Tree, config: RepoConfig, known: Discovery, root: Root): Promise<Discovery> {
  const last = known.facts.get(root.name);
  if (!last) return known;
  const snapshot = takeSnapshot(await readContents(tree, config));
  const facts = describeRoot(snapshot, { ...root, ...last, watch: [], pin: last.engine.pin });
  return { ...known, facts: new Map(known.facts).set(root.name, { ...facts, watch: last.watch }) };
}
