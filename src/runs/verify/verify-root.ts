import { setTimeout as sleep } from "node:timers/promises";
import type { Drift } from "../../core/checks/check.ts";
import { staleMsOf } from "../../core/checks/drift.ts";
import type { Expectation } from "../../core/checks/expectation.ts";
import { judgeVerification } from "../../core/checks/judge.ts";
import type { Verification } from "../../core/checks/verification.ts";
import type { ApplyOutcome } from "../../core/model/outcome.ts";
import { needsDrainFlag, occupancyBehind } from "../../core/record/apply-advice.ts";
import type { RootRecord } from "../../core/record/record.ts";
import { remedyOf } from "../../core/record/repair.ts";
import { maskerFor } from "../../core/plan/mask.ts";
import { hasChanges } from "../../core/plan/plan.ts";
import { changingPools } from "../../core/stage/pick-pools.ts";
import { md, prose, type Text } from "../../core/text/text.ts";
import { wayOut } from "../../core/report/apply/next-step.ts";
import { UserError } from "../../core/text/user-error.ts";
import { checkOut, cloudsOf } from "../checkout/checkout.ts";
import type { Effects, Job } from "../job.ts";
import { makePlan, type PlanResult } from "../plan/make-plan.ts";
import { recordPlan } from "../plan/record-plan.ts";
import { runSteps } from "../plan/steps.ts";
import { followUpScope } from "../plan/scope.ts";
import { plannedSource } from "../pull/planned-source.ts";
import { keepPlan, readExpectation, type SavedPlan } from "../vault.ts";
import { observeClouds } from "./observe.ts";
import { observeMoved } from "./observe-moved.ts";
import type { PullContext } from "../pull/context.ts";

export type Verified = { entry: RootRecord; verification: Verification; secrets: Effects["secrets"] };

type Subject = {
  expectation: Expectation;
  /** Only straight after that apply, with the saved plan that it ran. */
  apply?: { outcome: ApplyOutcome } & Pick<SavedPlan, "saved" | "engine">;
  signal?: AbortSignal;
};

type Replanned = { entry: RootRecord; drift: Drift; secrets?: Effects["secrets"] };

/** Reads the cloud and plans again, side by side. The fresh plan becomes the root's plan. */
export async function verifyRoot(job: Job, pr: PullContext, last: RootRecord, subject: Subject): Promise<Verified> {
  const { expectation, apply, signal } = subject;
  const clouds = await cloudsOf(job, pr.rules, last.root);
  const deadlineMs = job.operator.limits.verify_minutes * 60_000;
  const [seen, moved, { entry, drift, secrets }] = await Promise.all([
    observeClouds(clouds, expectation, { deadlineMs, signal }),
    observeMoved(clouds, expectation.common.moved ?? [], { deadlineMs, signal }),
    replan(job, pr, last, subject).catch((error: unknown): Replanned => {
      if (!(error instanceof UserError)) throw error;
      return { entry: last, drift: { state: "failed", reason: error.reason } };
    }),
  ]);
  signal?.throwIfAborted();

  const observed = { ...seen, moved };
  const judged = judgeVerification(clouds, { expectation, observed, drift, apply: apply?.outcome });
  const remedy = remedyOf(judged, last, entry);
  const needsDrain = needsDrainFlag([entry], pr.rules.config.pools.drain) || undefined;
  const verification = { ...judged, remedy, needsDrain };
  const { outcome, headline } = verification;
  // After a rebase, what this found is about the new head.
  const head = drift.state === "planned" ? entry.lastPlanTry?.head : undefined;
  const applied = entry.applied && {
    ...entry.applied,
    head: head ?? entry.applied.head,
    outcome,
    headline,
    runId: job.run.id,
    remedy: remedy && { kind: remedy, planId: entry.plan?.fingerprint.id },
  };
  const lastPlanTry = entry.lastPlanTry && { ...entry.lastPlanTry, isRepairDue: remedy === "repair" || undefined };
  return { entry: { ...entry, applied, lastPlanTry }, verification, secrets };
}

export async function storedExpectation(job: Job, entry: RootRecord): Promise<Expectation> {
  const expectation = await readExpectation(job, entry);
  if (expectation) return expectation;
  const next = md`Check it by hand. Then ${wayOut({ root: entry.root.name, head: entry.applied?.head })}.`;
  throw new UserError(md`What was applied to ${entry.root.name} is too old to be on record.`, { next });
}

async function replan(job: Job, pr: PullContext, entry: RootRecord, subject: Subject): Promise<Replanned> {
  const { expectation, apply, signal } = subject;
  const { lastPlanTry, root, plan: last } = entry;
  // Later, today's base counts too. Straight after an apply, only what was applied does.
  const isToday = !apply && lastPlanTry?.head === pr.pull.head;
  const source = isToday ? pr : await plannedSource(pr, entry);
  const { head, base } = isToday || !lastPlanTry ? { head: pr.pull.head, base: pr.base } : lastPlanTry;

  await using checkout = await checkOut(job, source);
  const pins = apply
    ? { reuse: apply.saved, engine: apply.engine }
    : { lockFile: last?.tree === source.tree ? last.lockFile : undefined };
  // Only what a stage or a failure has left is still to be replaced.
  const replace = entry.replacing;
  const made = await planUntilSettled(job, subject, () =>
    makePlan(job, checkout, root, { ...pins, replace, signal, secrets: expectation.common.secrets }),
  );
  if (made.state === "failed") return { entry, drift: { state: "failed", reason: inOneLine(made.error) } };

  const mask = maskerFor(made.plan);
  const pools = changingPools(job.clouds, made.plan).map(({ label }) => mask(label));
  const occupancy = occupancyBehind(last?.advice);
  // This plan reads no cluster, so after a stage the rest goes by the last look.
  const stranded = pools.length > 0 ? last?.stranded : undefined;
  // What is left can be applied next, and a later push can turn green, so the steps must have seen those.
  const isJudged = !hasChanges(made.plan) && last?.tree === source.tree;
  const steps = isJudged ? last.steps : (await runSteps(job, pr, { root, checkout, head, made, signal })).record;
  const scope = followUpScope(job, source, entry, made);
  const planned = await recordPlan(job, entry, made, {
    head,
    base,
    tree: source.tree,
    pools,
    occupancy,
    stranded,
    steps,
    scope,
  });
  return {
    entry: planned,
    drift: { state: "planned", plan: made.plan },
    secrets: keepPlan(root.name, planned.plan?.hasChanges ? made : null),
  };
}

/** A provider's read can be as stale as leadline's own. */
async function planUntilSettled(
  job: Job,
  { expectation, apply, signal }: Subject,
  plan: () => Promise<PlanResult>,
): Promise<PlanResult> {
  const startedAt = performance.now();
  for (let pauseMs = 2000; ; pauseMs *= 4) {
    const elapsedMs = performance.now() - startedAt;
    const made = await plan();
    if (!apply || made.state === "failed") return made;
    const staleMs = staleMsOf(job.clouds, made.plan, apply.outcome, expectation.common.pending);
    const limitMs = Math.min(staleMs, job.operator.limits.verify_minutes * 60_000);
    if (elapsedMs >= limitMs) return made;
    const leftMs = Math.ceil(limitMs - (performance.now() - startedAt));
    // The next plan throws the signal's own reason.
    await sleep(Math.max(0, Math.min(pauseMs, leftMs)), undefined, { signal }).catch(() => undefined);
  }
}

function inOneLine({ plain }: Text): Text {
  const bare = plain.replaceAll("`", "");
  return prose(bare.length > 400 ? `${bare.slice(0, 400).replace(/\S*$/, "")}…` : bare);
}
