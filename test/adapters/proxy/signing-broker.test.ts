// Holds the Broker port to what AWS needs of it: a signature over the body, and a lock whose id is in the request.
import { createHash, createHmac } from "node:crypto";
import { SignatureV4 } from "@smithy/signature-v4";
import { expect, test } from "vitest";
import { hasSafeMethod, splitUrl } from "../../../src/core/egress/call.ts";
import { listener, proxyRig } from "../../support/proxy.ts";

const credentials = { accessKeyId: "AKIDSERVER", secretAccessKey: "dummy-secret" };
const services = { "iam.aws.test": "iam", "state.s3.aws.test": "s3" };
const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const hmac = (key, data) => createHmac("sha256", key).update(data).digest();

class Sha256 {
  constructor(secret) {
    this.hash = secret ? createHmac("sha256", secret) : createHash("sha256");
  }
  update = (data) => void this.hash.update(data);
  digest = async () => this.hash.digest();
}

/** Sends every call to `host`, as an operator's endpoint would. */
function signingCloud(host, { secretAccessKey } = credentials) {
  const broker = ({ onStateLock }) => {
    let phase;
    const isLock = ({ path }) => path.endsWith(".tflock");
    const serviceOf = ({ origin }) => services[origin.host];

    async function authorize(call, body) {
      const { authorization: _placeholder, ...given } = call.headers;
      const service = serviceOf(call);
      const options = {
        region: "eu-west-1",
        service,
        sha256: Sha256,
        uriEscapePath: service !== "s3",
        applyChecksum: false,
      };
      const signer = new SignatureV4({ ...options, credentials: { ...credentials, secretAccessKey } });
      const { method, path, query } = call;
      const { headers } = await signer.sign({
        method,
        path,
        query: Object.fromEntries(query),
        body,
        headers: { ...given, host },
      });
      const noteLock = () => onStateLock(method === "PUT" ? JSON.parse(body).ID : undefined);
      const learning = isLock(call) && !hasSafeMethod(call) && { onSuccess: noteLock };
      return {
        ...splitUrl(`http://${host}${call.target}`),
        headers,
        isOperators: true,
        record: { isState: service === "s3" },
        ...learning,
      };
    }

    return {
      unbound: { reason: "this root has no AWS credentials" },
      claims: (origin) => origin.isTls && Object.hasOwn(services, origin.host),
      enter(grant) {
        phase = grant.phase;
        return { isTokenExposed: false };
      },
      sandboxEnv: async () => ({ AWS_ACCESS_KEY_ID: "placeholder" }),
      secrets: () => [],
      needsBody: (call) => serviceOf(call) !== "s3" || isLock(call),
      judge(call, body) {
        const action = new URLSearchParams(body?.toString()).get("Action") ?? "";
        const isWrite = serviceOf(call) === "s3" ? !hasSafeMethod(call) : !action.startsWith("Get");
        if (isWrite && phase !== "apply")
          return { action: "refuse", isWrite, refusal: { reason: "a plan may only read" } };
        return { action: "authorize", isWrite, authorize: () => authorize(call, body) };
      },
      close: async () => undefined,
    };
  };
  return { broker };
}

/** Works the signature out again from what arrived, without the signer's library. */
function isSigned({ method, url, headers, body }) {
  const [, scope, names, signature] =
    /^AWS4-HMAC-SHA256 Credential=AKIDSERVER\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(
      headers.authorization,
    ) ?? [];
  if (!scope) return false;
  const [path, query = ""] = url.split("?");
  const signed = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const request = [method, path, query, signed.join(""), names, headers["x-amz-content-sha256"] ?? sha256(body)];
  const key = scope.split("/").reduce(hmac, `AWS4${credentials.secretAccessKey}`);
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(request.join("\n"))].join("\n");
  return hmac(key, text).toString("hex") === signature;
}

async function rig(phase, key?) {
  const objects = new Map();
  const statusOf = ({ method, url, headers, body }) => {
    if (method === "PUT" && headers["if-none-match"] === "*" && objects.has(url)) return 412;
    if (method === "PUT") objects.set(url, body);
    if (method === "DELETE") objects.delete(url);
    return 200;
  };
  const { host, seen } = await listener((request, response) =>
    response.writeHead(isSigned(request) ? statusOf(request) : 403).end(),
  );
  return { seen, objects, ...(await proxyRig({ phase }, { clouds: [signingCloud(host, key)] })) };
}

const placeholder = { authorization: "AWS4-HMAC-SHA256 Credential=placeholder" };
const form = (body) => ({ headers: { ...placeholder, "content-type": "application/x-www-form-urlencoded" }, body });
const object = (body?, more = {}) => ({
  headers: { ...placeholder, "x-amz-content-sha256": "UNSIGNED-PAYLOAD", ...more },
  body,
});

test("a call is judged by its body, and arrives with a signature over it", async () => {
  const { call, seen, proxy } = await rig("plan");
  expect(await proxy.sandboxEnv()).toEqual({ AWS_ACCESS_KEY_ID: "placeholder" });
  expect((await call("POST https://iam.aws.test/", form("Action=GetRole&RoleName=nodes"))).status).toBe(200);
  expect((await call("POST https://iam.aws.test/", form("Action=DeleteRole&RoleName=nodes"))).status).toBe(403);
  expect(seen.map(({ body }) => body)).toEqual(["Action=GetRole&RoleName=nodes"]);
});

test("the server refuses a signature by another key", async () => {
  const { call, seen } = await rig("plan", { secretAccessKey: "another" });
  expect((await call("POST https://iam.aws.test/", form("Action=GetRole"))).status).toBe(403);
  expect(seen).toHaveLength(1);
});

test("an apply takes a lock, streams a large state and frees the lock", async () => {
  const { call, locks, objects, proxy } = await rig("apply");
  const state = "https://state.s3.aws.test/app.tfstate";
  const lock = (ID) => call(`PUT ${state}.tflock`, object({ ID }, { "if-none-match": "*" }));
  const large = "x".repeat(2 * 1024 * 1024);

  expect([(await lock("ours")).status, (await lock("theirs")).status]).toEqual([200, 412]);
  expect(locks).toEqual(["ours"]);
  expect((await call(`PUT ${state}`, object(large, { expect: "100-continue" }))).status).toBe(200);
  expect((await call(`DELETE ${state}.tflock`, object())).status).toBe(200);
  expect(locks).toEqual(["ours", undefined]);
  expect([...objects].map(([name, content]) => [name, content.length])).toEqual([["/app.tfstate", large.length]]);
  expect(proxy.calls().map(({ isState }) => isState)).toEqual([true, true, true, true]);
});
