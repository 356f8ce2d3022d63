import { z } from "zod";
import { authorityOf, type Endpoint } from "../../../core/config/hosts.ts";
import { type Call, hasSafeMethod, type Refusal, splitUrl } from "../../../core/egress/call.ts";
import { parseJson } from "../../../core/text/json.ts";
import type { Broker, BrokerContext, OwnReply, Permit, Tunnel, UpstreamRequest } from "../../../ports/cloud.ts";
import { awsEndpoint } from "../api/endpoint.ts";
import type { AwsCredentials } from "../api/sign.ts";
import { scopeRefusal } from "../binding.ts";
import { iamName } from "../plan/arn.ts";
import { formOf } from "./actions.ts";
import { type AwsGrant, awsGrant } from "./grant.ts";
import { awsHostOf, isClusterHost, issuerRegion } from "./hosts.ts";
import { createOnly, playedLocks } from "./new-workspace.ts";
import { type Chain, claimOf, placeholderFor } from "./placeholders.ts";
import { type AwsCall, type AwsPermit, judgeAwsCall } from "./policy.ts";
import { assumedReply, callerReply, errorReply } from "./replies.ts";
import { resign } from "./resign.ts";
import { linkOf, type Signer, signers } from "./roles.ts";
import { lockWatcher, s3AddressOf, stateTransfers } from "./state.ts";

/** A signature covers the whole body, and Lambda takes 50 MB of code in one, as base64. */
const maxApplyBodyBytes = 72 * 2 ** 20;
/** A renewal leaves a real session at least this long. */
const exposedLifeMs = 5 * 60_000;
const placeholderLifeMs = 12 * 3_600_000;

const noMetadata = { AWS_EC2_METADATA_DISABLED: "true" };
const metadataServer = /^(169\.254\.169\.254|\[fd00:ec2::254\])/;

const described = z.object({ cluster: z.object({ endpoint: z.string() }) });

export function awsBroker({ env, onStateLock, onClusters }: BrokerContext): Broker {
  const signerFor = signers(env);
  const noteLock = lockWatcher(onStateLock);
  const transferOf = stateTransfers();
  const playLock = playedLocks();
  const exposed = { chains: new Map<string, Chain>(), secrets: new Set<string>() };
  let grant: AwsGrant | undefined;
  let listsMetadataServer = false;
  /** tofu asks its backend before it does anything of the pull request's. */
  let firstBucket: string | undefined;
  let wasReadOnly = false;

  async function sandboxKeys({ exposesToken }: AwsGrant, signer: Signer, chain: Chain): Promise<AwsCredentials> {
    const real = exposesToken ? await signer.powerless?.credentials() : undefined;
    if (!real) return placeholderFor(chain);
    exposed.chains.set(real.accessKeyId, chain);
    for (const secret of [real.secretAccessKey, real.sessionToken ?? []].flat()) exposed.secrets.add(secret);
    return real;
  }

  async function authorize(
    given: AwsGrant,
    sent: AwsCall,
    permit: AwsPermit,
  ): Promise<UpstreamRequest | OwnReply | Refusal> {
    const { call, host, claim, body } = sent;
    const { action, statePart } = permit;
    if (action === "play lock" && statePart) return playLock(call, statePart, body);
    const chain = action === "assume" ? [...claim.chain, linkOf(formOf(call, body))] : claim.chain;
    const signer = signerFor(given, chain);
    if ("reason" in signer) return signer;
    if (action === "identify") return callerReply(await signer.shownCaller());
    if (action === "assume") {
      const lifeMs = given.exposesToken ? exposedLifeMs : placeholderLifeMs;
      return assumedReply(await signer.shownCaller(), await sandboxKeys(given, signer, chain), lifeMs);
    }

    const [credentials, account] = [await signer.identity.credentials(), await signer.account()];
    const outside = permit.servesState ? undefined : scopeRefusal(given.binding, { account });
    if (outside) return outside;
    const added = {
      ...(permit.checksOwner && ownerHeaders(call, account)),
      ...(action === "create state" && createOnly),
    };
    const onward = await resign(env, sent, credentials, added);
    const target = `${account}/${host.isS3 ? claim.region : (host.region ?? "global")}`;
    // All of such a service's calls have this path, and the record must tell which one was denied.
    const path =
      call.path === "/" && !host.isS3 ? `/ (${[permit.name, ...iamSubjectOf(sent, permit)].join(" ")})` : call.path;
    const record = { path, target, ...(statePart && { isState: true }) };
    return { ...onward, onSuccess: learnerOf(sent, permit), record };
  }

  function learnerOf({ call, body }: AwsCall, { name, statePart, isWrite }: AwsPermit): UpstreamRequest["onSuccess"] {
    if (name === "eks:DescribeCluster") return (reply) => onClusters(clusterEndpointsIn(reply));
    if (!isWrite || !statePart?.startsWith("lock")) return undefined;
    return () => noteLock(statePart, call.method === "PUT" || name === "dynamodb:PutItem" ? body : undefined);
  }

  function judge(call: Call, body?: Buffer): ReturnType<Broker["judge"]> {
    const [given, host, claim] = [grant, awsHostOf(call.origin), claimOf(call, exposed.chains)];
    if (!given || !host || !claim) return undefined;
    if ("reason" in claim) return { action: "refuse", refusal: claim, isWrite: !hasSafeMethod(call) };
    if (given.isInit && given.hasS3Backend && host.isS3) firstBucket ??= s3AddressOf(call, host).bucket;
    const sent = { call, host, claim, body };
    const permit = judgeAwsCall(given, given.state?.bucket ?? (given.isInit ? firstBucket : undefined), sent);
    if (permit.action === "refuse") return permit;
    const location = permit.statePart === "state" && given.state?.location;
    const transfer: Permit["transfer"] = location ? transferOf(call, location) : undefined;
    return { action: "authorize", isWrite: permit.isWrite, transfer, authorize: () => authorize(given, sent, permit) };
  }

  function tunnelTo({ host, port }: Endpoint): Tunnel | undefined {
    const region = issuerRegion(host);
    if (!grant || port !== 443) return undefined;
    if (region === undefined) return grant.exposesToken && isClusterHost(host) ? { kind: "cluster" } : undefined;
    if (!grant.readsCertificates || scopeRefusal(grant.binding, { region })) return undefined;
    return { kind: "certificate", via: splitUrl(awsEndpoint(env) ?? "")?.origin };
  }

  return {
    unbound: { reason: "it is not signed with this root's AWS credentials", setting: "allow_hosts" },
    // Without a binding these are hosts like any other, which an `env` binding may list.
    claims: (origin) => grant !== undefined && awsHostOf(origin) !== undefined,
    enter(next) {
      // The bucket of a dependency's state need not be the root's own.
      if (wasReadOnly) firstBucket = undefined;
      wasReadOnly = next.isReadOnly === true;
      grant = awsGrant(next);
      listsMetadataServer = next.hosts.some((host) => metadataServer.test(host));
      return {
        hasTokenFor: grant?.exposesToken ? isClusterHost : undefined,
        showsCertificates: grant?.readsCertificates,
      };
    },
    async sandboxEnv(): Promise<Record<string, string>> {
      const signer = grant && signerFor(grant, []);
      // A client without keys would ask the metadata server, and the refusal would advise listing it.
      if (!grant || !signer || "reason" in signer) return listsMetadataServer ? {} : noMetadata;
      const keys = await sandboxKeys(grant, signer, []);
      return {
        AWS_ACCESS_KEY_ID: keys.accessKeyId,
        AWS_SECRET_ACCESS_KEY: keys.secretAccessKey,
        AWS_SESSION_TOKEN: keys.sessionToken ?? "",
        ...noMetadata,
      };
    },
    secrets: () => [...exposed.secrets],
    needsBody(call) {
      if (!claimOf(call, exposed.chains)) return undefined;
      if (!awsHostOf(call.origin)?.isS3) return true;
      return !hasSafeMethod(call) && (grant?.isInit === true || call.path.endsWith(".tflock"));
    },
    get maxBodyBytes() {
      return grant?.phase === "apply" ? maxApplyBodyBytes : undefined;
    },
    judge,
    tunnelTo,
    // Not AccessDenied, which a provider retries while IAM may be catching up, or takes to mean that a thing is gone.
    refusalReply: (call, message) => errorReply(call, awsHostOf(call.origin)?.isS3 === true, 403, "Blocked", message),
    close: () => Promise.resolve(),
  };
}

/** Whose access a write to IAM changes, as in `role/ci`. A policy counts only where the call names no holder of it. */
function iamSubjectOf({ call, body }: AwsCall, { name, isWrite }: AwsPermit): string[] {
  if (!isWrite || !name.startsWith("iam:")) return [];
  const form = formOf(call, body);
  const key = ["RoleName", "UserName", "GroupName", "PolicyArn", "PolicyName"].find((each) => form.has(each));
  return key ? [`${key.replace(/Name|Arn/, "").toLowerCase()}/${iamName(form.get(key) ?? "")}`] : [];
}

function ownerHeaders({ headers }: Call, account: string): Record<string, string> {
  const source = "x-amz-copy-source" in headers && { "x-amz-source-expected-bucket-owner": account };
  return { "x-amz-expected-bucket-owner": account, ...source };
}

function clusterEndpointsIn(reply: string): string[] {
  const origin = splitUrl(parseJson(reply, described)?.cluster.endpoint ?? "")?.origin;
  return origin?.isTls && isClusterHost(origin.host) ? [authorityOf(origin)] : [];
}
