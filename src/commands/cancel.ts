import { cancelRunsBefore } from "../adapters/store/runs.ts";
import { commandText } from "../core/report/reply.ts";
import { empty, md, series } from "../core/text/text.ts";
import { type Effects, type Job, replied } from "../runs/job.ts";

/** Only marks the runs. Each then stops itself, and says how far it got. */
export async function cancel(job: Job): Promise<Effects> {
  const marked = await job.store.write((tx) => cancelRunsBefore(tx, job.run));
  const runs = marked.filter(({ request, head }) => request.kind === "command" || head !== undefined);
  const graceful = runs.some(({ attempt }) => attempt)
    ? md` tofu finishes what it has begun and saves its state, and then what exists is verified.`
    : empty;
  const text =
    runs.length > 0
      ? md`Cancelling ${series(runs.map(commandText), { max: 10 })}.${graceful}`
      : md`Nothing is running on this PR, and no command is waiting.`;
  return replied(job, { kind: "notice", text }, "cancelled");
}
