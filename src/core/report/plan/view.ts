import { type AccessChange, accessChanges } from "../../plan/access/changes.ts";
import { type AttributeChange, attributeChanges, valuesAt } from "../../plan/attributes.ts";
import { configuredResources } from "../../plan/configuration.ts";
import type { LiveFacts } from "../../plan/live.ts";
import { type Mask, maskAddress, maskerFor, maskerWithin, maskValue } from "../../plan/mask.ts";
import { isZeroFill, withoutNoise } from "../../plan/noise.ts";
import { type Change, configAddress, type Plan, unknown } from "../../plan/plan.ts";
import { poolsOf } from "../../plan/pools/changes.ts";
import { projectsTouched } from "../../plan/projects.ts";
import type { StatePlaces } from "../../plan/state-move.ts";
import type { Json } from "../../plan/value.ts";
import type { DeclaredVersions } from "../../roots/discovery.ts";
import { type ShownPool, shownPool } from "./shown-pool.ts";

export type SummaryContext = {
  live?: LiveFacts;
  /** leadline's own identities, such as `serviceAccount:EMAIL`. */
  ownMembers?: readonly string[];
  /** What the root declares on the base branch and in the PR. A new root has no `before`. */
  versions?: { before?: DeclaredVersions; after: DeclaredVersions };
  /** Only where the PR may have moved the state. */
  statePlaces?: StatePlaces;
};

/** A plan with what several families need of it, each worked out once, and the ways to show it masked. */
export type PlanView = SummaryContext & {
  plan: Plan;
  access: AccessChange[];
  /** Changed or not. */
  pools: ShownPool[];
  touched: ReturnType<typeof projectsTouched>;
  /** The `resource` and `data` blocks, by address without instance keys. */
  blocks: Map<string, Json>;
  mask: Mask;
  maskWithin: (change: Change) => Mask;
  address: (change: Pick<Change, "address">) => string;
  masked: (change: Change, side: "before" | "after") => Json;
  /** What differs, without the values that the provider fills in by itself. */
  attributes: (change: Change) => AttributeChange[];
};

export function viewOf(plan: Plan, context: SummaryContext): PlanView {
  const mask = maskerFor(plan);
  const maskWithin = perChange((change) => maskerWithin(change, mask));
  const blocks = configuredResources(plan);
  return {
    ...context,
    plan,
    access: accessChanges(plan, context.live?.policies),
    pools: poolsOf(plan).map((pool) => shownPool(pool, maskWithin(pool.change))),
    touched: projectsTouched(plan),
    blocks,
    mask,
    maskWithin,
    address: ({ address }) => maskAddress(address, mask),
    masked: (change, side) =>
      maskValue(change[side], [change.beforeSensitive, change.afterSensitive], maskWithin(change)),
    attributes: perChange((change) =>
      withoutNoise(attributeChanges(change, maskWithin(change)), change, blocks.get(configAddress(change.address))),
    ),
  };
}

/** What differs in one pool, which may be a block of its cluster. */
export function poolAttributes(view: PlanView, { raw, action }: ShownPool): AttributeChange[] {
  if (action !== "update" && action !== "replace") return [];
  if (!raw.isInline) return view.attributes(raw.change);
  const values = valuesAt(raw.change, raw.paths.before, raw.paths.after);
  return attributeChanges(values, view.maskWithin(raw.change)).filter(
    (attribute) => attribute.after !== unknown && !isZeroFill(attribute),
  );
}

function perChange<T>(compute: (change: Change) => T): (change: Change) => T {
  const known = new Map<Change, T>();
  return (change) => {
    const value = known.get(change) ?? compute(change);
    known.set(change, value);
    return value;
  };
}
