import { z } from "zod";
import { cancelRunsBefore } from "../adapters/store/cancelling.ts";
import { readOptions } from "../core/command-syntax/arguments.ts";
import { commandText } from "../core/report/reply.ts";
import { empty, md, series } from "../core/text/text.ts";
import { type Effects, type Job, replied } from "../runs/job.ts";
import type { CommandSpec } from "./command.ts";

export const cancel: CommandSpec = {
  name: "cancel",
  usage: "/cancel",
  does: "Drops queued work and stops running work gracefully",
  parse(typed) {
    if (readOptions(typed).roots.length === 0) return {};
    throw typed.refuse(md`${"/cancel"} takes no arguments: it stops all work on this PR.`);
  },
  args: z.object({}),
  who: "trusted person",
  effect: "cancels",
  isAudited: false,
  needs: "nothing",
  run,
};

/** Only marks the runs. Each then stops itself, and says how far it got. */
async function run(job: Job): Promise<Effects> {
  const marked = await job.write((tx) => cancelRunsBefore(tx, job.run));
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
