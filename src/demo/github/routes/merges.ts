import { z } from "zod";
import { pullOf, repoOf, writerOf } from "../access.ts";
import { ApiError, bodyOf, type Call, created, found, noContent, ok, type Reply, type Routes } from "../call.ts";
import { commitMerge, markMerged, tryMerge, unmetProtection } from "../merging.ts";
import { fullName } from "../site.ts";

export const mergeRoutes: Routes = {
  "GET /repos/{owner}/{repo}/pulls/{pull_number}/merge": (call) => found(pullOf(call).merge && noContent),

  "PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge": (call) => call.site.inTurn(() => mergePull(call)),

  // Of a branch's protection, only the required statuses and the count of reviews are kept. They bind admins too.
  "PUT /repos/{owner}/{repo}/branches/{branch}/protection": (call) => {
    const repo = repoOf(call);
    writerOf(call.caller, repo, { permission: "administration", role: "admin" });
    const { required_status_checks: asked, required_pull_request_reviews: reviews } = bodyOf(call, protection);
    const contexts = [...(asked?.contexts ?? []), ...(asked?.checks ?? []).map(({ context }) => context)];
    repo.requiredStatuses.set(call.param("branch"), contexts);
    repo.requiredReviews.set(call.param("branch"), reviews?.required_approving_review_count ?? 0);
    return ok({ url: call.url.href, enforce_admins: { url: `${call.url.href}/enforce_admins`, enabled: true } });
  },

  // Of a ruleset, only the rule that requires the merge queue is kept, for branches that are named in full.
  "POST /repos/{owner}/{repo}/rulesets": (call) => {
    const repo = repoOf(call);
    writerOf(call.caller, repo, { permission: "administration", role: "admin" });
    const { name, enforcement, conditions, rules } = bodyOf(call, ruleset);
    const hasQueue = enforcement === "active" && rules.some(({ type }) => type === "merge_queue");
    for (const ref of hasQueue ? conditions.ref_name.include : [])
      repo.queuedBranches.add(ref === "~DEFAULT_BRANCH" ? repo.defaultBranch : ref.replace(/^refs\/heads\//, ""));
    return created({ id: call.site.nextId(), name, enforcement, source_type: "Repository", source: fullName(repo) });
  },
};

const ruleset = z.object({
  name: z.string(),
  enforcement: z.enum(["disabled", "active", "evaluate"]),
  conditions: z.object({ ref_name: z.object({ include: z.array(z.string()) }) }),
  rules: z.array(z.object({ type: z.string() })),
});

const protection = z.object({
  required_status_checks: z
    .object({ contexts: z.array(z.string()).optional(), checks: z.array(z.object({ context: z.string() })).optional() })
    .nullable(),
  required_pull_request_reviews: z.object({ required_approving_review_count: z.int().optional() }).nullish(),
});

const mergeBody = z.object({
  merge_method: z.enum(["merge", "squash", "rebase"]).default("merge"),
  sha: z.string().optional(),
  commit_title: z.string().optional(),
});

const methodNames = { merge: "Merge commits", squash: "Squash merges", rebase: "Rebase merges" };

async function mergePull(call: Call): Promise<Reply> {
  const { site } = call;
  const pull = pullOf(call);
  const by = writerOf(call.caller, pull.repo, { permission: "contents", role: "write" });
  const asked = bodyOf(call, mergeBody);
  if (pull.isDraft) throw new ApiError(405, "Pull Request is still a draft");
  if (asked.sha && asked.sha !== pull.head.sha)
    throw new ApiError(409, "Head branch was modified. Review and try the merge again.");
  if (pull.repo.barredMergeMethods.has(asked.merge_method))
    throw new ApiError(405, `${methodNames[asked.merge_method]} are not allowed on this repository.`);
  if (pull.repo.queuedBranches.has(pull.base.ref))
    throw new ApiError(405, "Changes must be made through the merge queue");
  const unmet = unmetProtection(site, pull);
  if (unmet) throw new ApiError(405, unmet);

  const trial = await tryMerge(pull);
  const message = asked.commit_title ?? `${pull.title} (#${pull.number})`;
  const sha = trial && (await commitMerge(pull, trial, { method: asked.merge_method, message, as: by.login }));
  if (!trial || !sha) throw new ApiError(405, "Pull Request is not mergeable");

  await markMerged(site, pull, { before: trial.base, after: sha, by });
  return ok({ sha, merged: true, message: "Pull Request successfully merged" });
}
