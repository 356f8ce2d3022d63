import { join } from "node:path";
import { z } from "zod";
import { git } from "../../git.ts";
import { canSee, personOf, repoOf, requireInsider, roleOf, writerOf } from "../access.ts";
import { bodyOf, type Call, created, found, invalid, noContent, ok, type Reply, type Routes } from "../call.ts";
import { announceInstalled } from "../events.ts";
import { branchTip } from "../history.ts";
import { page } from "../paging.ts";
import { type Account, accountOf, fullName, type Repo, type Role, type Site } from "../site.ts";
import { collaboratorView, repoView } from "../views/repos.ts";
import { changeOrg, teamOf, userOf } from "./orgs.ts";

const repoName = z.string().regex(/^(?!\.+$)[\w.-]{1,100}$/);

const visibility = z.object({ private: z.boolean().optional(), visibility: z.enum(["public", "private"]).optional() });

const mergeSwitches = { merge: "allow_merge_commit", squash: "allow_squash_merge", rebase: "allow_rebase_merge" };

export const repoRoutes: Routes = {
  "POST /orgs/{org}/repos": (call) => createRepo(call, changeOrg(call)),

  "POST /user/repos": (call) => createRepo(call, personOf(call.caller)),

  "GET /orgs/{org}/repos": (call) => {
    const org = found(call.site.accounts.get(call.param("org").toLowerCase()));
    const repos = [...call.site.repos.values()].filter((repo) => repo.owner === org && canSee(call.caller, repo));
    return page(call, repos, (repo) => repoView(call.site, repo));
  },

  "GET /repos/{owner}/{repo}": (call) => ok(repoView(call.site, repoOf(call))),

  "PATCH /repos/{owner}/{repo}": async (call) => {
    const repo = administered(call);
    const asked = bodyOf(call, visibility.extend({ name: repoName.optional(), default_branch: z.string().optional() }));
    if (asked.name !== undefined) moveRepo(call.site, repo, repo.owner, asked.name);
    if (asked.default_branch !== undefined) await setDefaultBranch(repo, asked.default_branch);
    repo.isPrivate = isPrivate(asked) ?? repo.isPrivate;
    repo.hasIssues = bodyOf(call, z.object({ has_issues: z.boolean().default(repo.hasIssues) })).has_issues;
    const allowed = bodyOf(call, z.record(z.string(), z.unknown()));
    for (const [method, key] of Object.entries(mergeSwitches)) {
      if (allowed[key] !== undefined) repo.barredMergeMethods[allowed[key] ? "delete" : "add"](method);
    }
    return ok(repoView(call.site, repo));
  },

  // GitHub answers with the former owner and moves it later. Here it has moved by then, and nobody need accept it.
  "POST /repos/{owner}/{repo}/transfer": (call) => {
    const repo = administered(call);
    const asked = bodyOf(call, z.object({ new_owner: repoName, new_name: repoName.default(repo.name) }));
    const body = repoView(call.site, repo);
    moveRepo(call.site, repo, accountOf(call.site, asked.new_owner, "Organization"), asked.new_name);
    return { status: 202, body };
  },

  "DELETE /repos/{owner}/{repo}": (call) => {
    call.site.repos.delete(fullName(administered(call)).toLowerCase());
    return noContent;
  },

  "POST /repos/{owner}/{repo}/forks": async (call) => {
    const parent = repoOf(call);
    const asked = bodyOf(call, z.object({ organization: repoName.optional(), name: repoName.default(parent.name) }));
    const owner = asked.organization ? accountOf(call.site, asked.organization, "Organization") : personOf(call.caller);
    const existing = [...call.site.repos.values()].find((repo) => repo.parent === parent && repo.owner === owner);
    const fork = existing ?? (await addRepo(call, { owner, name: asked.name, isPrivate: parent.isPrivate, parent }));
    return { status: 202, body: repoView(call.site, fork) };
  },

  "GET /repos/{owner}/{repo}/collaborators": (call) => {
    const repo = seenFromInside(call);
    const people = [...call.site.accounts.values()].filter((account) => isCollaborator(repo, account));
    return page(call, people, (account) => collaboratorView(call.site, repo, account));
  },

  "GET /repos/{owner}/{repo}/collaborators/{username}": (call) =>
    found(isCollaborator(seenFromInside(call), userOf(call)) ? noContent : undefined),

  // There is no invitation to accept, so the answer is GitHub's for someone who needs none.
  "PUT /repos/{owner}/{repo}/collaborators/{username}": (call) => {
    administered(call).grants.set(userOf(call), askedRole(call));
    return noContent;
  },

  "DELETE /repos/{owner}/{repo}/collaborators/{username}": (call) => {
    administered(call).grants.delete(userOf(call));
    return noContent;
  },

  "GET /repos/{owner}/{repo}/collaborators/{username}/permission": (call) => {
    const repo = repoOf(call);
    const role = roleOf(repo, userOf(call));
    const permission = role === "maintain" ? "write" : role === "triage" ? "read" : role;
    return ok({ permission, role_name: role, user: collaboratorView(call.site, repo, userOf(call)) });
  },

  "PUT /orgs/{org}/teams/{team_slug}/repos/{owner}/{repo}": (call) => {
    administered(call).grants.set(teamOf(call), askedRole(call));
    return noContent;
  },
};

async function createRepo(call: Call, owner: Account): Promise<Reply> {
  const asked = bodyOf(call, visibility.extend({ name: repoName }));
  const repo = await addRepo(call, { owner, name: asked.name, isPrivate: isPrivate(asked) ?? false });
  return created(repoView(call.site, repo));
}

function addRepo({ site, caller }: Call, basics: Pick<Repo, "owner" | "name" | "isPrivate" | "parent">): Promise<Repo> {
  const id = site.nextId();
  const repo: Repo = {
    ...basics,
    id,
    hasIssues: true,
    defaultBranch: basics.parent?.defaultBranch ?? "main",
    gitDir: join(site.folder, `${id}.git`),
    createdAt: site.now(),
    grants: new Map([[personOf(caller), "admin"]]),
    labels: new Map(),
    issues: [],
    lastNumber: 0,
    statuses: [],
    activity: [],
    requiredStatuses: new Map(),
    requiredReviews: new Map(),
    queuedBranches: new Set(),
    barredMergeMethods: new Set(),
    mergeQueue: [],
  };
  const key = fullName(repo).toLowerCase();
  return site.inTurn(async () => {
    if (site.repos.has(key)) throw invalid("Repository", "name", "name already exists on this account");
    const command = repo.parent ? ["clone", repo.parent.gitDir] : ["init", "--initial-branch=main"];
    await git(site.folder, [...command, "--bare", "--template=", repo.gitDir]);
    site.repos.set(key, repo);
    site.formerNames.delete(key);
    if (site.isStrict) announceInstalled(site, repo, personOf(caller));
    return repo;
  });
}

function moveRepo(site: Site, repo: Repo, owner: Account, name: string): void {
  const [from, to] = [fullName(repo).toLowerCase(), `${owner.login}/${name}`.toLowerCase()];
  if (to !== from && site.repos.has(to)) throw invalid("Repository", "name", "name already exists on this account");
  site.repos.delete(from);
  site.formerNames.set(from, repo);
  site.repos.set(to, Object.assign(repo, { owner, name }));
}

async function setDefaultBranch(repo: Repo, branch: string): Promise<void> {
  if (!(await branchTip(repo, branch)))
    throw invalid("Repository", "default_branch", `The branch ${branch} was not found.`);
  await git(repo.gitDir, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  repo.defaultBranch = branch;
}

function administered(call: Call): Repo {
  const repo = repoOf(call);
  writerOf(call.caller, repo, { permission: "administration", role: "admin" });
  return repo;
}

function seenFromInside(call: Call): Repo {
  const repo = repoOf(call);
  requireInsider(call.caller, repo);
  return repo;
}

function askedRole(call: Call): Role {
  const names = z.enum(["pull", "read", "triage", "push", "write", "maintain", "admin"]);
  const { permission } = bodyOf(call, z.object({ permission: names.default("push") }));
  return permission === "pull" ? "read" : permission === "push" ? "write" : permission;
}

/** Every organisation here has the base permission `read`, which makes its members collaborators. */
function isCollaborator(repo: Repo, account: Account): boolean {
  return repo.grants.has(account) || repo.owner.members.has(account);
}

function isPrivate(asked: z.infer<typeof visibility>): boolean | undefined {
  return asked.visibility ? asked.visibility === "private" : asked.private;
}
