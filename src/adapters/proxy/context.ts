import type { Environment } from "../../core/config/environment.ts";
import { type CallLog, createCallLog } from "../../core/egress/call-log.ts";
import type { GitToken } from "../../core/egress/grant.ts";
import type { ProxyState } from "../../core/egress/policy.ts";
import type { Broker, BrokerContext, Cloud } from "../../ports/cloud.ts";
import { createUpstream, type Upstream } from "./upstream.ts";

export type ContextOptions = {
  /** The server's environment, for its own credentials. */
  env: Environment;
  clouds: readonly Pick<Cloud, "broker">[];
  gitToken?: GitToken;
  /** Those that the plan's proxy learned, since an apply does not read data sources again. */
  clusterEndpoints?: readonly string[];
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
  /** How many calls in a row could not be passed on, by host. */
  failures: Map<string, number>;
  /** How many connections to each host were refused. */
  refusedConnections: Map<string, number>;
};

export function createContext({ env, clouds, clusterEndpoints = [], onStateLock }: ContextOptions): ProxyContext {
  const clusters = [...clusterEndpoints];
  const onClusters = (endpoints: string[]): void =>
    void clusters.push(...new Set(endpoints).difference(new Set(clusters)));
  return {
    log: createCallLog(),
    brokers: clouds.map((cloud) => cloud.broker({ env, onStateLock, onClusters })),
    clusters,
    upstream: createUpstream(),
    failures: new Map(),
    refusedConnections: new Map(),
  };
}

export const noGrant = { reason: "nothing is allowed yet" };
