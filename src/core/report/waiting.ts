import type { Blocker } from "../gates/gate.ts";
import { shortId } from "../record/record.ts";
import type { WaitingApply } from "../record/run.ts";
import { maxWaitDays } from "../record/waiting.ts";
import { paragraphs } from "../text/blocks.ts";
import { empty, join, md, series, type Text } from "../text/text.ts";
import { typedCommand } from "./command-text.ts";
import { verdictList } from "./footer.ts";
import type { Notice } from "./notices.ts";

/** The answer to a `--when-ready` that has to wait. */
export function waitingText(
  { command, roots }: WaitingApply,
  { blockers, opening = empty }: { blockers: readonly Blocker[]; opening?: Text },
  replaced: readonly WaitingApply[],
): Text {
  const ids = roots.flatMap(({ boundTo }) => (boundTo?.planId ? shortId(boundTo.planId) : []));
  const plans = md`${ids.length > 1 ? md`plans` : md`plan`} ${series(ids, { max: 5 })}`;
  const closing = [
    md`leadline applies ${plans} as soon as that is settled, with no further command.`,
    md`A changed plan or diff, ${"/cancel"} or ${maxWaitDays} days end the wait.`,
    replaced.length > 0 ? md`It takes the place of ${series(replaced.map(whoseCommand), { max: 3 })}.` : empty,
  ];
  return paragraphs([md`### ⏳ ${typedCommand(command)} waits`, opening, verdictList(blockers), join(closing, " ")]);
}

export function endedNotice(wait: WaitingApply, why: Text): Notice {
  const text = md`⚠️ ${whoseCommand(wait)} waits no more and applied nothing, because ${why}. If it is still wanted, read the plan comment and ask again.`;
  return { key: `unready-${wait.runId}`, text };
}

export function whoseCommand({ command, ask }: WaitingApply): Text {
  return md`${typedCommand(command)} by ${ask.by.login}`;
}
