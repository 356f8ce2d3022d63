import { uncovered } from "../fingerprint/coverage.ts";
import { explainMismatch } from "../fingerprint/mismatch.ts";
import type { ChangePrint, Fingerprint } from "../fingerprint/fingerprint.ts";
import { type PlanRecord, type RootRecord, type ShownPlan, shortId } from "./record.ts";
import { counted, empty, join, md, type Text } from "../text/text.ts";

const maxLapsed = 10;

/** Puts a new plan in the place of the last, and keeps the posted plans whose approval still holds for it. */
export function replacePlan(entry: RootRecord, plan: PlanRecord): RootRecord {
  const last = entry.plan?.fingerprint;
  const next = plan.fingerprint;
  // It can be neither approved nor applied, so the plan after it decides what holds.
  if (plan.lockedBy) return { ...entry, plan };
  if (entry.shown.some(({ isInDoubt }) => isInDoubt) && next.changes.some(creates)) {
    const lapse = md`the state may lack what the last apply made, so what the plan creates may exist already. Look in the cloud before approving again.`;
    return { ...entry, plan, shown: [], lapsed: undefined, lapse };
  }
  if (!last) return { ...entry, plan };
  if (entry.plan?.lockedBy) {
    const shown = entry.shown.filter(({ fingerprint, wasApplied }) => !wasApplied && fingerprint.id === next.id);
    const before = shown.length > 0 ? undefined : entry.shown.at(-1)?.fingerprint;
    const isOther = before !== undefined && before.id !== next.id;
    const lapse = isOther ? planChange(before, next) : md`the plan was made again after another PR's root lock ended.`;
    return { ...keeping(entry, shown), plan, lapse };
  }
  if (last.id === next.id) return { ...entry, plan };

  // After the PR's own apply, what is left may shrink from plan to plan, and never grow.
  const onlyShrank = uncovered(last, next).length === 0;
  const lastLapsed = entry.shown.findLastIndex(
    ({ fingerprint, wasApplied }) => !onlyShrank || !wasApplied || uncovered(fingerprint, next).length > 0,
  );
  const shown = entry.shown.slice(lastLapsed + 1);
  return { ...keeping(entry, shown), plan, lapse: shown.length > 0 ? entry.lapse : planChange(last, next) };
}

/** A gap among the lapsed plans would make an approval of the missing one look like one of the plan before it. */
export function keeping(entry: RootRecord, shown: ShownPlan[]): RootRecord {
  const gone = postedPlans(entry).filter((one) => !shown.includes(one));
  const lapsed = gone.slice(gone.findLastIndex(({ scope, isInDoubt }) => !scope || isInDoubt) + 1).slice(-maxLapsed);
  return { ...entry, shown, lapsed: lapsed.length > 0 ? lapsed : undefined };
}

/** Oldest first. */
export function postedPlans({ lapsed = [], shown }: RootRecord): ShownPlan[] {
  return [...lapsed, ...shown];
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
  const hide = (one: ShownPlan): ShownPlan => ({ ...one, hiddenBy: one.hiddenBy ?? revision });
  if (plan.lockedBy) return { ...entry, shown: shown.map(hide), lapsed: entry.lapsed?.map(hide) };
  const last = onShow(entry);
  const same = last?.fingerprint.id === plan.fingerprint.id ? last : undefined;
  const { scope } = plan;
  const isAlike = (same?.stranded ?? []).join() === (stranded ?? []).join() && same?.scope?.digest === scope?.digest;
  if (same && isAlike && !same.goneBy) return entry;
  const first = { fingerprint: plan.fingerprint, wasApplied: false };
  return { ...entry, shown: [...shown, { ...(same ?? first), scope, revision, stranded, goneBy: undefined }] };
}

/** Notes that this revision of the plan comment shows no plan for the root. */
export function markGone(entry: RootRecord, revision: string): RootRecord {
  const mark = (one: ShownPlan): ShownPlan => (one.scope ? { ...one, goneBy: one.goneBy ?? revision } : one);
  return { ...entry, shown: entry.shown.map(mark), lapsed: entry.lapsed?.map(mark) };
}

/** The posted plan that an approval would be of, if it came now. */
export function onShow({ shown }: RootRecord): ShownPlan | undefined {
  return shown.findLast(({ hiddenBy }) => hiddenBy === undefined);
}

/** The root as if a look at its clusters had just found these workloads stranded. */
export function withStranded(entry: RootRecord, stranded: string[] | undefined): RootRecord {
  return { ...entry, plan: entry.plan && { ...entry.plan, stranded } };
}
