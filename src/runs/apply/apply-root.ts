import { takeLocks } from "../../adapters/store/locks.ts";
import { locationOf, withRoot } from "../../core/model/record.ts";
import type { RunRoot } from "../../core/model/run.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { checkOut, targetOf } from "../checkout/checkout.ts";
import type { Job } from "../job.ts";
import { type Case, openCase } from "../pull/record.ts";
import { beginAttempt, concludeAttempt, withRunRoot } from "./attempt.ts";
import { judge, type Look, lookAt } from "./look.ts";
import { OurFault } from "./our-fault.ts";
import { isOutdated, isPreparedFor, prepare, type Prepared, replan, usablePlan } from "./prepare.ts";
import type { ProgressDisplay } from "./progress.ts";
import type { Stop } from "./report.ts";
import { storedExpectation, verifyRoot } from "../verify/verify-root.ts";

/** A base that moves during every plan would otherwise keep an apply planning for ever. */
const maxPasses = 8;
const maxPauseMs = 2000;

/**
 * Applies and verifies one root, or gives the gates that refuse it. Each step that takes time ends its pass, and the
 * next begins from fresh facts, so the gates are always judged just before tofu starts.
 */
export async function applyRoot(
  job: Job,
  { name, pools }: RunRoot,
  progress: ProgressDisplay,
  opened?: Case,
): Promise<Stop | void> {
  const since = Date.now();
  let prepared: Prepared | undefined;
  let hasFailedToStart = false;

  for (let pass = 0; pass < maxPasses; pass++) {
    job.signal.throwIfAborted();
    const found = pass === 0 && opened ? opened : await openCase(job);
    await using checkout = await checkOut(job, found.view);
    const look = await lookAt(job, found, name, since);
    if (isOutdated(look)) {
      await replan(job, look, checkout);
      continue;
    }

    const { refusal, approvers } = await judge(job, look, { arePoliciesFresh: isPreparedFor(prepared, look) });
    if (refusal) return refusal;
    if (!look.entry.plan?.hasChanges) {
      if (look.entry.applied && !(await lockRoots(job, look))) continue;
      return await finishUnchanged(job, look);
    }

    const usable = await usablePlan(job, look, pools);
    if (!usable) {
      await replan(job, look, checkout);
      continue;
    }
    if (!prepared || !isPreparedFor(prepared, look)) {
      prepared = await prepare(job, look, checkout, usable);
      if (prepared.tookTime) continue;
    }

    const judgedAt = Date.now();
    const target = await targetOf(job, checkout, look.entry.root);
    // It had to fetch submodules or LFS files, which the next pass finds at hand.
    if (pass === 0 && Date.now() - judgedAt > maxPauseMs) continue;
    job.signal.throwIfAborted();
    if (!(await lockRoots(job, look))) continue;
    const attempt = await beginAttempt(job, look, { ...prepared, approvers, target });
    const conclusion = await concludeAttempt(job, attempt, progress, look.view);
    if (conclusion.state === "ended") return;
    if (conclusion.state === "our-fault") {
      if (hasFailedToStart) throw new OurFault(conclusion.reason);
      hasFailedToStart = true;
    }
  }
  const next = md`Try again when the base branch and the state are at rest.`;
  throw new UserError(md`The plan for ${name} keeps going out of date.`, { next });
}

/** False if another PR was quicker. The next pass then refuses, naming it. */
async function lockRoots(job: Job, { record }: Look): Promise<boolean> {
  const wanted = record.roots.flatMap((entry) => {
    const location = locationOf(entry);
    return location === undefined ? [] : [{ location, rootName: entry.root.name }];
  });
  return (await job.write((tx) => takeLocks(tx, record.ref, wanted))).length === 0;
}

/** Nothing is left to apply. If the PR applied here before, that work is proved again. */
async function finishUnchanged(job: Job, { view, record, entry }: Look): Promise<void> {
  const { root, applied } = entry;
  if (!applied) return job.commit({ run: { roots: withRunRoot(job, root.name, { outcome: "no changes" }) } });

  const locked = { ...entry, applied: { ...applied, isUnlocked: false } };
  const subject = { expectation: await storedExpectation(job, entry), signal: job.signal };
  const { verification, secrets, entry: verified } = await verifyRoot(job, view, locked, subject);
  const roots = withRunRoot(job, root.name, { outcome: verification.outcome, planId: applied.planId, verification });
  await job.commit({ record: withRoot(record, verified), secrets, run: { roots } });
}
