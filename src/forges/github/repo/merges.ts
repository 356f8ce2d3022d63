import { z } from "zod";
import { ForgeError } from "../../../core/model/forge-error.ts";
import type { ForgeRepo, MergeResult } from "../../../ports/forge.ts";
import { unless } from "../api.ts";
import type { RepoAccess } from "../installations.ts";
import type { RepoParams } from "../repo-client.ts";

const toMerge = { contents: "write" };
const toEnqueue = { ...toMerge, merge_queues: "write" };

const queueQuery = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { id isMergeQueueEnabled isInMergeQueue } }
}`;
const queueReply = z.object({
  repository: z.object({
    pullRequest: z.object({ id: z.string(), isMergeQueueEnabled: z.boolean(), isInMergeQueue: z.boolean() }),
  }),
});

const enqueueMutation = `mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { clientMutationId }
}`;

/** 405 is a rule of the branch or the repository, and 409 another head. GraphQL gives both as 422. */
const refusals = [403, 405, 409, 422];

export function mergeCalls(access: RepoAccess, address: RepoParams): Pick<ForgeRepo, "merge"> {
  return {
    async merge(number, { head, method }) {
      const params = { ...address, number };
      const { pullRequest } = (await access.api.graphql(queueQuery, params, queueReply)).repository;
      const { id, isMergeQueueEnabled: hasQueue, isInMergeQueue } = pullRequest;
      if (isInMergeQueue) return { state: "queued" };

      const extra = hasQueue ? toEnqueue : toMerge;
      const scope = { permissions: { ...extra, pull_requests: "write" }, repositories: [address.repo] };
      if (!(await unless([422], access.token(scope), undefined)))
        return { state: "forbidden", needs: Object.entries(extra).map((pair) => pair.join(": ")) };

      const api = access.apiWith(scope);
      const wanted = { ...params, sha: head, merge_method: method };
      const call = hasQueue
        ? api.graphql(enqueueMutation, { id, head }, z.unknown())
        : api.call("PUT /repos/{owner}/{repo}/pulls/{number}/merge", wanted, z.object({ merged: z.literal(true) }));
      return call.then((): MergeResult => ({ state: hasQueue ? "queued" : "merged" }), asRefusal);
    },
  };
}

function asRefusal(error: unknown): MergeResult {
  const isFinal = error instanceof ForgeError && error.retryAfterMs === undefined;
  if (isFinal && refusals.includes(error.status ?? 0)) return { state: "refused", reason: error.said ?? error.message };
  throw error;
}
