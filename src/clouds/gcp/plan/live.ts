import type { Plan } from "../../../core/plan/plan.ts";
import { accessChanges, type LivePolicy } from "./access/changes.ts";
import type { IamTarget } from "./access/target.ts";
import { clusterKey, type ClusterRef } from "./cluster.ts";
import { poolChanges } from "./pools/changes.ts";
import { type PoolSpec, regionOf } from "./pools/spec.ts";

type RegionRef = { project: string; region: string };

/** What a summary would like to know that a plan does not hold. Its names are in clear. */
export type LiveNeeds = { regions: RegionRef[]; clusters: ClusterRef[]; policies: IamTarget[] };

export type Quota = { metric: string; limit: number; usage: number };

/** What a pool that exists takes, and may take, of its quotas. */
export type PoolUsage = Pick<PoolSpec, "machineType" | "diskType" | "diskSizeGb" | "isSpot" | "maxNodes"> & {
  name: string;
  /** Over all zones, now. */
  nodes?: number;
};

/** Whatever could not be read is missing, and the summary says that it is unknown. */
export type LiveFacts = {
  regions: (RegionRef & { quotas: Quota[] })[];
  clusters: (ClusterRef & { pools: PoolUsage[] })[];
  policies: LivePolicy[];
};

export function liveNeeds(plan: Plan): LiveNeeds {
  const clusters = poolChanges(plan).flatMap(({ project, location, cluster, after }) =>
    after && project && location && cluster ? [{ project, location, name: cluster }] : [],
  );
  const regions = clusters.map(({ project, location }) => ({ project, region: regionOf(location) }));
  return {
    regions: [...new Map(regions.map((ref) => [`${ref.project}/${ref.region}`, ref])).values()],
    clusters: [...new Map(clusters.map((ref) => [clusterKey(ref), ref])).values()],
    policies: accessChanges(plan)
      .filter(({ target, takeovers }) => takeovers.length > 0 && target.id !== undefined)
      .map(({ target }) => target),
  };
}
