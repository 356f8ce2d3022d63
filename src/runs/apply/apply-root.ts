import { takeLocks } from "../../adapters/store/locks.ts";
import { leavingPools } from "../../core/drain/order.ts";
import { nextApplyStep } from "../../core/record/next-apply-step.ts";
import { locationOf, type RootRecord, withRoot } from "../../core/record/record.ts";
import { type RunRoot, withRunRoot } from "../../core/record/run.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { cloudsOf } from "../checkout/checkout.ts";
import { drainPools } from "../drain/drain.ts";
import type { Job } from "../job.ts";
import { thisMoment } from "../plan/plan-start.ts";
import { openPlan } from "../vault.ts";
import { storedExpectation, verifyRoot } from "../verify/verify-root.ts";
import { beginAttempt, concludeAttempt } from "./attempt.ts";
import { catchUp, entryToApply, judgeApply } from "./judge.ts";
import { lookAgain, type SecondLook } from "./look-again.ts";
import { OurFault } from "./our-fault.ts";
import { isPreparedFor, prepare, type Prepared, replan, type Runnable } from "./prepare.ts";
import type { ProgressDisplay } from "./progress.ts";
import type { Stop } from "./report.ts";
import type { PullContext } from "../pull/context.ts";

/** A base that moves during every plan would otherwise keep an apply planning for ever. */
const maxSteps = 12;

/**
 * Applies and verifies one root, or gives the gates that refuse it. After each step that takes time the facts are read
 * again, so the gates are always judged just before tofu starts.
 */
export async function applyRoot(
  job: Job,
  asked: RunRoot,
  progress: ProgressDisplay,
  known?: PullContext,
): Promise<Stop | undefined> {
  const { name, drains } = asked;
  await using checkouts = new AsyncDisposableStack();
  let pr = await catchUp(job, known);
  let last: Prepared | undefined;
  let isFresh = false;
  let hasFailedToStart = false;

  for (let count = 0; count < (drains ? 2 * maxSteps : maxSteps); count++) {
    job.signal.throwIfAborted();
    const entry = entryToApply(pr, name);
    const prepared = last && isPreparedFor(last, pr, entry) ? last : undefined;
    const preparation = prepared?.state ?? "none";
    const look = prepared?.state === "ready" ? prepared.look : undefined;
    const { blockers, approvers, followUp } = await judgeApply(job, pr, name, {
      arePoliciesFresh: preparation === "ready",
      stranded: look?.stranded,
    });
    const now = await thisMoment(job);
    const step = nextApplyStep({ ...pr, entry, isBlocked: blockers.length > 0, isFresh, preparation, now });

    if (step === "refuse") return { pr, blockers, isReplanned: isFresh };
    if ((await job.holdRoom()).hasWaited) {
      if (prepared?.state === "ready") prepared.isDrained = false;
      pr = await catchUp(job);
      continue;
    }
    if (step === "verify" && (await finishUnchanged(job, pr, entry))) return undefined;
    if (step === "replan") {
      await replan(job, pr, entry);
      [last, isFresh] = [undefined, true];
    }
    if (step === "prepare") {
      last = await prepare(job, pr, entry, { asked, isFresh, checkouts });
      if (!last.tookTime) continue;
    }
    if (step === "start" && prepared?.state === "ready" && !look) {
      prepared.look = await lookAgain(job, pr, entry, prepared);
      if (prepared.look.stop) return prepared.look.stop;
      if (prepared.look.tookTime) {
        pr = await catchUp(job);
        continue;
      }
    }
    if (step === "start" && prepared?.state === "ready" && drains && !prepared.isDrained) {
      const result = await drainFor(job, pr, entry, prepared, progress);
      prepared.isDrained = result !== "unlocked" && result !== "refused";
      // The plan and the look at the workloads are as much older as the drain was long.
      if (result === "drained" || result === "refused") [isFresh, prepared.look] = [false, undefined];
      if (result !== "needless") {
        pr = await catchUp(job);
        continue;
      }
    }
    if (step === "start" && prepared?.state === "ready" && (await lockRoots(job, pr))) {
      const attempt = await beginAttempt(job, pr, entry, { ...prepared, approvers, followUp });
      const conclusion = await concludeAttempt(job, attempt, progress, pr);
      if (conclusion.state === "ended") return undefined;
      if (conclusion.state === "our-fault" && hasFailedToStart) throw new OurFault(conclusion.reason);
      hasFailedToStart ||= conclusion.state === "our-fault";
    }
    pr = await catchUp(job);
  }
  const next = md`Try again when the base branch and the state are at rest.`;
  throw new UserError(md`The plan for ${name} keeps going out of date.`, { next });
}

/** It goes by the very plan that tofu is to run, however that was come by. */
async function drainFor(
  job: Job,
  pr: PullContext,
  entry: RootRecord,
  runnable: Runnable & { look?: SecondLook },
  progress: ProgressDisplay,
): Promise<Awaited<ReturnType<typeof drainPools>> | "needless"> {
  const plan = openPlan(job, runnable.plan);
  const leaving = leavingPools(job.clouds, plan);
  if (leaving.length === 0) return "needless";
  const clouds = await cloudsOf(job, pr.rules, entry.root);
  async function isRefused(): Promise<boolean> {
    const now = await catchUp(job);
    const { name } = entryToApply(now, entry.root.name).root;
    const { blockers } = await judgeApply(job, now, name, {
      arePoliciesFresh: true,
      stranded: runnable.look?.stranded,
    });
    return blockers.length > 0;
  }
  return drainPools(
    job,
    pr,
    entry,
    { plan, leaving, clouds, unread: runnable.look?.unread },
    { progress, lock: () => lockRoots(job, pr), isRefused },
  );
}

/** False if another PR was quicker. The next step then refuses, naming it. */
async function lockRoots(job: Job, { record }: PullContext): Promise<boolean> {
  const wanted = record.roots.flatMap((entry) => {
    const location = locationOf(entry);
    return location === undefined ? [] : [{ location, rootName: entry.root.name }];
  });
  return (await job.write((tx) => takeLocks(tx, record.ref, wanted))).length === 0;
}

/** Nothing is left to apply. If the PR applied here before, that work is proved again, unless its lock is gone. */
async function finishUnchanged(job: Job, pr: PullContext, entry: RootRecord): Promise<boolean> {
  const { root, applied } = entry;
  if (!applied) {
    await job.commit({ run: { roots: withRunRoot(job.run, root.name, { outcome: "no changes" }) } });
    return true;
  }
  if (!(await lockRoots(job, pr))) return false;

  const locked = { ...entry, applied: { ...applied, isUnlocked: false } };
  const subject = { expectation: await storedExpectation(job, entry), signal: job.signal };
  const { verification, secrets, entry: verified } = await verifyRoot(job, pr, locked, subject);
  const roots = withRunRoot(job.run, root.name, {
    outcome: verification.outcome,
    planId: applied.planId,
    verification,
  });
  await job.commit({ record: withRoot(pr.record, verified), secrets, run: { roots } });
  return true;
}
