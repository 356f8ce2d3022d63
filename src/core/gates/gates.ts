import { approval } from "./approval.ts";
import { checklist } from "./checklist.ts";
import { companions } from "./companions.ts";
import { dependencies } from "./dependencies.ts";
import { draft } from "./draft.ts";
import type { Blocker, Gate, GateFacts, Verdict } from "./gate.ts";
import { hold } from "./hold.ts";
import { leaders } from "./leaders.ts";
import { linkOrder } from "./link-order.ts";
import { planned } from "./planned.ts";
import { policies } from "./policies.ts";
import { rootLock } from "./root-lock.ts";
import { rootOrder } from "./root-order.ts";
import { unplannable } from "./unplannable.ts";

/** In the order in which comments list them. */
const gates: Gate[] = [
  planned,
  unplannable,
  rootLock,
  approval,
  draft,
  hold,
  checklist,
  policies,
  rootOrder,
  linkOrder,
  dependencies,
  companions,
  leaders,
];

export function judgeGates(facts: GateFacts): Verdict[] {
  return gates.flatMap((gate) => gate(facts));
}

export function blockersOf(verdicts: readonly Verdict[]): Blocker[] {
  return verdicts.filter((verdict) => "reason" in verdict);
}
