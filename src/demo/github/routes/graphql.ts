import { z } from "zod";
import { canSee, participantOf } from "../access.ts";
import { ApiError, bodyOf, type Call, ok, type Routes } from "../call.ts";
import { type Comment, isPull, type Issue, repoNamed } from "../site.ts";
import { commentNodeId, issueNodeId } from "../views/issues.ts";
import { setDraft } from "./pulls.ts";

/** Each takes the text of its arguments, with the variables filled in. Selections are ignored: all fields come back. */
const fields: Record<string, (call: Call, args: string) => object> = {
  repository: (call, args) => ({ pullRequest: { userContentEdits: { nodes: editsOf(call, args) } } }),
  node: (call, args) => commentNode(commentIn(call, args)),
  minimizeComment: (call, args) => {
    const reason = /\b(SPAM|ABUSE|OFF_TOPIC|OUTDATED|DUPLICATE|RESOLVED)\b/.exec(args)?.[1];
    if (!reason) throw new ApiError(422, "Argument 'classifier' is required.");
    return { clientMutationId: null, minimizedComment: minimize(call, args, reason.toLowerCase()) };
  },
  unminimizeComment: (call, args) => ({ clientMutationId: null, unminimizedComment: minimize(call, args, undefined) }),
  markPullRequestReadyForReview: (call, args) => draft(call, args, false),
  convertPullRequestToDraft: (call, args) => draft(call, args, true),
};

const fieldCall = new RegExp(
  `(?:(\\w+)\\s*:\\s*)?\\b(${Object.keys(fields).join("|")})\\s*\\(((?!\\s*\\$)[^)]*)\\)`,
  "g",
);

const errorTypes: Record<number, string> = { 403: "FORBIDDEN", 404: "NOT_FOUND" };

// Six fields do not earn a GraphQL parser, so they are found by name.
export const graphqlRoutes: Routes = {
  "POST /graphql": (call) => {
    if (call.caller.kind === "anonymous") throw new ApiError(401, "Requires authentication");
    const { query, variables } = bodyOf(
      call,
      z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() }),
    );
    const asked = [...query.matchAll(fieldCall)];
    if (asked.length === 0)
      return ok({ errors: [{ message: `The stand-in knows only ${Object.keys(fields).join(", ")}.` }] });
    try {
      const answers = asked.map(([, alias, name = "", args = ""]) => {
        const filled = args.replace(/\$(\w+)/g, (_, variable: string) => JSON.stringify(variables?.[variable] ?? null));
        return [alias ?? name, fields[name]?.(call, filled)] as const;
      });
      return ok({ data: Object.fromEntries(answers) });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return ok({
        data: null,
        errors: [{ type: errorTypes[error.reply.status] ?? "UNPROCESSABLE", message: error.message }],
      });
    }
  },
};

/** The PR's number is taken from the variable `number`. */
function editsOf(call: Call, args: string): object[] {
  const name = [...args.matchAll(/"([^"]*)"/g)].map(([, part]) => part).join("/");
  const { number } = bodyOf(call, z.object({ variables: z.object({ number: z.number() }) })).variables;
  const repo = repoNamed(call.site, name);
  const pull = visibleIssues(call).find((issue) => issue.repo === repo && issue.number === number);
  if (!pull) throw new ApiError(404, "Could not resolve to a PullRequest.");
  const edits = pull.revisions.length > 1 ? pull.revisions.toReversed() : [];
  return edits.map(({ at, body }) => ({ editedAt: at, diff: body }));
}

function minimize(call: Call, args: string, reason: string | undefined): object {
  const comment = commentIn(call, args);
  participantOf(call.caller, comment.issue, comment.author);
  comment.minimizedAs = reason;
  return commentNode(comment);
}

function draft(call: Call, args: string, isDraft: boolean): object {
  const pull = nodeIn(args, visibleIssues(call).filter(isPull), issueNodeId);
  setDraft(call.site, pull, participantOf(call.caller, pull, pull.author), isDraft);
  return { clientMutationId: null, pullRequest: { id: issueNodeId(pull), number: pull.number, isDraft } };
}

function commentNode(comment: Comment): object {
  const { body, minimizedAs = null } = comment;
  return { id: commentNodeId(comment), body, isMinimized: minimizedAs !== null, minimizedReason: minimizedAs };
}

function commentIn(call: Call, args: string): Comment {
  return nodeIn(
    args,
    visibleIssues(call).flatMap((issue) => issue.comments),
    commentNodeId,
  );
}

function visibleIssues({ site, caller }: Call): Issue[] {
  return [...site.repos.values()].filter((repo) => canSee(caller, repo)).flatMap((repo) => repo.issues);
}

function nodeIn<Node>(args: string, nodes: Node[], idOf: (node: Node) => string): Node {
  const node = nodes.find((candidate) => args.includes(`"${idOf(candidate)}"`));
  if (!node) throw new ApiError(404, "Could not resolve to a node with that global id.");
  return node;
}
