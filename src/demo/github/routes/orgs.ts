import { z } from "zod";
import { personOf, requireReadable } from "../access.ts";
import {
  ApiError,
  bodyOf,
  type Call,
  created,
  found,
  invalid,
  noContent,
  ok,
  type Reply,
  type Routes,
} from "../call.ts";
import { page } from "../paging.ts";
import { type Account, accountOf, getOrAdd, type Team } from "../site.ts";
import { orgView, profileView, teamView, userView } from "../views/accounts.ts";

// An organisation has no founder here, so any person may change its members and teams.
export const orgRoutes: Routes = {
  "GET /user": (call) => ok(profileView(call.site, personOf(call.caller))),

  "GET /users/{username}": (call) => ok(profileView(call.site, userOf(call))),

  "GET /orgs/{org}/members": (call) =>
    page(call, [...readOrg(call).members.keys()], (member) => userView(call.site, member)),

  "GET /orgs/{org}/members/{username}": (call) => {
    found(readOrg(call).members.get(userOf(call)));
    return noContent;
  },

  "DELETE /orgs/{org}/members/{username}": removeMember,

  "GET /orgs/{org}/memberships/{username}": (call) => membership(call, readOrg(call)),

  "PUT /orgs/{org}/memberships/{username}": (call) => {
    const org = changeOrg(call);
    org.members.set(userOf(call), bodyOf(call, z.object({ role: z.enum(["admin", "member"]).default("member") })).role);
    return membership(call, org);
  },

  "DELETE /orgs/{org}/memberships/{username}": removeMember,

  "GET /orgs/{org}/teams": (call) => {
    const org = readOrg(call);
    return page(call, [...org.teams.values()], (team) => teamView(call.site, org, team));
  },

  "POST /orgs/{org}/teams": (call) => {
    const org = changeOrg(call);
    const { name } = bodyOf(call, z.object({ name: z.string().min(1) }));
    if (org.teams.has(slugOf(name))) throw invalid("Team", "name", "Name must be unique for this org");
    return created(teamView(call.site, org, teamNamed(call, org, name)));
  },

  "GET /orgs/{org}/teams/{team_slug}": (call) => ok(teamView(call.site, readOrg(call), teamOf(call))),

  "GET /orgs/{org}/teams/{team_slug}/members": (call) =>
    page(call, [...teamOf(call).members.keys()], (member) => userView(call.site, member)),

  "GET /orgs/{org}/teams/{team_slug}/memberships/{username}": teamMembership,

  "PUT /orgs/{org}/teams/{team_slug}/memberships/{username}": (call) => {
    const org = changeOrg(call);
    const { role } = bodyOf(call, z.object({ role: z.enum(["maintainer", "member"]).default("member") }));
    teamNamed(call, org, call.param("team_slug")).members.set(userOf(call), role);
    if (!org.members.has(userOf(call))) org.members.set(userOf(call), "member");
    return teamMembership(call);
  },

  "DELETE /orgs/{org}/teams/{team_slug}/memberships/{username}": (call) => {
    changeOrg(call);
    teamOf(call).members.delete(userOf(call));
    return noContent;
  },
};

export function userOf({ site, param }: Call): Account {
  return accountOf(site, param("username"));
}

export function teamOf(call: Call): Team {
  return found(readOrg(call).teams.get(call.param("team_slug").toLowerCase()));
}

export function changeOrg({ site, caller, param }: Call): Account {
  personOf(caller);
  if (!/^[a-z\d][\w-]*$/i.test(param("org"))) throw new ApiError(404, "Not Found");
  return accountOf(site, param("org"), "Organization");
}

/** An installation sees the members of its own account only. */
function readOrg({ site, caller, param }: Call): Account {
  const org = site.accounts.get(param("org").toLowerCase());
  requireReadable(caller, "members");
  return found(caller.kind === "installation" && caller.token.account !== org ? undefined : org);
}

function removeMember(call: Call): Reply {
  const org = changeOrg(call);
  if (org.members.has(userOf(call))) {
    for (const repo of call.site.repos.values()) if (repo.owner === org) repo.grants.delete(userOf(call));
  }
  for (const group of [org, ...org.teams.values()]) group.members.delete(userOf(call));
  return noContent;
}

function membership(call: Call, org: Account): Reply {
  return ok({
    state: "active",
    role: found(org.members.get(userOf(call))),
    user: userView(call.site, userOf(call)),
    organization: orgView(call.site, org),
    organization_url: `${call.site.url}/orgs/${org.login}`,
    url: call.url.href,
  });
}

function teamMembership(call: Call): Reply {
  return ok({ state: "active", role: found(teamOf(call).members.get(userOf(call))), url: call.url.href });
}

function teamNamed({ site }: Call, org: Account, name: string): Team {
  return getOrAdd(org.teams, slugOf(name), () => ({ id: site.nextId(), name, slug: slugOf(name), members: new Map() }));
}

function slugOf(name: string): string {
  return name.toLowerCase().replace(/\W+/g, "-");
}
