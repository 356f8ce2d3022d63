import { type Files, makeClone } from "./clone.ts";
import { peopleNamedIn } from "./named-people.ts";
import { type RemotePull, remotePull } from "./remote-pull.ts";
import { type RemoteThread, type RepoAddress, remoteThread } from "./remote-thread.ts";
import { octokitAs, type Scene } from "./scene.ts";

export type NewPull = {
  by: string;
  files: Files;
  title?: string;
  body?: string;
  draft?: boolean;
  base?: string;
  branch?: string;
  /** Opens it from the author's own fork. */
  fork?: boolean;
};

/** A repository as people use it, by git and REST. Where nobody is named, its admin acts. */
export type RemoteRepo = {
  name: string;
  admin: string;
  /** Commits straight to a branch, which starts at `from` if that is given. Returns the commit. */
  push(files: Files, options?: { by?: string; branch?: string; from?: string }): Promise<string>;
  /** To `owner/name`, by a transfer if the owner differs. This object and its pull requests follow. */
  rename(newName: string): Promise<void>;
  open(pull: NewPull): Promise<RemotePull>;
  issue(number: number): RemoteThread;
  addCollaborator(login: string, permission?: string): Promise<void>;
  removeCollaborator(login: string): Promise<void>;
  /** A new folder with a branch's files. */
  export(branch?: string): Promise<string>;
};

export async function createRepo(
  scene: Scene,
  name: string,
  files: Files,
  { admin = "admin", isPrivate = false, invitesOwners = true } = {},
): Promise<RemoteRepo> {
  const { owner, repo } = addressOf(name);
  await octokitAs(scene, admin).repos.createInOrg({ org: owner, name: repo, private: isPrivate });
  return openRepo(scene, name, { admin, invitesOwners, start: files });
}

/**
 * `start` are the files of its first commit, if it has none. Its admin gives read access to each person that OWNERS
 * comes to name, unless `invitesOwners` is off.
 */
export async function openRepo(
  scene: Scene,
  firstName: string,
  { admin, invitesOwners, start }: { admin: string; invitesOwners: boolean; start?: Files },
): Promise<RemoteRepo> {
  const at = addressOf(firstName);
  const name = (): string => `${at.owner}/${at.repo}`;
  const added = new Set([admin.toLowerCase()]);
  let onMain: Files = {};

  async function addCollaborator(username: string, permission = "push"): Promise<void> {
    added.add(username.toLowerCase());
    await octokitAs(scene, admin).repos.addCollaborator({ ...at, username, permission });
  }

  /** Each person once, so that this lowers nobody's role and brings back nobody who was removed. */
  async function inviteOwners(changes: Files): Promise<void> {
    if (!invitesOwners) return;
    onMain = { ...onMain, ...changes };
    for (const login of await peopleNamedIn(onMain)) if (!added.has(login)) await addCollaborator(login, "pull");
  }

  await inviteOwners(start ?? {});
  const clone = await makeClone(scene);
  if (start) await clone.commit({ repo: name(), branch: "main" }, start, { by: admin, message: "Start" });
  let opened = 0;

  async function open({
    by,
    files,
    title = "Change things",
    base = "main",
    fork,
    ...rest
  }: NewPull): Promise<RemotePull> {
    const { branch = `change-${++opened}`, body, draft } = rest;
    const author = octokitAs(scene, by);
    const forkName = fork ? (await author.repos.createFork({ ...at })).data.full_name : undefined;
    const head = {
      get repo() {
        return forkName ?? name();
      },
      branch,
    };
    await clone.commit(head, files, { by, from: { repo: name(), branch: base }, message: title });
    const { data } = await author.pulls.create({
      ...at,
      title,
      body,
      draft,
      base,
      head: fork ? `${by}:${branch}` : branch,
    });
    return remotePull(scene, { at, number: data.number, author: by, admin, head, clone });
  }

  return {
    get name() {
      return name();
    },
    admin,
    async rename(newName) {
      const to = addressOf(newName);
      const { repos } = octokitAs(scene, admin);
      if (to.owner === at.owner) await repos.update({ ...at, name: to.repo });
      else await repos.transfer({ ...at, new_owner: to.owner, new_name: to.repo });
      Object.assign(at, to);
    },
    open,
    issue: (number) => remoteThread(scene, at, number, admin),
    async push(changes, { by = admin, branch = "main", from = branch } = {}) {
      if (branch === "main") await inviteOwners(changes);
      return clone.commit({ repo: name(), branch }, changes, { by, from: { repo: name(), branch: from } });
    },
    addCollaborator,
    async removeCollaborator(username) {
      await octokitAs(scene, admin).repos.removeCollaborator({ ...at, username });
    },
    export: (branch = "main") => clone.export({ repo: name(), branch }, admin),
  };
}

function addressOf(name: string): RepoAddress {
  const [owner = "", repo = ""] = name.split("/");
  return { owner, repo };
}
