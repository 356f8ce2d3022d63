import {
  type ApplyFlags,
  applyFlagsSchema,
  readApplyOptions,
  type Roots,
  rootsSchema,
} from "../core/command-syntax/arguments.ts";
import { startApply } from "../runs/apply/apply.ts";
import type { CommandSpec } from "./command.ts";

export const apply: CommandSpec<Roots & ApplyFlags> = {
  name: "apply",
  usage: "/apply [ROOT…] [--drain] [--when-ready]",
  does: "Applies the approved plan, then verifies. `--drain` empties node pools before they are destroyed. `--when-ready` waits for the gates",
  parse(typed) {
    const { roots, given } = readApplyOptions(typed);
    return { roots, ...given };
  },
  args: rootsSchema.extend(applyFlagsSchema.shape),
  who: "trusted person",
  effect: "applies",
  isAudited: true,
  needs: "plannable pull",
  run: startApply,
};
