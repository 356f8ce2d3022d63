import { untickedItems } from "../links/ticked.ts";
import { nounOf } from "../model/pull.ts";
import { md, series } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

export function checklist({ pull, config }: GateFacts): Verdict[] {
  if (config.checklist.length === 0) return [];
  const unticked = untickedItems(pull.issueText ?? pull.body, config.checklist);
  const [first] = unticked;
  if (first === undefined) return [{ state: "met", note: md`The checklist is ticked` }];
  return [
    {
      state: "unmet",
      reason: md`The checklist lacks ${series(unticked, { max: 5 })}.`,
      next: md`Tick each in the ${nounOf(pull)} description, as ${`- [x] ${first}`}.`,
    },
  ];
}
