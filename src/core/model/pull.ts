import { z } from "zod";
import { code, own, type Text } from "../text/text.ts";

/** `repo` is `owner/name` in lower case, as every login here is. */
export const pullRefSchema = z.object({ repo: z.string(), number: z.int() });
export type PullRef = z.infer<typeof pullRefSchema>;

/** Milliseconds since 1970 by GitHub's clock, which is never compared with ours to decide an approval. */
export type ForgeTime = number;

export const personSchema = z.object({ login: z.string(), isBot: z.boolean() });
export type Person = z.infer<typeof personSchema>;

export type Repository = {
  /** The forge's own, which outlasts a rename or a transfer. */
  id: string;
  name: string;
  defaultBranch: string;
  isPrivate: boolean;
  cloneUrl: string;
  /** Absent where the forge does not say. */
  hasIssues?: boolean;
};

export type Pull = PullRef & {
  state: "open" | "closed" | "merged";
  isDraft: boolean;
  author: Person;
  body: string;
  labels: string[];
  head: string;
  headBranch: string;
  /** Absent once a fork is deleted. */
  headRepo?: string;
  base: string;
  baseBranch: string;
  /** The commit on the base branch, once merged. */
  mergeCommit?: string;
  url: string;
  createdAt: ForgeTime;
  updatedAt: ForgeTime;
  repository: Repository;
  /** Set if this is a drift issue in a PR's guise: the name of its root. */
  repairs?: string;
  /** A drift issue's text, in which only the checklist is looked for. Its `body` is empty. */
  issueText?: string;
};

/** The head of a drift issue, which has no commit of its own. Nothing gets a status for it. */
export const noCommit = "0".repeat(40);

export type Comment = {
  id: number;
  nodeId: string;
  author: Person;
  body: string;
  url: string;
  createdAt: ForgeTime;
  updatedAt: ForgeTime;
  /** Set where the forge has told of an edit. `updatedAt` can differ from `createdAt` without one. */
  wasEdited?: boolean;
};

/** A comment on a line of the diff. Its id may also be a plain comment's. */
export type LineComment = Comment & { reviewId?: number };

export type Review = {
  id: number;
  author: Person;
  state: "approved" | "changes_requested" | "commented" | "dismissed";
  body: string;
  submittedAt: ForgeTime;
  /** The commit that was reviewed, which need not have been the latest. Absent where the forge does not say. */
  commit?: string;
};

/** A commit that a merge queue made: the base branch, every PR ahead in the queue, and then this one. */
export type MergeGroup = { ref: PullRef; baseBranch: string; commit: string };

export type Push = { before: string; after: string; by: Person; at: ForgeTime };

export const statusSchema = z.object({
  context: z.enum(["leadline/plan", "leadline/apply", "leadline/companion"]),
  state: z.enum(["pending", "success", "failure", "error"]),
  description: z.string(),
  url: z.string().optional(),
});
export type Status = z.infer<typeof statusSchema>;

export function pullKey({ repo, number }: PullRef): string {
  return `${repo}#${number}`;
}

/** `acme/jobs#12`, which GitHub turns into a link. */
export function pullText(ref: PullRef): Text {
  const key = pullKey(ref);
  return /^[a-z0-9][a-z0-9-]*\/[a-z0-9.-]+(?:_[a-z0-9][a-z0-9.-]*)*#\d+$/.test(key) ? own(key) : code(key);
}

export function isSamePull(a: PullRef, b: PullRef): boolean {
  return a.repo === b.repo && a.number === b.number;
}

export function ownerOf(repo: string): string {
  return repo.slice(0, repo.indexOf("/"));
}

export function isSameOwner(a: PullRef, b: PullRef): boolean {
  return ownerOf(a.repo) === ownerOf(b.repo);
}

/** What to call the thing that has this head. */
export function nounOf({ head }: { head: string }): Text {
  return own(head === noCommit ? "issue" : "PR");
}
