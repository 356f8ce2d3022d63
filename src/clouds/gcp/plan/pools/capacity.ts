import type { Quota } from "../live.ts";
import type { PoolSpec } from "./spec.ts";

type Hardware = Pick<PoolSpec, "machineType" | "diskType" | "diskSizeGb" | "isSpot">;

/** What some nodes take from one of a region's quotas. */
export type Claim = { metric: string; amount: number; unit: "vCPUs" | "GB SSD" | "GB of disk" };

const diskMetrics: Readonly<Record<string, string>> = {
  "pd-ssd": "SSD_TOTAL_GB",
  "pd-balanced": "SSD_TOTAL_GB",
  "pd-standard": "DISKS_TOTAL_GB",
  "hyperdisk-balanced": "HDB_TOTAL_GB",
};

/** Leaves out what the machine type or the disk does not tell. */
export function claimsOf(pool: Hardware, nodes: number, quotas: readonly Quota[]): Claim[] {
  const claims: Claim[] = [];
  const vcpus = vcpusOf(pool.machineType ?? "");
  if (vcpus !== undefined) claims.push({ metric: cpuMetric(pool, quotas), amount: vcpus * nodes, unit: "vCPUs" });
  if (pool.diskSizeGb) {
    const type = pool.diskType ?? "";
    const metric = (Object.hasOwn(diskMetrics, type) && diskMetrics[type]) || `disks of type ${type}`;
    claims.push({ metric, amount: pool.diskSizeGb * nodes, unit: metric === "SSD_TOTAL_GB" ? "GB SSD" : "GB of disk" });
  }
  return claims;
}

export function freeOf({ limit, usage }: Quota): number {
  return limit < 0 ? Infinity : Math.max(0, limit - usage);
}

function vcpusOf(machineType: string): number | undefined {
  if (/^e2-(?:micro|small|medium)$/.test(machineType)) return 2;
  if (/^(?:f1-micro|g1-small)$/.test(machineType)) return 1;
  // These are named for their GPUs.
  const [, series, gpus] = /^(a2-(?:high|ultra)|a3-(?:high|mega))gpu-(\d+)g$/.exec(machineType) ?? [];
  if (series !== undefined) return Number(gpus) * (series.startsWith("a2") ? 12 : 26);
  const count = /^(?:\w+-)?(?:standard|custom|highcpu|(?:high|mega|ultra|hyper)mem)-(\d+)(?:-|$)/.exec(
    machineType,
  )?.[1];
  return count === undefined ? undefined : Number(count);
}

function cpuMetric({ machineType = "", isSpot }: Hardware, quotas: readonly Quota[]): string {
  const granted = (metric: string): Quota | undefined => quotas.find((quota) => quota.metric === metric && quota.limit);
  if (isSpot && granted("PREEMPTIBLE_CPUS")) return "PREEMPTIBLE_CPUS";
  const family = machineType.split("-")[0] ?? "";
  if (family === "e2") {
    // E2 counts against the general quota, and in some projects against one of its own as well.
    const [own, general] = [granted("E2_CPUS"), granted("CPUS")];
    return own && (!general || freeOf(own) < freeOf(general)) ? "E2_CPUS" : "CPUS";
  }
  return ["n1", "f1", "g1", "custom"].includes(family) ? "CPUS" : `${family.toUpperCase()}_CPUS`;
}
