import { generateKeyPairSync } from "node:crypto";
import { inspect } from "node:util";
import nock from "nock";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { openGitHub } from "../../../src/forges/github/github.ts";
import { githubUrls } from "../../../src/forges/github/settings.ts";
import { ForgeError } from "../../../src/core/model/forge-error.ts";

// Waiting moves the clock instead of taking time.
vi.mock("node:timers/promises", () => ({ setTimeout: async (ms) => void vi.advanceTimersByTime(ms) }));

const origin = "https://github.test";
const start = Date.parse("2026-01-01T00:00:00Z");
const privateKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
  type: "pkcs1",
  format: "pem",
});
const token = "ghs_1_eyJhbGciOi.c2VjcmV0.first";
const commentsPath = "/repos/acme/infra/issues/1/comments";
const sha = "a".repeat(40);

const as = (authorization) =>
  nock(`${origin}/api/v3`, { reqheaders: { authorization, "x-github-api-version": "2022-11-28" } });
const api = (credential = token) => as(`Bearer ${credential}`);
const asApp = () => as(/^Bearer ey/);
const git = (credential) =>
  nock(origin, { reqheaders: { authorization: `Basic ${btoa(`x-access-token:${credential}`)}` } }).get(
    "/acme/infra.git/info/refs?service=git-upload-pack",
  );
const open = (key = privateKey) =>
  openGitHub({ appId: 1, privateKey: key, baseUrl: `${origin}/api/v3/`, log: console });
const failure = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );
let since;
const waitedMs = () => Date.now() - since;
const next = (query) => ({ link: `<https://elsewhere.test/x?${query}>; rel="next", <${origin}/x?page=9>; rel="last"` });

function mint(made, { id = 7, scope } = {}) {
  const reply = () => ({ token: made, expires_at: new Date(Date.now() + 3_600_000).toISOString() });
  asApp().post(`/app/installations/${id}/access_tokens`, scope).reply(201, reply);
}

function installed() {
  asApp().get("/repos/acme/infra/installation").reply(200, { id: 7 });
  mint(token);
  const github = open();
  return { github, repo: github.repo("Acme/Infra") };
}

/** With a token that has worked, and is too old to lag. */
async function settled() {
  const opened = installed();
  api().get(commentsPath).query(true).reply(200, []);
  await opened.repo.comments(1);
  vi.advanceTimersByTime(5000);
  since = Date.now();
  return opened;
}

function describeRepo(times = 1) {
  const info = {
    id: 1,
    full_name: "acme/infra",
    default_branch: "main",
    private: true,
    clone_url: `${origin}/acme/infra.git`,
    html_url: `${origin}/acme/infra`,
  };
  api().get("/repos/acme/infra").times(times).reply(200, info);
}

function comment(id, user = { login: "Bob", type: "User" }) {
  const at = "2026-01-01T00:00:00Z";
  return { id, node_id: `IC_${id}`, user, body: "hi", html_url: `${origin}/c/${id}`, created_at: at, updated_at: at };
}

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date", "performance"], now: start });
  since = start;
  nock.disableNetConnect();
});

afterEach(() => {
  const unused = nock.pendingMocks();
  nock.cleanAll();
  vi.useRealTimers();
  expect(unused).toEqual([]);
});

describe("reads", () => {
  test("every page is read, from our own host whatever the link says", async () => {
    const { repo, github } = installed();
    const limit = { "x-ratelimit-limit": "5000", "x-ratelimit-remaining": "42", "x-ratelimit-reset": "100" };
    api()
      .get(`${commentsPath}?per_page=100`)
      .reply(200, [comment(1)], next("page=2&baseUrl=x"));
    api()
      .get(`${commentsPath}?per_page=100&page=2`)
      .reply(200, [comment(2, null)], limit);
    expect((await repo.comments(1)).map(({ author }) => author.login)).toEqual(["bob", "ghost"]);
    expect(github.rateLimits()).toEqual([
      { installation: 7, resource: "core", limit: 5000, remaining: 42, resetsAt: 100_000 },
    ]);
    expect(github.requestCount()).toBe(4);
  });

  test("a 5xx, a lost reply, an empty one and a proxy's page are each tried again", async () => {
    const { repo } = installed();
    const get = () => api().get(commentsPath).query(true);
    get().reply(502);
    get().replyWithError("socket hang up");
    get().reply(200, "");
    get().reply(200, "<html>");
    get().reply(200, []);
    expect(await repo.comments(1)).toEqual([]);
  });

  test("a long outage is an error that says to wait, and holds no token", async () => {
    const { repo } = installed();
    api()
      .get("/repos/acme/infra/pulls/1")
      .times(6)
      .reply(503, { message: `Bad ${token}` });
    const error = await failure(repo.pull(1));
    expect(error).toBeInstanceOf(ForgeError);
    expect(error).toMatchObject({
      message: "GitHub answered 503 to GET /repos/acme/infra/pulls/1: Bad ***",
      retryAfterMs: 5000,
    });
    expect(inspect(error, { depth: null, showHidden: true })).not.toContain("c2VjcmV0");
  });

  test("a missing PR is undefined at once, unless it is new", async () => {
    const { repo } = await settled();
    api().get("/repos/acme/infra/pulls/1").times(7).reply(404);
    expect([await repo.pull(1), waitedMs()]).toEqual([undefined, 0]);
    expect([await repo.pull(1, { isNew: true }), waitedMs()]).toEqual([undefined, 7700]);
  });

  test("a refusal is final, and a missing permission is not taken for a no", async () => {
    const { repo } = await settled();
    api().get("/orgs/acme/members/bob").reply(403, { message: "Resource not accessible by integration" });
    expect(await failure(repo.isOrgMember("bob"))).toMatchObject({ status: 403, retryAfterMs: undefined });
  });

  test("another organisation's refusal to show a team is a no", async () => {
    const { repo } = await settled();
    api()
      .get(/^\/api\/v3\/orgs\/\w+\/teams\/ops\/members/)
      .times(3)
      .reply(403, { message: "Resource not accessible by integration" });
    expect([await repo.teamMembers("other/ops"), await repo.isTeamMember("other/ops", "bob")]).toEqual([[], false]);
    expect(await failure(repo.teamMembers("acme/ops"))).toMatchObject({ status: 403 });
  });

  test("so is its refusal where the App is not installed", async () => {
    const { github } = await settled();
    asApp().persist().get("/repos/other/jobs/installation").reply(404);
    api().get("/orgs/other/teams/ops/members").query(true).reply(403);
    expect(await github.repo("other/jobs").teamMembers("other/ops")).toEqual([]);
  });

  test("an invitation to a team is not membership", async () => {
    const { repo } = installed();
    api().get("/orgs/other/teams/ops/memberships/bob").reply(200, { state: "pending" });
    expect(await repo.isTeamMember("@Other/Ops", "bob")).toBe(false);
  });

  test("pushes stop at the branch's latest creation", async () => {
    const { repo } = await settled();
    const item = (activity_type, after) => ({
      activity_type,
      before: "0",
      after,
      actor: null,
      timestamp: "2026-01-01T00:00:00Z",
    });
    const get = (query) =>
      api()
        .get("/repos/acme/infra/activity")
        .query({ ref: "refs/heads/a/b", direction: "desc", per_page: 100, ...query });
    get({}).reply(200, [item("force_push", "3")], next("after=x%3D"));
    get({ after: "x=" }).reply(200, [item("branch_creation", "2"), item("push", "1")], next("after=y"));
    get({}).reply(403);
    expect((await repo.pushes("a/b")).map(({ after }) => after)).toEqual(["2", "3"]);
    expect(await repo.pushes("a/b")).toBeUndefined();
  });
});

describe("limits", () => {
  const spent = (seconds) => ({ "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(start / 1000 + seconds) });

  test.each([
    { name: "retry-after", status: 403, headers: { "retry-after": "7" }, wantMs: 7000 },
    { name: "the reset time", status: 403, headers: spent(30), wantMs: 30_000 },
    { name: "a minute without either", status: 429, headers: {}, wantMs: 60_000 },
  ])("a comment that was refused waits for $name", async ({ status, headers, wantMs }) => {
    const { repo } = installed();
    api().post(commentsPath).reply(status, {}, headers).post(commentsPath).reply(201, comment(1));
    expect([(await repo.createComment(1, "hi")).id, waitedMs()]).toEqual([1, wantMs]);
  });

  test("a long limit is handed to the caller, is not taken for a missing PR, and holds back other calls", async () => {
    const { repo } = installed();
    api().get("/repos/acme/infra/pulls/1").reply(403, { message: "API rate limit exceeded" }, spent(1800));
    expect(await failure(repo.pull(1))).toMatchObject({ status: 403, retryAfterMs: 1_800_000 });
    expect(await failure(repo.info())).toMatchObject({ retryAfterMs: 1_800_000 });
  });

  test("80 comments go out at once with one token, and the next waits a minute", async () => {
    const { repo } = installed();
    api().post(commentsPath).times(81).reply(201, comment(1));
    await Promise.all(Array.from({ length: 80 }, () => repo.createComment(1, "hi")));
    expect(waitedMs()).toBe(0);
    await repo.createComment(1, "hi");
    expect(waitedMs()).toBe(60_000);
  });

  test("the 501st comment in an hour is held until that hour ends, and reads go on", async () => {
    const { repo } = installed();
    asApp().persist().get("/repos/acme/infra/installation").reply(200, { id: 7 });
    api().post(commentsPath).times(500).reply(201, comment(1)).get(commentsPath).query(true).reply(200, []);
    for (let sent = 0; sent < 500; sent++) await repo.createComment(1, "hi");
    expect(await failure(repo.createComment(1, "hi"))).toMatchObject({ retryAfterMs: 54 * 60_000 });
    expect(await repo.comments(1)).toEqual([]);
  });

  const calls = {
    read: (repo) => repo.comments(1),
    comment: (repo) => repo.createComment(1, "hi"),
    query: (repo) => repo.descriptions(1),
    mutation: (repo) => repo.minimizeComment("IC_1"),
  };
  const blocked = [
    403,
    { message: "You have been temporarily blocked from content creation." },
    { "retry-after": "900" },
  ];

  test.each([
    { name: "a block on creating content", on: "comment", reply: blocked, want: ["read", "query"] },
    { name: "a secondary limit on a read", on: "read", reply: [429, {}, { "retry-after": "900" }], want: [] },
    { name: "REST's spent quota", on: "comment", reply: [403, {}, spent(900)], want: ["query", "mutation"] },
    {
      name: "GraphQL's spent quota",
      on: "query",
      reply: [200, { errors: [{ type: "RATE_LIMIT", message: "Spent." }] }, spent(900)],
      want: ["read", "comment"],
    },
  ])("after $name, only $want go on", async ({ on, reply, want }) => {
    const { repo } = installed();
    const replies = [reply];
    const answer = () => replies.pop() ?? [422, {}];
    nock(origin)
      .persist()
      .get(/comments/)
      .optionally()
      .reply(answer)
      .post(/comments|graphql/)
      .optionally()
      .reply(answer);
    expect(await failure(calls[on](repo))).toMatchObject({ retryAfterMs: 900_000 });
    const sent = [];
    for (const [name, call] of Object.entries(calls)) if ((await failure(call(repo))).status === 422) sent.push(name);
    expect(sent).toEqual(want);
  });

  test("a limit on redeliveries holds back no token", async () => {
    const { repo, github } = installed();
    asApp().post("/app/hook/deliveries/1/attempts").reply(429, {}, { "retry-after": "900" });
    api().post(commentsPath).reply(201, comment(1));
    await failure(github.redeliver("1"));
    expect([(await repo.createComment(1, "hi")).id, waitedMs()]).toEqual([1, 0]);
  });
});

describe("writes", () => {
  test.each([
    { name: "a 502", answer: (call) => call.reply(502) },
    { name: "a lost reply", answer: (call) => call.replyWithError("socket hang up") },
    { name: "a garbled reply", answer: (call) => call.reply(201, "{") },
  ])("a comment is not sent again after $name", async ({ answer }) => {
    const { repo, github } = installed();
    answer(api().post(commentsPath));
    expect(await failure(repo.createComment(1, "hi"))).toMatchObject({ retryAfterMs: 5000 });
    expect(github.requestCount()).toBe(3);
  });

  test("a status is sent again, cut to what GitHub takes", async () => {
    const { repo } = installed();
    const sent = { context: "leadline/plan", state: "pending", description: `\ufffd${"x".repeat(138)}…` };
    api()
      .post(`/repos/acme/infra/statuses/${sha}`, sent)
      .reply(500)
      .post(`/repos/acme/infra/statuses/${sha}`, sent)
      .reply(201, {});
    await expect(repo.setStatus(sha, { ...sent, description: `🚀${"x".repeat(200)}` })).resolves.toBeUndefined();
  });
});

describe("GraphQL", () => {
  // Enterprise Server has it beside REST, not under it.
  const graphql = () => nock(origin).post("/api/graphql");
  const edited = { userContentEdits: { nodes: [{ editedAt: "2026-01-01T00:00:00Z", diff: "old" }] } };
  const failing = (...types) => ({
    data: { repository: { pullRequest: { userContentEdits: null } } },
    errors: types.map((type) => ({ type, message: "No." })),
  });

  test.each([
    { types: ["RATE_LIMIT"], wantMs: 60_000 },
    { types: ["RATE_LIMITED"], wantMs: 60_000 },
    { types: ["NOT_FOUND", "RATE_LIMIT"], wantMs: 60_000 },
    { types: ["SERVICE_UNAVAILABLE"], wantMs: 200 },
    { types: [undefined], wantMs: 200 },
  ])("$types is waited out", async ({ types, wantMs }) => {
    const { repo } = installed();
    graphql().reply(200, failing(...types));
    graphql().reply(200, { data: { repository: { pullRequest: edited } } });
    expect([await repo.descriptions(1), waitedMs()]).toEqual([[{ at: start, body: "old" }], wantMs]);
  });

  test.each([
    { name: "FORBIDDEN", body: failing("FORBIDDEN"), want: /answered FORBIDDEN to POST \/graphql: No\./ },
    { name: "NOT_FOUND", body: failing("NOT_FOUND"), want: /answered NOT_FOUND/ },
    { name: "a lasting error", body: failing("INTERNAL"), want: /answered INTERNAL/ },
    { name: "a reply without the PR", body: { data: { repository: null } }, want: /cannot be read/ },
  ])("$name does not read as a description that was never edited", async ({ body, want }) => {
    const { repo } = installed();
    nock(origin).persist().post("/api/graphql").reply(200, body);
    await expect(repo.descriptions(1)).rejects.toThrow(want);
  });

  test("a comment that is gone need not be hidden, but a refusal is an error", async () => {
    const { repo } = await settled();
    graphql().reply(200, failing("NOT_FOUND"));
    graphql().reply(200, failing("NOT_FOUND", "UNPROCESSABLE"));
    await repo.minimizeComment("IC_1");
    expect(await failure(repo.minimizeComment("IC_1"))).toMatchObject({ status: 422, retryAfterMs: undefined });
  });
});

describe("a new token that lags", () => {
  const contents = { permissions: { contents: "read" } };
  const lagging = (lagMs, refusal, answer) => () => (waitedMs() < lagMs ? refusal : answer);

  test.each([401, 403, 404].flatMap((status) => [1000, 20_000].map((lagMs) => ({ status, lagMs }))))(
    "is kept through $lagMs ms of $status",
    async ({ status, lagMs }) => {
      const { repo } = installed();
      api()
        .persist()
        .get("/orgs/acme/members/bob")
        .reply(lagging(lagMs, [status, {}], [204]));
      expect(await repo.isOrgMember("bob")).toBe(true);
    },
  );

  test("is kept through GraphQL's refusals", async () => {
    const { repo } = installed();
    const answer = lagging(1000, [200, { errors: [{ type: "FORBIDDEN", message: "No." }] }], [200, { data: {} }]);
    nock(origin).persist().post("/api/graphql").reply(answer);
    await expect(repo.minimizeComment("IC_1")).resolves.toBeUndefined();
  });

  test("makes a 404 wait until it is 5 seconds old, though another server took it", async () => {
    const { repo } = installed();
    api().get("/orgs/acme/members/bob").reply(204);
    api().get("/orgs/acme/members/zoe").twice().reply(404);
    expect([await repo.isOrgMember("bob"), await repo.isOrgMember("zoe"), waitedMs()]).toEqual([true, false, 5000]);
  });

  test("is replaced if it has not worked after 30 seconds", async () => {
    const { repo } = installed();
    api().persist().post(commentsPath).reply(401);
    mint("second");
    api("second").post(commentsPath).reply(201, comment(1));
    expect([(await repo.createComment(1, "hi")).id, waitedMs()]).toEqual([1, 30_200]);
  });

  test("is not dropped for a late refusal of the one before it", async () => {
    const { repo } = await settled();
    const replaced = Promise.withResolvers();
    api().get("/orgs/acme/members/bob").reply(401);
    api()
      .get("/orgs/acme/members/zoe")
      .reply(() => replaced.promise.then(() => [401]));
    mint("second");
    api("second")
      .get(/members/)
      .twice()
      .reply(204);
    const answers = [repo.isOrgMember("bob").finally(replaced.resolve), repo.isOrgMember("zoe")];
    expect(await Promise.all(answers)).toEqual([true, true]);
  });

  test.each([
    { name: "for git", scope: { ...contents, repositories: ["infra"] }, refusals: [401, 404], wantMs: 500 },
    { name: "for private modules", scope: contents, refusals: [404], wholeInstallation: true, wantMs: 5000 },
  ])("$name is handed out only once git takes it", async ({ scope, refusals, wholeInstallation, wantMs }) => {
    mint("for-git", { scope });
    const { repo } = installed();
    describeRepo();
    for (const status of [...refusals, 200]) git("for-git").reply(status);
    const tokens = [await repo.gitToken({ wholeInstallation }), await repo.gitToken({ wholeInstallation })];
    expect([tokens, waitedMs()]).toEqual([["for-git", "for-git"], wantMs]);
  });
});

test.each([
  { host: undefined, web: "https://github.com", api: "https://api.github.com" },
  { host: "git.acme.test", web: "https://git.acme.test", api: "https://git.acme.test/api/v3" },
  { host: "Acme.ghe.com", web: "https://acme.ghe.com", api: "https://api.acme.ghe.com" },
  { host: "api.acme.ghe.com", web: "https://acme.ghe.com", api: "https://api.acme.ghe.com" },
  { host: "acme.ghe.com.test", web: "https://acme.ghe.com.test", api: "https://acme.ghe.com.test/api/v3" },
])("GHE_HOST=$host has its API at $api", ({ host, ...urls }) => {
  expect(githubUrls({ GHE_HOST: host })).toEqual(urls);
});

describe("installations", () => {
  test("a token is replaced when GitHub refuses it, and before it runs out", async () => {
    const { repo } = await settled();
    api().post(commentsPath).reply(401);
    mint("second");
    api("second").post(commentsPath).reply(201, comment(1));
    expect((await repo.createComment(1, "hi")).id).toBe(1);

    vi.setSystemTime(start + 45 * 60_000);
    asApp().get("/repos/acme/infra/installation").reply(200, { id: 7 });
    mint("third");
    api("third").post(commentsPath).reply(201, comment(2));
    expect((await repo.createComment(1, "hi")).id).toBe(2);
  });

  test("a token for git is used again, but never with under 20 minutes left", async () => {
    const scope = { permissions: { contents: "read" }, repositories: ["infra"] };
    asApp().get("/repos/acme/infra/installation").times(2).reply(200, { id: 7 });
    for (const made of ["first", "second"]) {
      mint(made, { scope });
      mint(token, { scope: (body) => !body.repositories });
      git(made).reply(200);
    }
    describeRepo(2);
    const repo = open().repo("acme/infra");
    const tokenAt = (minutes) => {
      vi.setSystemTime(start + minutes * 60_000);
      return repo.gitToken();
    };
    expect([await tokenAt(0), await tokenAt(38), await tokenAt(40)]).toEqual(["first", "first", "second"]);
  });

  test("an App that was installed again is found under its new id", async () => {
    asApp()
      .get("/repos/acme/infra/installation")
      .reply(200, { id: 7 })
      .get("/repos/acme/infra/installation")
      .reply(200, { id: 8 });
    asApp().post("/app/installations/7/access_tokens").reply(404);
    mint("for-git", { id: 8, scope: { permissions: { contents: "read" }, repositories: ["infra"] } });
    mint(token, { id: 8 });
    describeRepo();
    git("for-git").reply(200);
    expect(await open().repo("acme/infra").gitToken()).toBe("for-git");
  });

  test("a repository without the App is read as a visitor, and gives no token or permission", async () => {
    asApp().get("/repos/other/jobs/installation").times(3).reply(404);
    nock(origin, { badheaders: ["authorization"] })
      .get("/api/v3/repos/other/jobs/issues/1/comments")
      .query(true)
      .reply(200, [comment(1)]);
    const repo = open().repo("other/jobs");
    expect(await repo.comments(1)).toHaveLength(1);
    expect(await repo.permission("bob")).toBe("none");
    await expect(repo.gitToken()).rejects.toThrow("not installed on other/jobs");
  });

  test("a bad key or name is refused without a request", async () => {
    await expect(open("not a key").app()).rejects.toThrow("Check APP_ID and PRIVATE_KEY");
    expect(() => open().repo("acme/..")).toThrow("is not a repository's name");
  });
});

test("failed deliveries keep all 19 digits, and leave out those that got through or are too old", async () => {
  const row = (digit, guid, code) =>
    `{"id":378901234567890123${digit},"guid":"${guid}","event":"push","status_code":${code},"delivered_at":"2026-01-01T00:00:0${digit}Z"}`;
  const page = (rows, headers) =>
    asApp()
      .get("/app/hook/deliveries")
      .query(true)
      .reply(200, `[${rows.join()}]`, { "content-type": "application/json", ...headers });
  page([row(9, "healed", 202), row(8, "twice", 500), row(7, "timed-out", 0)], next("cursor=v1_7"));
  page([row(5, "healed", 502), row(3, "twice", 500), row(1, "old", 500)], next("cursor=v1_1"));
  asApp().post("/app/hook/deliveries/3789012345678901233/attempts").reply(202, {});

  const github = open();
  const failed = await github.failedDeliveries(start + 2000);
  expect(failed.map(({ id, guid }) => `${guid} ${id}`)).toEqual([
    "twice 3789012345678901233",
    "timed-out 3789012345678901237",
  ]);
  await github.redeliver(failed[0].id);
});
