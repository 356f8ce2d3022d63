import { isRebooked } from "../../plan/noise.ts";
import { type Change, unknown, writes } from "../../plan/plan.ts";
import { clip } from "../../text/clip.ts";
import { md, type Text } from "../../text/text.ts";
import type { SummaryPart } from "../family.ts";
import { finding } from "../finding.ts";
import { changePhrases } from "../phrases.ts";
import { isAccess, type PlanView } from "../view.ts";

/** What someone changed outside tofu and this plan would undo. Drift that the plan leaves alone is noise. */
export function drift(view: PlanView): SummaryPart {
  const planned = new Map(
    view.plan.changes.filter((change) => writes(change) && !change.deposed).map((change) => [change.address, change]),
  );
  const reverted = view.plan.drift.flatMap((outside) => {
    const change = planned.get(outside.address);
    const what = change && undone(view, outside, change);
    return what ? [finding("drift-reverted", view.address(change), md`${reversal(view)} ${what}.`)] : [];
  });
  return { findings: reverted };
}

function undone(view: PlanView, outside: Change, change: Change): Text | undefined {
  const address = clip(view.address(change));
  if (outside.action === "delete")
    return change.action === "create" ? md`${address} was deleted, and is created again` : undefined;
  if (change.action === "delete" || isAccess(view, change)) return undefined;
  // The drift has only the state's marks. A value that the PR newly marks is masked as a copy.
  const edits = new Set(
    view
      .compare(outside, view.maskWithin(change))
      .filter((edit) => !isRebooked(edit, outside))
      .map(({ name, after, part, before }) => JSON.stringify([name, after, part && before])),
  );
  const back = view
    .attributes(change)
    .filter(
      ({ name, before, after, part }) => after !== unknown && edits.has(JSON.stringify([name, before, part && after])),
    );
  return back.length > 0 ? md`${address} was edited, and the plan reverses that: ${changePhrases(back)}` : undefined;
}

export function reversal({ isRepair }: PlanView): Text {
  return isRepair ? md`**Restores what was applied here:**` : md`**Undoes an outside change:**`;
}
