import fc from "fast-check";
import nock from "nock";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { readGroups, readInstances, readQuotas } from "../../../../src/clouds/gcp/api/compute.ts";
import { readCluster, readPools, readPoolsByRest } from "../../../../src/clouds/gcp/api/container.ts";
import { readPolicy } from "../../../../src/clouds/gcp/api/iam.ts";

const access = { token: async () => "token", route: (url) => url, reaches: async () => true, members: [] };
const caller = { access };
const cluster = { project: "acme", location: "europe-west1", name: "ci" };
const clusterPath = "/v1/projects/acme/locations/europe-west1/clusters/ci";
const zone = { project: "acme", zone: "europe-west1-b" };
const groupsPath = "/compute/v1/projects/acme/zones/europe-west1-b/instanceGroupManagers";

const google = (service) =>
  nock(`https://${service}.googleapis.com`, { reqheaders: { authorization: "Bearer token" } });
const unreadable = (reason) => ({ state: "unreadable", reason });
const errorOf = (code, message) => ({ error: { code, message } });

beforeAll(() => nock.disableNetConnect());
afterEach(() => {
  const unused = nock.pendingMocks();
  nock.cleanAll();
  vi.unstubAllEnvs();
  expect(unused).toEqual([]);
});

describe.each([
  { way: "the generated client", read: readPools },
  { way: "plain REST", read: readPoolsByRest },
])("pools by $way", ({ read }) => {
  const listing = () => google("container").get(`${clusterPath}/nodePools`).query(true);

  test.each([
    { name: "an empty reply", status: 200, body: {}, want: { state: "found", value: [] } },
    { name: "404", status: 404, body: errorOf(404, "Not found."), want: { state: "missing" } },
    { name: "403", status: 403, body: errorOf(403, "Denied."), want: unreadable("Google answered 403: Denied.") },
    { name: "401", status: 401, body: errorOf(401, "Expired."), want: unreadable("Google answered 401: Expired.") },
    { name: "a gateway's page", status: 400, body: "<html>Bad</html>", want: unreadable("Google answered 400") },
  ])("$name, with no retry", async ({ status, body, want }) => {
    listing().reply(status, body);

    expect(await read(caller, cluster)).toEqual(want);
  });

  test("zeros that Google leaves out, and fields that are new", async () => {
    const url = "https://www.googleapis.com/compute/v1/projects/acme/zones/europe-west1-b/instanceGroupManagers/g-grp";
    const pool = {
      name: "p",
      status: "ERROR",
      statusMessage: "Old style.",
      autoscaling: { enabled: true, maxNodeCount: 2 },
      instanceGroupUrls: [url],
      novelty: 1,
    };
    listing().reply(200, { nodePools: [pool] });

    expect((await read(caller, cluster)).value).toMatchObject([
      {
        status: "ERROR",
        conditions: [{ code: "", message: "Old style." }],
        autoscaling: { min: 0, max: 2, per: "zone" },
        serviceAccount: "default",
        zones: ["europe-west1-b"],
        groups: [{ ...zone, name: "g-grp" }],
      },
    ]);
  });

  test("429 and a dropped connection are retried", async () => {
    listing().reply(429, errorOf(429, "Slow down."));
    listing().replyWithError(Object.assign(new Error("reset"), { code: "ECONNRESET" }));
    listing().reply(200, {});

    expect((await read(caller, cluster)).state).toBe("found");
  });

  test("a redirect is not followed", async () => {
    listing().reply(302, "", { location: "https://elsewhere.example/" });
    let isFollowed = false;
    nock("https://elsewhere.example")
      .get("/")
      .optionally()
      .reply(200, () => ({ isFollowed: (isFollowed = true) }));

    expect(await read(caller, cluster)).toEqual(unreadable("Google answered 302"));
    expect(isFollowed).toBe(false);
  });

  test("a stand-in is reached directly, whatever HTTPS_PROXY says", async () => {
    vi.stubEnv("HTTPS_PROXY", "http://127.0.0.1:1");
    nock("http://127.0.0.1:8081")
      .get(`/gcp/container.googleapis.com${clusterPath}/nodePools`)
      .query(true)
      .reply(200, {});
    const route = (url) => url.replace("https://", "http://127.0.0.1:8081/gcp/");

    expect((await read({ access: { ...access, route } }, cluster)).state).toBe("found");
  });

  test("no name from a plan leads to another address than the one that was allowed", async () => {
    const piece = fc.constantFrom("a", ".", "..", "/", "?", "#", "%2e", "\\", ":", "@", "\n", "\ud800", "nodePools");
    const name = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
    const segments = (url) => new URL(url).pathname.split("/").map(decodeURIComponent);
    google("container").get(/.*/).query(true).optionally().reply(200, {}).persist();

    const property = fc.asyncProperty(name, async (text) => {
      const [allowed, sent] = [[], []];
      const watched = {
        ...access,
        reaches: async (url) => allowed.push(url) > 0,
        route: (url) => (sent.push(url), url),
      };
      await read({ access: watched, signal: AbortSignal.timeout(150) }, { ...cluster, name: text });

      for (const url of sent) {
        expect(segments(url)).toEqual(segments(allowed[0]));
        expect(segments(url).slice(6)).toEqual(["clusters", text.toWellFormed(), "nodePools"]);
      }
    });
    await fc.assert(property, { numRuns: 40 });
  });
});

test("the generated client's numeric enums are named", async () => {
  google("container")
    .get(clusterPath)
    .query(true)
    .reply(200, { status: 6, conditions: [{ code: 1, message: "Out." }] });

  expect((await readCluster(caller, cluster)).value).toMatchObject({
    status: "DEGRADED",
    conditions: [{ code: "GCE_STOCKOUT" }],
    endpoints: [],
  });
});

test("a DNS endpoint that is closed to users is not offered", async () => {
  const controlPlaneEndpointsConfig = { dnsEndpointConfig: { endpoint: "uid.gke.goog" } };
  const reply = {
    endpoint: "192.0.2.1",
    masterAuth: { clusterCaCertificate: btoa("PEM") },
    controlPlaneEndpointsConfig,
  };
  google("container").get(clusterPath).query(true).reply(200, reply);

  expect((await readCluster(caller, cluster)).value).toMatchObject({
    endpoints: [{ kind: "ip", host: "192.0.2.1" }],
    caPem: "PEM",
  });
});

test("groups are read page by page, through an empty one and Compute's rate limit", async () => {
  const page = (query) => google("compute").get(groupsPath).query(query);
  page({}).reply(200, {
    items: [{ name: "a", targetSize: 2, currentActions: { none: 1, creating: 1 } }],
    nextPageToken: "x&y",
  });
  page({ pageToken: "x&y" }).reply(403, errorOf(403, "Rate Limit Exceeded"));
  page({ pageToken: "x&y" }).reply(200, { nextPageToken: "z" });
  page({ pageToken: "z" }).reply(200, { items: [{ name: "b", status: { isStable: true } }] });

  expect((await readGroups(caller, zone)).value).toEqual([
    { name: "a", target: 2, running: 1, isStable: false },
    { name: "b", target: 0, running: 0, isStable: true },
  ]);
});

test("a list whose later page fails is not taken for the whole", async () => {
  const page = (query) => google("compute").post(`${groupsPath}/g/listManagedInstances`).query(query);
  page({}).reply(200, { managedInstances: [{ instance: "zones/z/instances/i" }], nextPageToken: "x" });
  page({ pageToken: "x" }).reply(403, errorOf(403, "Denied."));

  expect(await readInstances(caller, { ...zone, name: "g" })).toEqual(unreadable("Google answered 403: Denied."));
});

test.each([
  {
    body: { quotas: [{ metric: "CPUS", limit: 24 }] },
    want: { state: "found", value: [{ metric: "CPUS", limit: 24, usage: 0 }] },
  },
  { body: { quotaStatusWarning: { message: "Try later." } }, want: unreadable("Try later.") },
  { body: { quotas: "many" }, want: unreadable("Google's reply is not in the documented form") },
  { body: "", want: unreadable("Google's reply is not in the documented form") },
])("quotas: $body", async ({ body, want }) => {
  google("compute").get("/compute/v1/projects/acme/regions/europe-west1").reply(200, body);

  expect(await readQuotas(caller, { project: "acme", region: "europe-west1" })).toEqual(want);
});

test("a policy is asked for with its conditions, and may be empty", async () => {
  google("cloudresourcemanager")
    .post("/v1/projects/acme:getIamPolicy", { options: { requestedPolicyVersion: 3 } })
    .reply(200, { etag: "ACAB" });

  expect(await readPolicy(caller, { kind: "project", id: "acme" })).toEqual({ state: "found", value: [] });
});

test("a read ends when its signal does", async () => {
  google("compute").get(groupsPath).optionally().delay(2000).reply(200, {});

  expect(await readGroups({ access, signal: AbortSignal.timeout(20) }, zone)).toEqual(
    unreadable("Google did not answer in time"),
  );
});
