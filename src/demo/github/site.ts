import type { KeyObject } from "node:crypto";
import type { LimitFunction } from "p-limit";
import { z } from "zod";
import type { Webhooks } from "./webhooks.ts";

/** Everything that the stand-in knows. Maps of names are keyed in lower case, since GitHub ignores case. */
export type Site = {
  /** As harsh as GitHub. */
  isStrict: boolean;
  url: string;
  /** Holds the bare repositories. */
  folder: string;
  app: App;
  accounts: Map<string, Account>;
  repos: Map<string, Repo>;
  /** Names that a rename or transfer left behind. */
  formerNames: Map<string, Repo>;
  tokens: Map<string, Token>;
  /** Objects by `REPO-ID/OID`, and that key by each link that was handed out. */
  lfs: { objects: Map<string, Buffer>; links: Map<string, string> };
  webhooks: Webhooks;
  /** Whatever moves a ref takes its turn here, so that each move has one author and one `before`. */
  inTurn: LimitFunction;
  now: () => string;
  nextId: () => number;
};

export const permissionsSchema = z.record(z.string(), z.enum(["read", "write"]));

export type Permissions = z.infer<typeof permissionsSchema>;

export type App = {
  id: number;
  slug: string;
  owner: string;
  privateKey: KeyObject;
  webhookSecret: string;
  permissions: Permissions;
  createdAt: string;
  usedManifestCodes: Set<string>;
};

export type Account = {
  id: number;
  login: string;
  type: "User" | "Bot" | "Organization";
  /** The App is installed on every account. */
  installationId: number;
  members: Map<Account, "member" | "admin">;
  teams: Map<string, Team>;
};

export type Team = { id: number; name: string; slug: string; members: Map<Account, "member" | "maintainer"> };

/** An installation's access token. Without `repos` it reaches all of the account's. */
export type Token = {
  account: Account;
  permissions: Permissions;
  repos?: Repo[];
  madeAtMs: number;
  expiresAtMs: number;
};

export type Role = "none" | "read" | "triage" | "write" | "maintain" | "admin";

export type Repo = {
  id: number;
  owner: Account;
  name: string;
  isPrivate: boolean;
  hasIssues: boolean;
  defaultBranch: string;
  parent?: Repo;
  gitDir: string;
  createdAt: string;
  grants: Map<Account | Team, Role>;
  labels: Map<string, Label>;
  issues: Issue[];
  lastNumber: number;
  statuses: Status[];
  activity: Activity[];
  /** By branch. Under strict, the default branch requires leadline's two until it is given its own. */
  requiredStatuses: Map<string, string[]>;
  /** How many approving reviews a merge needs, by branch. */
  requiredReviews: Map<string, number>;
  /** The branches for which a ruleset requires the merge queue. */
  queuedBranches: Set<string>;
  barredMergeMethods: Set<string>;
  /** For all base branches, oldest first. */
  mergeQueue: QueueEntry[];
};

/** Its `group` holds the base, the entries ahead of it, and its own pull request. */
export type QueueEntry = {
  pull: Pull;
  head: string;
  by: Account;
  group?: { ref: string; sha: string; parent: string };
};

export type Label = { id: number; name: string; color: string };

export type Issue = {
  id: number;
  repo: Repo;
  number: number;
  author: Account;
  title: string;
  body: string | null;
  /** Every text that the body has had, oldest first. */
  revisions: { at: string; body: string | null }[];
  labels: Label[];
  comments: Comment[];
  events: IssueEvent[];
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
};

/** As on GitHub, a pull request is an issue with more to it. */
export type Pull = Issue & {
  head: Branch;
  /** Its `sha` is the base as of the last push to the head. GitHub too lets it fall behind. */
  base: Branch;
  isDraft: boolean;
  size: { commits: number; additions: number; deletions: number; changed_files: number };
  reviews: Review[];
  lineComments: LineComment[];
  /** Under strict, the App still reads this as the head for a moment after a push. */
  formerHead?: { sha: string; untilMs: number };
  /** Under strict, the head and base for which `mergeable` has been asked, and so worked out. */
  triedMerge?: string;
  merge?: { by: Account; at: string; sha: string };
};

export type Branch = { repo: Repo; ref: string; sha: string };

export type Comment = {
  id: number;
  issue: Issue;
  author: Account;
  body: string;
  reactions: Reaction[];
  minimizedAs?: string;
  createdAt: string;
  updatedAt: string;
  /** When its text last changed. */
  editedAt?: string;
};

export type LineComment = Comment & { review: Review; path: string; line: number };

export type Reaction = { id: number; by: Account; content: string; at: string };

export type Review = {
  id: number;
  author: Account;
  state: "PENDING" | "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED";
  body: string;
  commit: string;
  submittedAt?: string;
};

export type IssueEvent = { id: number; event: string; by: Account; at: string; label?: Label; viaApp?: string };

export type Status = {
  id: number;
  sha: string;
  context: string;
  state: "error" | "failure" | "pending" | "success";
  description: string | null;
  targetUrl: string | null;
  by: Account;
  at: string;
};

export type RefMove = { ref: string; before: string; after: string; by: Account };

export type Activity = RefMove & {
  id: number;
  type: "push" | "force_push" | "branch_creation" | "branch_deletion" | "pr_merge";
  at: string;
};

/** Every login exists from its first mention. */
export function accountOf(site: Site, login: string, type: Account["type"] = "User"): Account {
  return getOrAdd(site.accounts, login, () => ({
    id: site.nextId(),
    login,
    type: login.endsWith("[bot]") || login === "Copilot" ? "Bot" : type,
    installationId: site.nextId(),
    members: new Map(),
    teams: new Map(),
  }));
}

export function getOrAdd<Value>(byName: Map<string, Value>, name: string, make: () => Value): Value {
  const value = byName.get(name.toLowerCase()) ?? make();
  byName.set(name.toLowerCase(), value);
  return value;
}

export function fullName(repo: Repo): string {
  return `${repo.owner.login}/${repo.name}`;
}

/** By its present name, or a former one. */
export function repoNamed(site: Site, name: string): Repo | undefined {
  const repo = site.repos.get(name.toLowerCase()) ?? site.formerNames.get(name.toLowerCase());
  return [...site.repos.values()].find((existing) => existing === repo);
}

export function isPull(issue: Issue): issue is Pull {
  return "head" in issue;
}

export function pullsOf(repo: Repo): Pull[] {
  return repo.issues.filter(isPull);
}
