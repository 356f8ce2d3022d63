import type { Environment } from "../../core/config/environment.ts";
import { type CallLog, createCallLog } from "../../core/egress/call-log.ts";
import type { GitToken } from "../../core/egress/grant.ts";
import type { Outage } from "../../core/egress/outage.ts";
import type { ProxyState } from "../../core/egress/policy.ts";
import type { StateStamp } from "../../core/model/outcome.ts";
import type { Broker, BrokerContext, Cloud } from "../../ports/cloud.ts";
import { startStopwatch } from "../stopwatch.ts";
import type { UploadKeeper } from "./state-watch.ts";
import { createUpstream, type Upstream } from "./upstream.ts";

export type ContextOptions = {
  /** The server's environment, for its own credentials. */
  env: Environment;
  clouds: readonly Pick<Cloud, "broker">[];
  gitToken?: GitToken;
  /** Those that the plan's proxy learned, since an apply does not read data sources again. */
  clusterEndpoints?: readonly string[];
  keepUpload?: UploadKeeper;
} & Pick<BrokerContext, "onStateLock">;

/** What all the connections of one proxy share. */
export type ProxyContext = {
  /** Absent until the first grant, and so long everything is refused. */
  state?: ProxyState;
  log: CallLog;
  brokers: Broker[];
  /** Grows as the brokers learn of more. */
  clusters: string[];
  upstream: Upstream;
  keepUpload?: UploadKeeper;
  /** Where a backend that no broker knows was first asked for the root's own state. */
  stateHost?: string;
  /** Of the root's own state, as the backend last gave it. */
  stateStamp?: StateStamp;
  /** By host. Their times are those of `elapsedMs`. */
  outages: Map<string, Outage>;
  elapsedMs(): number;
  /** How many connections to each host were refused. */
  refusedConnections: Map<string, number>;
};

export function createContext(options: ContextOptions): ProxyContext {
  const { env, clouds, clusterEndpoints = [], onStateLock, keepUpload } = options;
  const clusters = [...clusterEndpoints];
  const onClusters = (endpoints: string[]): void =>
    void clusters.push(...new Set(endpoints).difference(new Set(clusters)));
  return {
    log: createCallLog(),
    brokers: clouds.map((cloud) => cloud.broker({ env, onStateLock, onClusters })),
    clusters,
    upstream: createUpstream(env),
    keepUpload,
    outages: new Map(),
    elapsedMs: startStopwatch(),
    refusedConnections: new Map(),
  };
}

export const noGrant = { reason: "nothing is allowed yet" };
