import { type CallLog, createCallLog } from "../../core/egress/call-log.ts";
import type { GitToken } from "../../core/egress/grant.ts";
import type { Environment } from "../../core/config/environment.ts";
import type { Situation } from "../../core/egress/policy.ts";
import { createReach, type Reach } from "../gcp/reach.ts";
import { googleTokens, type TokenSource } from "../gcp/tokens.ts";
import { createUpstream, type Upstream } from "./upstream.ts";

export type JobOptions = {
  /** The server's environment, for its Google credentials. */
  env: Environment;
  gitToken?: GitToken;
  /** Those that the plan's proxy learned, since an apply does not read data sources again. */
  clusterEndpoints?: readonly string[];
  /** Called before tofu hears of it: with the id of the state lock that it took, and with none once it is released. */
  onStateLock?: (lockId: string | undefined) => void;
};

/** What all the connections of one proxy share. */
export type Job = Pick<JobOptions, "env" | "onStateLock"> & {
  /** Absent until the first grant, and so long everything is refused. */
  situation?: Situation;
  log: CallLog;
  tokens: TokenSource;
  reach: Reach;
  upstream: Upstream;
  /** How many calls in a row could not be passed on, by host. */
  failures: Map<string, number>;
  /** How many connections to each host were refused. */
  refusedConnections: Map<string, number>;
};

export function createJob({ env, onStateLock }: JobOptions): Job {
  return {
    env,
    onStateLock,
    log: createCallLog(),
    tokens: googleTokens(env),
    reach: createReach(env),
    upstream: createUpstream(),
    failures: new Map(),
    refusedConnections: new Map(),
  };
}

export const noGrant = { reason: "nothing is allowed yet" };
