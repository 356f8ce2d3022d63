import { z } from "zod";
import { canSee, participantOf, writerOf } from "../access.ts";
import { ApiError, bodyOf, type Call, ok, type Routes } from "../call.ts";
import { advanceQueue, dequeue, enqueue } from "../merge-queue.ts";
import { type Account, type Comment, isPull, type Issue, type Pull, repoNamed } from "../site.ts";
import { commentNodeId, issueNodeId } from "../views/issues.ts";
import { setDraft } from "./pulls.ts";

/** Each takes the text of its arguments, with the variables filled in. Selections are ignored: all fields come back. */
const fields: Record<string, (call: Call, args: string) => object | Promise<object>> = {
  repository: (call, args) => ({ pullRequest: pullNode(call, args) }),
  nodes: (call, args) => [...args.matchAll(/"[^"]*"/g)].map(([id]) => commentNode(commentIn(call, id))),
  node: (call, args) => commentNode(commentIn(call, args)),
  minimizeComment: (call, args) => {
    const reason = /\b(SPAM|ABUSE|OFF_TOPIC|OUTDATED|DUPLICATE|RESOLVED)\b/.exec(args)?.[1];
    if (!reason) throw new ApiError(422, "Argument 'classifier' is required.");
    return { clientMutationId: null, minimizedComment: minimize(call, args, reason.toLowerCase()) };
  },
  unminimizeComment: (call, args) => ({ clientMutationId: null, unminimizedComment: minimize(call, args, undefined) }),
  markPullRequestReadyForReview: (call, args) => draft(call, args, false),
  convertPullRequestToDraft: (call, args) => draft(call, args, true),
  enqueuePullRequest: (call, args) =>
    changeQueue(call, args, (pull, by) =>
      enqueue(call.site, pull, by, /expectedHeadOid"?\s*:\s*"(\w*)"/.exec(args)?.[1]),
    ),
  dequeuePullRequest: (call, args) => changeQueue(call, args, (pull) => dequeue(call.site, pull, "MANUAL")),
};

const fieldCall = new RegExp(
  `(?:(\\w+)\\s*:\\s*)?\\b(${Object.keys(fields).join("|")})\\s*\\(((?!\\s*\\$)[^)]*)\\)`,
  "g",
);

const errorTypes: Record<number, string> = { 403: "FORBIDDEN", 404: "NOT_FOUND" };

// So few fields do not earn a GraphQL parser, so they are found by name.
export const graphqlRoutes: Routes = {
  "POST /graphql": async (call) => {
    if (call.caller.kind === "anonymous") throw new ApiError(401, "Requires authentication");
    const { query, variables } = bodyOf(
      call,
      z.object({ query: z.string(), variables: z.record(z.string(), z.unknown()).nullish() }),
    );
    const asked = [...query.matchAll(fieldCall)];
    if (asked.length === 0)
      return ok({ errors: [{ message: `The stand-in knows only ${Object.keys(fields).join(", ")}.` }] });
    try {
      const answers = asked.map(async ([, alias, name = "", args = ""]) => {
        const filled = args.replace(/\$(\w+)/g, (_, variable: string) => JSON.stringify(variables?.[variable] ?? null));
        return [alias ?? name, await fields[name]?.(call, filled)] as const;
      });
      return ok({ data: Object.fromEntries(await Promise.all(answers)) });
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
function pullNode(call: Call, args: string): object {
  const name = [...args.matchAll(/"([^"]*)"/g)].map(([, part]) => part).join("/");
  const { number } = bodyOf(call, z.object({ variables: z.object({ number: z.number() }) })).variables;
  const repo = repoNamed(call.site, name);
  const pull = visibleIssues(call)
    .filter(isPull)
    .find((issue) => issue.repo === repo && issue.number === number);
  if (!pull) throw new ApiError(404, "Could not resolve to a PullRequest.");
  const edits = pull.revisions.length > 1 ? pull.revisions.toReversed() : [];
  return {
    id: issueNodeId(pull),
    userContentEdits: { nodes: edits.map(({ at, body }) => ({ editedAt: at, diff: body })) },
    mergeCommit: pull.merge ? { oid: pull.merge.sha } : null,
    isMergeQueueEnabled: pull.repo.queuedBranches.has(pull.base.ref),
    isInMergeQueue: pull.repo.mergeQueue.some((entry) => entry.pull === pull),
  };
}

async function changeQueue(
  call: Call,
  args: string,
  change: (pull: Pull, by: Account) => Promise<void>,
): Promise<object> {
  const pull = nodeIn(args, visibleIssues(call).filter(isPull), issueNodeId);
  const by = writerOf(call.caller, pull.repo, { permission: "merge_queues", role: "write" });
  await call.site.inTurn(() => change(pull, by).then(() => advanceQueue(call.site, pull.repo)));
  return { clientMutationId: null };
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
  const { body, minimizedAs = null, editedAt: lastEditedAt = null } = comment;
  return {
    id: commentNodeId(comment),
    body,
    lastEditedAt,
    isMinimized: minimizedAs !== null,
    minimizedReason: minimizedAs,
  };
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
