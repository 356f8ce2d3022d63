import type { Action, Change } from "./plan.ts";

/** What every cloud tells of a node pool in a plan. Its values are in clear. */
export type PoolChange = {
  /** The pool's resource, or the cluster's for a pool that is written inside it. */
  address: string;
  action: Action;
  /** What comments call it and `/apply-pool` takes: its name, its prefix, or else its key or resource name. */
  label: string;
  /** All that `/apply-pool` takes for it, shortest first. */
  names: string[];
  /** The same for the pools of one cluster. */
  clusterKey: string;
  isInline: boolean;
  change: Change;
};

export function isChanging({ action }: Pick<PoolChange, "action">): boolean {
  return action !== "no-op" && action !== "forget";
}
