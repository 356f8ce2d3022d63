import type { Mirror } from "../../adapters/git/mirror.ts";
import { readHistory } from "../../adapters/store/history.ts";
import { hasBegunApplying } from "../../core/record/run.ts";
import { isApiBehind, mayRefBeAhead } from "../../core/record/lag.ts";
import { readConfigEdits } from "../../adapters/repo-files/config.ts";
import { discoverRoots } from "../../adapters/repo-files/discover.ts";
import type { Pull } from "../../core/model/pull.ts";
import { checkOwnersEdits } from "../../core/owners/edits.ts";
import { globMatcher } from "../../core/paths/globs.ts";
import { withProposedRoots } from "../../core/roots/proposed.ts";
import { md, series } from "../../core/text/text.ts";
import { type Job, NotYet } from "../job.ts";
import { loadRules, type RepoRules, withTeamMembers } from "../rules.ts";
import type { PullContext, PullTrees } from "./context.ts";
import { rulesForRepair } from "./drift-issue.ts";

/** With their pauses, these take about two minutes. */
const maxLagTries = 8;

/** What a drift issue plans. */
export async function readDefaultBranch(job: Job, pull: Pull): Promise<PullTrees> {
  const { rules } = await loadRules(job, pull.repository);
  const { commit, config } = rules;
  const tree = await rules.mirror.tree(commit);
  const discovery = await discoverRoots(tree, config, { baseBranch: pull.baseBranch });
  return {
    rules: rulesForRepair(rules),
    pull,
    base: commit,
    diffBase: commit,
    tree: commit,
    diff: {},
    paths: [],
    before: discovery,
    after: discovery,
    files: [...tree.entries.keys()],
    isManaged: config.drift.repair && isHandled(rules, pull.baseBranch),
    configPaths: [],
    badEdits: [],
  };
}

function isHandled({ config, repository }: RepoRules, branch: string): boolean {
  return config.branches ? globMatcher(config.branches)(branch) : branch === repository.defaultBranch;
}

export async function readTrees(job: Job, pull: Pull): Promise<PullTrees> {
  const wanted = { branches: [pull.baseBranch], pull: pull.number, commits: [pull.head] };
  const { rules, tips } = await loadRules(job, pull.repository, wanted);
  const { mirror, config } = rules;
  if (pull.state === "open") await requireSettledHead(job, pull, { mirror, tip: tips.pull });

  const tip = tips.branches.get(pull.baseBranch);
  const base = tip ?? rules.commit;
  const { diffBase, tree, conflict } = await combineWithBase(rules, pull, base);
  const [diff, beforeTree, afterTree, landed] = await Promise.all([
    mirror.diff(diffBase, pull.head),
    mirror.tree(diffBase),
    mirror.tree(tree),
    // After a rename on the base, the PR's edit lands on a path that its own diff does not name.
    pull.state === "merged" || conflict ? [] : mirror.changedPaths(base, tree),
  ]);
  const paths = [...new Set([...Object.keys(diff), ...landed])].sort();

  const options = { baseBranch: pull.baseBranch };
  const edited = pull.state === "open" ? paths : [];
  const before = await discoverRoots(beforeTree, config, options);
  const current = await discoverRoots(afterTree, config, options);
  const { proposed, ...edits } = await readConfigEdits(afterTree, edited, config, options);
  return {
    rules: { ...rules, ownership: await withTeamMembers(rules.ownership, rules.repo, paths) },
    pull,
    base,
    diffBase,
    tree,
    diff,
    paths,
    conflict,
    before,
    after: proposed && !rules.configError ? withProposedRoots({ before, current, proposed }, edits.paths) : current,
    files: [...new Set([...beforeTree.entries.keys(), ...afterTree.entries.keys()])],
    isManaged: tip !== undefined && isHandled(rules, pull.baseBranch),
    configPaths: edits.paths,
    badEdits: [...edits.problems, ...(await checkOwnersEdits(afterTree, edited))],
  };
}

/** Where the forge's accounts of the head differ for longer than a lag lasts, the API's is taken, but not to apply. */
async function requireSettledHead(job: Job, pull: Pull, git: { mirror: Mirror; tip?: string }): Promise<void> {
  const { snapshots } = await readHistory(job.store.db, pull);
  const isRefAhead = mayRefBeAhead(pull, git.tip, snapshots);
  const isLagging = job.run.failures < maxLagTries && (isRefAhead || isApiBehind(pull, snapshots));
  const wouldApply = job.run.effect === "applies" && !hasBegunApplying(job.run);
  if (isLagging || (isRefAhead && wouldApply)) throw new NotYet("The PR's head is moving.");
  if (git.tip !== pull.head && !(await git.mirror.has(pull.head))) throw new NotYet("git does not have the PR's head.");
}

async function combineWithBase(
  { mirror }: RepoRules,
  pull: Pull,
  base: string,
): Promise<Pick<PullContext, "diffBase" | "tree" | "conflict">> {
  if (pull.state === "merged") {
    const { mergeCommit = pull.head } = pull;
    if (!(await mirror.has(mergeCommit)) || !(await mirror.isAncestor(mergeCommit, base))) {
      throw new NotYet("The base branch does not hold the PR's merge.");
    }
    const parent = mergeCommit === pull.head ? undefined : await mirror.firstParent(mergeCommit);
    return { diffBase: parent ?? pull.base, tree: base };
  }
  const merge = await mirror.merge(base, pull.head);
  if ("tree" in merge) return { diffBase: base, tree: merge.tree };
  const conflict = md`This PR has a merge conflict with ${pull.baseBranch} in ${series(merge.conflicts, { max: 5 })}. Rebase it or merge ${pull.baseBranch} into it, resolve the conflict, and push.`;
  return { diffBase: base, tree: pull.head, conflict };
}
