import { z } from "zod";
import { type Api, unless } from "../api.ts";
import { ForgeError } from "../../../core/model/forge-error.ts";
import { comment } from "../payloads.ts";
import type { Place } from "../repo-client.ts";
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

export function commentCalls(api: Api, place: Place): CommentCalls {
  return {
    comments: (number) =>
      Array.fromAsync(api.items(`GET ${thread}`, { ...place, number }, z.array(comment), { waitsOut404: true })),
    createComment: (number, body) =>
      api.call(`POST ${thread}`, { ...place, number, body }, comment, { waitsOut404: true }),
    editComment: (id, body) => unless(gone, api.call(`PATCH ${single}`, { ...place, id, body }, comment), undefined),
    async deleteComment(id) {
      await unless(gone, api.call(`DELETE ${single}`, { ...place, id }, z.unknown()), undefined);
    },
    async react(id, content) {
      await unless(gone, api.call(`POST ${single}/reactions`, { ...place, id, content }, z.unknown()), undefined);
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
