import { proxyPort } from "../../../adapters/sandbox/inside/layout.ts";
import { type Call, type Refusal, splitUrl } from "../../../core/egress/call.ts";
import type { Broker, BrokerContext, Permit, UpstreamRequest } from "../../../ports/cloud.ts";
import { callGoogle, googleEndpoint, routeGoogle } from "../api/endpoint.ts";
import { createScopeJudge } from "../api/scope-judge.ts";
import { googleTokens } from "../api/tokens.ts";
import { gcpBindingFor } from "../binding.ts";
import { clusterEndpointsIn, isClusterHost, readsCluster } from "./clusters.ts";
import { isGoogleApi } from "./google-calls.ts";
import { type GoogleGrant, googleGrant } from "./grant.ts";
import { showsMissing, takenLockId } from "./new-state.ts";
import { placeName } from "./places.ts";
import { type BrokerState, type GooglePermit, judgeGoogleCall, needsGoogleBody } from "./policy.ts";
import { parentIn, readsProject } from "./project-parent.ts";
import { onlyListed } from "./searches.ts";
import { stateTransfers } from "./state-transfers.ts";
import { stateCallOf } from "./storage.ts";

type Learning = Pick<UpstreamRequest, "onStatus" | "onSuccess" | "narrow">;

const placeholderToken = "leadline-placeholder";
const noBinding = { reason: "this root has no Google credentials", setting: "credentials" };

/** The backend locks a state that does not exist yet, which tells its reader just that. It is nobody's fault. */
const lockDeclined: Permit = {
  action: "authorize",
  isWrite: false,
  authorize: async () => ({ status: 412, headers: {}, body: "leadline does not create another root's state" }),
};

export function googleBroker(context: BrokerContext): Broker {
  const { env, onStateLock } = context;
  const [tokens, scopes] = [googleTokens(env), createScopeJudge(env)];
  const transferIn = stateTransfers();
  const exposed = new Set<string>();
  let state: BrokerState | undefined;
  let identity: GoogleGrant | undefined;

  /** Checks a call against its binding's scope, and gives it the real token. */
  async function authorize(seen: BrokerState, call: Call, permit: GooglePermit): Promise<UpstreamRequest | Refusal> {
    const {
      identity: { serviceAccount, scope },
      ownState,
      places,
      isWrite,
    } = permit;
    seen.openedState ??= ownState?.folder;
    const token = await tokens(serviceAccount);
    const refusal = await scopes.refusal(scope, permit.toCheck, token);
    if (refusal) return refusal;
    const route = splitUrl(routeGoogle(env, `https://${call.origin.host}${permit.target}`));
    if (!route) return { reason: "LEADLINE_GOOGLE_ENDPOINT names no valid host" };

    const [place] = places ?? [];
    const names = place && (isWrite ? await scopes.namesOf(place, token) : { target: placeName(place) });
    const learning = learningFrom(context, seen, call, permit);
    const encoding = (learning.onSuccess ?? learning.narrow) && { "accept-encoding": "identity" };
    return {
      ...route,
      ...learning,
      headers: { ...call.headers, ...encoding, authorization: `Bearer ${token}` },
      isOperators: googleEndpoint(env) !== undefined,
      record: { ...names, ...(ownState && { isState: true }) },
    };
  }

  return {
    get unbound() {
      const bound = state?.grant.bound;
      if (!bound || !gcpBindingFor(bound.operator, bound.grantee)) return noBinding;
      return { reason: "only a root with the Google provider or a gcs state gets Google credentials" };
    },
    claims: isGoogleApi,
    enter(grant) {
      state = Object.assign(state ?? {}, { grant });
      identity = googleGrant(grant);
      return { hasTokenFor: identity?.exposeToken ? isClusterHost : undefined };
    },
    async sandboxEnv() {
      const token = identity?.exposeToken ? await tokens(identity.serviceAccount) : placeholderToken;
      if (token !== placeholderToken) exposed.add(token);
      // Told that the proxy is the metadata server, Google's clients go on at once when it knows nothing.
      const GCE_METADATA_HOST = `127.0.0.1:${proxyPort}`;
      return { GCE_METADATA_HOST, GOOGLE_OAUTH_ACCESS_TOKEN: token, CLOUDSDK_AUTH_ACCESS_TOKEN: token };
    },
    secrets: () => [...exposed],
    needsBody: (call) => state !== undefined && needsGoogleBody(state, call),
    judge(call, body) {
      const seen = state;
      if (!seen || !identity) return undefined;
      if (seen.grant.isReadOnly && call.method === "POST" && stateCallOf(call)?.file === "lock") return lockDeclined;
      const ruling = judgeGoogleCall(seen, identity, call, body?.toString());
      if (ruling.action === "refuse") return ruling;
      const transfer = transferIn(call, ruling.ownState);
      return {
        action: "authorize",
        isWrite: ruling.isWrite,
        transfer,
        authorize: () => authorize(seen, call, ruling),
      };
    },
    async close() {
      if (!state?.heldLock || state.grant.phase === "apply") return;
      const { id, bucket, object } = state.heldLock;
      const url = `https://storage.googleapis.com/storage/v1/b/${bucket}/o/${encodeURIComponent(object)}?ifGenerationMatch=${id}`;
      const { status } = await callGoogle(env, {
        method: "DELETE",
        url,
        token: await tokens(identity?.serviceAccount),
      });
      if (status < 300) onStateLock?.(undefined);
    },
  };
}

function learningFrom(
  context: BrokerContext,
  state: BrokerState,
  call: Call,
  { ownState, isWrite, search, identity }: GooglePermit,
): Learning {
  if (search) return { narrow: (body) => onlyListed(identity.scope, search, body) };
  if (readsCluster(call)) return { onSuccess: (body) => context.onClusters(clusterEndpointsIn(body)) };
  if (readsProject(call)) {
    return { onSuccess: (body) => (state.parents = { ...state.parents, [call.path]: parentIn(body) }) };
  }
  if (ownState?.file === "state") {
    return {
      onStatus: (status) => (state.missingState = showsMissing(call, ownState, status) ? ownState.object : undefined),
    };
  }
  if (ownState?.file !== "lock" || !isWrite) return {};
  return {
    onSuccess(body) {
      const id = call.method === "DELETE" ? undefined : takenLockId(body);
      state.heldLock = id ? { id, bucket: ownState.folder.bucket, object: ownState.object } : undefined;
      context.onStateLock?.(id);
    },
  };
}
