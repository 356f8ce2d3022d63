import { z } from "zod";
import { type Api, unless } from "../api.ts";
import { ForgeError } from "../../../core/model/forge-error.ts";
import { comment } from "../payloads.ts";
import type { RepoParams } from "../repo-client.ts";
import type { ForgeRepo } from "../../../ports/forge.ts";

type CommentCalls = Pick<
  ForgeRepo,
  "comments" | "createComment" | "editComment" | "deleteComment" | "minimizeComment" | "react"
>;

const thread = "/repos/{owner}/{repo}/issues/{number}/comments";
const single = "/repos/{owner}/{repo}/issues/comments/{id}";
const gone = [404, 410];

const minimize = `mutation ($id: ID!) {
  minimizeComment(input: { subjectId: $id, classifier: OUTDATED }) { minimizedComment { isMinimized } }
}`;

/** GraphQL answers 200 and lists what went wrong. */
const graphqlReply = z.object({
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional(),
});

export function commentCalls(api: Api, address: RepoParams): CommentCalls {
  return {
    comments: (number) =>
      Array.fromAsync(api.items(`GET ${thread}`, { ...address, number }, z.array(comment), { waitsOut404: true })),
    createComment: (number, body) =>
      api.call(`POST ${thread}`, { ...address, number, body }, comment, { waitsOut404: true }),
    editComment: (id, body) => unless(gone, api.call(`PATCH ${single}`, { ...address, id, body }, comment), undefined),
    async deleteComment(id) {
      await unless(gone, api.call(`DELETE ${single}`, { ...address, id }, z.unknown()), undefined);
    },
    async react(id, content) {
      await unless(gone, api.call(`POST ${single}/reactions`, { ...address, id, content }, z.unknown()), undefined);
    },
    async minimizeComment(id) {
      const { errors } = await api.call("POST /graphql", { query: minimize, variables: { id } }, graphqlReply);
      const error = errors?.find(({ type }) => type !== "NOT_FOUND");
      if (!error) return;
      const retryAfterMs = error.type === "RATE_LIMITED" ? 60_000 : undefined;
      throw new ForgeError(`GitHub did not hide comment ${id}: ${error.message}`, { status: 200, retryAfterMs });
    },
  };
}
