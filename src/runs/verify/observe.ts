import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { readPolicy } from "../../adapters/gcp/iam.ts";
import type { Caller } from "../../adapters/gcp/rest.ts";
import type { Expectation } from "../../core/checks/expectation/expectation.ts";
import { checkedPools } from "../../core/checks/facts.ts";
import { isSettling } from "../../core/checks/judge.ts";
import type { Observed } from "../../core/checks/observed.ts";
import { type ClusterRef, clusterKey } from "../../core/checks/readings.ts";
import type { GoogleAccess } from "../../core/model/cloud.ts";
import { targetKey } from "../../core/plan/access/target.ts";
import { observeCluster, withNodes } from "./observe-cluster.ts";

/** `onWait` is called once, before the first pause. */
type Waiting = { deadlineMs: number; signal?: AbortSignal; onWait?: () => void };

const firstPauseMs = 500;
const longestPauseMs = 15_000;
/** What a last look, begun at the deadline, may take. */
const graceMs = 60_000;
const maxParallelReads = 8;

/**
 * Reads what an expectation is about, and again with growing pauses while any of it is settling. It never throws:
 * what could not be read says why. Once `signal` aborts, nothing more is read.
 */
export async function observeCloud(
  expectation: Expectation,
  access: GoogleAccess | undefined,
  { deadlineMs, signal, onWait }: Waiting,
): Promise<Observed> {
  if (!access) return withoutAccess(expectation, deadlineMs);
  const startedAt = performance.now();
  const elapsedMs = (): number => performance.now() - startedAt;
  const timeout = AbortSignal.timeout(deadlineMs + graceMs);
  const caller = { access, signal: signal ? AbortSignal.any([signal, timeout]) : timeout };
  const limit = pLimit(maxParallelReads);
  const policies = await readPolicies(caller, expectation);

  for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(pauseMs * 2, longestPauseMs)) {
    const isLastLook = elapsedMs() >= deadlineMs;
    const clusters = await limit.map(clustersOf(expectation), (ref) => observeCluster(caller, ref));
    let observed = { deadlineMs, policies, clusters };
    if (isLastLook || !isSettling(expectation, observed)) {
      const checked = checkedPools(expectation, observed);
      observed = { ...observed, clusters: await limit.map(clusters, (cluster) => withNodes(caller, cluster, checked)) };
      if (isLastLook || !isSettling(expectation, observed)) return observed;
    }
    if (pauseMs === firstPauseMs) onWait?.();
    const waitMs = Math.max(0, Math.min(pauseMs, Math.ceil(deadlineMs - elapsedMs())));
    const isStopped = await sleep(waitMs, false, { signal: caller.signal }).catch(() => true);
    if (isStopped) return { ...observed, deadlineMs: elapsedMs() };
  }
}

/** Whether verifying it takes any call to Google. */
export function needsGoogle(expectation: Expectation): boolean {
  return clustersOf(expectation).length + expectation.policies.length > 0;
}

async function readPolicies(caller: Caller, { policies }: Expectation): Promise<Observed["policies"]> {
  const entries = await pLimit(maxParallelReads).map(
    policies,
    async ({ owner }) => [targetKey(owner), await readPolicy(caller, owner)] as const,
  );
  return Object.fromEntries(entries);
}

function clustersOf({ pools, retired, clusters }: Expectation): ClusterRef[] {
  const refs = [...pools, ...retired, ...clusters].map(({ cluster }) => cluster);
  return [...new Map(refs.map((ref) => [clusterKey(ref), ref])).values()];
}

function withoutAccess(expectation: Expectation, deadlineMs: number): Observed {
  const unreadable = { state: "unreadable", reason: "the operator gave this root no Google credentials" } as const;
  return {
    deadlineMs,
    clusters: clustersOf(expectation).map((ref) => ({ ref, cluster: unreadable, pools: unreadable })),
    policies: Object.fromEntries(expectation.policies.map(({ owner }) => [targetKey(owner), unreadable])),
  };
}
