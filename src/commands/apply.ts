import { readRoots, rootsSchema, type Roots } from "../core/command-syntax/arguments.ts";
import { startApply } from "../runs/apply/apply.ts";
import type { CommandSpec } from "./command.ts";

export const apply: CommandSpec<Roots> = {
  name: "apply",
  usage: "/apply [ROOT…]",
  does: "Applies the approved plan, then verifies",
  parse: readRoots,
  args: rootsSchema,
  who: "trusted person",
  effect: "applies",
  isAudited: true,
  needs: "plannable pull",
  run: startApply,
};
