import { afterAll, beforeAll, expect, test } from "vitest";
import { routes } from "../../src/demo/github/router.ts";
import { schemaFaults, schemaNames } from "../support/github-schemas.ts";
import { startGitHub } from "../support/github.ts";

const replies = [];
const github = await startGitHub({ observe: ({ route }, reply) => route && replies.push({ route, ...reply }) });
afterAll(github.close);

/** GitHub serves these, but its description leaves them out. */
const undescribed = ["POST /graphql", "GET /repos/{owner}/{repo}/statuses/{ref}"];

const repo = "/repos/acme/infra";

async function call(credential, line, body?) {
  const reply = await github.rest(credential, line, body);
  if (reply.status >= 300) throw new Error(`${line}: ${reply.text}`);
  return reply.body;
}

async function callAll(credential, lines: string) {
  for (const line of lines.trim().split("\n")) {
    const [, request, body] = /^\s*(\S+ \S+) ?(.*)$/.exec(line);
    await call(credential, request, body ? JSON.parse(body) : undefined);
  }
}

async function tourAccounts() {
  await callAll(
    "admin",
    `GET /user
    GET /users/renovate[bot]
    POST /user/repos {"name": "own"}
    PATCH /repos/admin/own {"private": true}
    POST /repos/admin/own/transfer {"new_owner": "acme"}
    DELETE /repos/acme/own
    GET /orgs/acme/repos
    PUT /orgs/acme/memberships/carol
    GET /orgs/acme/memberships/carol
    GET /orgs/acme/members
    GET /orgs/acme/members/carol
    POST /orgs/acme/teams {"name": "Site Reliability"}
    GET /orgs/acme/teams
    GET /orgs/acme/teams/site-reliability
    PUT /orgs/acme/teams/site-reliability/memberships/carol
    GET /orgs/acme/teams/site-reliability/memberships/carol
    GET /orgs/acme/teams/site-reliability/members
    PUT /orgs/acme/teams/site-reliability${repo}
    DELETE /orgs/acme/teams/site-reliability/memberships/carol
    DELETE /orgs/acme/memberships/carol
    DELETE /orgs/acme/members/carol
    GET ${repo}
    PUT ${repo}/collaborators/carol
    GET ${repo}/collaborators
    GET ${repo}/collaborators/carol
    GET ${repo}/collaborators/carol/permission
    DELETE ${repo}/collaborators/carol`,
  );
}

async function tourPull(infra) {
  const pull = await infra.open({
    by: "bob",
    body: "Why.",
    files: { "b.tf": "b", "a.tf": null, "c.tf": "a" },
    fork: true,
  });
  const sha = await pull.push({ "b.tf": "bb" }, { amend: true });
  const token = await github.installationToken("acme/infra");
  await call(token, `POST ${repo}/statuses/${sha}`, { state: "pending", context: "leadline/plan" });
  await call(token, "POST /graphql", { query: `{ node(id: "x") { id } }` });
  const comment = `${repo}/issues/comments/${(await call(token, `POST ${repo}/issues/1/comments`, { body: "Hello." })).id}`;
  const reaction = await call("bob", `POST ${comment}/reactions`, { content: "eyes" });
  const review = `${repo}/pulls/1/reviews/${(await call("admin", `POST ${repo}/pulls/1/reviews`, {})).id}`;
  const onLine = { body: "Why?", path: "b.tf", line: 1, commit_id: sha };
  const line = `${repo}/pulls/comments/${(await call("admin", `POST ${repo}/pulls/1/comments`, onLine)).id}`;
  await callAll(
    "admin",
    `POST ${repo}/labels {"name": "lgtm"}
    GET ${repo}/labels
    POST ${repo}/issues/1/labels ["approved"]
    PUT ${repo}/issues/1/labels {"labels": ["a", "do-not-merge/hold"]}
    DELETE ${repo}/issues/1/labels/do-not-merge%2Fhold
    GET ${repo}/issues/1/labels
    GET ${repo}/issues/1/events
    GET ${repo}/issues/1/comments
    GET ${repo}/issues/comments
    GET ${comment}
    GET ${comment}/reactions
    PATCH ${comment} {"body": "Goodbye."}
    DELETE ${comment}/reactions/${reaction.id}
    DELETE ${comment}
    POST ${review}/events {"event": "APPROVE"}
    PUT ${review} {"body": "Fine."}
    PUT ${review}/dismissals {"message": "No."}
    GET ${review}
    GET ${repo}/pulls/1/comments
    PATCH ${line} {"body": "Why not?"}
    DELETE ${line}
    GET ${repo}/pulls/1/reviews
    PATCH ${repo}/pulls/1 {"draft": true, "title": "New", "body": "Other."}
    PATCH ${repo}/pulls/1 {"draft": false, "base": "release"}
    PATCH ${repo}/pulls/1 {"state": "closed"}
    PATCH ${repo}/issues/1 {"state": "open"}
    GET ${repo}/pulls
    GET ${repo}/pulls/1
    GET ${repo}/pulls/1/files
    GET ${repo}/pulls/1/commits
    POST ${repo}/issues {"title": "Drift", "labels": ["drift"]}
    GET ${repo}/issues
    GET ${repo}/issues/1
    DELETE ${repo}/issues/2/labels
    GET ${repo}/commits/${sha}
    GET ${repo}/commits/${sha}/pulls
    GET ${repo}/commits/${sha}/status
    GET ${repo}/commits/${sha}/statuses
    GET ${repo}/statuses/${sha}
    PUT ${repo}/pulls/1/merge
    GET ${repo}/pulls/1/merge
    GET ${repo}/pulls/1
    GET ${repo}/branches
    GET ${repo}/branches/main
    GET ${repo}/git/ref/heads/main
    GET ${repo}/git/matching-refs/heads/ma
    GET ${repo}/contents/a.tf
    DELETE ${repo}/git/refs/heads/release
    GET ${repo}/activity`,
  );
}

async function tourQueue(infra) {
  await call("admin", `PUT ${repo}/branches/main/protection`, { required_status_checks: { contexts: ["ci"] } });
  const pull = await infra.open({ by: "bob", files: { "d.tf": "d" } });
  await call("admin", `POST ${repo}/statuses/${await pull.head()}`, { state: "success", context: "ci" });
  const rules = { conditions: { ref_name: { include: ["~DEFAULT_BRANCH"] } }, rules: [{ type: "merge_queue" }] };
  await call("admin", `POST ${repo}/rulesets`, { name: "Queue", enforcement: "active", ...rules });
  await pull.enqueue();
  const [group] = await call("admin", `GET ${repo}/git/matching-refs/heads/gh-readonly-queue`);
  await call("admin", `POST ${repo}/statuses/${group.object.sha}`, { state: "failure", context: "ci" });

  github.site.isStrict = true;
  await call("admin", "POST /orgs/acme/repos", { name: "added" });
  github.site.isStrict = false;
}

async function tourApp() {
  await github.site.webhooks.drained();
  const [{ id: installation }] = await call(github.appJwt(), "GET /app/installations");
  const [{ id: delivery }] = github.site.webhooks.deliveries;
  await callAll(
    github.appJwt(),
    `GET /app
    GET /app/installations/${installation}
    GET /orgs/acme/installation
    POST /app/installations/${installation}/access_tokens {"repositories": ["infra"]}
    GET /app/hook/deliveries
    GET /app/hook/deliveries/${delivery}
    POST /app/hook/deliveries/${delivery}/attempts`,
  );
  await callAll(
    await github.installationToken("acme/infra"),
    "GET /installation/repositories\nDELETE /installation/token",
  );
  await call(undefined, "POST /app-manifests/code/conversions");
}

beforeAll(async () => {
  const infra = await github.repo("acme/infra", { "a.tf": "a" });
  await infra.push({}, { branch: "release", from: "main" });
  await tourAccounts();
  await tourPull(infra);
  await tourQueue(infra);
  await tourApp();
  await github.site.webhooks.drained();
});

test("every route's reply matches GitHub's schema", () => {
  expect(new Set(replies.map(({ route }) => route))).toEqual(new Set(Object.keys(routes)));
  const described = replies.filter(({ route, status }) => status < 300 && !undescribed.includes(route));
  expect(described.flatMap(({ route, status, body }) => schemaFaults(`${route} ${status}`, body))).toEqual([]);
});

test("every webhook matches GitHub's schema", () => {
  const sent = github.site.webhooks.deliveries.map(({ event, action, payload }) => [
    `${event}.${action ?? ""}`,
    payload,
  ]);
  expect(new Set(sent.map(([name]) => name))).toEqual(new Set(schemaNames.filter((name) => /^\w+\./.test(name))));
  expect(sent.flatMap(([name, payload]) => schemaFaults(name, payload))).toEqual([]);
});

test("errors match GitHub's schemas", async () => {
  const missing = await github.rest("bob", "GET /repos/acme/nothing");
  const invalid = await github.rest("bob", `POST ${repo}/issues/1/comments`, { body: "" });
  expect([...schemaFaults("error", missing.body), ...schemaFaults("validation error", invalid.body)]).toEqual([]);
});

test("the check notices a missing field", async () => {
  const { head: _, ...headless } = await call("bob", `GET ${repo}/pulls/1`);
  expect(schemaFaults("GET /repos/{owner}/{repo}/pulls/{pull_number} 200", headless)).toEqual([
    expect.stringContaining("must have required property 'head'"),
  ]);
});
