import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseEvent } from "../../src/forges/github/events.ts";
import { openGitHub } from "../../src/forges/github/github.ts";
import { fakeForge } from "../support/fakes/forge.ts";
import { createRepo } from "../support/fakes/repo.ts";
import { openSite } from "../support/fakes/site.ts";
import { startGitHub } from "../support/github.ts";
import { openScratchRepo } from "../support/scratch-repo.ts";
import { checkPullRequest, eventually } from "./forge-checks.ts";

const cast = { admin: "admin", reviewer: "alice", author: "bob", bot: "leadline[bot]" };

const permissions = {
  metadata: "read",
  contents: "read",
  members: "read",
  merge_queues: "read",
  issues: "write",
  pull_requests: "write",
  statuses: "write",
};

async function fake() {
  const events = [];
  const site = openSite(async (_, event) => events.push(event));
  return {
    forge: fakeForge(site),
    people: {
      repo: (...args) => createRepo(site, { beforeStep() {} }, ...args),
      addMember: (...args) => site.addMember(...args),
      holdQueue() {},
      merging: (remote) => remote,
    },
    newEvents: async () => events.splice(0),
  };
}

async function real(onTestFinished) {
  const github = await startGitHub({ wholeSeconds: true, permissions: { ...permissions } });
  onTestFinished(() => github.close());
  const events = [];
  github.interceptWebhooks("", ({ event, payload }, post) => (events.push(parseEvent(event, payload)), post()));
  const { APP_ID: appId, PRIVATE_KEY: privateKey } = github.env;
  return {
    forge: openGitHub({ appId, privateKey, baseUrl: github.url, log: console }),
    people: {
      ...github,
      merging: ({ name }) => ({
        async setMerging({ permissions: extra, required, hasQueue }) {
          Object.assign(github.site.app.permissions, Object.fromEntries(extra.map((one) => one.split(": "))));
          const required_status_checks = { contexts: required };
          await github.rest("admin", `PUT /repos/${name}/branches/main/protection`, { required_status_checks });
          const rules = {
            conditions: { ref_name: { include: ["refs/heads/main"] } },
            rules: [{ type: "merge_queue" }],
          };
          if (hasQueue)
            await github.rest("admin", `POST /repos/${name}/rulesets`, { name, enforcement: "active", ...rules });
        },
        passCheck: (sha, context) =>
          github.rest("admin", `POST /repos/${name}/statuses/${sha}`, { context, state: "success" }),
      }),
      /** With a status that only this head has, the queue merges nothing. */
      async holdQueue(head) {
        const required_status_checks = { contexts: ["ci"] };
        await github.rest("admin", "PUT /repos/acme/infra/branches/main/protection", { required_status_checks });
        await github.rest("admin", `POST /repos/acme/infra/statuses/${head}`, { context: "ci", state: "success" });
      },
    },
    newEvents: () => github.site.webhooks.drained().then(() => events.splice(0)),
  };
}

test.for([
  { name: "the fake", open: fake },
  { name: "the GitHub adapter", open: real },
])("$name keeps the contract of a forge", async ({ open }, { onTestFinished }) => {
  const { forge, people, newEvents } = await open(onTestFinished);
  const remote = await people.repo("acme/infra", { OWNERS: "approvers: [alice]\n" });
  const scene = { remote, repo: forge.repo("acme/infra"), forge, people, newEvents };
  await checkPeople(scene);
  await newEvents();
  const expectEvents = async (wanted) => expect(await newEvents()).toMatchObject(wanted);
  await checkPullRequest({ forge, remote, cast, expectEvents });
  await checkMergeQueue(scene, await checkFork(scene));
  await checkMerging(scene);
});

/** The variables of a scratch repository on the strict stand-in. */
async function standInVariables(onTestFinished) {
  const github = await startGitHub({ strict: true, permissions: { ...permissions, contents: "write" } });
  onTestFinished(() => github.close());
  await github.repo("acme/scratch", { "README.md": "" }, { admin: "alice" });
  return { ...github.env, SCRATCH_REPO: "acme/scratch", SCRATCH_TOKEN: "alice" };
}

test("a scratch repository keeps it too", { timeout: 900_000 }, async ({ onTestFinished }) => {
  const env = process.env.SCRATCH_REPO ? process.env : await standInVariables(onTestFinished);
  await using folder = await mkdtempDisposable(join(tmpdir(), "leadline-contract-"));
  const { eventsSoFar, ...scene } = await openScratchRepo(env, folder.path);
  // GitHub keeps no order among webhooks.
  const expectEvents = (wanted) =>
    eventually(async () => {
      const events = await eventsSoFar();
      for (const one of wanted) expect(events).toContainEqual(expect.toSatisfy((event) => isLike(event, one)));
    });
  await checkPullRequest({ ...scene, expectEvents });
});

function isLike(event, wanted) {
  try {
    expect(event).toMatchObject(wanted);
    return true;
  } catch {
    return false;
  }
}

test("a repository that the fake renames or transfers keeps its id, and answers to every name with the new one", async () => {
  const { forge, people, newEvents } = await fake();
  const remote = await people.repo("acme/infra");
  const pr = await remote.open({ by: "bob", files: { a: "" } });
  const { id } = await forge.repo("acme/infra").info();
  await remote.rename("acme/platform");
  await remote.rename("other/platform");

  const repository = { id, name: "other/platform" };
  for (const name of ["acme/infra", "acme/platform", "other/platform"])
    expect(await forge.repo(name).pull(1)).toMatchObject({ repo: "other/platform", repository });
  expect(await forge.installedRepos()).toEqual(["other/platform"]);
  await pr.comment("bob", "Moved.");
  expect((await newEvents()).at(-1)).toMatchObject({ ref: { repo: "other/platform", number: 1 }, repository });
});

async function checkPeople({ forge, people, remote, repo }) {
  expect(await forge.app()).toMatchObject({ login: cast.bot });
  expect(await forge.installedRepos()).toEqual(["acme/infra"]);
  expect(await repo.info()).toMatchObject({ name: "acme/infra", defaultBranch: "main", isPrivate: false });
  expect([await repo.isInstalled(), await forge.repo("acme/absent").isInstalled()]).toEqual([true, false]);

  await remote.addCollaborator("bob");
  await remote.addCollaborator("gone");
  await remote.removeCollaborator("gone");
  await people.addMember("acme", "mia", "ops");
  const logins = ["admin", "alice", "bob", "mia", "gone"];
  const ask = (question) => Promise.all(logins.map((login) => question(login)));
  expect(await ask(repo.permission)).toEqual(["admin", "read", "write", "read", "read"]);
  expect(await ask(repo.isCollaborator)).toEqual([true, true, true, true, false]);
  expect(await ask(repo.isOrgMember)).toEqual([false, false, false, true, false]);
  expect(await ask((login) => repo.isTeamMember("ops", login))).toEqual([false, false, false, true, false]);
  expect([await repo.teamMembers("acme/ops"), await repo.teamMembers("absent")]).toEqual([["mia"], []]);
  const listed = (await repo.collaborators()).map(({ login, canWrite }) => [login, canWrite]);
  expect(Object.fromEntries(listed)).toEqual({ admin: true, alice: false, bob: true, mia: false });
}

async function checkFork({ forge, remote, repo, newEvents }) {
  const base = await remote.push({ c: "" });
  expect(await newEvents()).toMatchObject([{ kind: "push", branch: "main", after: base, isDefaultBranch: true }]);
  const forked = await remote.open({ by: "mallory", fork: true, files: { b: "" } });
  const head = await forked.push({ b: "1" });
  expect(await repo.pull(forked.number)).toMatchObject({ head, headRepo: "mallory/infra", base });
  expect((await forge.repo("mallory/infra").pushes(forked.branch)).at(-1)).toMatchObject({ after: head });
  return forked;
}

async function checkMergeQueue({ people, repo, newEvents }, pr) {
  await people.holdQueue(await pr.head());
  await newEvents();
  await pr.enqueue();
  const groups = await repo.mergeGroups();
  expect(groups).toEqual([
    { ref: { repo: "acme/infra", number: pr.number }, baseBranch: "main", commit: expect.any(String) },
  ]);
  expect((await newEvents()).at(-1)).toMatchObject({ kind: "merge group", action: "made", group: groups[0] });
}

async function checkMerging({ forge, people }) {
  const remote = await people.repo("acme/merging", { a: "" }, { isPrivate: true });
  const [repo, { setMerging, passCheck }] = [forge.repo(remote.name), people.merging(remote)];
  const ways = [
    { hasQueue: false, needs: ["contents: write"], state: "merged", after: "merged" },
    { hasQueue: true, needs: ["contents: write", "merge_queues: write"], state: "queued", after: "open" },
  ];
  for (const { hasQueue, needs, state, after } of ways) {
    const pr = await remote.open({ by: "admin", files: { [state]: "1" } });
    const [first, head] = [await pr.head(), await pr.push({ [state]: "2" })];
    const merge = (commit = head) => repo.merge(pr.number, { head: commit, method: "squash" });
    await setMerging({ permissions: needs.slice(0, -1), required: ["ci"], hasQueue });
    expect(await merge()).toEqual({ state: "forbidden", needs });
    await setMerging({ permissions: needs, required: ["ci"], hasQueue });
    expect(await merge()).toEqual({ state: "refused", reason: expect.stringContaining('Required status check "ci"') });
    for (const commit of [first, head]) await passCheck(commit, "ci");
    expect(await merge(first)).toEqual({ state: "refused", reason: expect.stringMatching(/head/i) });
    expect(await merge()).toEqual({ state });
    expect(await merge()).toMatchObject({ state: hasQueue ? "queued" : "refused" });
    expect(await repo.pull(pr.number)).toMatchObject({ state: after, head });
    expect(await repo.mergeGroups()).toHaveLength(hasQueue ? 1 : 0);
  }
}
