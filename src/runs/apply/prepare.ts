import { startStopwatch } from "../../adapters/stopwatch.ts";
import { namesLeft, successorFirst, successorStage } from "../../core/drain/order.ts";
import { type RootRecord, withRoot } from "../../core/record/record.ts";
import type { RunRoot } from "../../core/record/run.ts";
import { judgeStage, pendingAfter } from "../../core/stage/judge-stage.ts";
import { planStage } from "../../core/stage/plan-stage.ts";
import type { NarrowStage, Stage } from "../../core/stage/stage.ts";
import { bullets, paragraphs } from "../../core/text/blocks.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { type Checkout, checkOut, cloudsOf, targetOf } from "../checkout/checkout.ts";
import { openSites } from "../drain/sites.ts";
import type { Job } from "../job.ts";
import { makePlan, summaryOf } from "../plan/make-plan.ts";
import { planRoot, showRootPlans } from "../plan/plan-roots.ts";
import { checkPolicies } from "../plan/policies.ts";
import { statePlaces } from "../plan/state-places.ts";
import { companionChecker } from "../pull/companions.ts";
import { openPlan, readPlan, type SavedPlan } from "../vault.ts";
import type { Target } from "../../ports/runner.ts";
import { dueRoots } from "./judge.ts";
import type { SecondLook } from "./look-again.ts";
import { OurFault } from "./our-fault.ts";
import type { PullContext } from "../pull/context.ts";

/** The plan that tofu is to run: the approved one, or a stage of it with the addresses that it leaves. */
export type Runnable = { plan: SavedPlan; pending: string[]; isBeforeDrain?: boolean };

/** It holds for one plan under one commit of the rules. A restart loses it, which only costs time. */
export type Prepared = { plannedAt: number | undefined; rulesCommit: string; tookTime: boolean } & (
  | { state: "unusable" }
  | ({ state: "ready"; target: Target; look?: SecondLook; isDrained?: boolean } & Runnable)
);

/** `checkouts` keeps the target's files until the apply is over. */
type Wanted = { asked: RunRoot; isFresh: boolean; checkouts: AsyncDisposableStack };

/** A large tree, or a fetch of submodules, can take longer than facts stay fresh. */
const maxPauseMs = 2000;

/** Plans the root again and shows the result in place. If it differs, its approval lapses, and the gates say so. */
export async function replan(job: Job, pr: PullContext, entry: RootRecord): Promise<void> {
  await using checkout = await checkOut(job, pr);
  const last = entry.plan?.tree === pr.tree ? await readPlan(job, entry) : undefined;
  const planned = await planRoot(job, checkout, pr, entry, last);
  await job.commit(await showRootPlans(job, pr, [planned], "edit"));
}

/** Checks the files out and the policies anew, and narrows the plan to the stage that was asked for. */
export async function prepare(
  job: Job,
  pr: PullContext,
  entry: RootRecord,
  { asked, isFresh, checkouts }: Wanted,
): Promise<Prepared> {
  const elapsedMs = startStopwatch();
  const scope = { plannedAt: entry.lastPlanTry?.at, rulesCommit: pr.rules.commit };
  const saved = await readPlan(job, entry);
  const { stage, isBeforeDrain } = await nextStage(job, pr, entry, asked, saved);
  // tofu refuses a saved plan whose state has moved, but a stage runs a new one.
  if (!saved || (stage.kind === "narrow" && !isFresh)) return { ...scope, state: "unusable", tookTime: false };

  const checkout = checkouts.use(await checkOut(job, pr));
  const hasPolicies = pr.rules.config.policies.length > 0;
  if (hasPolicies) await recheckPolicies(job, pr, dueRoots(job.run, pr.record, entry.root.name));
  const runnable =
    stage.kind === "whole"
      ? { plan: saved, pending: [] }
      : await narrowed(job, entry, checkout, saved, { stage, isBeforeDrain });
  const target = await targetOf(job, checkout, entry.root, { planned: runnable.plan.engine, signal: job.signal });
  const tookTime = hasPolicies || stage.kind === "narrow" || elapsedMs() > maxPauseMs;
  return { ...scope, ...runnable, state: "ready", target, tookTime };
}

/** A drain has the pools that take over applied first, but only if it can then go ahead. */
async function nextStage(
  job: Job,
  pr: PullContext,
  { root }: RootRecord,
  { pools, drains, verification }: RunRoot,
  saved: SavedPlan | undefined,
): Promise<{ stage: Stage; isBeforeDrain?: boolean }> {
  if (!saved || (!pools && !drains)) return { stage: { kind: "whole" } };
  const plan = openPlan(job, saved);
  const first = drains && !verification ? successorStage(job.clouds, plan, pools, root.dir) : undefined;
  if (first) {
    using clients = new DisposableStack();
    await openSites(job, { plan, leaving: first.leaving, clouds: await cloudsOf(job, pr.rules, root) }, clients);
    return { stage: first.stage, isBeforeDrain: true };
  }
  const names = pools && verification ? namesLeft(job.clouds, plan, pools) : pools;
  return { stage: names ? planStage(job.clouds, plan, names, root.dir) : { kind: "whole" } };
}

export function isPreparedFor(prepared: Prepared, { rules }: PullContext, { lastPlanTry }: RootRecord): boolean {
  return prepared.rulesCommit === rules.commit && prepared.plannedAt === lastPlanTry?.at;
}

async function recheckPolicies(job: Job, pr: PullContext, due: readonly RootRecord[]): Promise<void> {
  let { record } = pr;
  for (const entry of due) {
    const saved = await readPlan(job, entry);
    if (!saved || !entry.plan) continue;
    const plan = openPlan(job, saved);
    const { stateLocation: location } = entry.plan;
    const places = await statePlaces(
      job,
      pr,
      entry,
      saved.statePlace ?? { ...(location && { location }), settings: {} },
    );
    const summary = await summaryOf(job, pr, entry.root, plan, places).then(companionChecker(job, pr.pull));
    const policies = await checkPolicies(job, pr.rules, { json: saved.json, plan, summary });
    record = withRoot(record, { ...entry, plan: { ...entry.plan, policies } });
  }
  await job.commit({ record });
}

async function narrowed(
  job: Job,
  entry: RootRecord,
  checkout: Checkout,
  saved: SavedPlan,
  { stage, isBeforeDrain }: { stage: NarrowStage; isBeforeDrain?: boolean },
): Promise<Runnable> {
  const full = openPlan(job, saved);
  const { targets, overrides } = stage;
  const options = {
    reuse: saved.saved,
    engine: saved.engine,
    targets,
    replace: entry.replacing?.filter((address) => stage.included.includes(address)),
    overrides,
    signal: job.signal,
    secrets: full.secrets,
  };
  const narrow = await makePlan(job, checkout, entry.root, options);
  const instead = isBeforeDrain
    ? successorFirst
    : md`Comment ${"/apply"} to apply the whole plan, or move the rest to another PR.`;
  const part = isBeforeDrain ? md`The part of the plan that must go before the drain` : md`That part of the plan`;
  if (narrow.state === "failed") {
    if (narrow.isOurFault) throw new OurFault(narrow.error);
    const next = paragraphs([instead, narrow.error]);
    throw new UserError(md`${part} could not be planned by itself.`, { next });
  }
  const objections = judgeStage(job.clouds, stage, full, narrow.plan);
  if (objections.length > 0) {
    const next = paragraphs([instead, bullets(objections.slice(0, 10))]);
    throw new UserError(md`${part} cannot be applied by itself.`, { next });
  }
  // The pending addresses come from the full plan, so its secrets must be masked too.
  const plan = { ...narrow, secrets: [...narrow.secrets, ...full.secrets] };
  return { plan, pending: pendingAfter(stage, narrow.plan), isBeforeDrain };
}
