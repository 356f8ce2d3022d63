import { join } from "node:path";
import { text } from "node:stream/consumers";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { createUpstream } from "../../../src/adapters/proxy/upstream.ts";
import { folderWith } from "../../support/git-origin.ts";
import { companyProxy, tlsListener } from "../../support/outbound.ts";
import { listener, proxyRig } from "../../support/proxy.ts";

describe("the sandbox's proxy behind HTTPS_PROXY", () => {
  async function rig({ name = "localhost", env = (url) => ({ HTTPS_PROXY: url }), isListed = true } = {}) {
    const [company, site] = [await companyProxy(), await tlsListener(undefined, name)];
    const usual = getCACertificates();
    setDefaultCACertificates([site.ca]);
    onTestFinished(() => setDefaultCACertificates(usual));
    const hosts = [site.host, ...(isListed ? [`127.0.0.1:${site.port}`, `[::1]:${site.port}`] : [])];
    const sandbox = await proxyRig({ hosts }, { env: env(company.url) });
    return { ...sandbox, company, site, hosts, reply: await sandbox.call(`GET https://${site.host}/zones`) };
  }

  test("a call goes through it by name, and its password goes no further", async () => {
    const { company, site, reply } = await rig();
    expect(reply).toMatchObject({ status: 200, text: "ok" });
    expect(company.tunnels).toEqual([site.host]);
    expect(site.seen[0].headers["proxy-authorization"]).toBeUndefined();
  });

  test("a host under NO_PROXY is called directly", async () => {
    const { company, reply } = await rig({ env: (url) => ({ HTTPS_PROXY: url, NO_PROXY: "localhost" }) });
    expect([reply.status, company.tunnels]).toEqual([200, []]);
  });

  test("a name that leads to a private address never reaches it", async () => {
    const { company, site, reply } = await rig({ isListed: false });
    expect(reply).toMatchObject({ status: 403, text: expect.stringContaining("leads to the private address") });
    expect([...company.tunnels, ...site.seen]).toEqual([]);
  });

  test("nothing is sent where it leads to another host than the one named", async () => {
    const { company, site, reply } = await rig({ name: "other.test" });
    expect([reply.status, company.tunnels, site.seen]).toEqual([502, [site.host], []]);
  });

  test("the sandbox hears that it refused, and not where it is", async () => {
    const { site, reply } = await rig({ env: (url) => ({ HTTPS_PROXY: url.replace("canary", "wrong") }) });
    expect(JSON.parse(reply.text).error.message).toBe(
      `leadline could not reach ${site.host}: the server's proxy answered 407`,
    );
  });

  test("a tunnel goes to the address that was checked, and to no private one that is not listed", async () => {
    const [company, site] = [await companyProxy(), await listener()];
    const upstream = createUpstream({ HTTPS_PROXY: company.url });
    const endpoint = { host: "localhost", port: Number(site.host.split(":")[1]) };

    await expect(upstream.dial(endpoint, [], 5000)).rejects.toThrow("leads to the private address");
    const socket = await upstream.dial(endpoint, [site.host, `[::1]:${endpoint.port}`], 5000);
    socket.write("GET / HTTP/1.0\r\n\r\n");
    expect(await text(socket)).toMatch(/ok$/);
    socket.destroy();
    expect(company.tunnels).toEqual([site.host]);
  });
});

test("the server's own HTTPS goes through HTTPS_PROXY, but for NO_PROXY, and plain HTTP never does", async () => {
  const company = await companyProxy();
  const json = (body) => (_, response) =>
    response
      .writeHead(200, { "content-type": "application/json", "metadata-flavor": "Google" })
      .end(JSON.stringify(body));
  const [api, git, aws, direct] = [await tlsListener(), await tlsListener(), await tlsListener(), await tlsListener()];
  const cluster = await tlsListener(json({ items: [], metadata: {} }));
  const metadata = await listener(json({ access_token: "from-metadata", expires_in: 3600 }));
  const folder = folderWith({ "ca.pem": api.ca, token: "a-web-identity" });
  const from = (path) => JSON.stringify(new URL(`../../../src/${path}`, import.meta.url).href);
  const script = `
    (await import(${from("adapters/outbound.ts")})).useOutboundProxy();
    const { gitIn } = await import(${from("adapters/git/run-git.ts")});
    const { kubeClient } = await import(${from("adapters/kube/client.ts")});
    const { ownIdentity } = await import(${from("clouds/aws/api/sessions.ts")});
    const { googleTokens } = await import(${from("clouds/gcp/api/tokens.ts")});
    const { z } = await import("zod");
    for (const url of ["https://${api.host}", "https://${direct.host}", "http://${metadata.host}"]) await fetch(url);
    await gitIn([], {})(["ls-remote", "https://${git.host}/a.git"]).catch(() => undefined);
    await ownIdentity(process.env).credentials().catch(() => undefined);
    const endpoints = [{ kind: "ip", host: "${cluster.host}" }];
    using client = kubeClient({ endpoints, caPem: ${JSON.stringify(api.ca)}, token: async () => "t", route: (url) => url });
    await client.list("/api/v1/nodes", z.unknown());
    console.log(await googleTokens(process.env)());`;
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    HTTPS_PROXY: company.url.replace("http://", ""),
    HTTP_PROXY: company.url,
    NO_PROXY: direct.host,
    NODE_EXTRA_CA_CERTS: join(folder, "ca.pem"),
    GIT_SSL_CAINFO: join(folder, "ca.pem"),
    GCE_METADATA_HOST: metadata.host,
    LEADLINE_AWS_ENDPOINT: `https://${aws.host}`,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_ROLE_ARN: "arn:aws:iam::111111111111:role/server",
    AWS_WEB_IDENTITY_TOKEN_FILE: join(folder, "token"),
  };
  const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", script], { env, extendEnv: false });

  expect(stdout).toBe("from-metadata");
  const ways = Object.entries({ api, git, aws, cluster, direct })
    .filter(([, { seen }]) => seen.length > 0)
    .map(([name, { host }]) => [name, company.tunnels.includes(host)]);
  expect(Object.fromEntries(ways)).toEqual({ api: true, git: true, aws: true, cluster: true, direct: false });
  expect(company.plainCalls).toEqual([]);
});
