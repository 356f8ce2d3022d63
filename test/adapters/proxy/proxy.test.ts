import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { certifierOf, createAuthority } from "../../../src/adapters/proxy/authority.ts";
import { grantWith, listener, proxyRig } from "../../support/proxy.ts";

const pools = "https://container.googleapis.com/v1/projects/acme-ci/locations/europe-west1/clusters/main/nodePools";

describe("Google", () => {
  test("a proxy without a grant refuses everything", async () => {
    const { call, google } = await proxyRig();
    const { host, seen } = await listener();
    expect(await call(`GET ${pools}`)).toMatchObject({ status: 403 });
    expect(await call(`GET http://${host}/`)).toMatchObject({ status: 403 });
    expect([...google.calls, ...seen]).toEqual([]);
  });

  test("a read gets the real token, which the sandbox never holds, and is recorded without its query", async () => {
    const { call, google, proxy } = await proxyRig({});
    const token = (await proxy.sandboxEnv()).GOOGLE_OAUTH_ACCESS_TOKEN;
    const reply = await call(`GET ${pools}?alt=json`, { headers: { authorization: `Bearer ${token}` } });

    expect(reply.status).toBe(200);
    expect(google.calls.map((seen) => seen.token)).toEqual(["server-token"]);
    expect(JSON.stringify([token, reply, proxy.secrets()])).not.toContain("server-token");
    const { host, pathname: path } = new URL(pools);
    expect(proxy.calls()).toEqual([
      { method: "GET", host, path, isWrite: false, target: "projects/acme-ci", status: 200 },
    ]);
  });

  test("a write is refused in Google's own form in a plan, and passes once the grant is an apply's", async () => {
    const { call, google, proxy } = await proxyRig({});
    const write = () =>
      call("POST https://iam.googleapis.com/v1/projects/acme-ci/serviceAccounts", { body: { accountId: "ci-nodes" } });

    expect(JSON.parse((await write()).text)).toEqual({
      error: { code: 403, message: "leadline blocked this call: a plan may only read.", status: "PERMISSION_DENIED" },
    });
    expect(google.calls).toEqual([]);
    proxy.setGrant(grantWith({ phase: "apply" }));
    expect(await write()).toMatchObject({ status: 200 });
  });

  test.each([
    { name: "another Host", options: { headers: { host: "evil.example" } } },
    { name: "a method override", options: { headers: { "x-http-method-override": "DELETE" } } },
    { name: "an upgrade", options: { headers: { connection: "upgrade", upgrade: "websocket" } } },
    { name: "a dot segment", line: `GET ${pools}/%2e%2e/x` },
    { name: "plain HTTP", line: `GET ${pools.replace("https", "http")}` },
    { name: "a bucket's own host", line: "GET https://evil.storage.googleapis.com/x" },
    {
      name: "an oversized body",
      line: "POST https://cloudresourcemanager.googleapis.com/v1/projects/a:getIamPolicy",
      options: { body: " ".repeat(2 ** 21) },
    },
  ])("nothing leaves for $name", async ({ line = `GET ${pools}`, options }) => {
    const { call, google, refusals } = await proxyRig({});
    expect(await call(line, options)).toMatchObject({ status: 403 });
    expect(refusals()).toHaveLength(1);
    expect(google.calls).toEqual([]);
  });

  test("another name in the TLS handshake changes nothing", async () => {
    const { call, google } = await proxyRig({});
    await call(`GET ${pools}`, { servername: "evil.example" });
    expect(google.calls.map(({ host }) => host)).toEqual(["container.googleapis.com"]);
  });

  test("a redirect goes back to the sandbox, and the token does not follow it", async () => {
    const elsewhere = await listener();
    const location = `http://${elsewhere.host}/`;
    const google = await listener((_, response) => response.writeHead(302, { location }).end());
    const env = { LEADLINE_GOOGLE_ENDPOINT: `http://${google.host}`, GOOGLE_OAUTH_ACCESS_TOKEN: "server-token" };
    const { call } = await proxyRig({ hosts: [elsewhere.host] }, { env });

    expect(await call(`GET ${pools}`)).toMatchObject({ status: 302, headers: { location } });
    expect(elsewhere.seen).toEqual([]);
    await call(`GET ${location}`);
    expect(elsewhere.seen[0].headers.authorization).toBeUndefined();
  });

  test("project numbers and buckets resolve to their project, once", async () => {
    const { call, google, proxy, refusals } = await proxyRig({ phase: "apply", binding: { projects: ["acme-ci*"] } });
    const numberOf = async (id) =>
      (await google.rest("GET", `cloudresourcemanager.googleapis.com/v1/projects/${id}`)).projectNumber;
    const [own, other] = [await numberOf("acme-ci"), await numberOf("acme-prod")];
    await google.rest("POST", "storage.googleapis.com/storage/v1/b?project=acme-ci", { name: "logs" });
    await google.rest("POST", "storage.googleapis.com/storage/v1/b?project=acme-prod", { name: "payroll" });
    google.calls.length = 0;
    const setPolicy = (project) =>
      call(`POST https://cloudresourcemanager.googleapis.com/v1/projects/${project}:setIamPolicy`, {
        body: { policy: {} },
      });

    expect(await setPolicy(own)).toMatchObject({ status: 200 });
    expect(await call("GET https://storage.googleapis.com/storage/v1/b/logs/o")).toMatchObject({ status: 200 });
    await setPolicy(other);
    await call("GET https://storage.googleapis.com/payroll/2026.csv");

    expect(proxy.calls()[0].target).toBe("projects/acme-ci");
    expect(refusals()).toEqual([
      { reason: "project acme-prod is not listed for this root's credentials", setting: "projects" },
      { reason: "bucket payroll is not listed for this root's credentials", setting: "buckets" },
    ]);
    expect(google.calls.filter(({ line }) => line.startsWith("GET cloudresourcemanager"))).toHaveLength(2);
  });

  test("a project can be updated where it is, but moved only to a listed parent", async () => {
    const inFolder = (id) => ({ parent: { type: "folder", id } });
    const google = await listener((_, response) => response.end(JSON.stringify(inFolder("5"))));
    const env = { LEADLINE_GOOGLE_ENDPOINT: `http://${google.host}`, GOOGLE_OAUTH_ACCESS_TOKEN: "server-token" };
    const { call } = await proxyRig({ phase: "apply", binding: { projects: ["acme-ci"], folders: [6] } }, { env });
    const project = "https://cloudresourcemanager.googleapis.com/v1/projects/acme-ci";
    const put = async (id) => (await call(`PUT ${project}`, { body: inFolder(id) })).status;

    await call(`GET ${project}`);
    expect([await put("5"), await put("6"), await put("7")]).toEqual([200, 200, 403]);
  });

  test("an identity that cannot be had fails the call with the cause", async () => {
    const { call, google, refusals } = await proxyRig({ binding: { plan_as: "planner@acme.iam.gserviceaccount.com" } });
    google.fail(":generateAccessToken", 403, { message: "Permission denied." });
    expect(await call(`GET ${pools}`)).toMatchObject({ status: 403 });
    expect(refusals()[0].reason).toContain(
      "the server may not act as planner@acme.iam.gserviceaccount.com: Permission denied.",
    );
  });

  test("the metadata client gets a 404, which is not worth recording", async () => {
    const { socketPath, proxy } = await proxyRig({});
    const [response] = await once(http.get({ socketPath, path: "/computeMetadata/v1/project/project-id" }), "response");
    expect(response.statusCode).toBe(404);
    expect(proxy.calls()).toEqual([]);
  });
});

describe("other hosts", () => {
  test("only a listed one is reached, for reads, with no token and over one connection", async () => {
    const [listed, unlisted] = [await listener(), await listener()];
    const { call, refusals } = await proxyRig({ hosts: [listed.host] });
    const headers = { "x-api-key": "theirs", "proxy-authorization": "x", "x-forwarded-host": "inner" };
    expect(await call(`GET http://${listed.host}/a?b`, { headers })).toMatchObject({ status: 200, text: "ok" });
    await call(`GET http://${listed.host}/c`);
    await call(`POST http://${listed.host}/`);
    await call(`GET http://${unlisted.host}/`);
    await call(`GET https://${unlisted.host}/`);

    expect(listed.seen.map(({ url }) => url)).toEqual(["/a?b", "/c"]);
    expect(listed.seen[0].headers).toEqual({ host: listed.host, "x-api-key": "theirs", connection: "keep-alive" });
    expect(listed.seen[1].port).toBe(listed.seen[0].port);
    expect(unlisted.seen).toEqual([]);
    expect(refusals().map(({ setting }) => setting)).toEqual([undefined, "allow_hosts", "allow_hosts"]);
  });

  test("a client that keeps trying an unlisted one gets an answer to its call, which still goes nowhere", async () => {
    const { host, server } = await listener();
    const connections = [];
    server.on("connection", (socket) => connections.push(socket));
    const { call, proxy } = await proxyRig({});
    const replies = [];
    while (replies.length < 4) replies.push(await call(`GET https://${host.replace("127.0.0.1", "localhost")}/a`));

    expect(replies[3]).toMatchObject({ status: 403, text: expect.stringContaining("See allow_hosts") });
    expect(proxy.calls().map(({ method }) => method)).toEqual(["CONNECT", "GET"]);
    expect(connections).toEqual([]);
  });

  test("a GraphQL query passes in a plan, and a mutation does not", async () => {
    const { host, seen } = await listener();
    const { call } = await proxyRig({ hosts: [host] });
    const headers = { "content-type": "application/json" };
    for (const query of ["{a}", "mutation{b}"]) await call(`POST http://${host}/graphql`, { headers, body: { query } });
    expect(seen.map(({ body }) => body)).toEqual(['{"query":"{a}"}']);
  });

  test("a listed name that leads to a private address passes only if that is listed too", async () => {
    const { host, seen } = await listener();
    const name = host.replace("127.0.0.1", "localhost");
    const { call, proxy } = await proxyRig({ hosts: [name] });
    expect((await call(`GET http://${name}/`)).text).toContain("it leads to the private address");
    expect(seen).toEqual([]);
    proxy.setGrant(grantWith({ hosts: [name, host] }));
    expect(await call(`GET http://${name}/`)).toMatchObject({ status: 200 });
  });

  test("a read's body cannot carry a second request", async () => {
    const { host, seen } = await listener();
    const { call } = await proxyRig({ hosts: [host] });
    const body = `DELETE /all HTTP/1.1\r\nhost: ${host}\r\n\r\n`;
    await call(`GET http://${host}/`, { headers: { "transfer-encoding": "chunked" }, body });
    expect(seen).toMatchObject([{ method: "GET", body }]);
  });

  test("plain HTTP inside a CONNECT is judged like any other", async () => {
    const { host, seen } = await listener();
    const { connect } = await proxyRig({ hosts: [host] });
    const { socket } = await connect(host);
    socket.write(`GET / HTTP/1.1\r\nhost: ${host}\r\n\r\nPUT / HTTP/1.1\r\nhost: ${host}\r\nconnection: close\r\n\r\n`);
    expect((await text(socket)).match(/HTTP\/1.1 \d+/g)).toEqual(["HTTP/1.1 200", "HTTP/1.1 403"]);
    expect(seen.map(({ method }) => method)).toEqual(["GET"]);
  });

  test.each(["", "\x16\x03\x01 not TLS", "not HTTP\r\n\r\n"])(
    "a client that sends %j and leaves harms no other",
    async (bytes) => {
      const { call, connect } = await proxyRig({});
      const { socket } = await connect("storage.googleapis.com:443");
      await once(socket.end(bytes).resume(), "close");
      expect(await call(`GET ${pools}`)).toMatchObject({ status: 200 });
    },
  );

  test("the git token goes only with its owner's fetches, and only in init", async () => {
    const { host, seen } = await listener();
    const gitToken = { origin: `http://${host}`, owner: "acme", token: "ghs_secret" };
    const { call, proxy } = await proxyRig({ phase: "init" }, { gitToken });
    await call(`GET http://${host}/Acme/modules.git/info/refs?service=git-upload-pack`);
    await call(`POST http://${host}/acme/modules/git-upload-pack`, { body: "0000" });
    await call(`GET http://${host}/other/modules.git/info/refs?service=git-upload-pack`);
    await call(`POST http://${host}/acme/modules.git/git-receive-pack`);
    await call(`GET http://${host}/api/v3/repos/acme/modules`);
    proxy.setGrant(grantWith({ phase: "plan" }));
    await call(`POST http://${host}/acme/modules/git-upload-pack`);

    const basic = `Basic ${btoa("x-access-token:ghs_secret")}`;
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([basic, basic, undefined]);
  });
});

describe("expose_token", () => {
  async function cluster() {
    const authority = await createAuthority();
    const certificate = await certifierOf(authority)("127.0.0.1");
    return { ca: authority.caPem, ...(await listener(undefined, (answer) => https.createServer(certificate, answer))) };
  }

  test("a connection to Google is still read, and is no tunnel", async () => {
    const { call, proxy } = await proxyRig({ binding: { expose_token: true } });
    await call(`GET ${pools}`);
    expect(proxy.calls()).toMatchObject([{ method: "GET", status: 200 }]);
  });

  test("the sandbox gets the real token, and a tunnel that ends with the grant", async () => {
    const { host, ca, seen } = await cluster();
    const { call, connect, proxy } = await proxyRig({ binding: { expose_token: true }, hosts: [host] });
    expect((await proxy.sandboxEnv()).GOOGLE_OAUTH_ACCESS_TOKEN).toBe("server-token");
    expect(proxy.secrets()).toEqual(["server-token"]);
    expect(await call(`GET https://${host}/version`, { ca })).toMatchObject({ status: 200 });
    expect(seen).toHaveLength(1);

    const { socket } = await connect(host);
    proxy.setGrant(grantWith({}));
    await once(socket.resume(), "close");
  });

  test("without it, a listed host's certificate is checked, and nothing reaches one that is not trusted", async () => {
    const { host, seen } = await cluster();
    const { call } = await proxyRig({ hosts: [host] });
    expect(await call(`GET https://${host}/version`)).toMatchObject({ status: 502 });
    expect(seen).toEqual([]);
  });

  test("a private endpoint that GKE names is learned, but dialled only if listed", async () => {
    const { host, ca, seen } = await cluster();
    const { call, google, proxy, refusals } = await proxyRig({ binding: { expose_token: true } });
    google.setEndpoint("projects/acme-ci/locations/europe-west1/clusters/main", { endpoint: host });
    await call(`GET ${pools.replace("/nodePools", "")}`);

    expect(proxy.clusterEndpoints()).toEqual([host]);
    await expect(call(`GET https://${host}/version`, { ca })).rejects.toThrow();
    expect(refusals()).toEqual([
      { reason: `it leads to the private address ${host}, which is not listed`, setting: "allow_hosts" },
    ]);
    expect(seen).toEqual([]);
  });
});

test("a plan signs in and queries where its binding says so, and sends no mutation there", async () => {
  const { host, seen } = await listener();
  const posts = [{ hosts: [host], read_posts: [`${host}/oauth/token`], graphql_posts: [`${host}/query`] }];
  const { call, proxy } = await proxyRig({ posts });
  const post = async (path, body) =>
    (await call(`POST http://${host}${path}`, { body, headers: { "content-type": "application/json" } })).status;

  expect(await post("/oauth/token", { grant_type: "client_credentials" })).toBe(200);
  expect(await post("/query", { query: "{ me }" })).toBe(200);
  expect(await post("/query", { query: "mutation { leave }" })).toBe(403);
  expect(seen.map(({ body }) => body)).toEqual(['{"grant_type":"client_credentials"}', '{"query":"{ me }"}']);
  expect(proxy.calls().map(({ isWrite }) => isWrite)).toEqual([false, false, true]);
});
