import { expect, test } from "vitest";
import { parseEvent } from "../../src/forges/github/events.ts";
import { openGitHub } from "../../src/forges/github/github.ts";
import { fakeForge } from "../support/fakes/forge.ts";
import { createRepo } from "../support/fakes/repo.ts";
import { openSite } from "../support/fakes/site.ts";
import { startGitHub } from "../support/github.ts";

const [admin, alice, bob] = ["admin", "alice", "bob"].map((login) => ({ login, isBot: false }));
const bot = { login: "leadline[bot]", isBot: true };
const ref = { repo: "acme/infra", number: 1 };
const wholeSecond = expect.toSatisfy((ms) => ms > 0 && ms % 1000 === 0);

async function fake() {
  const events = [];
  const site = openSite(async (_, event) => events.push(event));
  return {
    forge: fakeForge(site),
    people: {
      repo: (...args) => createRepo(site, { beforeStep() {} }, ...args),
      addMember: (...args) => site.addMember(...args),
    },
    newEvents: async () => events.splice(0),
  };
}

async function real(onTestFinished) {
  const permissions = { metadata: "read", contents: "read", members: "read" };
  const writes = { issues: "write", pull_requests: "write", statuses: "write" };
  const github = await startGitHub({ wholeSeconds: true, permissions: { ...permissions, ...writes } });
  onTestFinished(() => github.close());
  const events = [];
  github.interceptWebhooks("", ({ event, payload }, post) => (events.push(parseEvent(event, payload)), post()));
  const { APP_ID: appId, PRIVATE_KEY: privateKey } = github.env;
  return {
    forge: openGitHub({ appId, privateKey, baseUrl: github.url, log: console }),
    people: github,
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
  const pr = await checkOpening(scene);
  for (const check of [checkComments, checkReviews, checkEdits, checkStatuses, checkEndings, checkIssues])
    await check(scene, pr);
});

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
  expect(await forge.app()).toMatchObject({ login: bot.login });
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

async function checkOpening({ remote, repo, newEvents }) {
  const [{ after: base }] = await newEvents();
  const pr = await remote.open({ by: "bob", files: { a: "1" }, body: "First.", draft: true });
  const before = await pr.head();
  const after = await pr.push({ a: "2" }, { by: "admin" });
  const repository = await repo.info();
  const pull = await repo.pull(1);
  expect(pull).toEqual({
    ...ref,
    state: "open",
    isDraft: true,
    author: bob,
    body: "First.",
    labels: [],
    head: after,
    headBranch: "change-1",
    headRepo: "acme/infra",
    base,
    baseBranch: "main",
    url: expect.stringContaining("/acme/infra/pull/1"),
    createdAt: wholeSecond,
    updatedAt: wholeSecond,
    repository,
  });
  expect(await repo.pull(99)).toBeUndefined();
  expect(await newEvents()).toMatchObject([
    { kind: "push", after: before },
    { kind: "pull", change: "opened", ref, sender: bob, pull: { head: before } },
    { kind: "push", repo: "acme/infra", branch: "change-1", before, after, isDefaultBranch: false, repository },
    { kind: "pull", change: "pushed", sender: admin, before, pull, repository },
  ]);
  expect(await repo.pushes("change-1")).toEqual([
    { before: "0".repeat(40), after: before, by: bob, at: wholeSecond },
    { before, after, by: admin, at: wholeSecond },
  ]);
  return pr;
}

async function checkComments({ repo, newEvents }, pr) {
  const id = await pr.comment("alice", "Hello.");
  const own = await repo.createComment(1, "<!-- leadline:plan -->");
  expect(own).toMatchObject({ author: bot, createdAt: wholeSecond, id: expect.toSatisfy((it) => it > id) });
  await pr.editComment("admin", id, "Edited.");
  expect(await repo.editComment(own.id, "<!-- leadline:notice -->")).toMatchObject({ createdAt: own.createdAt });
  await repo.minimizeComment(own.nodeId);
  await repo.react(id, "eyes");
  expect(await repo.comments(1)).toMatchObject([{ id, author: alice, body: "Edited." }, { id: own.id }]);
  expect(await pr.comments()).toMatchObject([
    { by: "alice", kind: undefined, isCollapsed: false },
    { by: bot.login, kind: "notice", isCollapsed: true },
  ]);

  await pr.deleteComment("admin", id);
  await repo.deleteComment(own.id);
  expect(await repo.editComment(own.id, "Gone.")).toBeUndefined();
  await Promise.all([repo.deleteComment(own.id), repo.minimizeComment(own.nodeId), repo.react(id, "eyes")]);
  expect(await repo.comments(1)).toEqual([]);
  expect(await newEvents()).toMatchObject([
    { kind: "comment", action: "created", ref, sender: alice, comment: { id, body: "Hello." } },
    { action: "created", sender: bot, comment: own },
    { action: "edited", sender: admin, comment: { author: alice, body: "Edited." } },
    { action: "edited", sender: bot },
    { action: "deleted", sender: admin, comment: { id, body: "Edited." } },
    { action: "deleted", sender: bot },
  ]);
}

async function checkReviews({ repo, newEvents }, pr) {
  const id = await pr.review("alice");
  await pr.review("admin", "REQUEST_CHANGES", "No.");
  await pr.dismiss(id);
  expect(await repo.reviews(1)).toEqual([
    { id, author: alice, state: "dismissed", body: "", submittedAt: wholeSecond },
    { id: expect.any(Number), author: admin, state: "changes_requested", body: "No.", submittedAt: wholeSecond },
  ]);
  expect(await newEvents()).toMatchObject([
    { kind: "review", action: "submitted", ref, head: await pr.head(), review: { id, state: "approved" } },
    { action: "submitted" },
    { action: "dismissed", sender: admin, review: { id, state: "dismissed" } },
  ]);
}

async function checkEdits({ repo, newEvents }, pr) {
  expect(await repo.descriptions(1)).toEqual([]);
  await pr.edit({ body: "Second." });
  await pr.edit({ draft: false });
  await pr.label("admin", "hold");
  await pr.unlabel("admin", "hold");
  expect(await repo.descriptions(1)).toEqual(["First.", "Second."].map((body) => ({ body, at: wholeSecond })));
  expect(await repo.labelEvents(1)).toEqual(
    ["labeled", "unlabeled"].map((action) => ({ action, label: "hold", by: admin, at: wholeSecond })),
  );
  expect(await newEvents()).toMatchObject([
    { change: "edited", pull: { body: "Second." } },
    { change: "draft", pull: { isDraft: false } },
    { change: "labels", pull: { labels: ["hold"] } },
    { change: "labels", pull: { labels: [] } },
  ]);
}

async function checkStatuses({ repo }, pr) {
  const context = "leadline/plan";
  await repo.setStatus(await pr.head(), { context, state: "pending", description: "Soon" });
  await repo.setStatus(await pr.head(), { context, state: "success", description: "x".repeat(200) });
  expect(await pr.statuses()).toEqual({
    [context]: { state: "success", description: `${"x".repeat(139)}…`, url: null },
  });
  await pr.push({ a: "3" });
  expect(await pr.statuses()).toEqual({});
}

async function checkEndings({ forge, remote, repo, newEvents }, pr) {
  await newEvents();
  await pr.close();
  await pr.reopen();
  const mergeCommit = await pr.merge();
  expect(await newEvents()).toMatchObject([
    { change: "closed", pull: { state: "closed" } },
    { change: "reopened", pull: { state: "open" } },
    { change: "closed", sender: admin, pull: { state: "merged", mergeCommit } },
    { kind: "push", branch: "main", after: mergeCommit, isDefaultBranch: true },
  ]);

  const forked = await remote.open({ by: "mallory", fork: true, files: { b: "" } });
  const head = await forked.push({ b: "1" });
  expect(await repo.pull(2)).toMatchObject({ head, headRepo: "mallory/infra", base: mergeCommit });
  expect((await forge.repo("mallory/infra").pushes(forked.branch)).at(-1)).toMatchObject({ after: head });
}

async function checkIssues({ repo }) {
  const { number } = await repo.createIssue({ title: "Drift", body: "Some." });
  await repo.updateIssue(number, { body: "More." });
  expect(await repo.openIssuesByApp()).toMatchObject([{ number: 3, title: "Drift", body: "More." }]);
  await repo.updateIssue(number, { state: "closed" });
  expect(await repo.openIssuesByApp()).toEqual([]);
}
