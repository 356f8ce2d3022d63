import { randomUUID } from "node:crypto";
import { heldLocks } from "../../adapters/store/locks.ts";
import { readRecord } from "../../adapters/store/pulls.ts";
import { expectationOf, mergeExpectations } from "../../core/checks/expectation.ts";
import { earlierRoots } from "../../core/gates/root-order.ts";
import type { ApplyOutcome, ApplyProgress, Failure } from "../../core/model/outcome.ts";
import { type PullRecord, rootNamed, type RootRecord, withRoot } from "../../core/record/record.ts";
import type { Attempt, RunRoot } from "../../core/record/run.ts";
import { maskerFor } from "../../core/plan/mask.ts";
import { outdate } from "../../core/record/reconcile.ts";
import { failureText } from "../../core/report/failure.ts";
import { toStatus } from "../../core/report/statuses.ts";
import { md, type Text } from "../../core/text/text.ts";
import type { Target } from "../../ports/runner.ts";
import { type Effects, type Job, runUrl } from "../job.ts";
import { lockEnds } from "../pull/locks.ts";
import {
  type AttemptNotes,
  dropAttempt,
  keepAttempt,
  keepExpectation,
  keepPlan,
  openPlan,
  readAttempt,
  readExpectation,
  type SavedPlan,
} from "../vault.ts";
import { storedExpectation, verifyRoot } from "../verify/verify-root.ts";
import type { Runnable } from "./prepare.ts";
import { maskedProgress, type ProgressDisplay } from "./progress.ts";
import type { PullContext } from "../pull/context.ts";
import { snapshotPull } from "../pull/load.ts";

/** A worker that was frozen for longer must not start tofu, since its root may have been handed on by the end. */
const startWithinMs = 60_000;

/** That wait, the three minutes that a runner may take to stop tofu, and one for clocks that differ. */
const stoppingMs = 5 * 60_000;

/** `our-fault`: leadline or its machine failed before tofu started. */
type Conclusion = { state: "ended" | "stale" } | { state: "our-fault"; reason: Text };

const runnerGone: Failure = { kind: "internal", message: "its runner ended before tofu started" };

type Start = Runnable & { approvers: string[]; target: Target };

/** Stored before tofu starts, so that a restart finds this attempt and begins no other. */
export async function beginAttempt(
  job: Job,
  { record, shown }: PullContext,
  entry: RootRecord,
  { plan, pending, approvers, target }: Start,
): Promise<Attempt> {
  const startedAt = Date.now();
  const attempt: Attempt = {
    id: randomUUID(),
    serverDir: job.serverDir.id,
    rootName: entry.root.name,
    planId: (entry.shown.at(-1) ?? entry.plan)?.fingerprint.id ?? "",
    approvers,
    startedAt,
    endsBy: startedAt + job.operator.limits.apply_minutes * 60_000 + stoppingMs,
  };
  const report = shown?.reports.find(({ name }) => name === attempt.rootName);
  const status = {
    ...toStatus("leadline/apply", ["pending", md`Applying ${attempt.rootName}`]),
    url: runUrl(job, job.run.id),
  };
  await job.commit({
    record,
    run: { attempt, head: record.head, roots: withRunRoot(job, attempt.rootName, { report }) },
    secrets: keepAttempt({ pending }, plan),
    messages: [{ ref: record.ref, op: "status", sha: record.head, status }],
  });
  if (Date.now() - startedAt < startWithinMs) await job.runner.startApply(attempt.id, { target, saved: plan.saved });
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
  const notes = await readAttempt(job);
  const plan = openPlan(job, notes.plan);
  const mask = maskerFor(plan);
  const onProgress = progress.follow(attempt, plan);
  const outcome = notes.outcome ?? (await watch(job, attempt, onProgress));
  const failure = outcome.failure && failureText(outcome.failure, mask);

  if (outcome.state === "stale" || outcome.state === "unstarted") {
    const obstacle = outcome.state === "unstarted" ? (outcome.failure ?? runnerGone) : undefined;
    const cause = obstacle?.kind === "internal" ? undefined : obstacle && failure;
    await job.commit(await noteNothingChanged(job, attempt, outcome, cause));
    await job.runner.forget(attempt.id);
    if (obstacle?.kind === "internal") return { state: "our-fault", reason: failureText(obstacle, mask) };
    return { state: obstacle ? "ended" : "stale" };
  }

  if (!notes.outcome) await job.commit(await noteOutcome(job, attempt, { ...notes, outcome }));
  await job.runner.forget(attempt.id);
  onProgress(outcome);

  const record = await recordOf(job);
  const applied = rootNamed(record, attempt.rootName);
  const subject = { expectation: await storedExpectation(job, applied), apply: { outcome, saved: notes.plan.saved } };
  pr ??= await snapshotPull(job);
  const { entry, verification, secrets } = await verifyRoot(job, pr, applied, subject);

  const { planId, approvers } = attempt;
  const timeline = maskedProgress(outcome, mask);
  const result = { outcome: verification.outcome, planId, approvers, verification, failure, timeline };
  await job.commit({
    record: withRoot(record, entry),
    run: { attempt: null, roots: withRunRoot(job, attempt.rootName, result) },
    secrets: { ...dropAttempt, ...secrets },
  });
  return { state: "ended" };
}

export function withRunRoot({ run }: Job, name: string, changes: Partial<RunRoot>): RunRoot[] {
  return run.roots.map((root) => (root.name === name ? { ...root, ...changes } : root));
}

async function watch(job: Job, attempt: Attempt, onProgress: (progress: ApplyProgress) => void): Promise<ApplyOutcome> {
  // The machine that ran it is gone, and its time is up.
  if (attempt.serverDir !== job.serverDir.id) {
    return { state: "lost", startedAt: attempt.startedAt, endedAt: Date.now(), resources: [], calls: [] };
  }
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

/** A PR that has applied nothing keeps no lock. */
async function noteNothingChanged(
  job: Job,
  { rootName }: Attempt,
  outcome: ApplyOutcome,
  failure: Text | undefined,
): Promise<Effects> {
  const record = await recordOf(job);
  const idle = record.roots.some(({ applied }) => applied) ? [] : await heldLocks(job.store.db, record.ref);
  return {
    record: outcome.state === "stale" ? withRoot(record, outdate(rootNamed(record, rootName))) : record,
    run: { attempt: null, roots: withRunRoot(job, rootName, failure ? { outcome: "unstarted", failure } : {}) },
    locks: lockEnds(idle, record, record.state).map((change) => ({ ...change, isMidRun: true })),
    secrets: dropAttempt,
  };
}

/** From here on the root counts as applied, whatever becomes of its verification. */
async function noteOutcome(
  job: Job,
  attempt: Attempt,
  { plan, pending, outcome }: Required<AttemptNotes> & { plan: SavedPlan },
): Promise<Effects> {
  const record = await recordOf(job);
  const entry = rootNamed(record, attempt.rootName);
  const earlier = await readExpectation(job, entry);
  const latest = expectationOf(job.clouds, openPlan(job, plan), { pending, apply: outcome });
  const applied: RootRecord = {
    ...entry,
    shown: entry.shown.map((shown) => ({ ...shown, wasApplied: true })),
    applied: {
      head: record.head,
      outcome: "running",
      headline: "Applied, not verified",
      planId: attempt.planId,
      runId: job.run.id,
      isUnlocked: false,
      // An apply that failed may have failed on the lock that an earlier one left.
      stateLockId: outcome.stateLockId ?? (outcome.state === "applied" ? undefined : entry.applied?.stateLockId),
    },
  };
  const location = entry.plan?.stateLocation;
  const isReached = (other: RootRecord): boolean =>
    earlierRoots(other, record).includes(entry) || other.plan?.stateLocation === location;
  const roots = record.roots.map((other) => (isReached(other) ? outdate(other) : other));

  const isUnsaved = outcome.state === "unsaved" && location !== undefined;
  if (isUnsaved) {
    const steps = `Run "tofu state push" on it, then "leadline runs --unlock ${job.run.id}".`;
    job.log.error(
      { root: entry.root.name },
      `tofu could not save its state, which is kept in ${outcome.erroredStatePath}. ${steps}`,
    );
  }
  return {
    record: withRoot({ ...record, roots }, applied),
    run: { attempt: { ...attempt, outcome: outcome.state } },
    locks: isUnsaved ? [{ location, holder: record.ref, from: "held", to: "unsaved" }] : [],
    secrets: {
      ...keepPlan(attempt.rootName, null),
      ...keepAttempt({ pending, outcome }),
      ...keepExpectation(attempt.rootName, earlier ? mergeExpectations(job.clouds, earlier, latest) : latest),
    },
  };
}

async function recordOf({ store, run }: Job): Promise<PullRecord> {
  const record = await readRecord(store.db, run.ref);
  if (!record) throw new Error("The PR's record is gone.");
  return record;
}
