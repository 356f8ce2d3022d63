import { optionHint } from "../model/command.ts";
import { maskerFor } from "../plan/mask.ts";
import type { Plan } from "../plan/plan.ts";
import type { PoolChange } from "../plan/pools.ts";
import { nearest } from "../text/nearest.ts";
import { join, md, series } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import type { StagedClouds } from "./stage.ts";

export function changingPools(clouds: StagedClouds, plan: Plan): PoolChange[] {
  return clouds.flatMap(({ stager }) => stager.poolChanges(plan));
}

/** The changing pools that these names mean, or all of them if there are no names. */
export function pickPools(clouds: StagedClouds, plan: Plan, names: readonly string[]): PoolChange[] {
  const pools = changingPools(clouds, plan);
  if (pools.length === 0) {
    throw new UserError(md`This plan changes no node pool.`, { next: md`Comment ${"/apply"} to apply it.` });
  }
  return names.length === 0 ? pools : [...new Set(names.flatMap((name) => poolsNamed(name, pools, plan)))];
}

function poolsNamed(name: string, pools: PoolChange[], plan: Plan): PoolChange[] {
  const mask = maskerFor(plan);
  const found = pools.filter((pool) => pool.names.includes(name));
  if (found.length === 0) {
    const guess = nearest(name, pools.flatMap(({ names }) => names).map(mask));
    const changing = series([...new Set(pools.map(({ label }) => mask(label)))], { max: 10 });
    const next = guess ? md`Did you mean ${guess}?` : md`It changes ${changing}.`;
    throw new UserError(md`This plan changes no pool named ${name}.`, { next: join([next, optionHint(name)], " ") });
  }
  if (new Set(found.map(({ clusterKey }) => clusterKey)).size > 1) {
    const isUnique = (longer: string): boolean => found.filter((pool) => pool.names.includes(longer)).length === 1;
    const choices = found.map((pool) => mask(pool.names.find(isUnique) ?? pool.address));
    const next = md`Say which, as in ${series([...new Set(choices)], { word: "or", max: 5 })}.`;
    throw new UserError(md`More than one cluster has a pool named ${name}.`, { next });
  }
  return found;
}
