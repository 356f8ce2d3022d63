import type {
  Comment,
  ForgeTime,
  LineComment,
  MergeGroup,
  Person,
  Pull,
  PullRef,
  Push,
  Repository,
  Review,
  Status,
} from "../core/model/pull.ts";

export type App = { id: number; login: string; owner: string; permissions: Record<string, string>; events: string[] };

/** Whatever fails here or in a ForgeRepo throws a ForgeError. */
export type Forge = {
  app(): Promise<App>;
  repo(name: string): ForgeRepo;
  /** Without archived ones. */
  installedRepos(): Promise<string[]>;
  /** Events delivered since then that no attempt has got through, oldest first, each once. */
  failedDeliveries(sinceMs: ForgeTime): Promise<FailedDelivery[]>;
  /** Whether any webhook has reached leadline from that second on. */
  hasDeliveredSince(sinceMs: ForgeTime): Promise<boolean>;
  redeliver(id: string): Promise<void>;
  /** By the forge's own clock, to within a second or two, once it has answered anything. Makes no request. */
  now(): ForgeTime;
  /** As the latest replies gave them. Makes no request. */
  rateLimits(): RateLimit[];
  requestCount(): number;
};

export type LabelEvent = { action: "labeled" | "unlabeled"; label: string; by: Person; at: ForgeTime };

/** A revision that someone removed from the history has an empty body. */
export type Description = { at: ForgeTime; body: string };

export type Issue = {
  number: number;
  isOpen: boolean;
  title: string;
  body: string;
  labels: string[];
  url: string;
  updatedAt: ForgeTime;
};

export type Permission = "admin" | "write" | "read" | "none";

export type Collaborator = { login: string; canWrite: boolean };

export type Reaction = "+1" | "-1" | "confused" | "eyes" | "rocket";

export type MergeMethod = "merge" | "squash" | "rebase";

/** `forbidden`: the installation lacks one of the permissions in `needs`. `reason` is in the forge's words. */
export type MergeResult =
  { state: "merged" | "queued" } | { state: "refused"; reason: string } | { state: "forbidden"; needs: string[] };

export type ForgeRepo = {
  name: string;
  info(): Promise<Repository>;
  isInstalled(): Promise<boolean>;
  /** Undefined if it does not exist or we may not see it. `isNew` waits out the 404 that a new PR can give. */
  pull(number: number, options?: { isNew?: boolean }): Promise<Pull | undefined>;
  /** The most recently touched first. */
  openPulls(): Promise<Pull[]>;
  /** By the names of the merge queue's branches, which anyone who can push can imitate. */
  mergeGroups(): Promise<MergeGroup[]>;
  /** Oldest first, as reviews, label events and pushes are. */
  comments(number: number): Promise<Comment[]>;
  /** Those of these comments whose text was ever changed, by `nodeId`. */
  editedComments(nodeIds: readonly string[]): Promise<string[]>;
  lineComments(number: number): Promise<LineComment[]>;
  /** Without pending ones. */
  reviews(number: number): Promise<Review[]>;
  /** The people who set a coding agent to work on the PR. */
  prompters(number: number): Promise<string[]>;
  labelEvents(number: number): Promise<LabelEvent[]>;
  /** The last 100 revisions of the PR's description. None if it was never edited. */
  descriptions(number: number): Promise<Description[]>;
  /** Back to the branch's creation, whose `before` is all zeros, or as far as GitHub knows. Undefined if it will not say. */
  pushes(branch: string): Promise<Push[] | undefined>;
  /** Not sent again after a 5xx or a lost reply, since the comment may exist. */
  createComment(number: number, body: string): Promise<Comment>;
  /** Undefined if the comment was deleted. */
  editComment(id: number, body: string): Promise<Comment | undefined>;
  /** Like `minimizeComment` and `react`, does nothing if the comment is gone. */
  deleteComment(id: number): Promise<void>;
  minimizeComment(nodeId: string): Promise<void>;
  react(commentId: number, content: Reaction): Promise<void>;
  setStatus(sha: string, status: Status): Promise<void>;
  /** Only while that is its head. Where its base requires a merge queue it joins that, and `method` is the queue's. */
  merge(number: number, wanted: { head: string; method: MergeMethod }): Promise<MergeResult>;
  /** On a public repository, everybody has at least `read`. */
  permission(login: string): Promise<Permission>;
  /** With any role, given directly, by a team or by the organisation. False where the App is not installed. */
  isCollaborator(login: string): Promise<boolean>;
  /** All of them, in one call. Undefined if they do not fit on one page. */
  collaborators(): Promise<Collaborator[] | undefined>;
  /** Of the organisation that owns this repository. */
  isOrgMember(login: string): Promise<boolean>;
  /** `team` is `org/slug`, or a slug in this repository's organisation. An unknown team has no members. */
  isTeamMember(team: string, login: string): Promise<boolean>;
  teamMembers(team: string): Promise<string[]>;
  /** Undefined once it is deleted, or moved to another repository. */
  issue(number: number): Promise<Issue | undefined>;
  openIssuesByApp(): Promise<Issue[]>;
  createIssue(issue: { title: string; body: string }): Promise<Issue>;
  updateIssue(number: number, change: { title?: string; body?: string; state?: "open" | "closed" }): Promise<void>;
  /** Reads contents and nothing else: of this repository, or of all that its installation covers. */
  gitToken(options?: { wholeInstallation?: boolean }): Promise<string>;
};

/** `draft` and `labels` go either way. After `other`, such as an assignment, only the PR's snapshot is news. */
export type PullEventChange = "opened" | "reopened" | "pushed" | "edited" | "closed" | "draft" | "labels" | "other";

export type ForgeEvent = RepoEvent | { kind: "installed"; repos: string[] };

/** `sender` is who acted: for an edited comment that is the editor, who need not be its author. */
export type RepoEvent = { repository: Repository } & (
  | {
      kind: "comment";
      action: "created" | "edited" | "deleted";
      ref: PullRef;
      comment: Comment;
      sender: Person;
      /** `ref` is then no PR. */
      isOnIssue?: boolean;
    }
  | { kind: "line comment"; action: "created" | "edited" | "deleted"; ref: PullRef; comment: LineComment }
  | { kind: "merge group"; action: "made" | "ended"; group: MergeGroup }
  | {
      kind: "pull";
      change: PullEventChange;
      ref: PullRef;
      pull: Pull;
      sender: Person;
      /** The head that a push replaced. */
      before?: string;
    }
  | {
      kind: "review";
      action: "submitted" | "edited" | "dismissed";
      ref: PullRef;
      review: Review;
      sender: Person;
      /** The PR's head when the event was made. */
      head: string;
    }
  | {
      kind: "push";
      repo: string;
      branch: string;
      before: string;
      after: string;
      isDefaultBranch: boolean;
      sender: Person;
    }
);

/** `id` is a string because it exceeds 2^53. A redelivery keeps its `guid`. */
export type FailedDelivery = { id: string; guid: string; event: string; deliveredAt: ForgeTime };

export type RateLimit = {
  installation: number;
  resource: string;
  limit: number;
  remaining: number;
  resetsAt: ForgeTime;
};
