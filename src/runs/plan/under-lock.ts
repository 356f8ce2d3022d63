import { readRecord } from "../../adapters/store/pulls.ts";
import { fingerprint } from "../../core/fingerprint/fingerprint.ts";
import type { PlanRecord, RootRecord } from "../../core/record/record.ts";
import type { RootReport } from "../../core/summary/schema.ts";
import { checkOut } from "../checkout/checkout.ts";
import type { Job } from "../job.ts";
import type { PullContext } from "../pull/context.ts";
import { type MadePlan, makePlan, summaryOf } from "./make-plan.ts";

/**
 * Under another PR's lock, a plan undoes that PR's work. If the base branch alone has the very same plan, this PR
 * adds nothing to it, and is shown so.
 */
export async function asUnchanged(
  job: Job,
  pr: PullContext,
  entry: RootRecord,
  made: MadePlan,
): Promise<{ entry: RootRecord; report: RootReport & { state: "planned" } } | undefined> {
  const { root, plan } = entry;
  // A drift issue plans nothing but the base branch, whose changes are its very purpose.
  if (pr.record.repair) return undefined;
  const onBase = pr.before.roots.find(({ name }) => name === root.name);
  if (!plan?.hasChanges || !onBase || pr.pull.state !== "open" || !(await mayBeAllUndoing(job, plan))) return undefined;

  await using checkout = await checkOut(job, { ...pr, tree: pr.base, after: pr.before });
  const base = await makePlan(job, checkout, onBase, { signal: job.signal, lockFile: made.lockFile });
  if (base.state === "failed" || base.stateLocation !== plan.stateLocation) return undefined;
  if (fingerprint(job.clouds, base.plan, { ...base, root: onBase }, job.keys.planIds).id !== plan.fingerprint.id)
    return undefined;

  const summary = await summaryOf(job, pr, root, { ...made.plan, changes: [], drift: [], outputs: [] });
  const own = { changesNothing: true, policies: undefined, stranded: undefined, advice: undefined };
  return {
    entry: { ...entry, plan: { ...plan, ...own } },
    report: { name: root.name, state: "planned", summary, planId: plan.fingerprint.id, notes: [] },
  };
}

/** Spares the second plan wherever this one changes something that the holder never meant to. */
async function mayBeAllUndoing(job: Job, { lockedBy, stateLocation, fingerprint: own }: PlanRecord): Promise<boolean> {
  const holder = lockedBy && (await readRecord(job.store.db, lockedBy));
  if (!holder) return false;
  const theirs = holder.roots
    .filter(({ plan }) => plan?.stateLocation === stateLocation)
    .flatMap(({ plan, applied }) => [...(applied?.made ?? []), ...(plan?.fingerprint.changes ?? [])]);
  const keys = new Set(theirs.map(({ key }) => key));
  return own.changes.every(({ key, action }) => action === "read" || keys.has(key));
}
