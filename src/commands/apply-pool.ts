import { type ApplyFlags, applyFlagsSchema, readApplyOptions } from "../core/command-syntax/arguments.ts";
import { strings } from "../core/text/schema.ts";
import { md } from "../core/text/text.ts";
import { startApply } from "../runs/apply/apply.ts";
import type { CommandSpec } from "./command.ts";

export const applyPool: CommandSpec<{ pools: string[] } & ApplyFlags> = {
  name: "apply-pool",
  usage: "/apply-pool [POOL…] [--drain] [--when-ready]",
  does: "Applies the part of the approved plan that belongs to those node pools, or to all of its pools, then verifies",
  parse(typed) {
    const { roots, words, workspace, given } = readApplyOptions(typed);
    if (roots.length > words.length || workspace) throw typed.refuse(md`${"/apply-pool"} takes only pools.`);
    return { pools: words, ...given };
  },
  args: applyFlagsSchema.extend({ pools: strings }),
  who: "trusted person",
  effect: "applies",
  isAudited: true,
  needs: "plannable pull",
  run: startApply,
};
