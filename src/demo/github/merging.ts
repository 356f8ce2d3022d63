import { git } from "../git.ts";
import { hasRole } from "./access.ts";
import { setClosed } from "./events.ts";
import { branchTip, commitsIn, mergeBase, mergedTree } from "./history.ts";
import { refMoved } from "./pushes.ts";
import type { Account, Pull, Repo, Site, Status } from "./site.ts";

const recommended = ["leadline/plan", "leadline/apply"];

function requiredStatuses(site: Site, repo: Repo, branch: string): string[] {
  return repo.requiredStatuses.get(branch) ?? (site.isStrict && branch === repo.defaultBranch ? recommended : []);
}

/** The statuses that this commit needs to get into a pull request's base, and has not passed. */
export function unmetStatuses(
  site: Site,
  { repo, base }: Pull,
  sha: string,
): { context: string; state: Status["state"] | "expected" }[] {
  return requiredStatuses(site, repo, base.ref).flatMap((context) => {
    const state =
      repo.statuses.findLast((status) => status.sha === sha && status.context === context)?.state ?? "expected";
    return state === "success" ? [] : [{ context, state }];
  });
}

/** Why branch protection holds a pull request back, if it does. */
export function unmetProtection(site: Site, pull: Pull): string | undefined {
  const [unmet] = unmetStatuses(site, pull, pull.head.sha);
  if (unmet) return `Required status check "${unmet.context}" is ${unmet.state}.`;
  const needed = pull.repo.requiredReviews.get(pull.base.ref) ?? 0;
  const verdicts = pull.reviews.filter(({ state }) => state !== "COMMENTED" && state !== "PENDING");
  const latest = new Map(verdicts.map(({ author, state }) => [author, state]));
  const approving = [...latest].filter(([by, state]) => state === "APPROVED" && hasRole(pull.repo, by, "write"));
  if (approving.length >= needed) return undefined;
  return `At least ${needed} approving ${needed > 1 ? "reviews are" : "review is"} required by reviewers with write access.`;
}

export async function markMerged(
  site: Site,
  pull: Pull,
  { before, after, by }: { before: string; after: string; by: Account },
): Promise<void> {
  const ref = `refs/heads/${pull.base.ref}`;
  // The branch moves before anyone can read that the pull request is merged.
  await git(pull.repo.gitDir, ["update-ref", ref, after]);
  pull.merge = { by, at: site.now(), sha: after };
  pull.base.sha = before;
  setClosed(site, pull, by, true);
  await refMoved(site, pull.repo, { ref, before, after, by }, "pr_merge");
}

/** The fields that GitHub works out in the background for an open pull request. Under strict, the first to ask gets none. */
export async function mergeability(site: Site, pull: Pull): Promise<object> {
  if (pull.closedAt) return {};
  const trial = await tryMerge(pull);
  const asked = pull.triedMerge;
  pull.triedMerge = `${pull.head.sha} ${trial?.base}`;
  if (site.isStrict && asked !== pull.triedMerge) return {};
  if (!trial) return { mergeable: false, mergeable_state: "dirty" };
  return {
    mergeable: true,
    mergeable_state: unmetProtection(site, pull) ? "blocked" : "clean",
  };
}

type Trial = { base: string; tree: string };

/** Onto its base branch, unless another commit is given. */
export async function tryMerge(
  { repo, head, base: { ref }, closedAt }: Pull,
  onto?: string,
): Promise<Trial | undefined> {
  const base = closedAt ? undefined : (onto ?? (await branchTip(repo, ref)));
  const tree = base && (await mergeBase(repo, base, head.sha)) && (await mergedTree(repo, base, head.sha));
  return base && tree ? { base, tree } : undefined;
}

type Authorship = { message: string; as: string };

export function commitMerge(
  pull: Pull,
  { base, tree }: Trial,
  { method, ...authorship }: Authorship & { method: string },
): Promise<string | undefined> {
  if (method === "rebase") return replay(pull, base, authorship.as);
  return commit(pull.repo, tree, method === "squash" ? [base] : [base, pull.head.sha], authorship);
}

/** A rebase without a working tree. Undefined if a commit conflicts. */
async function replay({ repo, head }: Pull, base: string, as: string): Promise<string | undefined> {
  let tip = base;
  for (const { sha, parents, message } of await commitsIn(repo, ["--no-merges", `${base}..${head.sha}`])) {
    // A stand-in for the tip that shares the commit's parent makes the merge bring over this one commit alone.
    const onto = await commit(repo, `${tip}^{tree}`, parents, { message, as });
    const tree = await mergedTree(repo, onto, sha);
    if (!tree) return undefined;
    tip = await commit(repo, tree, [tip], { message, as });
  }
  return tip;
}

function commit(repo: Repo, tree: string, parents: string[], { message, as }: Authorship): Promise<string> {
  return git(repo.gitDir, ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent]), "-m", message], { as });
}
