import type { GrantLister } from "../fingerprint/fingerprint.ts";
import type { Change, Plan } from "../plan/plan.ts";
import type { PoolChange } from "../plan/pools.ts";
import type { Text } from "../text/text.ts";
import type { Dependencies } from "./dependencies.ts";
import type { Patch } from "./overrides/patch.ts";

/** The part of a plan that `/apply-pool` runs. Its addresses and files are in clear. */
export type Stage = { kind: "whole" } | NarrowStage;

export type NarrowStage = {
  kind: "narrow";
  /** For `-target`. */
  targets: string[];
  /** Extra files for the narrow plan, by path in the tree. */
  overrides: Record<string, string>;
  /** The addresses of the changes that belong to the stage. */
  included: string[];
  /** The addresses of the changes that stay, wholly or in part, for a later apply. */
  pending: string[];
  /** Whether a new resource reads a `local`. A plan does not say what those depend on, so tofu may know of more. */
  hasHiddenDependencies: boolean;
};

/** What a cloud knows of its pools, and of what goes with them. */
export type Stager = {
  /** Those that the plan creates, alters, replaces or destroys. */
  poolChanges(plan: Plan): PoolChange[];
  /** `pools` may hold other clouds' too. */
  belongings(plan: Plan, pools: readonly PoolChange[], rootDir: string): Belongings;
  /** Goes by the two plans alone. */
  review(full: Plan, narrow: Plan): StageReview;
};

export type StagedClouds = readonly (GrantLister & { stager: Stager })[];

export type Belongings = {
  /** Resources whose `argument` the stage overrides, and how much of their approved change that makes. */
  pinned: Map<Change, { argument: string | undefined; share: "none" | "part" | "all" }>;
  /** The pools' changes, and those that must go with them. */
  changes(dependenciesOf: (change: Change) => Dependencies): Set<Change>;
  /** The overrides, for the pinned blocks that the targets reach. */
  patches(included: ReadonlySet<Change>, reached: ReadonlySet<string>): Patch[];
};

export type StageReview = {
  /** What the narrow plan takes from pools that it leaves running. */
  harm: Text[];
  /** It is judged elsewhere, and needs no approval of its own. */
  isIncidental(change: Change): boolean;
  /** For a change that may go only part of the approved way: whether it stays on it, and the rest of both changes. */
  divided(
    approved: readonly Change[],
    change: Change,
  ): { isWithin: boolean; approved: Change; change: Change } | undefined;
};
