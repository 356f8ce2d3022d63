import { createHash, createHmac } from "node:crypto";
import { SignatureV4 } from "@smithy/signature-v4";
import { prod, roles } from "../../src/demo/aws/seed.ts";
import { type AwsOptions, startAws as startStandIn } from "../../src/demo/aws/server.ts";
import { poll } from "../../src/demo/scene.ts";
import "./tools/aws.ts";

export * from "../../src/demo/aws/seed.ts";

/**
 * moto and the stand-in in front of it, for slow tests only. src/demo/aws/seed.ts has what it starts with, and
 * cloud.ts beside it the faults.
 *
 *     const aws = await startAws();             // or: startWorld({ aws: startAws }), and then world.aws
 *     afterAll(() => aws.close());
 *     aws.env                                   // LEADLINE_AWS_ENDPOINT and the server's keys
 *     aws.cloud.verdicts                        // [{ action: "s3:PutObject", caller, refusal }, …]
 *     await aws.cloud.moto.call(prod, "iam", "CreateRole", { … });   // any boto3 call, past the checks
 *     await aws.createGroup({ nodegroupName: "blue", taints: […] });
 */
export async function startAws(options: AwsOptions = {}) {
  const aws = await startStandIn(options);

  /** A call signed for `https://HOST/PATH`, by none of leadline's code. */
  async function send(keys, service, address, { method = "GET", headers = {}, body } = {}) {
    const url = new URL(`https://${address}`);
    const request = { ...requestTo(url, headers), method, body };
    const signed = await signer(keys, service, url.host).sign(request);
    const { host: _, ...sent } = signed.headers;
    const response = await fetch(`${aws.url}/${address}`, { method, headers: sent, body });
    return { status: response.status, text: await response.text() };
  }

  function query(keys, service, params) {
    const host = service === "iam" ? "iam.amazonaws.com" : `${service}.${prod.region}.amazonaws.com`;
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    return send(keys, service, `${host}/`, { method: "POST", headers, body: String(new URLSearchParams(params)) });
  }

  /** Assumes each role in turn, starting as the server. */
  async function assume(...arns: string[]) {
    let keys = aws.serverKeys;
    for (const RoleArn of arns) {
      const { status, text } = await query(keys, "sts", { Action: "AssumeRole", RoleArn, RoleSessionName: "test" });
      if (status !== 200) throw new Error(text);
      const field = (name) => new RegExp(`<${name}>(.*?)<`).exec(text)[1];
      keys = {
        accessKeyId: field("AccessKeyId"),
        secretAccessKey: field("SecretAccessKey"),
        sessionToken: field("SessionToken"),
      };
    }
    return keys;
  }

  let deployer;
  /** A call to `/clusters/PATH`, by default as the deploy role. */
  async function eks(method, path, input, keys) {
    const as = keys ?? (await (deployer ??= assume(roles.applier, roles.deploy)));
    const sent = { method, headers: { "content-type": "application/json" }, body: input && JSON.stringify(input) };
    const { status, text } = await send(as, "eks", `eks.${prod.region}.amazonaws.com/clusters/${path}`, sent);
    return { status, ...JSON.parse(text) };
  }

  /** Gives the group once no change is under way, or null once it is gone. */
  function settledGroup(name) {
    return poll(`${name} to settle`, async () => {
      const { nodegroup = null } = await eks("GET", `ci/node-groups/${name}`);
      return nodegroup?.status.endsWith("ING") ? undefined : nodegroup;
    });
  }

  let nodeRole;
  async function createNodeRole() {
    const trust = { Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } };
    const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement: [trust] });
    const input = { RoleName: "test-nodes", AssumeRolePolicyDocument };
    return (await aws.cloud.moto.call(prod, "iam", "CreateRole", input)).Role.Arn;
  }

  /** In the cluster `ci`, across its three zones. It waits until the group is ACTIVE or has failed. */
  async function createGroup(input) {
    const defaults = { nodeRole: await (nodeRole ??= createNodeRole()), subnets: aws.subnetIds };
    const { status, message } = await eks("POST", "ci/node-groups", { ...defaults, ...input });
    if (status !== 200) throw new Error(message);
    return settledGroup(input.nodegroupName);
  }

  return { ...aws, send, query, assume, eks, createNodeRole, createGroup, settledGroup };
}

/** As `aws eks get-token` makes it. */
export async function eksToken(keys, cluster, signingDate = new Date()) {
  const url = new URL(`https://sts.${prod.region}.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15`);
  const request = requestTo(url, { "x-k8s-aws-id": cluster });
  const { query } = await signer(keys, "sts", url.host).presign(request, { expiresIn: 60, signingDate });
  return `k8s-aws-v1.${Buffer.from(`${url.origin}/?${new URLSearchParams(query)}`).toString("base64url")}`;
}

function requestTo({ host, pathname, searchParams }: URL, headers) {
  const query = Object.fromEntries(searchParams);
  return { method: "GET", protocol: "https:", hostname: host, path: pathname, query, headers: { ...headers, host } };
}

function signer(credentials, service, host) {
  const region = host.includes(prod.region) ? prod.region : "us-east-1";
  const isS3 = service === "s3";
  return new SignatureV4({ credentials, service, region, sha256: Sha256, uriEscapePath: !isS3, applyChecksum: isS3 });
}

class Sha256 {
  constructor(secret) {
    this.hash = secret ? createHmac("sha256", secret) : createHash("sha256");
  }
  update(data) {
    this.hash.update(data);
  }
  async digest() {
    return this.hash.digest();
  }
}
