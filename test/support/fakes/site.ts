import { noCommit, openHistory } from "./history.ts";

export const appLogin = "leadline[bot]";

export const personOf = (login) => ({ login: login.toLowerCase(), isBot: login.endsWith("[bot]") });

export const repositoryOf = ({ id, name, isPrivate, hasIssues = true }) => ({
  id,
  name,
  defaultBranch: "main",
  isPrivate,
  hasIssues,
  cloneUrl: `https://forge.invalid/${name}.git`,
});

const refOf = ({ repo, number }) => ({ repo: repo.name, number });

export const pullOf = (pull) => ({
  ...refOf(pull),
  state: pull.state,
  isDraft: pull.isDraft,
  author: pull.author,
  body: pull.body,
  labels: [...pull.labels],
  head: pull.head,
  headBranch: pull.headBranch,
  headRepo: pull.headRepo.name,
  base: pull.base,
  baseBranch: pull.baseBranch,
  mergeCommit: pull.mergeCommit,
  url: `https://forge.invalid/${pull.repo.name}/pull/${pull.number}`,
  createdAt: pull.createdAt,
  updatedAt: pull.updatedAt,
  repository: repositoryOf(pull.repo),
});

/** The PR as it was, while `by` still lags behind its last push. */
export const lagging = ({ lag, head }, by) => (lag && lag.seen.head !== head && lag[by]-- > 0 ? lag.seen : undefined);

export const commentOf = ({ id, author, body, createdAt, updatedAt }) => ({
  id,
  nodeId: `comment-${id}`,
  author,
  body,
  url: `https://forge.invalid/comments/${id}`,
  createdAt,
  updatedAt,
});

/**
 * What the fake forge holds, and the changes that people and the App share. `send(line, event)` gets each webhook,
 * where `line` is `OWNER/NAME EVENT.ACTION`. Like GitHub's, its clock shows whole seconds.
 */
export function openSite(send, clock = () => Date.now()) {
  const history = openHistory();
  /** By every name that a repository has had. */
  const repos = new Map();
  /** `ORG LOGIN` and `ORG/TEAM LOGIN`. */
  const memberships = new Set();
  const comments = new Map();
  let lastId = 100;
  const nextId = () => ++lastId;
  const now = () => Math.floor(clock() / 1000) * 1000;

  function addRepo(name, { isPrivate = false, admin }) {
    const repo = {
      id: String(nextId()),
      name: name.toLowerCase(),
      isPrivate,
      grants: new Map([[admin, "admin"]]),
      branches: new Map(),
      pushes: [],
      statuses: [],
      groups: [],
      permissions: [],
      required: [],
      hasQueue: false,
      lastNumber: 0,
      pulls: new Map(),
      issues: new Map(),
    };
    repos.set(repo.name, repo);
    return repo;
  }

  function announce(repo, name, by, event) {
    const line = `${repo.name} ${name}.${event.action ?? event.change ?? ""}`;
    return send(line, { ...event, repository: repositoryOf(repo), sender: personOf(by) });
  }

  function announcePull(pull, change, by, rest = {}) {
    pull.updatedAt = now();
    const event = { kind: "pull", change, ref: refOf(pull), pull: pullOf(pull), ...rest };
    return announce(pull.repo, "pull_request", by, event);
  }

  function announceReview(pull, action, by, review) {
    pull.updatedAt = now();
    const event = { kind: "review", action, ref: refOf(pull), review: { ...review }, head: pull.head };
    return announce(pull.repo, "pull_request_review", by, event);
  }

  async function announceComment(comment, action, by) {
    const { pull } = comment;
    pull.updatedAt = now();
    const shown = commentOf(comment);
    const event = { kind: "comment", action, ref: refOf(pull), comment: shown };
    await announce(pull.repo, "issue_comment", by, pull.head ? event : { ...event, isOnIssue: true });
    return shown;
  }

  /** `announceFirst` runs once the branch has moved, and before the push is told. */
  async function moveBranch(repo, branch, after, by, announceFirst?) {
    const before = repo.branches.get(branch) ?? noCommit;
    repo.branches.set(branch, after);
    repo.pushes.push({ branch, push: { before, after, by: personOf(by), at: now() } });
    const push = { kind: "push", repo: repo.name, branch, before, after, isDefaultBranch: branch === "main" };
    await announceFirst?.();
    await announce(repo, "push", by, push);
    for (const pull of (repo.parent ?? repo).pulls.values()) {
      if (pull.state !== "open" || pull.headRepo !== repo || pull.headBranch !== branch) continue;
      Object.assign(pull, { head: after, base: pull.repo.branches.get(pull.baseBranch) });
      await announcePull(pull, "pushed", by, { before });
    }
    return after;
  }

  return {
    commentSkewMs: 0,
    history,
    repos,
    memberships,
    comments,
    nextId,
    now,
    addRepo,
    announce,
    announcePull,
    announceReview,
    moveBranch,
    repoAt: (cloneUrl) => repos.get(new URL(cloneUrl).pathname.slice(1, -".git".length)),
    commentsOn: (pull) => [...comments.values()].filter((comment) => comment.pull === pull),

    /** No webhook tells of an issue itself, since the App does not subscribe to those. */
    addIssue(repo, by, text) {
      const issue = { ...text, repo, author: personOf(by), number: ++repo.lastNumber, state: "open", updatedAt: now() };
      repo.issues.set(issue.number, issue);
      return issue;
    },

    addComment(pull, by, body) {
      const times = { createdAt: now(), updatedAt: now() + this.commentSkewMs };
      const comment = { id: nextId(), pull, author: personOf(by), body, isCollapsed: false, reactions: [], ...times };
      comments.set(comment.id, comment);
      return announceComment(comment, "created", by);
    },

    async editComment(id, by, body) {
      const comment = comments.get(id);
      return (
        comment && announceComment(Object.assign(comment, { body, updatedAt: now(), isEdited: true }), "edited", by)
      );
    },

    async deleteComment(id, by) {
      const comment = comments.get(id);
      if (comments.delete(id)) await announceComment(comment, "deleted", by);
    },

    /** Whoever joins a team joins its organisation too. */
    addMember(org, login, team?) {
      for (const group of team ? [org, `${org}/${team}`] : [org]) memberships.add(`${group} ${login}`);
    },
  };
}
