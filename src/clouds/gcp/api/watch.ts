import pLimit from "p-limit";
import type { CloudLook } from "../../../ports/cloud.ts";
import { clustersOf, isSettling } from "../checks/checks.ts";
import type { GoogleExpectation } from "../checks/expectation/schema.ts";
import { checkedPools } from "../checks/facts.ts";
import type { GoogleSeen } from "../checks/observed.ts";
import { targetKey } from "../plan/access/target.ts";
import type { GoogleAccess } from "./access.ts";
import { readPolicy } from "./iam.ts";
import { observeCluster, withNodes } from "./observe-cluster.ts";

const maxParallelReads = 8;

/** Policies are read once. Nodes are asked for only when the rest has settled, or at the last look. */
export async function watchGoogle(
  expected: GoogleExpectation,
  access: GoogleAccess | undefined,
  signal: AbortSignal,
): Promise<CloudLook<GoogleSeen>> {
  if (!access) return async () => ({ seen: withoutAccess(expected), isSettling: false });
  const caller = { access, signal };
  const limit = pLimit(maxParallelReads);
  const policies = Object.fromEntries(
    await limit.map(
      expected.policies,
      async ({ owner }) => [targetKey(owner), await readPolicy(caller, owner)] as const,
    ),
  );

  return async (facts, isLast) => {
    const first = { policies, clusters: await limit.map(clustersOf(expected), (ref) => observeCluster(caller, ref)) };
    if (!isLast && isSettling(expected, first, facts)) return { seen: first, isSettling: true };
    const checked = checkedPools(expected, first);
    const seen = { policies, clusters: await limit.map(first.clusters, (each) => withNodes(caller, each, checked)) };
    return { seen, isSettling: isSettling(expected, seen, facts) };
  };
}

function withoutAccess(expected: GoogleExpectation): GoogleSeen {
  const unreadable = { state: "unreadable", reason: "the operator gave this root no Google credentials" } as const;
  return {
    clusters: clustersOf(expected).map((ref) => ({ ref, cluster: unreadable, pools: unreadable })),
    policies: Object.fromEntries(expected.policies.map(({ owner }) => [targetKey(owner), unreadable])),
  };
}
