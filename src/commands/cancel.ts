import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { cancelOwnRunsBefore, cancelRunsBefore, wasTrustedOn } from "../adapters/store/cancelling.ts";
import { unfinishedRuns } from "../adapters/store/claims.ts";
import { readRecord } from "../adapters/store/pulls.ts";
import { addRun } from "../adapters/store/runs.ts";
import { beatMs, pulseOf } from "../adapters/store/workers.ts";
import { readOptions } from "../core/command-syntax/arguments.ts";
import type { Ask } from "../core/model/command.ts";
import { type Run, syncRun, waitOf } from "../core/record/run.ts";
import { endTheWait } from "../core/report/apply/lost.ts";
import { commandText } from "../core/report/reply.ts";
import { whoseCommand } from "../core/report/waiting.ts";
import { empty, join, md, series, type Text } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { type Effects, type Job, replied } from "../runs/job.ts";
import { uncancelledWaits } from "../runs/pull/waiting.ts";
import type { CommandSpec } from "./command.ts";

const lookEveryMs = 250;

export const cancel: CommandSpec = {
  name: "cancel",
  usage: "/cancel",
  does: "Drops queued and waiting work, and stops running work gracefully",
  parse(typed) {
    if (readOptions(typed).roots.length === 0) return {};
    throw typed.refuse(md`${"/cancel"} takes no arguments: it stops all work here.`);
  },
  args: z.object({}),
  who: "trusted person",
  effect: "cancels",
  isAudited: false,
  needs: "store",
  run,
};

/** Only marks the runs. Each then stops itself, and says how far it got. */
async function run(job: Job, { by, commentId }: Ask, askForge: () => Promise<boolean>): Promise<Effects> {
  const unfinished = await unfinishedRuns(job.store.db, job.run.ref);
  const isKnown = unfinished.some(({ cancellers }) => cancellers?.includes(by.login));
  // Anyone may take back their own commands, so that much does not wait for the forge.
  const own = isKnown || by.isBot ? [] : await job.write((tx) => cancelOwnRunsBefore(tx, job.run, by.login));
  const isOwn = ({ id }: Run): boolean => own.some((one) => one.id === id);

  try {
    if (!isKnown && !(await askForge())) return { run: { outcome: "ignored" } };
  } catch (error) {
    if (error instanceof UserError) throw error;
    // The forge or git is down, so what was last known has to do.
    if (!(await wasTrustedOn(job.store.db, job.run.ref, by.login))) {
      if (own.length === 0 || !unfinished.filter(isWorthNaming).every(isOwn)) throw error;
      return reply(job, own);
    }
  }
  const { marked, waits, isMergeDue } = await job.write(async (db) => {
    const record = await readRecord(db, job.run.ref);
    const standing = record ? await uncancelledWaits({ store: { db } }, record) : [];
    const runs = await cancelRunsBefore(db, job.run);
    const before = standing.filter(({ ask }) => ask.commentId < commentId);
    // A run that is past its last look at the mark may be about to store its wait.
    if (before.length > 0 || runs.some(waitOf)) await addRun(db, syncRun(job.run.ref));
    return { marked: runs, waits: before, isMergeDue: record?.automerge?.state === "waiting" };
  });
  const notes = [
    ...waits.map((wait) => md`${whoseCommand(wait)} waits no more, and applied nothing.`),
    ...(isMergeDue ? [md`${"automerge"} goes on: comment ${"/hold"} to stop it.`] : []),
  ];
  return reply(job, [...own, ...marked.filter((one) => isWorthNaming(one) && !isOwn(one))], notes);
}

function isWorthNaming({ request, head, effect }: Run): boolean {
  return effect !== "cancels" && (request.kind === "command" || head !== undefined);
}

async function reply(job: Job, runs: readonly Run[], notes: readonly Text[] = []): Promise<Effects> {
  const stopped = runs.length > 0 || notes.length === 0 ? await answer(job, runs) : empty;
  return replied(job, { kind: "notice", text: join([stopped, ...notes], " ") }, "cancelled");
}

async function answer(job: Job, runs: readonly Run[]): Promise<Text> {
  if (runs.length === 0) return md`Nothing is running here, and no command is waiting.`;
  const names = series(runs.map(commandText), { max: 10 });
  const { id = "", attempt } = runs.find((one) => one.attempt) ?? {};
  if (!attempt) return md`Cancelling ${names}.`;
  if (attempt.outcome)
    return md`Cancelling ${names}. tofu has already ended in ${attempt.rootName}, and the report on that follows.`;
  if (await isHeard(job, attempt.serverDir)) {
    return md`Cancelling ${names}. tofu finishes what it has begun and saves its state, and then what exists is verified.`;
  }
  return md`⚠️ **tofu cannot be stopped:** the server that was applying ${attempt.rootName} does not answer. ${names} will be cancelled if it comes back, and the root stays locked. ${endTheWait(id)}`;
}

/** A server is taken for dead only after a while, so this waits for its next beat. */
async function isHeard({ store, serverDir }: Job, other: string): Promise<boolean> {
  if (other === serverDir.id) return true;
  const before = await pulseOf(store.db, other);
  for (let waitedMs = 0; before && waitedMs < 2 * beatMs; waitedMs += lookEveryMs) {
    await sleep(lookEveryMs);
    const pulse = await pulseOf(store.db, other);
    if (pulse?.seenAt !== before.seenAt) return pulse !== undefined;
  }
  return false;
}
