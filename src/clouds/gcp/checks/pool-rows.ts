import { type PoolRow, total } from "../../../core/checks/verification.ts";
import { clip } from "../../../core/text/clip.ts";
import { empty, md, type Text } from "../../../core/text/text.ts";
import { poolKey } from "../plan/cluster.ts";
import { destroyedPools } from "./catalog/gone.ts";
import type { CheckFacts, PoolFacts } from "./facts.ts";
import type { ObservedPool } from "./observed.ts";
import { poolRange, zoneSizes } from "./zones.ts";

/** The changed pools, those destroyed, and then their siblings. */
export function poolRows(facts: CheckFacts): PoolRow[] {
  const shown = (name: string): string => clip(facts.wording.mask(name));
  const row = (pool: PoolFacts): PoolRow => ({
    name: shown(pool.label),
    cluster: shown(pool.cluster.ref.name),
    status: clip(pool.live?.status ?? "Missing", 40),
    zones: pool.live ? zoneSizes(pool.live)?.map((size) => ({ ...size, zone: shown(size.zone) })) : [],
    range: pool.expected?.config.sensitive.includes("autoscaling") ? undefined : pool.live && poolRange(pool.live),
    note: noteOn(pool, facts),
  });
  const gone = destroyedPools(facts)
    .filter(({ state }) => state === "gone")
    .map(({ label, cluster }) => ({
      name: shown(label),
      cluster: shown(cluster.name),
      status: "Gone",
      zones: [],
      note: md`Destroyed`,
    }));
  const readable = facts.pools.filter(({ cluster }) => cluster.pools.state !== "unreadable");
  return [
    ...readable.filter(({ expected }) => expected).map(row),
    ...gone,
    ...readable.filter(({ expected }) => !expected).map(row),
  ];
}

const actions = { create: md`New`, update: md`Changed`, replace: md`Replaced`, keep: md`Not changed` };

function noteOn({ expected, live, cluster }: PoolFacts, { expectation, common, inState }: CheckFacts): Text {
  if (expected?.isUnfinished) return md`Its change was not finished`;
  if (!live) return empty;
  if (expected) return rightZero(live) ?? actions[expected.action];

  const key = poolKey(cluster.ref, live.name);
  const own = inState?.find((pool) => pool.key === key);
  if (expectation.retired.some((pool) => poolKey(pool.cluster, pool.name) === key)) return md`Should be gone`;
  if (own && common.pending.includes(own.address)) return md`Its change is pending`;
  if (own && common.unfinished.some(({ address }) => address === own.address)) return md`Its change was not finished`;
  if (live.isAutoprovisioned) return md`Auto-provisioned by GKE`;
  return inState && !own ? md`Not in this root's state` : actions.keep;
}

function rightZero(pool: ObservedPool): Text | undefined {
  const sizes = zoneSizes(pool);
  if (pool.status !== "RUNNING" || !sizes || total(sizes, "target") > 0 || pool.autoscaling?.min) return undefined;
  if (!pool.autoscaling) return md`Its size is 0 and autoscaling is off, so it stays empty until it is resized`;
  const taints = pool.taints.filter(({ effect }) => effect !== "PreferNoSchedule");
  if (taints.length === 0) return md`Expected: its minimum is 0, and it scales up when pods need it`;
  const noun = taints.length === 1 ? md`taint` : md`taints`;
  return md`Expected: its minimum is 0, and only pods that tolerate its ${noun} will scale it up`;
}
