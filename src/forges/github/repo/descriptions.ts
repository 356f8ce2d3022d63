import { z } from "zod";
import type { Api } from "../api.ts";
import { ForgeError } from "../../../core/model/forge-error.ts";
import { time } from "../payloads.ts";
import type { RepoParams } from "../repo-client.ts";
import type { Description } from "../../../ports/forge.ts";

// Despite its name, `diff` is the whole text of that revision. The newest come first.
const query = `query($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) { userContentEdits(first: 100) { nodes { editedAt diff } } }
  }
}`;

const edit = z.object({ editedAt: time, diff: z.string().nullable() });
const edits = z.object({ userContentEdits: z.object({ nodes: z.array(edit.nullable()) }).nullable() });
const reply = z.object({
  data: z.object({ repository: z.object({ pullRequest: edits.nullable() }).nullable() }).nullish(),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).optional(),
});

/** REST has no history of a description. If GraphQL will not give it either, the webhooks are all that we have. */
export async function descriptionsOf(api: Api, address: RepoParams, number: number): Promise<Description[]> {
  const { data, errors } = await api.call("POST /graphql", { query, variables: { ...address, number } }, reply);
  const limited = errors?.find(({ type }) => type === "RATE_LIMITED");
  if (limited) throw new ForgeError(limited.message, { status: 200, retryAfterMs: 60_000 });
  const nodes = data?.repository?.pullRequest?.userContentEdits?.nodes ?? [];
  return nodes.flatMap((node) => (node ? [{ at: node.editedAt, body: node.diff ?? "" }] : [])).reverse();
}
