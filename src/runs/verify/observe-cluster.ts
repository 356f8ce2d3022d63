import { readGroups, readInstances } from "../../adapters/gcp/compute.ts";
import { readCluster, readPools } from "../../adapters/gcp/container.ts";
import type { Caller } from "../../adapters/gcp/rest.ts";
import { readNodes } from "../../adapters/kube/nodes.ts";
import type { ObservedCluster, ObservedGroup, ObservedPool } from "../../core/checks/observed.ts";
import {
  type ClusterRef,
  type GroupRef,
  type LiveGroup,
  type LivePool,
  type Reading,
  valueOf,
} from "../../core/checks/readings.ts";

type ZoneLists = Map<string, Reading<LiveGroup[]>>;

/** Google's view of one cluster: its pools, their groups, and why a group is short of instances. */
export async function observeCluster(caller: Caller, ref: ClusterRef): Promise<ObservedCluster> {
  const [cluster, pools] = await Promise.all([readCluster(caller, ref), readPools(caller, ref)]);
  // An Autopilot cluster's pools and groups are Google's, and are hidden from its owner.
  if (valueOf(cluster)?.isAutopilot) return { ref, cluster, pools: { state: "found", value: [] } };
  if (pools.state !== "found") return { ref, cluster, pools };

  const zones = new Map(pools.value.flatMap(({ groups }) => groups.map((group) => [zoneKey(group), group])));
  const lists: ZoneLists = new Map(
    await Promise.all([...zones].map(async ([key, zone]) => [key, await readGroups(caller, zone)] as const)),
  );
  const sized = pools.value.map((pool) => ({ ...pool, sizes: sizesOf(pool, lists) }));
  const value = await withInstances(caller, sized, (_, { running, target }) => running < target);
  return { ref, cluster, pools: { state: "found", value } };
}

/** Adds Kubernetes' view. The instances are listed after the nodes, so that a new node never looks retired. */
export async function withNodes(
  caller: Caller,
  observed: ObservedCluster,
  checked: ReadonlySet<ObservedPool>,
): Promise<ObservedCluster> {
  const { cluster, pools } = observed;
  if (pools.state !== "found") return observed;
  const nodes = cluster.state === "found" ? await readNodes(caller, cluster.value) : cluster;
  if (nodes.state !== "found") return { ...observed, nodes };
  return {
    ...observed,
    nodes,
    pools: { state: "found", value: await withInstances(caller, pools.value, (pool) => checked.has(pool)) },
  };
}

function sizesOf({ groups }: LivePool, lists: ZoneLists): Reading<ObservedGroup[]> {
  const found: ObservedGroup[] = [];
  for (const ref of groups) {
    const list = lists.get(zoneKey(ref));
    if (list?.state === "unreadable") return list;
    const group = valueOf(list)?.find(({ name }) => name === ref.name);
    if (!group) return { state: "missing" };
    found.push({ ...ref, ...group });
  }
  return found.length > 0 ? { state: "found", value: found } : { state: "missing" };
}

/** One pool at a time, which keeps a large cluster within Compute's rate limits. */
async function withInstances(
  caller: Caller,
  pools: ObservedPool[],
  isWanted: (pool: ObservedPool, group: ObservedGroup) => boolean,
): Promise<ObservedPool[]> {
  const result: ObservedPool[] = [];
  for (const pool of pools) {
    const detailed = async (group: ObservedGroup): Promise<ObservedGroup> =>
      isWanted(pool, group) ? { ...group, instances: valueOf(await readInstances(caller, group)) } : group;
    const groups = valueOf(pool.sizes);
    result.push(groups ? { ...pool, sizes: { state: "found", value: await Promise.all(groups.map(detailed)) } } : pool);
  }
  return result;
}

function zoneKey({ project, zone }: GroupRef): string {
  return `${project}/${zone}`;
}
