import { ForgeError } from "../../../src/core/model/forge-error.ts";
import { ownerOf } from "../../../src/core/model/pull.ts";
import type { Forge, ForgeRepo } from "../../../src/ports/forge.ts";
import { pullAsUsed } from "./pull.ts";
import { appLogin, commentOf, lagging, pullOf, repositoryOf } from "./site.ts";

const maxDescriptionLength = 140;

/** The App's view of a site. The App is installed wherever a test does not say otherwise, and lists no webhook as failed. */
export function fakeForge(site): Forge {
  return {
    app: async () => ({ id: 1, login: appLogin, owner: "acme", permissions: {}, events: [] }),
    repo: (name) => fakeRepo(site, name.toLowerCase()),
    installedRepos: async () => [...new Set(site.repos.values().map(({ name }) => name))],
    failedDeliveries: async () => [],
    hasDeliveredSince: async () => true,
    redeliver: async () => notFound(),
    now: site.now,
    rateLimits: () => [],
    requestCount: () => 0,
  };
}

function notFound(): never {
  throw new ForgeError("Not Found", { status: 404 });
}

function fakeRepo(site, name): ForgeRepo {
  const repo = () => site.repos.get(name) ?? notFound();
  const pull = (number) => repo().pulls.get(number) ?? notFound();
  const org = () => ownerOf(repo().name);
  const membersOf = (group) =>
    [...site.memberships].filter((entry) => entry.startsWith(`${group} `)).map((entry) => entry.split(" ")[1]);
  const teamMembers = (team) => membersOf(team.includes("/") ? team.replace(/^@/, "") : `${org()}/${team}`);
  const roles = () => new Map([...membersOf(org()).map((login) => [login, "read"]), ...repo().grants]);
  const thread = (number) => repo().issues.get(number) ?? pull(number);
  const issueOf = ({ number, state, title, body, updatedAt }) => ({
    number,
    isOpen: state === "open",
    labels: [],
    updatedAt,
    title,
    body,
    url: `https://forge.invalid/${name}/${number}`,
  });

  return {
    name,
    info: async () => repositoryOf(repo()),
    isInstalled: async () => site.repos.has(name) && repo().isInstalled !== false,
    async pull(number) {
      const found = site.repos.get(name)?.pulls.get(number);
      return found && (lagging(found, "api") ?? pullOf(found));
    },
    comments: async (number) => site.commentsOn(thread(number)).map(commentOf),
    openPulls: async () => [...repo().pulls.values()].filter(({ state }) => state === "open").map(pullOf),
    mergeGroups: async () => (repo().unlistedReads-- > 0 ? repo().groups.slice(0, -1) : [...repo().groups]),
    editedComments: async (ids) => ids.filter((id) => site.comments.get(Number(id.replace("comment-", ""))).isEdited),
    lineComments: async (number) => pull(number).lineComments.map((comment) => ({ ...comment })),
    prompters: async (number) => [...pull(number).prompters],
    reviews: async (number) => pull(number).reviews.map((review) => ({ ...review })),
    labelEvents: async (number) => [...pull(number).labelEvents],
    descriptions: async (number) => (pull(number).descriptions.length > 1 ? [...pull(number).descriptions] : []),
    pushes: async (branch) => site.repos.get(name)?.pushes.flatMap((it) => (it.branch === branch ? [it.push] : [])),

    createComment: async (number, body) => site.addComment(thread(number), appLogin, body),
    editComment: (id, body) => site.editComment(id, appLogin, body),
    deleteComment: (id) => site.deleteComment(id, appLogin),
    async minimizeComment(nodeId) {
      const comment = site.comments.get(Number(nodeId.replace("comment-", "")));
      if (comment) comment.isCollapsed = true;
    },
    react: async (id, content) => void site.comments.get(id)?.reactions.push(content),
    async setStatus(sha, { context, state, description: whole, url = null }) {
      const description = whole.length > maxDescriptionLength ? `${whole.slice(0, maxDescriptionLength - 1)}…` : whole;
      repo().statuses.push({ sha, context, state, description, url });
    },

    async merge(number, { head }) {
      const { permissions, required, hasQueue, statuses, groups } = repo();
      if (groups.some(({ ref }) => ref.number === number)) return { state: "queued" };
      const needs = hasQueue ? ["contents: write", "merge_queues: write"] : ["contents: write"];
      if (!needs.every((one) => permissions.includes(one))) return { state: "forbidden", needs };
      const isGreen = (context) =>
        statuses.findLast((it) => it.sha === head && it.context === context)?.state === "success";
      const unmet = required.find((context) => !isGreen(context));
      const { state, isDraft, head: now } = pull(number);
      if (now !== head) return { state: "refused", reason: "The head is another." };
      if (unmet) return { state: "refused", reason: `Required status check "${unmet}" is not green.` };
      if (state !== "open" || isDraft) return { state: "refused", reason: "It is not mergeable." };
      const steps = pullAsUsed(site, { beforeStep() {} }, pull(number), appLogin);
      await (hasQueue ? steps.enqueue() : steps.merge());
      return { state: hasQueue ? "queued" : "merged" };
    },

    permission: async (login) => roles().get(login) ?? (repo().isPrivate ? "none" : "read"),
    isCollaborator: async (login) => roles().has(login),
    collaborators: async () => [...roles()].map(([login, role]) => ({ login, canWrite: role !== "read" })),
    isOrgMember: async (login) => membersOf(org()).includes(login),
    isTeamMember: async (team, login) => teamMembers(team).includes(login),
    teamMembers: async (team) => teamMembers(team),

    issue: async (number) => (repo().issues.has(number) ? issueOf(thread(number)) : undefined),
    openIssuesByApp: async () =>
      [...repo().issues.values()]
        .filter(({ state, author }) => state === "open" && author.login === appLogin)
        .map(issueOf),
    async createIssue(text) {
      if (repo().hasIssues === false) throw new ForgeError("Issues are disabled for this repo", { status: 410 });
      return issueOf(site.addIssue(repo(), appLogin, text));
    },
    updateIssue: async (number, change) => void Object.assign(repo().issues.get(number) ?? notFound(), change),
    gitToken: async () => "a-token-for-git",
  };
}
