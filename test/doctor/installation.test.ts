import { generateKeyPairSync } from "node:crypto";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadKeys } from "../../src/adapters/store/keys.ts";
import { noteForwarded, readNote } from "../../src/adapters/store/notes.ts";
import { openStore } from "../../src/adapters/store/store.ts";
import { examineBinding, examineStateBucket, signIn } from "../../src/clouds/gcp/doctor/identities.ts";
import { ownCluster } from "../../src/clouds/gcp/doctor/whereabouts.ts";
import { operatorSchema } from "../../src/clouds/index.ts";
import { examineApp } from "../../src/doctor/app.ts";
import { examineStore } from "../../src/doctor/store.ts";
import { openGitHub } from "../../src/forges/github/github.ts";
import { folderWith } from "../support/git-origin.ts";
import { startGitHub } from "../support/github.ts";
import { startGoogle } from "../support/google.ts";
import { startPostgres } from "../support/postgres.ts";

function troubles(found) {
  return found
    .filter(({ state }) => state !== "ok")
    .map(({ state, text, fix }) => `${state} ${text.plain} ${fix.plain}`);
}

describe("the App", () => {
  let standIn;
  beforeAll(async () => {
    standIn = await startGitHub();
    await standIn.rest("alice", "POST /orgs/acme/repos", { name: "infra" });
  });
  afterAll(() => standIn.close());

  const otherKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({
    type: "pkcs8",
    format: "pem",
  });

  test.each([
    { name: "as app.yml makes it", want: [] },
    { name: "another App's key", key: otherKey, want: [/^failed .*the same App's/] },
    { name: "too weak", permissions: { statuses: "read" }, want: [/^failed .*lacks the permission `statuses: write`/] },
    { name: "too strong", permissions: { contents: "write" }, want: [/^warning .*`contents: write`, more than/] },
    { name: "too weak to merge", use: { merges: true }, want: [/^failed .*`automerge` needs .*`contents: write`/] },
    {
      name: "able to merge",
      permissions: { contents: "write", merge_queues: "write" },
      use: { merges: true },
      want: [],
    },
    { name: "reading issues", permissions: { issues: "read" }, want: [] },
    {
      name: "reading issues, with drift",
      permissions: { issues: "read" },
      use: { checksDrift: true },
      want: [/`issues: write`/],
    },
    {
      name: "deaf",
      events: ["push", "pull_request", "issue_comment", "merge_group", "pull_request_review_comment"],
      want: [/^failed .*`pull_request_review`/],
    },
    {
      name: "as version 0.1.0 made it",
      permissions: { merge_queues: undefined },
      events: ["issue_comment", "pull_request", "pull_request_review", "push"],
      want: [/^warning .*`merge_queues: read`/, /^warning .*`merge_group`/, /^warning .*`pull_request_review_comment`/],
    },
    { name: "deaf behind Prow", events: [], use: { takesProwEvents: true }, want: [] },
    { name: "installed elsewhere", use: { repo: "acme/dns" }, want: [/^failed .*not installed on `acme\/dns`/] },
  ])("$name", async ({ key, permissions, events, use, want }) => {
    const alter = ({ body, ...reply }) => ({
      ...reply,
      body: { ...body, permissions: { ...body.permissions, ...permissions }, events: events ?? body.events },
    });
    onTestFinished(standIn.intercept(/^GET \S*\/app$/, async (_, answer) => alter(await answer())));
    const { APP_ID, PRIVATE_KEY } = standIn.env;
    const github = openGitHub({ appId: APP_ID, privateKey: key ?? PRIVATE_KEY, baseUrl: standIn.url, log: console });
    const found = await examineApp(github, { repo: "acme/infra", ...use });
    expect(troubles(found)).toEqual(want.map((pattern) => expect.stringMatching(pattern)));
  });

  test("a failed delivery is no trouble if Prow has passed its event on", async () => {
    const { APP_ID, PRIVATE_KEY } = standIn.env;
    const github = openGitHub({ appId: APP_ID, privateKey: PRIVATE_KEY, baseUrl: standIn.url, log: console });
    const failing = { ...github, failedDeliveries: async () => [{ guid: "first" }, { guid: "second" }] };
    const location = { dataDir: folderWith({}) };
    const examined = async () => troubles(await examineApp(failing, { takesProwEvents: true, location })).join();
    expect(await examined()).toContain("could not deliver 2 webhooks");
    expect(readdirSync(location.dataDir)).toEqual([]);

    const store = await openStore(location);
    onTestFinished(() => store.close());
    await store.write((tx) => noteForwarded(tx, "first"));
    expect(await examined()).toContain("could not deliver 1 webhook ");
    await store.write((tx) => noteForwarded(tx, "second"));
    expect(await examined()).not.toContain("could not deliver");
  });
});

describe("Google", () => {
  const planner = "planner@admin.iam.gserviceaccount.com";
  const operator = operatorSchema.parse({
    credentials: [{ type: "gcp", repos: ["acme/infra"], plan_as: planner, projects: ["acme-ci", "acme-dev-*"] }],
  });

  test.each([
    { name: "all is well", want: [] },
    { name: "an old token", fault: ["/tokeninfo", 400], want: [/^failed Google refuses `GOOGLE_OAUTH_ACCESS_TOKEN`/] },
    { name: "an outage", fault: ["/tokeninfo", 503], want: [/^failed Google answered 503\. Check the way/] },
    { name: "no impersonation", fault: [":generateAccessToken", 403], want: [/TokenCreator/, /TokenCreator/] },
    {
      name: "a hidden project",
      fault: ["/projects/acme-", 403],
      want: [/planner@.* project `acme-ci`\./, /leadline@/],
    },
    { name: "no bucket", fault: ["/b/state/o", 404], want: [/planner@.*Create the bucket/, /leadline@/] },
  ])("$name", async ({ fault, want }) => {
    const standIn = await startGoogle();
    onTestFinished(() => standIn.close());
    if (fault) standIn.fail(...fault);
    const env = { LEADLINE_GOOGLE_ENDPOINT: standIn.url, GOOGLE_OAUTH_ACCESS_TOKEN: "dummy" };
    const { diagnosis, google } = await signIn(operator, env);
    const [binding] = operator.credentials;
    const more = google
      ? [await examineBinding(google, binding), await examineStateBucket(google, binding, "state")]
      : [];
    expect(troubles([diagnosis, ...more.flat()])).toEqual(want.map((pattern) => expect.stringMatching(pattern)));
  });

  test("no metadata server is asked unless the environment points to one", async () => {
    for (const name of [
      "GCE_METADATA_HOST",
      "GCE_METADATA_IP",
      "KUBERNETES_SERVICE_HOST",
      "GOOGLE_APPLICATION_CREDENTIALS",
    ]) {
      vi.stubEnv(name, undefined);
    }
    // Google's library would pass over this file, and try the metadata server.
    vi.stubEnv("HOME", folderWith({ ".config/gcloud/application_default_credentials.json": "{}" }));
    vi.stubEnv("CLOUDSDK_CONFIG", folderWith());
    const fetched = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("No call was expected."));
    onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());

    expect((await signIn(operator, {})).diagnosis.text.plain).toBe("The environment names no Google credentials.");
    expect(await ownCluster({})).toBeUndefined();
    expect(fetched).not.toHaveBeenCalled();
  });
});

describe("the store", () => {
  async function opened() {
    const dataDir = folderWith();
    const store = await openStore({ dataDir });
    onTestFinished(() => store.close());
    return { dataDir, store };
  }

  test("a new data folder is not made", async () => {
    const parent = folderWith();
    expect(troubles(await examineStore({ dataDir: join(parent, "a/b") }))).toEqual([]);
    expect(readdirSync(parent)).toEqual([]);
  });

  test("a key is tried without becoming the database's own", async () => {
    const { dataDir, store } = await opened();
    expect(troubles(await examineStore({ dataDir }, "a".repeat(32)))).toEqual([]);
    expect(await readNote(store.db, "key-check")).toBeUndefined();
  });

  test("PostgreSQL is left without tables, needs a key, and may be down", async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    const location = { dataDir: folderWith(), databaseUrl: await postgres.newDatabase() };
    const said = async (key?) => (await examineStore(location, key)).map(({ state, text }) => `${state} ${text.plain}`);
    const key = "a".repeat(32);

    expect(await said()).toEqual(["failed PostgreSQL needs `LEADLINE_SECRET_KEY`."]);
    expect(await said(key)).toEqual(["ok PostgreSQL answers, and the tables will be made."]);
    await (await openStore(location)).close();
    expect(await said(key)).toEqual(["ok PostgreSQL opens, and the secret key fits it."]);
    await postgres.stop();
    const down = { ...location, databaseUrl: location.databaseUrl.replace("@", ":hunter2@") };
    expect(troubles(await examineStore(down, key))).toEqual([
      expect.stringMatching(/^failed (?!.*hunter2).*ECONNREFUSED/),
    ]);
  });

  test("an empty key file fails before there is a database", async () => {
    const found = await examineStore({ dataDir: folderWith({ "secret.key": "" }) });
    expect(troubles(found)).toEqual([expect.stringMatching(/^failed .*fewer than 16 characters/)]);
  });

  test("a wrong key fails, and a lost one is not made anew", async () => {
    const { dataDir, store } = await opened();
    await loadKeys(store, dataDir, undefined);
    expect(troubles(await examineStore({ dataDir }, "a".repeat(32)))).toEqual([
      expect.stringMatching(/^failed .*not the one/),
    ]);
    rmSync(join(dataDir, "secret.key"));
    expect(troubles(await examineStore({ dataDir }))).toEqual([expect.stringMatching(/^failed .*no secret key/)]);
    expect(readdirSync(dataDir)).not.toContain("secret.key");
  });

  test.each([
    { name: "a file for a folder", dataDir: "file", want: /^failed .*cannot be written/ },
    { name: "a damaged database", dataDir: ".", want: /^failed .*not a database/ },
  ])("$name fails", async ({ dataDir, want }) => {
    const folder = folderWith({ file: "", "leadline.db": "nonsense ".repeat(100), "secret.key": "a".repeat(32) });
    expect(troubles(await examineStore({ dataDir: join(folder, dataDir) }))).toEqual([expect.stringMatching(want)]);
  });
});
