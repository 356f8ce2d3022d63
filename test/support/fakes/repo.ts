import { peopleNamedIn } from "../../../src/demo/named-people.ts";
import { pullAsUsed } from "./pull.ts";
import { personOf } from "./site.ts";

const roles = { pull: "read", push: "write", admin: "admin" };

/**
 * A repository as people use it, with the steps of src/demo/remote-repo.ts. Nobody is refused for lack of rights.
 * `scene.beforeStep` runs before each thing that a person does, and `scene.settled` when one waits for the bot.
 */
export async function createRepo(site, scene, name, files = {}, settings = {}) {
  const { admin = "admin", isPrivate = false, invitesOwners = true } = settings;
  const { history } = site;
  const repo = Object.assign(site.addRepo(name, { isPrivate, admin }), { isInstalled: settings.isInstalled });
  const added = new Set([admin]);
  let onMain = {};
  let opened = 0;

  async function addCollaborator(login, permission = "push") {
    added.add(login.toLowerCase());
    repo.grants.set(login.toLowerCase(), roles[permission]);
  }

  async function inviteOwners(changes) {
    if (!invitesOwners) return;
    onMain = { ...onMain, ...changes };
    for (const login of await peopleNamedIn(onMain)) if (!added.has(login)) await addCollaborator(login, "pull");
  }

  async function push(changes, { by = admin, branch = "main", from = branch } = {}) {
    scene.beforeStep();
    if (branch === "main") await inviteOwners(changes);
    return site.moveBranch(repo, branch, history.commit(repo.branches.get(from), changes), by);
  }

  function forkOf(login) {
    const forkName = repo.name.replace(/^[^/]+/, login);
    return site.repos.get(forkName) ?? Object.assign(site.addRepo(forkName, { admin: login }), { parent: repo });
  }

  /** Without `files`, it proposes a `branch` that exists. */
  async function open({ by, files, base = "main", fork, branch = `change-${++opened}`, ...rest }) {
    const { body = "", draft = false, prompters = [] } = rest;
    scene.beforeStep();
    const headRepo = fork ? forkOf(by) : repo;
    if (files) await site.moveBranch(headRepo, branch, history.commit(repo.branches.get(base), files), by);
    const pull = {
      repo,
      number: ++repo.lastNumber,
      state: "open",
      isDraft: draft,
      author: personOf(by),
      body,
      descriptions: [{ at: site.now(), body }],
      labels: new Set(),
      labelEvents: [],
      reviews: [],
      lineComments: [],
      prompters,
      headRepo,
      headBranch: branch,
      head: headRepo.branches.get(branch),
      baseBranch: base,
      base: repo.branches.get(base),
      createdAt: site.now(),
    };
    repo.pulls.set(pull.number, pull);
    await site.announcePull(pull, "opened", by);
    return pullAsUsed(site, scene, pull, admin);
  }

  /** An issue's thread works as a PR's does. `held` is the issue itself, which a test may close or edit. */
  function issueAsUsed(held) {
    const { number, ref, comments, comment, editComment, deleteComment, say, next } = pullAsUsed(
      site,
      scene,
      held,
      admin,
    );
    return { number, ref, comments, comment, editComment, deleteComment, say, next, statuses: async () => ({}), held };
  }

  await push(files);
  return {
    name,
    admin,
    open,
    push,
    addCollaborator,
    issues: () => [...repo.issues.values()].map(issueAsUsed),
    openIssue: (by, text) => issueAsUsed(site.addIssue(repo, by, text)),
    deleteIssue: (number) => void repo.issues.delete(number),
    /** Every status that any commit has had. */
    allStatuses: () => [...repo.statuses],
    removeCollaborator: async (login) => void repo.grants.delete(login.toLowerCase()),
    /** `permissions` that the App has here beyond its usual ones, `required` statuses, and whether it `hasQueue`. */
    setMerging: async (settings) => void Object.assign(repo, settings),
    passCheck: async (sha, context) => void repo.statuses.push({ sha, context, state: "success" }),
    switchIssuesOff: () => void (repo.hasIssues = false),
    /** Another owner in `newName` makes it a transfer. Its id stays, its old name still answers, and no webhook tells. */
    async rename(newName) {
      repo.name = newName.toLowerCase();
      site.repos.set(repo.name, repo);
    },
  };
}
