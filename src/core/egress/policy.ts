import { type Call, hasSafeMethod, type Origin, type Refusal, splitUrl } from "./call.ts";
import type { GitToken, SandboxGrant } from "./grant.ts";
import { authorityOf, type Endpoint, isAddress, rulesFor } from "../config/hosts.ts";
import { gitFetchOwner, isOtherRead, keyToName, placeOf, postsGitFetch, postsGraphql } from "./other-reads.ts";

/** A job's grant, and what its proxy has seen so far. */
export type ProxyState = {
  grant: SandboxGrant;
  gitToken?: GitToken;
  /** The endpoints that a cloud's permitted replies named. */
  clusters: readonly string[];
  /** The sandbox holds a real token of some cloud's. */
  isTokenExposed: boolean;
  /** Whether the sandbox holds a real token of the cloud whose clusters have such hosts. */
  hasTokenFor(host: string): boolean;
};

export type Refused = { action: "refuse"; refusal: Refusal; isWrite: boolean };

export type Ruling =
  | Refused
  /** `gitToken` is added to the call. `isOperators` marks the server's own GitHub, which may have a private address. */
  | { action: "pass"; isWrite: boolean; gitToken?: string; isOperators?: boolean };

/** Both registries, and the hosts to which they send tofu for packages. */
const downloadHosts = [
  "registry.opentofu.org",
  "registry.terraform.io",
  "releases.hashicorp.com",
  "github.com",
  "api.github.com",
  "codeload.github.com",
  "objects.githubusercontent.com",
  "raw.githubusercontent.com",
  "release-assets.githubusercontent.com",
];

export const onlyReads: Refusal = { reason: "a plan may only read" };

/** Whether a connection is opened and its calls judged, passed on unread, or refused. */
export function judgeConnection(
  state: ProxyState,
  endpoint: Endpoint,
  isCluster = false,
): "inspect" | "tunnel" | Refusal {
  const origin = { ...endpoint, isTls: true };

  const { grant, clusters } = state;
  const isListed = rulesAt(state, endpoint).length > 0;
  const isNamed = rulesFor(clusters, endpoint).length > 0;
  // A cluster's address has a certificate from the cluster's own CA, which its clients pin.
  const isPinned = isAddress(endpoint.host) || (isCluster && isNamed);
  // An address that only the operator names may be any cloud's.
  const hasToken = isNamed ? state.hasTokenFor(endpoint.host) : state.isTokenExposed;
  if (isListed) return isPinned && hasToken ? "tunnel" : "inspect";
  if (grant.phase === "init" && gitOriginAt(state, endpoint)) return "inspect";
  if (!isNamed) return unlisted(origin);
  return { reason: "a cluster takes only a real token, and the sandbox holds none", setting: "expose_token" };
}

/** Whether `judgeCall` needs the call's body. */
export function needsBody({ grant }: ProxyState, call: Call): boolean {
  if (hasSafeMethod(call)) return false;

  return grant.phase !== "apply" && (call.target === "/" || postsGraphql(call, grant.posts));
}

/** For a call that no cloud's broker takes. `unbound` is the refusal for a host of a cloud's that is not listed. */
export function judgeCall(state: ProxyState, call: Call, body?: string, unbound?: Refusal): Ruling {
  const { grant, gitToken, clusters } = state;

  const isInit = grant.phase === "init";
  const gitOwner = gitFetchOwner(call);
  if (isInit && gitOwner !== undefined && gitOriginAt(state, call.origin)?.isTls === call.origin.isTls) {
    const token = gitOwner === gitToken?.owner.toLowerCase() ? gitToken.token : undefined;
    return { action: "pass", isWrite: false, isOperators: true, gitToken: token };
  }

  const isWrite = !isOtherRead(call, body, grant.posts) && !(isInit && postsGitFetch(call));
  const rules = rulesAt(state, call.origin);
  // The Kubernetes provider plans by dry-run writes.
  const isDryRun = call.query.getAll("dryRun").join() === "All" && rulesFor(clusters, call.origin).length > 0;
  const isTooEarly = isWrite && !isDryRun && grant.phase !== "apply";
  // Plain HTTP would show a binding's secret to the network, so it takes an entry that spells out the port.
  if (!rules.some((rule) => call.origin.isTls || rule.port !== undefined)) {
    // Listing the host would not let a write through.
    return { action: "refuse", refusal: unbound ?? (isTooEarly ? onlyReads : unlisted(call.origin)), isWrite };
  }
  return isTooEarly ? { action: "refuse", refusal: earlyWrite(state, call), isWrite } : { action: "pass", isWrite };
}

/** Only the operator can tell a POST that signs in or reads from one that writes. */
function earlyWrite({ grant, clusters }: ProxyState, call: Call): Refusal {
  const key = rulesFor(clusters, call.origin).length === 0 && keyToName(call, grant.posts);
  if (!key) return onlyReads;
  const advice = `If this POST only signs in or reads, the operator can add ${placeOf(call)} to an env binding's ${key}`;
  return { reason: `${onlyReads.reason}. ${advice}` };
}

function rulesAt(state: ProxyState, endpoint: Endpoint): ReturnType<typeof rulesFor> {
  const { hosts, phase } = state.grant;
  const clusters = state.hasTokenFor(endpoint.host) ? state.clusters : [];
  return rulesFor([...hosts, ...(phase === "init" ? downloadHosts : []), ...clusters], endpoint);
}

function gitOriginAt({ gitToken }: ProxyState, endpoint: Endpoint): Origin | undefined {
  const origin = gitToken && splitUrl(gitToken.origin)?.origin;
  return origin && authorityOf(origin) === authorityOf(endpoint) ? origin : undefined;
}

function unlisted(origin: Origin): Refusal {
  return { reason: `${authorityOf(origin, origin.isTls ? 443 : 0)} is not an allowed host`, setting: "allow_hosts" };
}
