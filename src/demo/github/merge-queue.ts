import { git } from "../git.ts";
import { ApiError } from "./call.ts";
import { announce, announceIssue } from "./events.ts";
import { branchTip, commitsIn, noCommit } from "./history.ts";
import { commitMerge, markMerged, tryMerge, unmetProtection, unmetStatuses } from "./merging.ts";
import { refMoved } from "./pushes.ts";
import { type Account, accountOf, type Pull, type QueueEntry, type Repo, type Site } from "./site.ts";
import { eventsOf } from "./views/accounts.ts";

const queueLogin = "github-merge-queue[bot]";

export async function enqueue(site: Site, pull: Pull, by: Account, expectedHead?: string): Promise<void> {
  if (expectedHead && expectedHead !== pull.head.sha)
    throw new ApiError(422, "Pull request expected head oid does not match the current head oid");
  const unmet = unmetProtection(site, pull);
  if (unmet) throw new ApiError(422, `Pull request ${unmet}`);
  if (pull.isDraft || !(await tryMerge(pull))) throw new ApiError(422, "Pull request is not mergeable");
  if (pull.repo.mergeQueue.some((entry) => entry.pull === pull))
    throw new ApiError(422, "Pull request is already in the queue");
  pull.repo.mergeQueue.push({ pull, head: pull.head.sha, by });
  announceIssue(site, pull, { action: "enqueued", by });
}

export async function dequeue(
  site: Site,
  pull: Pull,
  reason: "MANUAL" | "CI_FAILURE" | "MERGE_CONFLICT",
): Promise<void> {
  const entry = pull.repo.mergeQueue.find((one) => one.pull === pull);
  if (!entry) return;
  await leave(site, entry, "dequeued");
  announceIssue(site, pull, { action: "dequeued", by: accountOf(site, queueLogin), reason });
}

/** Gives each entry its group, merges those at the front that have passed, and drops those that have failed. */
export async function advanceQueue(site: Site, repo: Repo): Promise<void> {
  const lastGroups = new Map<string, string>();
  for (const entry of repo.mergeQueue) {
    const { pull } = entry;
    const ahead = lastGroups.get(pull.base.ref);
    const parent = ahead ?? (await branchTip(repo, pull.base.ref));
    const isGone = pull.closedAt !== null || pull.head.sha !== entry.head;
    if (!isGone && entry.group?.parent !== parent) await regroup(site, entry, parent);

    const { group } = entry;
    const unmet = group ? unmetStatuses(site, pull, group.sha) : [];
    if (isGone || !group) await dequeue(site, pull, isGone ? "MANUAL" : "MERGE_CONFLICT");
    else if (unmet.some(({ state }) => state === "failure" || state === "error"))
      await dequeue(site, pull, "CI_FAILURE");
    else if (ahead || unmet.length > 0) lastGroups.set(pull.base.ref, group.sha);
    else {
      await markMerged(site, pull, { before: group.parent, after: group.sha, by: accountOf(site, queueLogin) });
      await leave(site, entry, "merged");
    }
  }
}

async function leave(site: Site, entry: QueueEntry, reason: "merged" | "dequeued"): Promise<void> {
  const { repo } = entry.pull;
  repo.mergeQueue = repo.mergeQueue.filter((other) => other !== entry);
  await moveGroup(site, entry, { action: "destroyed", reason });
}

async function regroup(site: Site, entry: QueueEntry, parent: string | undefined): Promise<void> {
  const { pull } = entry;
  await moveGroup(site, entry, { action: "destroyed", reason: "invalidated" });
  const trial = await tryMerge(pull, parent);
  const message = `${pull.title} (#${pull.number})`;
  const sha = trial && (await commitMerge(pull, trial, { method: "squash", message, as: entry.by.login }));
  const ref = `refs/heads/gh-readonly-queue/${pull.base.ref}/pr-${pull.number}-${parent}`;
  entry.group = trial && sha ? { ref, sha, parent: trial.base } : undefined;
  await moveGroup(site, entry, { action: "checks_requested" });
}

/** Makes or deletes a group's branch, which is a push like any other. */
async function moveGroup(
  site: Site,
  { pull, group, by }: QueueEntry,
  fields: { action: string; reason?: string },
): Promise<void> {
  if (!group) return;
  const { repo } = pull;
  const [before, after] = fields.action === "destroyed" ? [group.sha, noCommit] : [noCommit, group.sha];
  await git(repo.gitDir, ["update-ref", group.ref, after]);
  await refMoved(site, repo, { ref: group.ref, before, after, by: accountOf(site, queueLogin) });

  const [commit] = await commitsIn(repo, ["--max-count=1", group.sha]);
  if (!commit || !eventsOf(site).includes("merge_group")) return;
  const { sha: id, tree: tree_id, message, author, committer } = commit;
  const merge_group = {
    head_sha: id,
    head_ref: group.ref,
    base_sha: group.parent,
    base_ref: `refs/heads/${pull.base.ref}`,
    head_commit: { id, tree_id, message, timestamp: committer.date, author, committer },
  };
  announce(site, "merge_group", { repo, sender: by }, { ...fields, merge_group });
}
