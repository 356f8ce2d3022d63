import { withOwnAttempts } from "../../../../core/checks/stray.ts";
import { mergeWrites } from "../../../../core/checks/writes.ts";
import { grantKey } from "../../plan/access/grant.ts";
import { targetKey } from "../../plan/access/target.ts";
import { clusterKey, type ClusterRef, poolKey } from "../../plan/cluster.ts";
import type { ExpectedPolicy, GoogleExpectation } from "./schema.ts";

type Pool = { address: string; cluster: ClusterRef; name?: string };

export function mergeGoogle(earlier: GoogleExpectation, later: GoogleExpectation): GoogleExpectation {
  const pools = new Set([...later.pools, ...later.retired].map(identity));
  const clusters = new Set(later.clusters.map(({ cluster }) => clusterKey(cluster)));
  const addresses = new Set([...later.pools, ...later.retired, ...later.clusters].map(({ address }) => address));
  const isSuperseded = (pool: Pool): boolean =>
    pools.has(identity(pool)) || (pool.name === undefined && addresses.has(pool.address));
  return {
    knownPools: later.knownPools,
    pools: [
      ...withOwnAttempts(later.pools, earlier.pools, (a, b) => identity(a) === identity(b)),
      ...earlier.pools.filter((pool) => !isSuperseded(pool)),
    ],
    retired: [...later.retired, ...earlier.retired],
    clusters: [...later.clusters, ...earlier.clusters.filter(({ cluster }) => !clusters.has(clusterKey(cluster)))],
    unlocated: union(
      later.unlocated,
      earlier.unlocated.filter((address) => !addresses.has(address)),
    ),
    policies: mergePolicies(earlier.policies, later),
    uncheckedAccess: [...earlier.uncheckedAccess, ...later.uncheckedAccess],
    ...mergeWrites(earlier.reach, later.reach),
  };
}

function identity({ address, cluster, name }: Pool): string {
  return name === undefined ? address : poolKey(cluster, name);
}

function mergePolicies(earlier: ExpectedPolicy[], later: GoogleExpectation): ExpectedPolicy[] {
  // A later write whose values were unknown may have undone any earlier one, and rightly.
  const isOverruled = later.uncheckedAccess.some(({ why }) => why === "unknown-values");
  const merged = new Map(isOverruled ? [] : earlier.map((policy) => [targetKey(policy.owner), policy]));
  for (const { owner, added, removed } of later.policies) {
    const touched = new Set([...added, ...removed].map(grantKey));
    const old = merged.get(targetKey(owner));
    const standing = (grants: typeof added = []): typeof added => grants.filter((it) => !touched.has(grantKey(it)));
    merged.set(targetKey(owner), {
      owner,
      added: [...standing(old?.added), ...added],
      removed: [...standing(old?.removed), ...removed],
    });
  }
  return [...merged.values()];
}

function union(...lists: string[][]): string[] {
  return [...new Set(lists.flat())];
}
