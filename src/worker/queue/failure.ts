import { ForgeError } from "../../core/model/forge-error.ts";
import type { Retry } from "../../adapters/store/claims.ts";
import type { Message } from "../../core/model/message.ts";
import { hasBegunApplying, hasHadItsTurn, hasWaited, nextRoot, type Run, syncRun } from "../../core/record/run.ts";
import { masker } from "../../core/plan/mask.ts";
import { stillHeld } from "../../core/report/apply/drain.ts";
import { commandText, errorReply, refusal } from "../../core/report/reply.ts";
import { toStatus } from "../../core/report/statuses.ts";
import { empty, join, md, prose, type Text } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";
import { combine, type Effects, Interrupted, type Job, NotYet, replied } from "../../runs/job.ts";
import { isOutageError } from "./outages.ts";

/** With the pauses between them, these wait out an outage of about 45 minutes. */
const maxOutageFailures = 16;
const maxOtherFailures = 2;
const maxPauseMs = 5 * 60_000;

/** Far more than restarts and pushes cause. Past it, the run itself is what keeps killing its server. */
const maxStarts = 200;

/** With `unreported`, an apply began. It is then reported as one, for that reason, and `ending` is the last resort. */
export type Ending = { ending: Effects; unreported?: Text };

/** Whether a run that threw is tried again, or how it ends. `now` is by the database's clock. */
export function afterFailure(job: Job, error: unknown, now: number): { retry: Retry } | Ending {
  const { run, log } = job;
  const isCommand = run.request.kind === "command";
  if (error instanceof Interrupted) {
    if (error.why !== "cancel") return { retry: { delayMs: 0, failures: run.failures } };
    // Any other cancelled run has yet to report. It stays marked, so it is retried with pauses like a failure.
    if (isCommand && !hasBegunApplying(run)) return { ending: cancelled(job) };
  }
  const isWatching = run.attempt !== undefined && !run.attempt.outcome;
  if (error instanceof UserError && !isWatching) {
    const isRefusal = isCommand && !hasBegunApplying(run);
    return isRefusal ? { ending: refused(job, error) } : givingUp(job, join([error.reason, error.next], " "));
  }

  const message = masker(job.secrets)(messageOf(error));
  const waitMs = error instanceof ForgeError ? error.retryAfterMs : undefined;
  const isOutage = waitMs !== undefined || isOutageError(error);
  log[isOutage ? "warn" : "error"]({ run: run.id, stack: isOutage ? undefined : framesOf(error) }, message);

  const mayBeApplying = isWatching && now < (run.attempt?.endsBy ?? 0);
  // An apply's report is not held back for long, unless GitHub could not take it anyway.
  const isWorthWaiting = isOutage && (waitMs !== undefined || !isOnlyToBeReported(run));
  if (mayBeApplying || run.failures < (isWorthWaiting ? maxOutageFailures : maxOtherFailures)) {
    const delayMs = Math.max(waitMs ?? 0, Math.min(500 * 2 ** run.failures, maxPauseMs));
    return { retry: { delayMs, failures: run.failures + 1 } };
  }
  // Any other error may name the server's paths and hosts, so only the log has it.
  const isGitHubs = error instanceof ForgeError || error instanceof NotYet;
  const why = isOutage ? md`Its database, its disk or git kept failing.` : md`It met an error of its own.`;
  return givingUp(job, isGitHubs || error instanceof UserError ? prose(message.slice(0, 500)) : why);
}

export function tooManyStarts(job: Job): Ending | undefined {
  const { starts, attempt } = job.run;
  return starts > maxStarts && !attempt
    ? givingUp(job, md`The server stopped every time that it took this up.`)
    : undefined;
}

function isOnlyToBeReported(run: Run): boolean {
  return hasBegunApplying(run) && !run.attempt && (run.interrupt === "cancel" || !nextRoot(run));
}

function givingUp(job: Job, why: Text): Ending {
  return { ending: gaveUp(job, why), unreported: hasBegunApplying(job.run) ? why : undefined };
}

function cancelled(job: Job): Effects {
  const text = md`${commandText(job.run)} was cancelled, and changed nothing.`;
  return combine(replied(job, { kind: "notice", text }, "cancelled"), { followUps: [syncRun(job.run.ref)] });
}

/** A run has a head once it has set a status to pending, which must not stay so. Nor may one say that an apply starts. */
function refused(job: Job, error: UserError): Effects {
  const { ref, effect, head } = job.run;
  const reply = replied(job, refusal(job.run, error), "refused");
  if (head === undefined && !hasWaited(job.run)) return reply;
  if (head === undefined || effect !== "plans") return combine(reply, { followUps: [syncRun(ref)] });
  const status = toStatus("leadline/plan", ["failure", error.reason]);
  return combine({ messages: [{ ref, op: "status", sha: head, status }] }, reply);
}

/** No status stays pending, and no command unanswered. Routine work that showed nothing only logs. */
function gaveUp(job: Job, why: Text): Effects {
  const { run } = job;
  const { ref, request } = run;
  const status = toStatus(run.effect === "applies" ? "leadline/apply" : "leadline/plan", [
    "error",
    md`leadline could not finish: ${why}`,
  ]);
  const sha = run.head ?? (request.kind === "sync" ? request.head : undefined);
  const messages: Message[] = sha === undefined ? [] : [{ ref, op: "status", sha, status }];
  if (request.kind !== "command" && run.head === undefined)
    return { messages, run: { outcome: "failed", remarks: why } };

  const applied =
    run.attempt || (run.effect === "applies" && run.roots.some(hasHadItsTurn))
      ? md`**tofu may have changed things.** Comment ${"/plan"} to see what is left.`
      : empty;
  const next = md`Try again. If it keeps happening, leadline's operator can look up run ${run.id} in its log.`;
  const reply = errorReply(md`leadline could not finish ${commandText(run)}`, [
    why,
    applied,
    stillHeld(run.roots),
    next,
  ]);
  const followUps = sha === undefined && hasWaited(run) ? [syncRun(ref)] : [];
  return combine({ messages, followUps }, replied(job, reply, "failed"));
}

function framesOf(error: unknown): string[] {
  const lines = error instanceof Error ? (error.stack?.split("\n") ?? []) : [];
  return lines.filter((line) => line.startsWith("    at ")).map((line) => line.trim());
}
