import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createUpstream } from "../../../src/adapters/proxy/upstream.ts";
import { emptyState, listener, lockInfo, proxyRig, upload } from "../../support/proxy.ts";

async function upstreamTo(answer) {
  const { host } = await listener(answer);
  const upstream = createUpstream({});
  onTestFinished(() => upstream.close());
  const origin = { host: "127.0.0.1", port: Number(host.split(":")[1]), isTls: false };
  const send = (silenceMs) =>
    upstream.send({ origin, method: "GET", target: "/", headers: {}, body: Buffer.of(), silenceMs });
  return { send, dial: (silenceMs) => upstream.dial(origin, [host], silenceMs) };
}

test("a call that is never answered fails, also on a connection that was used before", async () => {
  let calls = 0;
  const { send } = await upstreamTo((_, response) => ++calls === 1 && response.end("ok"));
  expect(await text(await send(60_000))).toBe("ok");
  await expect(send(50)).rejects.toThrow("no answer for 0.05 s");
});

test("so does one whose body stalls, and a silent tunnel", async () => {
  const { send, dial } = await upstreamTo((_, response) => response.write("half"));
  await expect(send(200).then(text)).rejects.toThrow(/aborted|no answer/);
  expect((await once(await dial(50), "error"))[0].message).toBe("no answer for 0.05 s");
});

test("one that makes progress may take longer than its silence", async () => {
  const { send } = await upstreamTo(async (_, response) => {
    for (let count = 0; count < 30; count++) await sleep(50, response.write("."));
    response.end();
  });
  expect(await send(1000).then(text)).toHaveLength(30);
});

const state = { bucket: "state", prefix: "net" };
const stateLocation = "gs://state/net/default.tfstate";
const stateOf = (serial) => ({ ...emptyState, serial, outputs: { name: { value: "größe" } } });

/** `kept` is the last state that was sent and not acknowledged. */
async function keepingRig(grant) {
  const rig = { kept: undefined };
  const keepUpload = (sent) => ((rig.kept = JSON.parse(sent)), () => (rig.kept = undefined));
  return Object.assign(rig, await proxyRig({ phase: "apply", state, stateLocation, ...grant }, { keepUpload }));
}

test("an apply's upload of its own state is kept before it goes on, until it is acknowledged", async () => {
  const rig = await keepingRig();
  const seen = [];
  rig.google.intercept("POST storage", () => (seen.push(rig.kept), { status: 503 }), { times: 4 });
  await rig.call(...upload("net/other.tfstate", stateOf(5)));
  await rig.call(...upload("net/default.tflock", lockInfo));
  for (const serial of [2, 3]) await rig.call(...upload("net/default.tfstate", stateOf(serial)));
  expect([...seen, rig.kept]).toEqual([undefined, undefined, stateOf(2), stateOf(3), stateOf(3)]);

  expect(await rig.call(...upload("net/default.tfstate", stateOf(4)))).toMatchObject({ status: 200 });
  expect(rig.kept).toBeUndefined();
  await rig.call("GET https://storage.googleapis.com/state/net/default.tfstate");
  expect(rig.proxy.stateStamp()).toEqual({ serial: 4, lineage: "l" });
});

test("one that comes in pieces is kept once it is whole", async () => {
  const rig = await keepingRig();
  const address =
    "https://storage.googleapis.com/upload/storage/v1/b/state/o?name=net%2Fdefault.tfstate&uploadType=resumable";
  const { location } = (await rig.call(`POST ${address}`, { body: {} })).headers;
  const json = JSON.stringify({ ...emptyState, serial: 2 });
  const send = (from, to, total) =>
    rig.call(`POST ${location}`, {
      headers: { "content-range": `bytes ${from}-${to - 1}/${total}` },
      body: json.slice(from, to),
    });
  rig.google.intercept("POST storage", () => ({ status: 503 }));
  for (const [from, to] of [
    [0, 50],
    [50, 60],
    [50, 60],
  ])
    await send(from, to, "*");
  expect(rig.kept).toBeUndefined();
  await send(60, json.length, json.length);
  expect(rig.kept).toEqual(JSON.parse(json));
});

test("so is one to the http backend", async () => {
  const { host } = await listener((_, response) => response.writeHead(500).end());
  const rig = await keepingRig({ state: undefined, hosts: [host], stateLocation: `http://${host}/net#default` });
  await rig.call(`POST http://${host}/net?ID=1`, { body: stateOf(2) });
  expect(rig.kept).toEqual(stateOf(2));
});

test("a state at the same path on another host is not taken for the root's", async () => {
  const servers = await Promise.all(
    [1, 9].map((serial) => listener((_, reply) => reply.end(JSON.stringify(stateOf(serial))))),
  );
  const hosts = servers.map(({ host }) => host);
  const rig = await keepingRig({ state: undefined, hosts, stateLocation: "s3://acme/net" });
  for (const host of hosts) await rig.call(`GET http://${host}/acme/net`);
  expect(rig.proxy.stateStamp()).toEqual({ serial: 1, lineage: "l" });
});
