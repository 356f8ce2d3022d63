import { ApiError, type Call, found } from "./call.ts";
import type { Caller } from "./caller.ts";
import { type Account, type Comment, type Issue, isPull, type Pull, type Repo, type Role, type Token } from "./site.ts";

const roles: readonly Role[] = ["none", "read", "triage", "write", "maintain", "admin"];

/** The highest grant from any source. */
export function roleOf(repo: Repo, account: Account): Role {
  const membership = repo.owner.members.get(account);
  if (account === repo.owner || membership === "admin") return "admin";
  const teams = [...repo.owner.teams.values()].filter((team) => team.members.has(account));
  const granted = [account, ...teams].map((holder) => repo.grants.get(holder));
  return roles.findLast((role) => granted.includes(role)) ?? (membership || !repo.isPrivate ? "read" : "none");
}

export function hasRole(repo: Repo, account: Account, role: Role): boolean {
  return roles.indexOf(roleOf(repo, account)) >= roles.indexOf(role);
}

export function canSee(caller: Caller, repo: Repo): boolean {
  if (!repo.isPrivate) return true;
  if (caller.kind === "installation") return reaches(caller.token, repo);
  return caller.kind === "person" && hasRole(repo, caller.account, "read");
}

export function reaches(token: Token, repo: Repo): boolean {
  return token.account === repo.owner && (token.repos?.includes(repo) ?? true);
}

/** The repository in the path. What the caller may not see does not exist. */
export function repoOf(call: Call, permission = "metadata"): Repo {
  const repo = call.site.repos.get(`${call.param("owner")}/${call.param("repo")}`.toLowerCase());
  const visible = found(repo && canSee(call.caller, repo) ? repo : undefined);
  if (visible.isPrivate) requireReadable(call.caller, permission);
  return visible;
}

export function issueOf(call: Call): Issue {
  const issue = found(repoOf(call).issues.find(({ number }) => String(number) === call.param("issue_number")));
  repoOf(call, permissionFor(issue));
  return issue;
}

export function pullOf(call: Call): Pull {
  const issue = repoOf(call, "pull_requests").issues.find(({ number }) => String(number) === call.param("pull_number"));
  return found(issue && isPull(issue) ? issue : undefined);
}

export function commentOf(call: Call): Comment {
  const comments = repoOf(call).issues.flatMap((issue) => issue.comments);
  const comment = found(comments.find(({ id }) => String(id) === call.param("comment_id")));
  repoOf(call, permissionFor(comment.issue));
  return comment;
}

/** Who writes to this repository. The App needs `permission`; a person needs `role`, if one is given. */
export function writerOf(caller: Caller, repo: Repo, need: { permission: string; role?: Role }): Account {
  if (caller.kind === "installation") {
    if (reaches(caller.token, repo) && caller.token.permissions[need.permission] === "write") return caller.account;
    throw notForIntegration();
  }
  const person = personOf(caller);
  if (hasRole(repo, person, need.role ?? "read")) return person;
  throw new ApiError(403, `Must have ${need.role ?? "read"} access to the repository.`);
}

/** Who writes in this thread. To change something of `author`'s, anyone else needs write access. */
export function participantOf(caller: Caller, issue: Issue, author?: Account): Account {
  const isOthers = author !== undefined && caller.kind === "person" && caller.account !== author;
  return writerOf(caller, issue.repo, { permission: permissionFor(issue), role: isOthers ? "write" : "read" });
}

/** Even a public repository shows its collaborators only to an App installed on it, or to a person who can push. */
export function requireInsider(caller: Caller, repo: Repo): void {
  if (caller.kind !== "installation") writerOf(caller, repo, { permission: "metadata", role: "write" });
  else if (!reaches(caller.token, repo)) throw notForIntegration();
}

export function personOf(caller: Caller): Account {
  if (caller.kind === "person") return caller.account;
  throw caller.kind === "installation" ? notForIntegration() : new ApiError(401, "Requires authentication");
}

export function requireReadable(caller: Caller, permission: string): void {
  if (caller.kind === "installation" && !caller.token.permissions[permission]) throw notForIntegration();
}

function permissionFor(issue: Issue): string {
  return isPull(issue) ? "pull_requests" : "issues";
}

function notForIntegration(): ApiError {
  return new ApiError(403, "Resource not accessible by integration");
}
