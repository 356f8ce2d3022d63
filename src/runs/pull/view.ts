import { readConfigEdits } from "../../adapters/repo-files/config.ts";
import { discoverRoots } from "../../adapters/repo-files/discover.ts";
import type { Pull } from "../../core/model/pull.ts";
import { checkOwnersEdits } from "../../core/owners/edits.ts";
import type { Discovery } from "../../core/roots/discovery.ts";
import { globMatcher } from "../../core/roots/globs.ts";
import { withProposedRoots } from "../../core/roots/proposed.ts";
import { md, series, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { type Job, NotYet, requireCurrentName } from "../job.ts";
import { loadRules, type Rules } from "../rules.ts";

/** A tree that can be planned, and the rules that go with it. */
export type Source = { rules: Rules; tree: string; before: Discovery; after: Discovery };

/** A PR as it stands now. `tree` is the PR merged into today's base, or that base's tip once it is merged. */
export type View = Source & {
  pull: Pull;
  base: string;
  /** What the PR's own diff is measured from. */
  diffBase: string;
  diff: Record<string, string>;
  paths: string[];
  /** Every path before and after. */
  files: string[];
  /** Whether its base branch is one that leadline handles. */
  isManaged: boolean;
  /** Set if it does not merge. `tree` is then its head. */
  conflict?: Text;
  /** The config files that it changes. */
  configPaths: string[];
  /** What it would break in the config or an OWNERS file. */
  badEdits: Text[];
};

export async function readPull(job: Job): Promise<Pull> {
  const { repo, number } = job.run.ref;
  const pull = await job.forge.repo(repo).pull(number, { isNew: true });
  if (!pull) throw new UserError(md`GitHub does not show leadline this PR.`, { next: md`Check the App's access.` });
  requireCurrentName(job, pull.repository);
  return pull;
}

export async function loadView(job: Job, pull: Pull): Promise<View> {
  const wanted = { branches: [pull.baseBranch], pull: pull.number };
  const { rules, tips } = await loadRules(job, pull.repository, wanted);
  const { mirror, config } = rules;
  if (pull.state === "open" && tips.pull !== pull.head) throw new NotYet("The PR's head is moving.");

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
  const isHandled = config.branches
    ? globMatcher(config.branches)
    : (name: string) => name === pull.repository.defaultBranch;
  return {
    rules,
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
    isManaged: tip !== undefined && isHandled(pull.baseBranch),
    configPaths: edits.paths,
    badEdits: [...edits.problems, ...(await checkOwnersEdits(afterTree, edited))],
  };
}

/** Why nothing of this PR can be planned. */
export function stoppersOf({ rules, conflict }: View): Text[] {
  return [rules.configError, conflict].filter((problem) => problem !== undefined);
}

async function combineWithBase(
  { mirror }: Rules,
  pull: Pull,
  base: string,
): Promise<Pick<View, "diffBase" | "tree" | "conflict">> {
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
