import { randomUUID } from "node:crypto";
import { startStopwatch } from "../../adapters/stopwatch.ts";
import { databaseNow } from "../../adapters/store/clock.ts";
import { unsavedStates } from "../../adapters/store/unsaved-states.ts";
import { judgeVerification } from "../../core/checks/judge.ts";
import { isGreen } from "../../core/checks/verification.ts";
import { applyGraceMs } from "../../core/config/operator.ts";
import type { Message } from "../../core/model/message.ts";
import type { ApplyOutcome, ApplyProgress, Failure } from "../../core/model/outcome.ts";
import { type PullRecord, rootNamed, type RootRecord, withRoot } from "../../core/record/record.ts";
import { type Attempt, runRoot, withRunRoot } from "../../core/record/run.ts";
import { withEarlierStage } from "../../core/record/two-stages.ts";
import { type Mask, maskerFor } from "../../core/plan/mask.ts";
import { applyFailureText, failureText } from "../../core/report/failure.ts";
import { toStatus } from "../../core/report/statuses.ts";
import { md, type Text } from "../../core/text/text.ts";
import type { Target } from "../../ports/runner.ts";
import { endDrain } from "../drain/undo.ts";
import { type Job, runUrl } from "../job.ts";
import { dropAttempt, keepAttempt, openPlan, readAttempt } from "../vault.ts";
import { storedExpectation, type Verified, verifyRoot } from "../verify/verify-root.ts";
import { noteNothingChanged, noteOutcome, recordOf } from "./note-outcome.ts";
import type { Runnable } from "./prepare.ts";
import { maskedProgress, type ProgressDisplay } from "./progress.ts";
import type { PullContext } from "../pull/context.ts";
import { snapshotPull } from "../pull/load.ts";

/** A worker that was frozen for longer must not start tofu, since it may be taken for dead by then. */
const startWithinMs = 15_000;

/** That wait, and what a runner may take to stop tofu, with room to spare. */
const stoppingMs = applyGraceMs + 3 * 60_000;

/** `our-fault`: leadline or its machine failed before tofu started. */
type Conclusion = { state: "ended" | "stale" } | { state: "our-fault"; reason: Text };

const runnerGone: Failure = { kind: "internal", message: "its runner ended before tofu started" };

type Start = Runnable & { approvers: string[]; followUp?: Text; target: Target };

/** Stored before tofu starts, so that a restart finds this attempt and begins no other. */
export async function beginAttempt(
  job: Job,
  { record, shown }: PullContext,
  entry: RootRecord,
  { plan, pending, isBeforeDrain, approvers, followUp, target }: Start,
): Promise<Attempt> {
  const attempt: Attempt = {
    id: randomUUID(),
    serverDir: job.serverDir.id,
    rootName: entry.root.name,
    planId: (entry.shown.at(-1) ?? entry.plan)?.fingerprint.id ?? "",
    approvers,
    followUp,
    isBeforeDrain,
    startedAt: Date.now(),
    endsBy: (await databaseNow(job.store.db)) + job.operator.limits.apply_minutes * 60_000 + stoppingMs,
  };
  const report = shown?.reports.find(({ name }) => name === attempt.rootName);
  const elapsedMs = startStopwatch();
  await job.commit({
    record,
    run: { attempt, head: record.head, roots: withRunRoot(job.run, attempt.rootName, { report }) },
    secrets: keepAttempt({ pending }, plan),
    messages: [applyingStatus(job, attempt, record.head)],
  });
  if (elapsedMs() < startWithinMs) await job.runner.startApply(attempt.id, { target, saved: plan.saved });
  return attempt;
}

/**
 * Waits for tofu, stores what came of it, and verifies. `pr` is at hand unless the server has restarted.
 * Unless it `ended`, tofu changed nothing and the root is still to be applied.
 */
export async function concludeAttempt(
  job: Job,
  attempt: Attempt,
  progress: ProgressDisplay,
  pr?: PullContext,
): Promise<Conclusion> {
  // The PR may have been told that this server is lost.
  if (!pr && job.run.head) await job.commit({ messages: [applyingStatus(job, attempt, job.run.head)] });
  const notes = await readAttempt(job);
  const plan = openPlan(job, notes.plan);
  const mask = maskerFor(plan);
  const onProgress = progress.follow(attempt, plan);
  const outcome = notes.outcome ?? (await watch(job, attempt, onProgress));

  if (outcome.state === "stale" || outcome.state === "unstarted") {
    const obstacle = outcome.state === "unstarted" ? (outcome.failure ?? runnerGone) : undefined;
    const cause = obstacle?.kind === "internal" ? undefined : obstacle && failureText(obstacle, mask);
    await job.commit(await noteNothingChanged(job, attempt, outcome, cause));
    await job.runner.forget(attempt.id);
    if (obstacle?.kind === "internal") return { state: "our-fault", reason: failureText(obstacle, mask) };
    return { state: obstacle ? "ended" : "stale" };
  }

  if (!notes.outcome) await job.commit(await noteOutcome(job, attempt, { ...notes, outcome }));
  await job.runner.forget(attempt.id);
  onProgress(outcome);
  await endDrain(job, outcome);

  const record = await recordOf(job);
  const applied = rootNamed(record, attempt.rootName);
  const subject = {
    expectation: await storedExpectation(job, applied),
    apply: { outcome, saved: notes.plan.saved, engine: notes.plan.engine },
  };
  pr ??= await snapshotPull(job);
  await endAttempt(job, attempt, { ...(await verifyRoot(job, pr, applied, subject)), record, outcome, mask });
  return { state: "ended" };
}

/** Ends an attempt with what is stored, since `why` keeps it from being watched or verified. */
export async function concludeUnverified(job: Job, attempt: Attempt, why: Text): Promise<void> {
  const notes = await readAttempt(job);
  const outcome = notes.outcome ?? unknownOutcome(attempt);
  if (!notes.outcome) await job.commit(await noteOutcome(job, attempt, { ...notes, outcome }));
  await endDrain(job, outcome);

  const record = await recordOf(job);
  const last = rootNamed(record, attempt.rootName);
  const verification = judgeVerification([], {
    expectation: await storedExpectation(job, last),
    observed: { deadlineMs: 0, clouds: {} },
    drift: { state: "failed", reason: why },
    apply: outcome,
  });
  const applied = last.applied && { ...last.applied, outcome: verification.outcome, headline: verification.headline };
  const mask = maskerFor(openPlan(job, notes.plan));
  await endAttempt(job, attempt, { entry: { ...last, applied }, verification, secrets: {}, record, outcome, mask });
}

async function endAttempt(
  job: Job,
  { id, rootName, planId, approvers, followUp, isBeforeDrain }: Attempt,
  {
    record,
    entry,
    secrets,
    outcome,
    mask,
    ...verified
  }: Verified & { record: PullRecord; outcome: ApplyOutcome; mask: Mask },
): Promise<void> {
  // The fresh plan may have found the upload in the backend after all.
  const isKept = outcome.upload && (await unsavedStates(job.store.db, { attempt_id: id, state: "unsaved" })).length > 0;
  const { apply } = verified.verification;
  const verification = { ...verified.verification, apply: apply && { ...apply, ...(isKept && { keepsUpload: true }) } };
  const failure = outcome.failure && applyFailureText(outcome.failure, mask);
  const timeline = maskedProgress(outcome, mask);
  const goesOn = isBeforeDrain && isGreen(verification.outcome);
  const result = withEarlierStage(runRoot(job.run, rootName), { verification, timeline });
  await job.commit({
    record: withRoot(record, entry),
    run: {
      attempt: null,
      roots: withRunRoot(job.run, rootName, {
        ...result,
        outcome: goesOn ? "waiting" : verification.outcome,
        planId,
        approvers,
        followUp: runRoot(job.run, rootName)?.followUp ?? followUp,
        failure,
      }),
    },
    secrets: { ...dropAttempt, ...secrets },
  });
}

async function watch(job: Job, attempt: Attempt, onProgress: (progress: ApplyProgress) => void): Promise<ApplyOutcome> {
  // The machine that ran it is gone, and its time is up or the operator has said so.
  if (attempt.serverDir !== job.serverDir.id) return unknownOutcome(attempt);
  const interrupt = (): void => {
    job.runner.cancelApply(attempt.id).catch((error: unknown) => job.log.error({ err: error }, "Could not stop tofu."));
  };
  if (job.halt.aborted) interrupt();
  job.halt.addEventListener("abort", interrupt);
  try {
    return await job.runner.watchApply(attempt.id, { onProgress });
  } finally {
    job.halt.removeEventListener("abort", interrupt);
  }
}

function unknownOutcome({ startedAt }: Attempt): ApplyOutcome {
  return { state: "lost", startedAt, endedAt: startedAt, resources: [], calls: [] };
}

function applyingStatus(job: Job, { rootName }: Attempt, sha: string): Message {
  const status = { ...toStatus("leadline/apply", ["pending", md`Applying ${rootName}`]), url: runUrl(job, job.run.id) };
  return { ref: job.run.ref, op: "status", sha, status };
}
