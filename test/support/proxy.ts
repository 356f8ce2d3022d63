import { once } from "node:events";
import http from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import tls from "node:tls";
import { onTestFinished } from "vitest";
import { createAuthority } from "../../src/adapters/proxy/authority.ts";
import { startProxy } from "../../src/adapters/proxy/proxy.ts";
import { clouds, operatorSchema } from "../../src/clouds/index.ts";
import { grantFor } from "../../src/core/egress/grant.ts";
import { folderWith } from "./git-origin.ts";
import { startGoogle } from "./google.ts";

export const grantee = { repo: "acme/infra", rootDir: "gcp", appOwner: "acme" };

/** The grant of a root that uses the Google provider, under one `gcp` binding with these keys. */
export function grantWith({ phase = "plan", binding = {}, hosts = [], posts = [], state, ...use } = {}) {
  const named = posts.map((keys) => ({ type: "env", repos: ["acme/infra"], ...keys }));
  const credentials = [{ type: "gcp", repos: ["acme/infra"], ...binding }, ...named];
  const operator = operatorSchema.parse({ credentials, allow_hosts: hosts });
  const backend = state && { type: "gcs", config: state };
  return grantFor(operator, grantee, { phase, providers: ["hashicorp/google"], env: {}, backend, ...use });
}

/** A proxy in front of a Google stand-in, and a client that sends exactly what it is given. */
export async function proxyRig(grant?, options = {}) {
  const google = await startGoogle();
  const socketPath = join(folderWith(), "proxy.sock");
  const env = { LEADLINE_GOOGLE_ENDPOINT: google.url, GOOGLE_OAUTH_ACCESS_TOKEN: "server-token" };
  const locks = [];
  const authority = await createAuthority(clouds.flatMap(({ apiDomain }) => apiDomain ?? []));
  const { caPem } = authority;
  const proxy = await startProxy({
    socketPath,
    authority,
    clouds,
    env,
    onStateLock: (id) => locks.push(id),
    ...options,
  });
  onTestFinished(async () => {
    await proxy.close();
    await google.close();
  });
  if (grant) proxy.setGrant(grantWith(grant));

  async function connect(endpoint) {
    const [response, socket] = await once(
      http.request({ socketPath, method: "CONNECT", path: endpoint }).end(),
      "connect",
    );
    return { status: response.statusCode, socket: socket.on("error", () => socket.destroy()) };
  }

  /** `line` is `METHOD URL`. */
  async function call(line, { headers = {}, body, ca = caPem, servername } = {}) {
    const [, method, scheme, host, path] = /^(\w+) (https?):\/\/([^/]+)(.*)$/.exec(line);
    let way = { socketPath, agent: false, path: `http://${host}${path}` };
    if (scheme === "https") {
      const { status, socket } = await connect(host.includes(":") ? host : `${host}:443`);
      if (status !== 200) return { status };
      const identity = { host: host.replace(/:\d+$/, ""), servername };
      const checked = servername && { checkServerIdentity: () => undefined };
      way = { path, createConnection: () => tls.connect({ socket, ca, ...identity, ...checked }) };
    }
    const request = http.request({ ...way, method, headers: { host, ...headers } });
    const [response] = await once(request.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }

  const refusals = () => proxy.calls().flatMap(({ refusal }) => refusal ?? []);
  return { caPem, google, proxy, socketPath, locks, connect, call, refusals };
}

/** A server on loopback that notes what it is asked. */
export async function listener(answer = (_, response) => response.end("ok"), create = http.createServer) {
  const seen = [];
  const server = create((request, response) => {
    const { method, url, headers, socket } = request;
    void text(request).then((body) => {
      seen.push({ method, url, headers, port: socket.remotePort, body });
      answer(seen.at(-1), response);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { host: `127.0.0.1:${server.address().port}`, seen, server };
}

/** An upload as the `gcs` backend sends it. */
export function upload(object, content, { bucket = "state", query = "", metadata = { bucket, name: object } } = {}) {
  const part = (value) => `--B\r\nContent-Type: application/json\r\n\r\n${JSON.stringify(value)}\r\n`;
  const address = `storage.googleapis.com/upload/storage/v1/b/${bucket}/o`;
  return [
    `POST https://${address}?alt=json&name=${encodeURIComponent(object)}&uploadType=multipart${query}`,
    {
      headers: { "content-type": "multipart/related; boundary=B" },
      body: `${part(metadata)}${part(content)}--B--\r\n`,
    },
  ];
}

export const lockInfo = { ID: "1", Operation: "init", Who: "alice" };
export const emptyState = { version: 4, serial: 1, lineage: "l", outputs: {}, resources: [], check_results: null };
