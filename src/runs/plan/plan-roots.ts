import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import { locksAt } from "../../adapters/store/locks.ts";
import { pullsWithHead } from "../../adapters/store/pulls.ts";
import { explainMismatch } from "../../core/fingerprint/mismatch.ts";
import { type PullRecord, type RootRecord, stateLocations, withRoot } from "../../core/record/record.ts";
import { remedyFor } from "../../core/record/repair.ts";
import { replacingNotes, unmatched } from "../../core/record/replacing.ts";
import type { RunRoot } from "../../core/record/run.ts";
import { maskerFor } from "../../core/plan/mask.ts";
import type { Showing } from "../../core/record/showing.ts";
import { isDone } from "../../core/record/standing.ts";
import { blockedNotes, withDeniedCalls } from "../../core/report/failure.ts";
import { differenceNotes, lockWarnings, whoseMark, whoseNotes } from "../../core/report/plan-notes.ts";
import { asPreview } from "../../core/report/preview.ts";
import type { RootReport } from "../../core/summary/schema.ts";
import { toStatus } from "../../core/report/statuses.ts";
import { paragraphs } from "../../core/text/blocks.ts";
import { md } from "../../core/text/text.ts";
import { type Checkout, checkOut } from "../checkout/checkout.ts";
import { combine, type Effects, type Job, runUrl } from "../job.ts";
import { companionChecker } from "../pull/companions.ts";
import { noteFacts } from "../pull/facts.ts";
import { settle } from "../pull/settle.ts";
import { keepPlan, type SavedPlan } from "../vault.ts";
import { makePlan, summaryOf } from "./make-plan.ts";
import { thisMoment } from "./plan-start.ts";
import { checkPolicies } from "./policies.ts";
import { recordPlan } from "./record-plan.ts";
import { followUpScope } from "./scope.ts";
import { statePlaces } from "./state-places.ts";
import { runSteps } from "./steps.ts";
import { asUnchanged } from "./under-lock.ts";
import { inheritedChanges } from "./whose.ts";
import type { PullContext } from "../pull/context.ts";

export type RootPlan = { entry: RootRecord; report: RootReport; saved?: SavedPlan; isMarkedAsUndoing?: boolean };

/** Plans these roots side by side, and shows them. One that fails does not hide the others. */
export async function planRoots(
  job: Job,
  pr: PullContext,
  entries: readonly RootRecord[],
  how: Showing["how"],
): Promise<Effects> {
  const { pull } = pr;
  // A status belongs to the commit, so another PR with this head may have turned it green.
  const sharers = [pr.stored ?? [], await pullsWithHead(job.store.db, pr.record)].flat();
  const wasGreen = sharers.some((record) => record.head === pull.head && isDone(record));
  const statuses = [
    ...(wasGreen && !isDone(pr.record) ? [toStatus("leadline/apply", ["pending", md`Needs a new plan`])] : []),
    toStatus("leadline/plan", ["pending", md`Planning`]),
  ].map((status) => ({ ...status, url: runUrl(job, job.run.id) }));
  await job.commit({
    run: { head: pull.head },
    messages: statuses.map((status) => ({ ref: job.run.ref, op: "status", sha: pull.head, status })),
  });

  await using checkout = await checkOut(job, pr);
  const limit = pLimit(job.operator.limits.parallel_roots);
  const planned = entries.map((entry) => limit(() => planRoot(job, checkout, pr, entry)));
  const gathered = noteFacts(job, pr);
  // The checkout has to outlast every sandbox, even when one of these throws.
  await Promise.allSettled([gathered, ...planned]);
  const plans = await Promise.all(planned);
  job.signal.throwIfAborted();

  const effects = await showRootPlans(job, { ...pr, facts: await gathered }, plans, how);
  const hasFailed = plans.some(({ report }) => report.state === "failed");
  return combine(effects, { run: { roots: plans.map(toRunRoot), outcome: hasFailed ? "failed" : "planned" } });
}

export async function showRootPlans(
  job: Job,
  pr: PullContext,
  plans: readonly RootPlan[],
  how: Showing["how"],
): Promise<Effects> {
  const record = plans.reduce((sum, { entry }) => withRoot(sum, entry), pr.record);
  const saves = plans.map(({ entry, saved }) => ({ secrets: keepPlan(entry.root.name, saved ?? null) }));
  return combine(...saves, await settle(job, { ...pr, record }, await showingOf(job, record, plans, how)));
}

export async function showingOf(
  job: Job,
  record: PullRecord,
  plans: readonly RootPlan[],
  how: Showing["how"],
): Promise<Showing> {
  // A plan that says which of its changes undo an abandoned PR needs no vaguer warning.
  const told = new Set(plans.filter(({ isMarkedAsUndoing }) => isMarkedAsUndoing).map(({ entry }) => entry.root.name));
  const untold = { ...record, roots: record.roots.filter(({ root }) => !told.has(root.name)) };
  return {
    reports: new Map(plans.map(({ entry, report }) => [entry.root.name, report])),
    opening: lockWarnings(untold, await locksAt(job.store.db, stateLocations(record))),
    how,
    runId: job.run.id,
    revision: randomBytes(8).toString("hex"),
  };
}

export async function planRoot(
  job: Job,
  checkout: Checkout,
  pr: PullContext,
  entry: RootRecord,
  earlier?: SavedPlan,
): Promise<RootPlan> {
  const { pull, base, tree, rules } = pr;
  const { root, obstacle } = entry;
  const { name } = root;
  const failed = {
    ...entry,
    lastPlanTry: { head: pull.head, base, ...(await thisMoment(job)), hasFailed: true, isOutdated: false },
  };
  if (obstacle && entry.isDeleted) return { entry: failed, report: { name, state: "skipped", reason: obstacle } };
  if (obstacle) return { entry: failed, report: { name, state: "failed", error: obstacle } };

  const made = await makePlan(job, checkout, root, {
    signal: job.signal,
    allowsMocks: true,
    replace: entry.replacing,
    reuse: earlier?.saved,
    engine: earlier?.engine,
  });
  const stepsOn = { root, checkout, head: pull.head, signal: job.signal };
  if (made.state === "failed") {
    const lastPlanTry = { ...failed.lastPlanTry, isOurFault: made.isOurFault, stateLocation: made.stateLocation };
    const steps = made.isOurFault ? undefined : (await runSteps(job, pr, stepsOn)).reports;
    const error = paragraphs([made.error, ...replacingNotes(entry)]);
    return { entry: { ...failed, lastPlanTry }, report: { name, state: "failed", error, steps } };
  }
  const mistake = unmatched(entry, made.plan);
  if (mistake) {
    return {
      entry: { ...failed, replacing: mistake.replacing },
      report: { name, state: "failed", error: mistake.error },
    };
  }

  if (made.isMocked) {
    const lastPlanTry = { ...failed.lastPlanTry, isPreview: true, stateLocation: made.stateLocation };
    const summary = asPreview(await summaryOf(job, checkout.source, root, made.plan));
    const notes = blockedNotes(made.calls, maskerFor(made.plan));
    const { reports: steps } = await runSteps(job, pr, { ...stepsOn, made });
    return { entry: { ...failed, lastPlanTry }, report: { name, state: "planned", summary, notes, steps } };
  }

  const places = await statePlaces(job, pr, entry, made.statePlace);
  const inherited = await inheritedChanges(job, pr.record, name, made);
  const marks = new Map(inherited.map((one) => [one.change, whoseMark(one)]));
  const isRepair = entry.applied?.head === pull.head && remedyFor(entry) === "repair";
  const shown = pr.shown?.reports.find((report) => report.name === name);
  const history = { marks, isRepair, last: shown?.state === "planned" ? shown.summary : undefined };
  const summary = await summaryOf(job, checkout.source, root, made.plan, places, history).then(
    companionChecker(job, pull),
  );
  if (summary.stateMove?.isEmpty && !summary.hasChanges) {
    const error = md`This PR points the root at an empty state and declares nothing in it. "No changes" would hide that whatever the old state holds is orphaned. Destroy that under the old backend first.`;
    return { entry: failed, report: { name, state: "failed", error } };
  }
  const policies = await checkPolicies(job, rules, { ...made, summary });
  const steps = await runSteps(job, pr, { ...stepsOn, made });
  const planned = await recordPlan(job, entry, made, {
    head: pull.head,
    base,
    tree,
    pools: summary.poolNames,
    occupancy: summary.workloads?.occupancy ?? "empty",
    policies,
    steps: steps.record,
    scope: followUpScope(job, checkout.source, entry, made, {
      findings: summary.findings,
      policies,
      steps: steps.record,
    }),
    stranded: summary.workloads?.digests,
    leftBy: Object.fromEntries(inherited.filter(({ kind }) => kind === "left").map(({ key, pull: by }) => [key, by])),
  });
  const unchanged = await asUnchanged(job, pr, planned, made);
  if (unchanged) return { ...unchanged, report: { ...unchanged.report, steps: steps.reports } };
  // No comment showed the changes of a plan that only undid another PR's work.
  const last = entry.plan?.changesNothing ? undefined : entry.plan?.fingerprint;
  const next = planned.plan?.fingerprint;
  const mask = maskerFor(made.plan);
  const notes = [
    ...replacingNotes(entry),
    ...whoseNotes(inherited, made.plan),
    ...blockedNotes(made.calls, mask),
    ...differenceNotes(last && next && last.id !== next.id ? explainMismatch(last, next) : []),
  ];
  return {
    entry: planned,
    report: {
      name,
      state: "planned",
      summary: withDeniedCalls(summary, made.calls, mask),
      planId: next?.id,
      notes,
      steps: steps.reports,
    },
    saved: summary.hasChanges ? made : undefined,
    isMarkedAsUndoing: inherited.some(({ kind }) => kind === "undoes"),
  };
}

function toRunRoot({ entry, report }: RootPlan): RunRoot {
  const { name } = entry.root;
  if (report.state !== "planned") return { name, outcome: report.state, report };
  return {
    name,
    outcome: report.summary.hasChanges || entry.lastPlanTry?.isPreview ? "planned" : "no changes",
    planId: report.planId,
    report,
  };
}
