import { z } from "zod";
import type { ForgeEvent } from "../../ports/forge.ts";
import { comment, commitId, person, pull, repository, review } from "./payloads.ts";

/** Undefined for an event that is none of our business, or that lacks what GitHub always sends. */
export function parseEvent(name: string, payload: unknown): ForgeEvent | undefined {
  return events.get(name)?.safeParse(payload).data;
}

const commentEvent = z
  .object({
    action: z.enum(["created", "edited", "deleted"]),
    // Only a PR has `pull_request`.
    issue: z.object({ number: z.int(), pull_request: z.object({}) }),
    comment,
    repository,
    sender: person,
  })
  .transform(
    (raw): ForgeEvent => ({
      kind: "comment",
      repository: raw.repository,
      action: raw.action,
      ref: { repo: raw.repository.name, number: raw.issue.number },
      comment: raw.comment,
      sender: raw.sender,
    }),
  );

const pullEvent = z
  .object({
    action: z.string(),
    pull_request: pull,
    sender: person,
    before: commitId.optional(),
    after: commitId.optional(),
    label: z.object({ name: z.string() }).nullish(),
  })
  .transform(
    (raw): ForgeEvent => ({
      kind: "pull",
      repository: raw.pull_request.repository,
      action: raw.action,
      ref: { repo: raw.pull_request.repo, number: raw.pull_request.number },
      pull: raw.pull_request,
      sender: raw.sender,
      before: raw.before,
      after: raw.after,
      label: raw.label?.name,
    }),
  );

const reviewEvent = z
  .object({
    action: z.enum(["submitted", "edited", "dismissed"]),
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

const events = new Map<string, z.ZodType<ForgeEvent | undefined>>([
  ["issue_comment", commentEvent],
  ["pull_request", pullEvent],
  ["pull_request_review", reviewEvent],
  ["push", pushEvent],
]);
