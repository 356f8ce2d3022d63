import { afterAll, beforeAll, expect, test } from "vitest";
import { openMirror } from "../../../src/adapters/git/mirror.ts";
import { parseEvent, UnreadableEvent } from "../../../src/forges/github/events.ts";
import { openGitHub } from "../../../src/forges/github/github.ts";
import { folderWith } from "../../support/git-origin.ts";
import { startGitHub } from "../../support/github.ts";

const alice = { login: "alice", isBot: false };
const bot = { login: "leadline[bot]", isBot: true };
const ref = { repo: "acme/infra", number: 1 };
const webhooks = [];
let standIn, github, repo, opened;

beforeAll(async () => {
  const permissions = {
    metadata: "read",
    contents: "read",
    members: "read",
    issues: "write",
    pull_requests: "write",
    statuses: "write",
  };
  standIn = await startGitHub({ permissions });
  standIn.interceptWebhooks("", (webhook, post) => {
    webhooks.push(webhook);
    return post();
  });
  const remote = await standIn.repo("Acme/Infra", { "a.tf": "1" }, { isPrivate: true });
  await remote.addCollaborator("Alice");
  opened = await remote.open({ by: "Alice", files: { "a.tf": "2" } });
  github = openGitHub({
    appId: standIn.env.APP_ID,
    privateKey: standIn.env.PRIVATE_KEY,
    baseUrl: standIn.url,
    log: console,
  });
  repo = github.repo("acme/infra");
});

afterAll(() => standIn.close());

async function lastEvent(name) {
  await standIn.site.webhooks.drained();
  return parseEvent(name, webhooks.findLast(({ event }) => event === name).payload);
}

test("the App, its repositories and their people", async () => {
  await standIn.addMember("acme", "alice", "ops");
  expect(await github.app()).toMatchObject({ login: bot.login, permissions: { contents: "read" } });
  expect(await github.installedRepos()).toEqual(["acme/infra"]);
  expect(await repo.info()).toMatchObject({ name: "acme/infra", defaultBranch: "main", isPrivate: true });
  const ask = (login) =>
    Promise.all([repo.permission(login), repo.isOrgMember(login), repo.isTeamMember("ops", login)]);
  expect([await ask("alice"), await ask("zoe")]).toEqual([
    ["write", true, true],
    ["none", false, false],
  ]);
  expect([await repo.teamMembers("acme/ops"), await repo.teamMembers("acme/none")]).toEqual([["alice"], []]);
});

test("a PR reads the same from the API and its webhook, and git fetches it with the token", async () => {
  const pull = await repo.pull(1);
  expect(pull).toMatchObject({
    ...ref,
    state: "open",
    author: alice,
    body: "",
    headRepo: "acme/infra",
    mergeCommit: undefined,
  });
  expect(await lastEvent("pull_request")).toEqual({
    kind: "pull",
    repository: await repo.info(),
    change: "opened",
    ref,
    pull,
    sender: alice,
  });

  const after = await opened.push({ "a.tf": "3" });
  expect(await lastEvent("pull_request")).toMatchObject({ change: "pushed", before: pull.head });
  expect(await lastEvent("push")).toMatchObject({
    repo: "acme/infra",
    branch: pull.headBranch,
    after,
    isDefaultBranch: false,
  });
  expect(await repo.pushes(pull.headBranch)).toMatchObject([
    { after: pull.head },
    { before: pull.head, after, by: alice },
  ]);
  const request = { cloneUrl: pull.repository.cloneUrl, token: await repo.gitToken(), branches: ["main"], pull: 1 };
  expect(await openMirror(folderWith(), repo.name).fetch(request)).toEqual({
    branches: new Map([["main", pull.base]]),
    pull: after,
  });
});

test("a comment's life", async () => {
  const made = await repo.createComment(1, "first");
  expect(await lastEvent("issue_comment")).toEqual({
    kind: "comment",
    repository: await repo.info(),
    action: "created",
    ref,
    comment: made,
    sender: bot,
  });
  await repo.react(made.id, "eyes");
  await repo.minimizeComment(made.nodeId);
  expect(await repo.comments(1)).toEqual([made]);
  expect(await repo.editComment(made.id, "second")).toMatchObject({ id: made.id, body: "second" });

  await repo.deleteComment(made.id);
  await Promise.all([repo.deleteComment(made.id), repo.react(made.id, "eyes"), repo.minimizeComment(made.nodeId)]);
  expect(await repo.editComment(made.id, "third")).toBeUndefined();
});

test("reviews, labels and statuses", async () => {
  const admin = { login: "admin", isBot: false };
  await standIn.rest("admin", "POST /repos/acme/infra/pulls/1/reviews", { event: "REQUEST_CHANGES", body: "No" });
  await standIn.rest("admin", "POST /repos/acme/infra/issues/1/labels", { labels: ["approved"] });
  const { review, head } = await lastEvent("pull_request_review");
  expect(review).toMatchObject({ author: admin, state: "changes_requested", body: "No" });
  expect(await repo.reviews(1)).toEqual([review]);
  expect(await lastEvent("pull_request")).toMatchObject({ change: "labels", pull: { labels: ["approved"] } });
  expect(await repo.labelEvents(1)).toMatchObject([{ action: "labeled", label: "approved", by: admin }]);

  for (const state of ["pending", "success"])
    await repo.setStatus(head, { context: "leadline/plan", state, description: state });
  const { body } = await standIn.rest("admin", `GET /repos/acme/infra/commits/${head}/status`);
  expect(body.statuses).toMatchObject([{ context: "leadline/plan", state: "success", description: "success" }]);
});

test("the App's issues, on which a comment says that it is on no PR", async () => {
  const issue = await repo.createIssue({ title: "Drift", body: "In gcp" });
  expect(await repo.openIssuesByApp()).toEqual([issue]);
  await repo.createComment(issue.number, "/apply");
  expect(await lastEvent("issue_comment")).toMatchObject({ kind: "comment", isOnIssue: true });
  await repo.updateIssue(issue.number, { state: "closed" });
  expect(await repo.openIssuesByApp()).toEqual([]);
});

test("with issues switched off, the repository says so and opening one gets 410", async () => {
  await standIn.repo("acme/quiet", { "a.tf": "1" });
  await standIn.rest("admin", "PATCH /repos/acme/quiet", { has_issues: false });
  const quiet = github.repo("acme/quiet");
  expect([(await repo.info()).hasIssues, (await quiet.info()).hasIssues]).toEqual([true, false]);
  await expect(quiet.createIssue({ title: "Drift", body: "In gcp" })).rejects.toMatchObject({ status: 410 });
  await standIn.rest("admin", "DELETE /repos/acme/quiet");
});

test("a dropped webhook is listed until it is delivered again", async () => {
  standIn.dropWebhooks("pull_request.closed", { times: 1 });
  await standIn.rest("admin", "PUT /repos/acme/infra/pulls/1/merge", {});
  await standIn.site.webhooks.drained();
  expect(await repo.pull(1)).toMatchObject({ state: "merged", mergeCommit: (await lastEvent("push")).after });
  const [failed, ...others] = await github.failedDeliveries(0);
  expect([failed.event, others]).toEqual(["pull_request", []]);
  await github.redeliver(failed.id);
  await standIn.site.webhooks.drained();
  expect(await github.failedDeliveries(0)).toEqual([]);
});

test.each([
  ["constructor", {}],
  ["push", { ref: "refs/tags/v1" }],
  ["pull_request", { action: "enqueued" }],
  ["pull_request_review", { action: "pinned" }],
  ["installation", { action: "deleted", repositories: [{ full_name: "acme/infra" }] }],
  ["issue_comment", { action: "pinned", issue: { pull_request: {} } }],
  ["issue_comment", { action: "created", issue: { number: 1 } }],
])("%s with %j is none of our business", (name, payload) => {
  expect(parseEvent(name, payload)).toBeUndefined();
});

test.each([
  ["push", null],
  ["push", { ref: "refs/heads/main" }],
  ["pull_request", { action: "opened" }],
  ["pull_request_review", { action: "submitted" }],
  ["pull_request_review_comment", { action: "created" }],
  ["merge_group", { action: "checks_requested" }],
  ["issue_comment", { action: "created" }],
  ["issue_comment", { action: "created", issue: { number: 1, pull_request: {} } }],
])("%s with %j is ours, and unreadable", (name, payload) => {
  expect(() => parseEvent(name, payload)).toThrow(UnreadableEvent);
});

test.each([
  { how: "a rename", from: "acme/before", to: "acme/after" },
  { how: "a transfer", from: "acme/leaving", to: "other/arrived" },
])("after $how, reads, writes and git work by the old name until it is taken", async ({ from, to }) => {
  const remote = await standIn.repo(from, { "a.tf": "1" }, { isPrivate: true });
  const pr = await remote.open({ by: "admin", files: { "a.tf": "2" } });
  const { id } = (await standIn.rest("admin", `GET /repos/${from}`)).body;
  await remote.rename(to);

  const old = github.repo(from);
  expect(await old.info()).toMatchObject({ id: String(id), name: to });
  await old.createComment(1, "by the old name");
  const writes = standIn.calls.filter(({ line }) => line.startsWith("POST /repos/")).slice(-2);
  expect(writes.map(({ line, status }) => `${status} ${line}`)).toEqual([
    `307 POST /repos/${from}/issues/1/comments`,
    `201 POST /repos/${to}/issues/1/comments`,
  ]);
  const token = await old.gitToken();
  expect(standIn.site.tokens.get(token).repos.map((reached) => reached.id)).toEqual([id]);
  const refs = await fetch(`${standIn.url}/${from}.git/info/refs?service=git-upload-pack`, {
    headers: { authorization: `Basic ${btoa(`x-access-token:${token}`)}` },
  });
  expect(await refs.text()).toContain(`${await pr.head()} refs/pull/1/head`);
  const stranger = await fetch(`${standIn.url}/repos/${from}`, { redirect: "manual" });
  expect(stranger.status).toBe(404);

  await standIn.repo(from, {});
  expect((await standIn.rest("admin", `GET /repos/${from}`)).body.id).not.toBe(id);
  expect(await pr.push({ "a.tf": "3" })).toBe(await pr.head());
  expect([pr.ref, await pr.comments()]).toMatchObject([`${to}#1`, [{ body: "by the old name" }]]);
  await expect(remote.rename(from)).rejects.toThrow("name already exists");
});
