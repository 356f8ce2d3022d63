import type { Ask } from "../../core/model/command.ts";
import { hasBegunApplying, nextRoot, runRoot, type RunRoot } from "../../core/record/run.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { endDrain } from "../drain/undo.ts";
import { type Effects, Interrupted, type Job } from "../job.ts";
import { applyRoot } from "./apply-root.ts";
import { concludeAttempt } from "./attempt.ts";
import { OurFault } from "./our-fault.ts";
import { showProgress } from "./progress.ts";
import { reportApply, type Stop } from "./report.ts";
import { type ApplyCommand, selectForApply } from "./select.ts";
import { bindToPlans } from "./when-ready.ts";
import type { PullContext } from "../pull/context.ts";

/** Applies the roots that a command asks for. */
export async function startApply(job: Job, pr: PullContext, command: ApplyCommand, ask: Ask): Promise<Effects> {
  const { request } = job.run;
  const waitedFor = request.kind === "command" ? request.waitedFor : undefined;
  await job.commit({ run: { roots: waitedFor ?? (await accept(job, pr, command, ask)) } });
  return resumeApply(job, pr);
}

async function accept(job: Job, pr: PullContext, command: ApplyCommand, ask: Ask): Promise<RunRoot[]> {
  refuseIfOld(job, ask);
  const roots = await selectForApply(job, pr, command);
  return command.waits ? bindToPlans(job, pr, roots, ask) : roots;
}

/** Takes up a run where it stands, also after it was cut off. */
export async function resumeApply(job: Job, pr?: PullContext): Promise<Effects> {
  const stop = await applyInOrder(job, pr).catch(async (error: unknown) => {
    // A server that is only stopping leaves its drain to the next. Any other wait may be long, and in silence.
    if (!(error instanceof Interrupted && error.why === "drain")) await endDrain(job);
    return asStop(job, error);
  });
  return reportApply(job, stop);
}

async function applyInOrder(job: Job, opened: PullContext | undefined): Promise<Stop> {
  await using progress = showProgress(job);
  if (job.run.attempt) {
    const { drain } = runRoot(job.run, job.run.attempt.rootName) ?? {};
    const conclusion = await concludeAttempt(job, job.run.attempt, progress);
    // A start that fails every time would keep the pool cordoned through all its tries.
    if (drain && conclusion.state === "our-fault") throw new OurFault(conclusion.reason);
  }

  for (let root = nextRoot(job.run); root; root = nextRoot(job.run)) {
    const refusal = await applyRoot(job, root, progress, opened);
    await endDrain(job);
    if (refusal) return refusal;
    opened = undefined;
  }
  await endDrain(job);
  return {};
}

/** Once a root is done, whatever stops the next must not hide that. An open attempt has to be taken up again. */
function asStop({ run }: Job, error: unknown): Stop {
  if (error instanceof OurFault) return { reason: error.reason, isOurFault: true };
  if (!hasBegunApplying(run) || run.attempt) throw error;
  if (error instanceof UserError) return { reason: error.reason, next: error.next };
  if (error instanceof Interrupted && error.why === "cancel")
    return { reason: md`It was cancelled.`, isCancelled: true };
  throw error;
}

function refuseIfOld({ operator, forge }: Job, { at }: Ask): void {
  const minutes = operator.limits.command_age_minutes;
  if (forge.now() - at <= minutes * 60_000) return;
  const next = md`If it is still wanted, comment it again.`;
  throw new UserError(md`This command is over ${minutes} minutes old, since leadline was down or busy.`, { next });
}
