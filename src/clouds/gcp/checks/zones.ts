import { valueOf } from "../../../core/checks/reading.ts";
import { type PoolRow, total, type ZoneSize } from "../../../core/checks/verification.ts";
import type { ObservedPool } from "./observed.ts";

/** During a blue-green upgrade a zone has two groups. */
export function zoneSizes(pool: ObservedPool): ZoneSize[] | undefined {
  const groups = valueOf(pool.sizes);
  if (!groups) return undefined;
  return [...Map.groupBy(groups, ({ zone }) => zone)]
    .map(([zone, own]) => ({ zone, running: total(own, "running"), target: total(own, "target") }))
    .sort((a, b) => a.zone.localeCompare(b.zone));
}

/** The autoscaler's limits over all of a pool's zones. */
export function poolRange({ autoscaling, zones }: ObservedPool): PoolRow["range"] {
  if (!autoscaling) return undefined;
  const factor = autoscaling.per === "zone" ? Math.max(1, zones.length) : 1;
  return { min: autoscaling.min * factor, max: autoscaling.max * factor };
}
