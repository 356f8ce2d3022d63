import { withRoot } from "../../core/model/record.ts";
import { judgeStage, pendingAfter } from "../../core/stage/judge-stage.ts";
import { planStage } from "../../core/stage/plan-stage.ts";
import type { NarrowStage, Stage } from "../../core/stage/stage.ts";
import { bullets, paragraphs } from "../../core/text/blocks.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Checkout } from "../checkout/checkout.ts";
import type { Job } from "../job.ts";
import { makePlan, summaryOf } from "../plan/make-plan.ts";
import { planRoot, showRootPlans } from "../plan/plan-roots.ts";
import { checkPolicies } from "../plan/policies.ts";
import { statePlaces } from "../plan/state-places.ts";
import { openPlan, readPlan, type SavedPlan } from "../vault.ts";
import type { Look } from "./look.ts";
import { OurFault } from "./our-fault.ts";

/** The plan that tofu is to run: the approved one, or a stage of it with the addresses that it leaves. */
export type Runnable = { plan: SavedPlan; pending: string[] };

/** It holds for one plan under one commit of the rules. A restart loses it, which only costs time. */
export type Prepared = Runnable & { plannedAt: number | undefined; rulesCommit: string; tookTime: boolean };

type Usable = { saved: SavedPlan; stage: Stage };

const maxPlanAgeMs = 10 * 60_000;

/** Whether the plan is known to be out of date. Only a commit that was planned before is planned again unasked. */
export function isOutdated({ entry: { tried }, record }: Look): boolean {
  return tried?.head === record.head && tried.isOutdated && record.problems.length === 0;
}

/** The saved plan and the part of it that was asked for, unless it may no longer be what an apply would do. */
export async function usablePlan(job: Job, look: Look, pools: string[] | undefined): Promise<Usable | undefined> {
  const { view, entry, isFresh } = look;
  const { root, tried, plan } = entry;
  if (!tried || !plan || tried.isOutdated || tried.base !== view.base || plan.tree !== view.tree) return undefined;
  // An authoritative policy would wipe whatever was granted since it was planned, and tofu does not look.
  if (!isFresh && (plan.writesAuthoritativeAccess || Date.now() - tried.at > maxPlanAgeMs)) return undefined;

  const saved = await readPlan(job, entry);
  if (!saved) return undefined;
  const stage: Stage = pools ? planStage(job.clouds, openPlan(job, saved), pools, root.dir) : { kind: "whole" };
  // tofu refuses a saved plan whose state has moved, but a stage runs a new one.
  return stage.kind === "narrow" && !isFresh ? undefined : { saved, stage };
}

/** Plans the root again and shows the result in place. If it differs, its approval lapses, and the gates say so. */
export async function replan(job: Job, look: Look, checkout: Checkout): Promise<void> {
  const { view, entry } = look;
  const last = entry.plan?.tree === view.tree ? await readPlan(job, entry) : undefined;
  const planned = await planRoot(job, checkout, view, entry, last?.saved);
  await job.commit(await showRootPlans(job, look, look.facts, [planned], "edit"));
}

/** Checks the policies anew, and narrows the plan to its stage. */
export async function prepare(job: Job, look: Look, checkout: Checkout, { saved, stage }: Usable): Promise<Prepared> {
  const { rules } = look.view;
  const hasPolicies = rules.config.policies.length > 0;
  if (hasPolicies) await recheckPolicies(job, look);
  const runnable =
    stage.kind === "whole" ? { plan: saved, pending: [] } : await narrowed(job, look, checkout, saved, stage);
  const tookTime = hasPolicies || stage.kind === "narrow";
  return { ...runnable, plannedAt: look.entry.tried?.at, rulesCommit: rules.commit, tookTime };
}

export function isPreparedFor(prepared: Prepared | undefined, { entry, view }: Look): boolean {
  return prepared?.rulesCommit === view.rules.commit && prepared.plannedAt === entry.tried?.at;
}

async function recheckPolicies(job: Job, { view, record, due }: Look): Promise<void> {
  for (const entry of due) {
    const saved = await readPlan(job, entry);
    if (!saved || !entry.plan) continue;
    const plan = openPlan(job, saved);
    const { stateLocation: location } = entry.plan;
    const places = await statePlaces(
      job,
      view,
      entry,
      saved.statePlace ?? { ...(location && { location }), settings: {} },
    );
    const summary = await summaryOf(job, view, entry.root, plan, places);
    const policies = await checkPolicies(job, view.rules, { json: saved.json, plan, summary });
    record = withRoot(record, { ...entry, plan: { ...entry.plan, policies } });
  }
  await job.commit({ record });
}

async function narrowed(
  job: Job,
  { entry }: Look,
  checkout: Checkout,
  saved: SavedPlan,
  stage: NarrowStage,
): Promise<Runnable> {
  const full = openPlan(job, saved);
  const { targets, overrides } = stage;
  const options = { reuse: saved.saved, targets, overrides, signal: job.signal, secrets: full.secrets };
  const narrow = await makePlan(job, checkout, entry.root, options);
  const instead = md`Comment ${"/apply"} to apply the whole plan, or move the rest to another PR.`;
  if (narrow.state === "failed") {
    if (narrow.isOurFault) throw new OurFault(narrow.error);
    const next = paragraphs([instead, narrow.error]);
    throw new UserError(md`That part of the plan could not be planned by itself.`, { next });
  }
  const objections = judgeStage(job.clouds, stage, full, narrow.plan);
  if (objections.length > 0) {
    const next = paragraphs([instead, bullets(objections.slice(0, 10))]);
    throw new UserError(md`That part of the plan cannot be applied by itself.`, { next });
  }
  // The pending addresses come from the full plan, so its secrets must be masked too.
  const plan = { ...narrow, secrets: [...narrow.secrets, ...full.secrets] };
  return { plan, pending: pendingAfter(stage, narrow.plan) };
}
