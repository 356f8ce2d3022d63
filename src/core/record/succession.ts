import { uncovered } from "../fingerprint/coverage.ts";
import { explainMismatch } from "../fingerprint/mismatch.ts";
import type { ChangePrint, Fingerprint } from "../fingerprint/fingerprint.ts";
import { type PlanRecord, type RootRecord, type ShownPlan, shortId } from "./record.ts";
import { counted, empty, join, md, type Text } from "../text/text.ts";

/** Puts a new plan in the place of the last, and keeps the posted plans whose approval still holds for it. */
export function replacePlan(entry: RootRecord, plan: PlanRecord): RootRecord {
  const last = entry.plan?.fingerprint;
  const next = plan.fingerprint;
  // It can be neither approved nor applied, so the plan after it decides what holds.
  if (plan.lockedBy) return { ...entry, plan };
  if (entry.shown.some(({ isInDoubt }) => isInDoubt) && next.changes.some(creates)) {
    const lapse = md`the state may lack what the last apply made, so what the plan creates may exist already. Look in the cloud before approving again.`;
    return { ...entry, plan, shown: [], lapse };
  }
  if (!last) return { ...entry, plan };
  if (entry.plan?.lockedBy) {
    const shown = entry.shown.filter(({ fingerprint, wasApplied }) => !wasApplied && fingerprint.id === next.id);
    const before = shown.length > 0 ? undefined : entry.shown.at(-1)?.fingerprint;
    const isOther = before !== undefined && before.id !== next.id;
    const lapse = isOther ? planChange(before, next) : md`the plan was made again after another PR's root lock ended.`;
    return { ...entry, plan, shown, lapse };
  }
  if (last.id === next.id) return { ...entry, plan };

  // After the PR's own apply, what is left may shrink from plan to plan, and never grow.
  const onlyShrank = uncovered(last, next).length === 0;
  const lastLapsed = entry.shown.findLastIndex(
    ({ fingerprint, wasApplied }) => !onlyShrank || !wasApplied || uncovered(fingerprint, next).length > 0,
  );
  const shown = entry.shown.slice(lastLapsed + 1);
  return { ...entry, plan, shown, lapse: shown.length > 0 ? entry.lapse : planChange(last, next) };
}

function creates({ action }: ChangePrint): boolean {
  return action === "create" || action === "replace";
}

function planChange(last: Fingerprint, next: Fingerprint): Text {
  const [first = empty, ...others] = explainMismatch(last, next);
  const rest = others.length > 0 ? md`It has ${counted(others.length, "more difference")}.` : empty;
  return join([md`the plan has changed since, to ${shortId(next.id)}.`, first, rest], " ");
}

/** Notes that this revision of the plan comment shows the root's plan, and these workloads as stranded by it. */
export function markShown(entry: RootRecord, revision: string, stranded?: string[]): RootRecord {
  const { plan, shown } = entry;
  if (!plan) return entry;
  if (plan.lockedBy) return { ...entry, shown: shown.map((one) => ({ ...one, hiddenBy: one.hiddenBy ?? revision })) };
  const last = onShow(entry);
  const same = last?.fingerprint.id === plan.fingerprint.id ? last : undefined;
  if (same && (same.stranded ?? []).join() === (stranded ?? []).join()) return entry;
  const first = { fingerprint: plan.fingerprint, wasApplied: false };
  return { ...entry, shown: [...shown, { ...(same ?? first), revision, stranded }] };
}

/** The posted plan that an approval would be of, if it came now. */
export function onShow({ shown }: RootRecord): ShownPlan | undefined {
  return shown.findLast(({ hiddenBy }) => hiddenBy === undefined);
}

/** The root as if a look at its clusters had just found these workloads stranded. */
export function withStranded(entry: RootRecord, stranded: string[] | undefined): RootRecord {
  return { ...entry, plan: entry.plan && { ...entry.plan, stranded } };
}
