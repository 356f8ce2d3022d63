import type { CommonFacts } from "../../../core/checks/check.ts";
import { valueOf } from "../../../core/checks/reading.ts";
import { clusterKey, type ClusterRef, poolKey } from "../plan/cluster.ts";
import { poolsInState } from "./expectation/gke.ts";
import type { ExpectedPool, GoogleExpectation } from "./expectation/schema.ts";
import type { GoogleSeen, ObservedCluster, ObservedPool } from "./observed.ts";

type GoogleEvidence = CommonFacts & { expectation: GoogleExpectation; observed: GoogleSeen };

/** The evidence, with each live pool set beside what was expected of it. */
export type CheckFacts = GoogleEvidence & {
  pools: PoolFacts[];
  /** The pools in the fresh plan's state, where there is such a plan. */
  inState?: ReturnType<typeof poolsInState>;

  /** A pool's name, with its cluster's where two share it. */
  labelOf: (cluster: ClusterRef, name: string) => string;
};

export type PoolFacts = {
  label: string;
  cluster: ObservedCluster;
  expected?: ExpectedPool;
  live?: ObservedPool;
  /** It changed or its cluster did. Any other is a sibling, which is shown and never fails a verification. */
  isChecked: boolean;
};

export function factsOf(evidence: GoogleEvidence): CheckFacts {
  const { expectation, observed, drift } = evidence;
  const inState = drift.state === "planned" ? poolsInState(drift.plan) : undefined;
  const pairs = observed.clusters.flatMap((cluster) => pairPools(cluster, expectation, inState));
  const named = [...pairs.map(({ cluster, name }) => ({ cluster: cluster.ref, name })), ...expectation.retired];
  const namesakes = Map.groupBy(named, ({ name }) => name);
  const labelOf = (cluster: ClusterRef, name: string): string =>
    namesakes.get(name)?.some((other) => clusterKey(other.cluster) !== clusterKey(cluster))
      ? `${cluster.name}/${name}`
      : name;
  return {
    ...evidence,
    pools: pairs.map(({ name, ...pair }) => ({ ...pair, label: labelOf(pair.cluster.ref, name) })),
    inState,

    labelOf,
  };
}

export function checkedPools(expectation: GoogleExpectation, observed: GoogleSeen): Set<ObservedPool> {
  const pairs = observed.clusters.flatMap((cluster) => pairPools(cluster, expectation, undefined));
  return new Set(pairs.flatMap(({ live, isChecked }) => (live && isChecked ? [live] : [])));
}

export function observedCluster({ observed }: CheckFacts, ref: ClusterRef): ObservedCluster | undefined {
  return observed.clusters.find((cluster) => clusterKey(cluster.ref) === clusterKey(ref));
}

function pairPools(
  cluster: ObservedCluster,
  expectation: GoogleExpectation,
  inState: CheckFacts["inState"],
): (Omit<PoolFacts, "label"> & { name: string })[] {
  const isHere = (other: { cluster: ClusterRef }): boolean => clusterKey(other.cluster) === clusterKey(cluster.ref);
  const unpaired = new Map(valueOf(cluster.pools)?.map((live) => [live.name, live]));
  const isNew = (name: string): boolean => !expectation.knownPools.includes(poolKey(cluster.ref, name));
  const expectedHere = expectation.pools.filter(isHere);
  const claimed = new Set(expectedHere.map(({ name }) => name));

  const paired = expectedHere.map((expected) => {
    const name =
      expected.name ??
      inState?.find(({ address, isInline }) => address === expected.address && !isInline)?.name ??
      [...unpaired.keys()].find((it) => isNew(it) && !claimed.has(it) && isGenerated(it, expected.namePrefix));
    const live = unpaired.get(name ?? "");
    unpaired.delete(name ?? "");
    return { name: name ?? `${expected.namePrefix}…`, cluster, expected, live, isChecked: true };
  });
  const isClusterChanged = expectation.clusters.some((other) => isHere(other) && !other.isDestroyed);
  const others = [...unpaired.values()].map((live) => ({
    name: live.name,
    cluster,
    live,
    // GKE makes and deletes auto-provisioned pools at any time.
    isChecked: isClusterChanged && !live.isAutoprovisioned,
  }));
  return [...paired, ...others];
}

/** The provider ends a generated name with a time stamp and a counter. */
function isGenerated(name: string, prefix: string): boolean {
  return name.startsWith(prefix) && /^\d{6}[\da-f]{3,}$/.test(name.slice(prefix.length));
}
