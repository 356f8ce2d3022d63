import { planToWaitFor } from "../record/waiting.ts";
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
import { repairAuthor } from "./repair-author.ts";
import { rootLock } from "./root-lock.ts";
import { rootOrder } from "./root-order.ts";
import { steps } from "./steps.ts";
import { unplannable } from "./unplannable.ts";

/** In the order in which comments list them. */
const gates: Gate[] = [
  planned,
  unplannable,
  steps,
  rootLock,
  approval,
  repairAuthor,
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

/** Those that `--when-ready` waits for, unless a blocker says otherwise. The rest ask for another plan or a mended PR. */
const awaitable = new Set([rootLock, approval, draft, hold, checklist, rootOrder, dependencies, companions, leaders]);

export function judgeGates(facts: GateFacts): Verdict[] {
  // An apply passes a preview over, or else `planned` refuses it.
  const hasPlans = facts.roots.every((entry) => planToWaitFor(entry) !== undefined || entry.lastPlanTry?.isPreview);
  return gates.flatMap((gate) =>
    gate(facts).map((verdict) =>
      "reason" in verdict && hasPlans && awaitable.has(gate) ? { canWait: true, ...verdict } : verdict,
    ),
  );
}

export function canWaitOut(blockers: readonly Blocker[]): boolean {
  return blockers.length > 0 && blockers.every(({ canWait }) => canWait);
}

export function blockersOf(verdicts: readonly Verdict[]): Blocker[] {
  return verdicts.filter((verdict) => "reason" in verdict);
}
