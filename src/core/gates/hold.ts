import { nounOf } from "../model/pull.ts";
import { md, series } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

const holdLabel = "do-not-merge/hold";

export function hold({ pull, holders }: GateFacts): Verdict[] {
  const hasLabel = pull.labels.some((label) => label.toLowerCase() === holdLabel);
  const holds = [
    ...(holders.length > 0
      ? [{ what: md`is on ${"/hold"} by ${series(holders, { max: 5 })}`, undo: md`comment ${"/unhold"}` }]
      : []),
    ...(hasLabel ? [{ what: md`has the label ${holdLabel}`, undo: md`remove the label` }] : []),
  ];
  if (holds.length === 0) return [];
  const reason = md`This ${nounOf(pull)} ${series(holds.map(({ what }) => what))}.`;
  return [{ state: "unmet", reason, next: md`When it may go on, ${series(holds.map(({ undo }) => undo))}.` }];
}
