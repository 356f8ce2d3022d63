import pTimeout from "p-timeout";
import { type Expiring, renewing } from "../../../adapters/renewal.ts";
import { startStopwatch } from "../../../adapters/stopwatch.ts";
import type { Environment } from "../../../core/config/environment.ts";
import { md, prose } from "../../../core/text/text.ts";
import { messageOf, UserError } from "../../../core/text/user-error.ts";
import { partitionOf } from "../plan/arn.ts";
import { awsEndpoint, domainOf, routeAws } from "./endpoint.ts";
import type { AwsCredentials, SigningScope } from "./sign.ts";

/** Someone who can sign. Nothing is asked of AWS before it is needed. A UserError will not pass by itself. */
export type Identity = {
  /** Renewed before they expire, so ask for them at each call. */
  credentials(): Promise<AwsCredentials>;
  /** As `GetCallerIdentity` gives it. */
  caller(): Promise<{ arn: string; userId: string }>;
  /** `parameters` are further ones of `AssumeRole`. Equal arguments give the same session. */
  assume(role: string, parameters?: Record<string, string>): Identity;
};

type Session = { credentials: AwsCredentials; arn: string; userId: string };
type QueryReply = { status: number; text: string; date: string | null };

const maxSignInMs = 30_000;
const partitionRegions: Record<string, string> = { "aws-cn": "cn-north-1", "aws-us-gov": "us-gov-west-1" };
export const iamEndpoints: Record<string, [host: string, region: string]> = {
  "aws-cn": ["iam.cn-north-1.amazonaws.com.cn", "cn-north-1"],
  "aws-us-gov": ["iam.us-gov.amazonaws.com", "us-gov-west-1"],
};

const ownByEnvironment = new WeakMap<Environment, Identity>();

/** That of the server, or of whoever runs the command. */
export function ownIdentity(env: Environment): Identity {
  const known = ownByEnvironment.get(env);
  if (known) return known;
  const credentials = ownCredentials(env);
  const caller = renewing(async () => {
    const reply = await callSts(env, await credentials(), { Action: "GetCallerIdentity" });
    if (reply.status !== 200) throw noCredentials(detailOf(reply));
    return { value: { arn: field(reply, "Arn"), userId: field(reply, "UserId") }, leftMs: () => Infinity };
  });
  const own = identityOf(env, credentials, caller);
  ownByEnvironment.set(env, own);
  return own;
}

function identityOf(env: Environment, credentials: Identity["credentials"], caller: Identity["caller"]): Identity {
  const assumed = new Map<string, Identity>();
  return {
    credentials,
    caller,
    assume(role, parameters = {}) {
      const form = { RoleSessionName: "leadline", ...parameters, RoleArn: role };
      const key = JSON.stringify(form);
      const session = renewing(async () => assumeRole(env, await credentials(), form));
      const identity = assumed.get(key) ?? identityOf(env, async () => (await session()).credentials, session);
      assumed.set(key, identity);
      return identity;
    },
  };
}

function ownCredentials(env: Environment): Identity["credentials"] {
  let chain: Identity["credentials"] | undefined;
  return async () => {
    const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
    if (accessKeyId && secretAccessKey) {
      return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN || undefined };
    }
    // It goes by this process's own variables, and keeps and renews what it finds.
    const { defaultProvider } = await import("@aws-sdk/credential-provider-node");
    const region = stsRegion(env);
    const endpoint = awsEndpoint(env) && routeAws(env, `https://${stsHost(region)}`);
    // Its own agent would ignore HTTPS_PROXY.
    const requestHandler = { httpsAgent: process.getBuiltinModule("node:https").globalAgent };
    chain ??= defaultProvider({ clientConfig: { region, endpoint, requestHandler } });
    const found = chain().catch((error: unknown) => Promise.reject(noCredentials(messageOf(error))));
    return pTimeout(found, {
      milliseconds: maxSignInMs,
      fallback() {
        // The chain would give every later caller the request that hangs.
        chain = undefined;
        throw new Error(`AWS gave no credentials within ${maxSignInMs / 1000} s`);
      },
    });
  };
}

async function assumeRole(
  env: Environment,
  signer: AwsCredentials,
  form: Record<string, string> & { RoleArn: string },
): Promise<Expiring<Session>> {
  const elapsedMs = startStopwatch();
  const reply = await callSts(env, signer, { ...form, Action: "AssumeRole" });
  if (reply.status !== 200) {
    throw new UserError(md`The role ${form.RoleArn} cannot be assumed: ${prose(detailOf(reply))}.`, {
      next: md`Let that role trust the one who asks, and allow that one ${"sts:AssumeRole"} on it.`,
    });
  }
  const credentials = {
    accessKeyId: field(reply, "AccessKeyId"),
    secretAccessKey: field(reply, "SecretAccessKey"),
    sessionToken: field(reply, "SessionToken"),
  };
  const lifeMs = Date.parse(field(reply, "Expiration")) - (Date.parse(reply.date ?? "") || Date.now());
  const value = { credentials, arn: field(reply, "Arn"), userId: field(reply, "AssumedRoleId") };
  return { value, leftMs: () => lifeMs - elapsedMs() };
}

/** The unique id that IAM gave a role, if the reader is in its account and may read it. */
export async function roleIdOf(env: Environment, reader: Identity, role: string): Promise<string | undefined> {
  const [host, region] = iamEndpoints[partitionOf(role)] ?? ["iam.amazonaws.com", "us-east-1"];
  const form = { Action: "GetRole", RoleName: role.slice(role.lastIndexOf("/") + 1), Version: "2010-05-08" };
  const reply = await callQuery(env, await reader.credentials(), { service: "iam", region, host }, form);
  return reply.status === 200 && field(reply, "Arn") === role ? field(reply, "RoleId") : undefined;
}

function callSts(env: Environment, signer: AwsCredentials, form: Record<string, string>): Promise<QueryReply> {
  const region = stsRegion(env, form.RoleArn);
  return callQuery(env, signer, { service: "sts", region, host: stsHost(region) }, { ...form, Version: "2011-06-15" });
}

/** Throws if trouble that may pass lasts for some seconds. The signature follows no redirect. */
async function callQuery(
  env: Environment,
  signer: AwsCredentials,
  { host, ...scope }: SigningScope & { host: string },
  form: Record<string, string>,
): Promise<QueryReply> {
  const [{ default: pRetry }, { sign }] = await Promise.all([import("p-retry"), import("./sign.ts")]);
  const request = {
    method: "POST",
    host,
    target: "/",
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: new URLSearchParams(form).toString(),
  };
  async function callOnce(): Promise<QueryReply> {
    const headers = await sign(request, signer, scope);
    const options = { method: "POST", headers, body: request.body, signal: AbortSignal.timeout(15_000) };
    const response = await fetch(routeAws(env, `https://${host}/`), { ...options, redirect: "manual" });
    const { status } = response;
    const text = await response.text();
    if (status === 429 || status >= 500 || /<Code>Throttl/.test(text)) throw new Error(`AWS answered ${status}`);
    return { status, text, date: response.headers.get("date") };
  }
  return pRetry(callOnce, { retries: 3, minTimeout: 300, maxRetryTime: 5000 });
}

/** A regional endpoint, since only their sessions work in every region. */
function stsRegion(env: Environment, role = ""): string {
  return env.AWS_REGION || env.AWS_DEFAULT_REGION || partitionRegions[partitionOf(role)] || "us-east-1";
}

function stsHost(region: string): string {
  return `sts.${region}.${domainOf(region)}`;
}

function field({ text }: QueryReply, name: string): string {
  const value = new RegExp(`<${name}>([^<]+)</${name}>`).exec(text)?.[1]?.trim();
  if (!value) throw new Error(`AWS's reply has no ${name}`);
  return value;
}

/** A refused signature's message goes on to quote the request, with its session token. */
function detailOf({ text, status }: QueryReply): string {
  return /<Message>([^<\n]+?)\.?[<\n]/.exec(text)?.[1] ?? `AWS answered ${status}`;
}

function noCredentials(detail: string): UserError {
  return new UserError(md`No AWS credentials could be used: ${prose(detail.split(/\.(\s|$)/)[0] ?? "")}.`, {
    next: md`Set ${"AWS_PROFILE"}, or ${"AWS_ACCESS_KEY_ID"} and its secret, or run with an AWS role attached.`,
  });
}
