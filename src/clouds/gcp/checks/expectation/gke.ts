import { isDeepStrictEqual } from "node:util";
import type { ChangeProgress } from "../../../../core/checks/check.ts";
import { hidden } from "../../../../core/plan/mask.ts";
import { type Change, type Plan, writes } from "../../../../core/plan/plan.ts";
import { at, textAt, textsAt } from "../../../../core/plan/value.ts";
import { clusterKey, type ClusterRef, poolKey } from "../../plan/cluster.ts";
import { type GkePool, poolsOf } from "../../plan/pools/changes.ts";
import { projectFinder } from "../../plan/projects.ts";
import { groupAt } from "../readings.ts";
import { plannedConfig } from "./pool-config.ts";
import type { ExpectedCluster, ExpectedGke, ExpectedPool, RetiredPool } from "./schema.ts";

type PartialCluster = Partial<ClusterRef>;

export function expectedGke(plan: Plan, progress: ChangeProgress, { everyPool }: { everyPool: boolean }): ExpectedGke {
  const clusters = changedClusters(plan, progress);
  const changedKeys = new Set(clusters.flatMap(({ expected }) => (expected ? clusterKey(expected.cluster) : [])));
  const rezoned = new Set(
    clusters.flatMap(({ expected, isRezoned }) => (expected && isRezoned ? clusterKey(expected.cluster) : [])),
  );
  const all = poolsOf(plan).map((pool) => ({ pool, cluster: clusterOf(pool, progress) }));
  const inScope = all.filter(({ pool, cluster }) => {
    if (progress.isPending(pool.address) || pool.action === "forget") return false;
    if (pool.action !== "no-op" || pool.change.importing) return true;
    // A cluster's state lists every pool that it has, other people's too.
    return !pool.isInline && (everyPool || (cluster !== undefined && changedKeys.has(clusterKey(cluster))));
  });
  const unlocated = [
    ...inScope.filter(({ pool, cluster }) => pool.after && !cluster).map(({ pool }) => pool.address),
    ...clusters.filter(({ expected }) => !expected).map(({ address }) => address),
  ];
  return {
    pools: inScope.flatMap(({ pool, cluster }) =>
      pool.after && cluster ? expectedPool(pool, cluster, progress, rezoned.has(clusterKey(cluster))) : [],
    ),
    retired: inScope.flatMap(({ pool }) => (progress.isUnfinished(pool.address) ? [] : retiredPool(pool))),
    clusters: clusters.flatMap(({ expected }) => expected ?? []),
    unlocated: [...new Set(unlocated)].filter((address) => !progress.isUnfinished(address)),
    knownPools: poolsInState(plan).map(({ key }) => key),
  };
}

/** The pools of a plan's refreshed state. */
export function poolsInState(plan: Plan): { key: string; name: string; address: string; isInline: boolean }[] {
  return poolsOf(plan).flatMap((pool) => {
    const old = oldIdentity(pool);
    return old
      ? { key: poolKey(old.cluster, old.name), name: old.name, address: pool.address, isInline: pool.isInline }
      : [];
  });
}

function expectedPool(
  pool: GkePool,
  cluster: ClusterRef,
  progress: ChangeProgress,
  isClusterRezoned: boolean,
): ExpectedPool {
  const reported = /\/nodePools\/([^/]+)$/.exec(progress.createdId(pool.address) ?? "")?.[1];
  const { action, before, after } = pool;
  return {
    address: pool.address,
    cluster,
    name: pool.name ?? unmasked(reported),
    // The provider's own prefix, for a pool with neither a name nor a prefix.
    namePrefix: pool.namePrefix ?? "terraform-",
    action: action === "create" || action === "update" || action === "replace" ? action : "keep",
    isInline: pool.isInline,
    isUnfinished: progress.isUnfinished(pool.address),
    ...(action === "create" && !pool.isInline && progress.wasTaken(pool.address) && { wasTaken: true }),
    config: plannedConfig(pool, isClusterRezoned),
    isMinimumRaised: action === "update" && (after?.limits.min ?? 0) > (before?.limits.min ?? 0),
  };
}

function retiredPool(pool: GkePool): RetiredPool[] {
  const isDestroyed =
    pool.action === "delete" || (pool.action === "replace" && pool.change.replacement !== "forget-old");
  const old = oldIdentity(pool);
  if (!isDestroyed || !old) return [];
  const urls = textsAt(pool.change.before, ...(pool.paths.before ?? []), "instance_group_urls");
  return [{ address: pool.address, ...old, groups: urls.flatMap((url) => groupAt(url) ?? []) }];
}

/** A replacement may change a pool's name or cluster, so the old one's come from its own side. */
function oldIdentity(pool: GkePool): { cluster: ClusterRef; name: string } | undefined {
  const name = pool.paths.before && textAt(pool.change.before, ...pool.paths.before, "name");
  const cluster = located(placeInId(textAt(pool.change.before, "id")), placeOfPool(pool));
  return name && cluster ? { cluster, name } : undefined;
}

function changedClusters(
  plan: Plan,
  progress: ChangeProgress,
): { address: string; isRezoned: boolean; expected?: ExpectedCluster }[] {
  const projectOf = projectFinder(plan);
  const isWanted = (change: Change): boolean =>
    change.type === "google_container_cluster" && writes(change) && !progress.isPending(change.address);
  return plan.changes.filter(isWanted).map((change) => {
    const { address } = change;
    const side = change.after === null ? "before" : "after";
    const place = {
      project: projectOf(change, side),
      location: textAt(change[side], "location"),
      name: textAt(change[side], "name"),
    };
    const cluster = located(place, placeInId(progress.createdId(address)));
    const isUnfinished = progress.isUnfinished(address);
    const isRezoned = !isDeepStrictEqual(at(change.before, "node_locations"), at(change.after, "node_locations"));
    return {
      address,
      isRezoned,
      expected: cluster && { address, cluster, isDestroyed: side === "before", isUnfinished },
    };
  });
}

function clusterOf(pool: GkePool, progress: ChangeProgress): ClusterRef | undefined {
  return located(placeOfPool(pool), placeInId(progress.createdId(pool.address)));
}

function placeOfPool({ project, location, cluster }: GkePool): PartialCluster {
  return { project, location, name: cluster };
}

function placeInId(id: string | undefined): PartialCluster {
  const parts = /^projects\/([^/]+)\/(?:locations|zones)\/([^/]+)\/clusters\/([^/]+)/.exec(id ?? "");
  return { project: unmasked(parts?.[1]), location: unmasked(parts?.[2]), name: unmasked(parts?.[3]) };
}

function located(first: PartialCluster, second: PartialCluster): ClusterRef | undefined {
  const project = first.project ?? second.project;
  const location = first.location ?? second.location;
  const name = first.name ?? second.name;
  return project && location && name ? { project, location, name } : undefined;
}

/** The runner masks the ids that it reports. */
function unmasked(part: string | undefined): string | undefined {
  return part?.includes(hidden) ? undefined : part;
}
