import { unknown } from "../../../core/plan/plan.ts";
import { type AttributeChange, valuesAt } from "../../../core/plan/attributes.ts";
import { isZeroFill } from "../../../core/plan/noise.ts";
import type { PlanView } from "../../../core/summary/view.ts";
import type { AccessChange } from "../plan/access/changes.ts";
import type { LiveFacts } from "../plan/live.ts";
import { projectsTouched } from "../plan/projects.ts";
import type { ShownPool } from "./shown-pool.ts";

export type GoogleContext = {
  live?: LiveFacts;
  /** leadline's own identities, such as `serviceAccount:EMAIL`. */
  ownMembers?: readonly string[];
};

/** With what several of Google's families need of a plan, each worked out once. `pools` has unchanged ones too. */
export type GoogleView = PlanView &
  GoogleContext & { access: AccessChange[]; pools: ShownPool[]; touched: ReturnType<typeof projectsTouched> };

/** What differs in one pool, which may be a block of its cluster. */
export function poolAttributes(view: GoogleView, { raw, action }: ShownPool): AttributeChange[] {
  if (action !== "update" && action !== "replace") return [];
  if (!raw.isInline) return view.attributes(raw.change);
  const values = valuesAt(raw.change, raw.paths.before, raw.paths.after);
  return view
    .compare(values, view.maskWithin(raw.change))
    .filter((attribute) => attribute.after !== unknown && !isZeroFill(attribute));
}
