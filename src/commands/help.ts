import { z } from "zod";
import { paragraphs, table } from "../core/text/blocks.ts";
import { code, md, own, type Text } from "../core/text/text.ts";
import { replied } from "../runs/job.ts";
import type { CommandSpec } from "./command.ts";

export const help: CommandSpec = {
  name: "help",
  usage: "/leadline help",
  does: "Lists these commands",
  parse: () => ({}),
  args: z.object({}),
  who: "anyone",
  effect: "none",
  isAudited: false,
  needs: "nothing",
  run: async (job, all) => replied(job, { kind: "notice", text: helpText(all) }, "answered"),
};

export function helpText(commands: readonly CommandSpec[]): Text {
  const rows = commands.map(({ usage, does }) => [code(usage), own(does)]);
  return paragraphs([
    table([md`Command`, md`Does`], rows),
    md`ROOT is a directory or a configured name; ${"-d DIR"} also works. ${"/leadline COMMAND"} is the long form of each. A command goes at the start of a line.`,
    md`leadline also reads ${"/approve [follow-ups] [PLAN-ID…]"}, ${"/approve cancel"}, ${"/hold"} and ${"/unhold"}.`,
  ]);
}
