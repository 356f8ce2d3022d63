import { z } from "zod";
import type { ForgeEvent, PullEventChange } from "../../ports/forge.ts";
import { groupAt, queueLogin } from "./merge-queue.ts";
import { comment, commitId, lineComment, lowerCased, person, pull, repository, review } from "./payloads.ts";

/** An event of ours that lacks what GitHub always sends. Its message names fields, and quotes none. */
export class UnreadableEvent extends Error {}

/** Undefined for an event that is none of our business. */
export function parseEvent(name: string, payload: unknown): ForgeEvent | undefined {
  const event = events.get(name);
  if (!event) return undefined;
  const parsed = event.schema.safeParse(payload);
  if (parsed.success || event.notOurs.safeParse(payload).success) return parsed.data;
  const faults = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join(".")}: ${message}`);
  throw new UnreadableEvent(faults.join("; "));
}

const commentActions = ["created", "edited", "deleted"] as const;
const reviewActions = ["submitted", "edited", "dismissed"] as const;
const groupActions = ["checks_requested", "destroyed"] as const;
const installedActions = ["created", "added"] as const;
const pullChanges = new Map<string, PullEventChange>([
  ["opened", "opened"],
  ["reopened", "reopened"],
  ["synchronize", "pushed"],
  ["edited", "edited"],
  ["closed", "closed"],
  ["ready_for_review", "draft"],
  ["converted_to_draft", "draft"],
  ["labeled", "labels"],
  ["unlabeled", "labels"],
]);

const commentEvent = z
  .object({
    action: z.enum(commentActions),
    // Only a PR has `pull_request`.
    issue: z.object({ number: z.int(), pull_request: z.object({}).nullish() }),
    comment,
    repository,
    sender: person,
    changes: z.object({ body: z.object({ from: z.string() }).optional() }).nullish(),
  })
  .transform((raw): ForgeEvent | undefined => {
    const { action, changes } = raw;
    // Saving the same text again is no edit.
    if (action === "edited" && changes?.body?.from === raw.comment.body) return undefined;
    const ref = { repo: raw.repository.name, number: raw.issue.number };
    const event = { repository: raw.repository, action, ref, comment: raw.comment, sender: raw.sender };
    return { kind: "comment", ...event, ...(!raw.issue.pull_request && { isOnIssue: true }) };
  });

const lineCommentEvent = z
  .object({
    action: z.enum(commentActions),
    pull_request: z.object({ number: z.int() }),
    comment: lineComment,
    repository,
  })
  .transform(({ pull_request: { number }, ...raw }): ForgeEvent => {
    return { kind: "line comment", ...raw, ref: { repo: raw.repository.name, number } };
  });

const mergeGroupEvent = z
  .object({
    action: z.enum(groupActions),
    merge_group: z.object({ head_sha: commitId, head_ref: z.string() }),
    repository,
  })
  .transform(({ action, merge_group: { head_ref, head_sha }, repository: repo }, context): ForgeEvent => {
    const group = groupAt(repo.name, head_ref, head_sha);
    if (group)
      return { kind: "merge group", repository: repo, action: action === "destroyed" ? "ended" : "made", group };
    context.addIssue({ code: "custom", path: ["merge_group", "head_ref"], message: "names no pull request" });
    return z.NEVER;
  });

const repoNames = z.array(z.object({ full_name: lowerCased }).transform(({ full_name }) => full_name)).default([]);
const installedEvent = z
  .object({ action: z.enum(installedActions), repositories: repoNames, repositories_added: repoNames })
  .transform((raw): ForgeEvent => ({ kind: "installed", repos: [...raw.repositories, ...raw.repositories_added] }));

const pullEvent = z
  .object({
    action: z.string(),
    pull_request: pull,
    sender: person,
    before: commitId.optional(),
  })
  .transform(
    (raw): ForgeEvent => ({
      kind: "pull",
      repository: raw.pull_request.repository,
      change: pullChanges.get(raw.action) ?? "other",
      ref: { repo: raw.pull_request.repo, number: raw.pull_request.number },
      pull: raw.pull_request,
      sender: raw.sender,
      before: raw.before,
    }),
  );

const reviewEvent = z
  .object({
    action: z.enum(reviewActions),
    pull_request: z.object({ number: z.int(), head: z.object({ sha: commitId }) }),
    review,
    repository,
    sender: person,
  })
  .transform(
    (raw): ForgeEvent | undefined =>
      raw.review && {
        kind: "review",
        repository: raw.repository,
        action: raw.action,
        ref: { repo: raw.repository.name, number: raw.pull_request.number },
        review: raw.review,
        sender: raw.sender,
        head: raw.pull_request.head.sha,
      },
  );

const pushEvent = z
  .object({ ref: z.string().startsWith("refs/heads/"), before: commitId, after: commitId, repository, sender: person })
  .transform(({ ref, before, after, repository: repo, sender }): ForgeEvent => {
    // An App without the permission for merge queues hears of them only so.
    const isDeletion = /^0+$/.test(after);
    const group = sender.login === queueLogin && groupAt(repo.name, ref, isDeletion ? before : after);
    if (group) return { kind: "merge group", repository: repo, action: isDeletion ? "ended" : "made", group };

    const branch = ref.slice("refs/heads/".length);
    return {
      kind: "push",
      repository: repo,
      repo: repo.name,
      branch,
      before,
      after,
      isDefaultBranch: branch === repo.defaultBranch,
      sender,
    };
  });

const actionOutside = (ours: readonly string[]): z.ZodType =>
  z.object({ action: z.string().refine((action) => !ours.includes(action)) });
const onPlainIssue = z.object({ issue: z.object({ pull_request: z.null().optional() }) });
const toNoBranch = z.object({ ref: z.string().regex(/^refs\/(?!heads\/)/) });

const events = new Map<string, { schema: z.ZodType<ForgeEvent | undefined>; notOurs: z.ZodType }>([
  ["issue_comment", { schema: commentEvent, notOurs: actionOutside(commentActions).or(onPlainIssue) }],
  ["pull_request", { schema: pullEvent, notOurs: actionOutside([...pullChanges.keys()]) }],
  ["pull_request_review", { schema: reviewEvent, notOurs: actionOutside(reviewActions) }],
  ["pull_request_review_comment", { schema: lineCommentEvent, notOurs: actionOutside(commentActions) }],
  ["merge_group", { schema: mergeGroupEvent, notOurs: actionOutside(groupActions) }],
  ["installation", { schema: installedEvent, notOurs: actionOutside(installedActions) }],
  ["installation_repositories", { schema: installedEvent, notOurs: actionOutside(installedActions) }],
  ["push", { schema: pushEvent, notOurs: toNoBranch }],
]);
