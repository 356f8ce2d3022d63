import { leavingPools, successorStage } from "../drain/order.ts";
import { maskerFor } from "../plan/mask.ts";
import type { Plan } from "../plan/plan.ts";
import { changingPools } from "../stage/pick-pools.ts";
import { empty, md, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import type { ApplyAdvice, RootRecord } from "./record.ts";

type Clouds = Parameters<typeof leavingPools>[0];

/** Whether pods run on the pools that a plan destroys. */
export type Occupancy = "occupied" | "blocked" | "empty" | "unchecked";

/**
 * Staging gains something only where a new pool takes over from one that goes, since tofu would do both at once.
 * A drain applies the new pool first by itself, so a stage is for a cluster that leadline cannot look into.
 */
export function adviseApply(clouds: Clouds, plan: Plan, occupancy: Occupancy, rootDir: string): ApplyAdvice {
  const leaving = unlessRefused(() => leavingPools(clouds, plan));
  if (!leaving) return { drain: "impossible" };
  if (leaving.length === 0 || occupancy === "empty") return {};
  const order = unlessRefused(() => ({ first: successorStage(clouds, plan, undefined, rootDir) }));
  if (!order) return { drain: "impossible" };
  if (occupancy === "occupied") return { drain: "wanted" };
  if (occupancy === "blocked") return { drain: "blocked" };

  const pools = changingPools(clouds, plan);
  const isUnique = (name: string): boolean => pools.filter(({ names }) => names.includes(name)).length === 1;
  const stage = pools
    .filter(({ action, clusterKey }) => action === "create" && leaving.some(({ key }) => key === clusterKey))
    .map(({ names }) => names.find(isUnique) ?? "");
  const mask = maskerFor(plan);
  const canBeTyped = stage.length > 0 && stage.every((name) => /^[\w./-]{1,100}$/.test(name) && mask(name) === name);
  return { drain: "impossible", ...(order.first && canBeTyped && stage.length <= 5 && { stage }) };
}

/** What a plan that reads no cluster can tell from the advice of the one before. */
export function occupancyBehind({ drain }: ApplyAdvice = {}): Occupancy {
  return drain ? ({ wanted: "occupied", blocked: "blocked", impossible: "unchecked" } as const)[drain] : "empty";
}

/** The command, with what must come first. Leaving the drain out would kill the very pods that a budget guards. */
export function applyAdvice(entries: readonly RootRecord[], isDrained: boolean): Text {
  const isBlocked = waitsForBudget(entries, isDrained);
  return md`${applyCommand(entries, isDrained)}${isBlocked ? md` once no disruption budget blocks the drain` : empty}`;
}

/** The same with `--when-ready`. A disruption budget is no gate, so nothing is offered while one is in the way. */
export function waitAdvice(entries: readonly RootRecord[], isDrained: boolean): string | undefined {
  const command = applyCommand(entries, isDrained);
  return waitsForBudget(entries, isDrained) ? undefined : `${command} --when-ready`;
}

function waitsForBudget(entries: readonly RootRecord[], isDrained: boolean): boolean {
  const drains = isDrained || needsDrainFlag(entries, isDrained);
  return drains && entries.some(({ plan }) => plan?.advice?.drain === "blocked");
}

/** The command that applies these roots best. `isDrained`: `pools.drain` is on. */
function applyCommand(entries: readonly RootRecord[], isDrained: boolean): string {
  if (needsDrainFlag(entries, isDrained)) return "/apply --drain";
  const stage = entries.length === 1 && !isDrained ? entries[0]?.plan?.advice?.stage : undefined;
  return stage ? `/apply-pool ${stage.join(" ")}` : "/apply";
}

export function needsDrainFlag(entries: readonly RootRecord[], isDrained: boolean): boolean {
  const drains = entries.map(({ plan }) => plan?.advice?.drain);
  return !isDrained && (drains.includes("wanted") || drains.includes("blocked")) && !drains.includes("impossible");
}

function unlessRefused<Result>(decide: () => Result): Result | undefined {
  try {
    return decide();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return undefined;
  }
}
