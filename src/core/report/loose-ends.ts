import type { PullRecord, RootRecord } from "../record/record.ts";
import { hasOwnWork, isGreen, standingOf } from "../record/standing.ts";
import { paragraphs } from "../text/blocks.ts";
import { digestOf } from "../text/digest.ts";
import { empty, md, series, type Text } from "../text/text.ts";
import type { Notice } from "./notices.ts";

const maxNames = 5;

/** For a PR that merged before it was green. A waiver has said already that the root is seen to. */
export function mergedNotices({ head, baseBranch, isManaged }: PullRecord, roots: readonly RootRecord[]): Notice[] {
  const left = roots.filter((entry) => !isGreen(standingOf(entry, head)));
  if (!isManaged || left.length === 0) return [];
  const plannable = left.filter(({ obstacle }) => !obstacle);
  const byHand = left.filter(({ obstacle }) => obstacle);
  const waive = `/waive ${byHand.length === 1 ? byHand[0]?.root.name : "ROOT"} REASON`;
  const text = paragraphs([
    md`⚠️ **This PR merged before ${rootNames(left)} ${left.length === 1 ? md`was` : md`were`} applied and verified,** so the cloud may differ from ${baseBranch}.`,
    plannable.length > 0
      ? md`Comment ${planCommand(plannable)} here, which plans ${baseBranch} as it is now. ${"/approve"} and ${"/apply"} then work as they did before the merge.`
      : empty,
    byHand.length > 0
      ? md`leadline cannot plan ${rootNames(byHand)}. Once that is handled by hand, an approver can record it here with ${waive}.`
      : empty,
  ]);
  return [{ key: "merged-unapplied", text }];
}

/** For a PR that closed with work in the cloud. It is said again only if the PR has applied more since. */
export function closedNotices(record: PullRecord, roots: readonly RootRecord[]): Notice[] {
  const left = roots.filter((entry) => hasOwnWork(entry, record));
  if (left.length === 0) return [];
  const text = paragraphs([
    md`⚠️ **This PR was closed unmerged, and what it applied to ${rootNames(left)} is still in the cloud.** ${record.baseBranch} does not have it, so the next apply there would undo it.`,
    md`To keep it, reopen this PR, and merge it once it is green again. To undo it, reopen this PR, push a revert, and have that approved and applied. If it cannot be reopened, ${planCommand(left)} on another PR plans the undoing.`,
  ]);
  return [{ key: `closed-${digestOf(left.map(({ applied }) => applied?.planId).join())}`, text }];
}

/** A plain `/plan` leaves out opt-in roots, and on another PR all of these. */
export function planCommand(entries: readonly RootRecord[]): Text {
  const names = entries.map(({ root }) => (/\s/.test(root.name) ? `"${root.name}"` : root.name));
  const command = md`${["/plan", ...names.slice(0, 4 * maxNames)].join(" ")}`;
  return names.length > 4 * maxNames ? md`${command} (and likewise for the others)` : command;
}

export function rootNames(entries: readonly RootRecord[]): Text {
  return series(
    entries.map(({ root }) => root.name),
    { max: maxNames },
  );
}
