import { isGreen, type Verification } from "../../checks/verification.ts";
import { noCommit } from "../../model/pull.ts";
import { empty, join, md, type Text } from "../../text/text.ts";
import { mayExistNote } from "../failure.ts";

/** `head` tells a drift issue from a PR. */
type Subject = { root: string; head: string | undefined };

/** It names only the commands that can help. */
export function nextStep(subject: Subject, verification: Verification, drains = false): Text {
  const { root } = subject;
  const { outcome, remedy, pending, needsDrain } = verification;
  const apply = `/apply ${root}${drains || needsDrain ? " --drain" : ""}`;
  if (isGreen(outcome)) return pending.length > 0 ? md`Comment ${apply} for the rest.` : empty;
  if (outcome === "partial") return afterBrokenApply(subject, apply, verification);
  if (remedy === "repair") return beforeRepair(subject, verification);
  if (outcome === "failed" || remedy === "waiver") return remedyText(subject, remedy);
  return md`Comment ${`/verify ${root}`} once the checks marked ❔ can be made. If you checked by hand, ${wayOut(subject)}.`;
}

/** For a root that no apply can help. */
export function remedyText(subject: Subject, remedy: Verification["remedy"]): Text {
  switch (remedy) {
    case "waiver":
      return md`Checking again cannot make it pass. Once you have looked into it, ${wayOut(subject)}.`;
    case "push":
      return md`Applying again is unlikely to help: some differences return on every plan. Push a fix, or to accept them, ${wayOut(subject)}.`;
    default:
      return md`Fix the cause and comment ${`/verify ${subject.root}`}, or push a fix. To accept things as they are, ${wayOut(subject)}.`;
  }
}

function beforeRepair(subject: Subject, { results }: Verification): Text {
  const needsWaiver = results.some(({ needs }) => needs === "waiver");
  return join(
    [
      md`**A repair plan follows.** Check that it covers what failed here, then do as its last line says.`,
      needsWaiver ? md`It cannot make every check pass, so after it ${wayOut(subject)}.` : empty,
    ],
    " ",
  );
}

/** A drift issue holds up no merge, so it has no waivers. */
export function wayOut({ root, head }: Subject): Text {
  return head === noCommit ? md`close this issue` : md`an approver can comment ${`/waive ${root} REASON`}`;
}

function afterBrokenApply({ root, head }: Subject, again: string, { apply, undone }: Verification): Text {
  const unlock = apply?.holdsStateLock
    ? md`The run left the state locked: comment ${`/unlock ${root} --state`} first. `
    : empty;
  const plan = `/plan ${root}`;
  const resume = md`${plan} to see what is left and ${again} to finish it`;
  switch (apply?.state) {
    case "unsaved":
      return md`**Do not apply again yet.** tofu could not save the state, so it no longer matches the cloud. leadline kept ${"errored.tfstate"}. Ask the operator to recover it as ${"docs/operations.md"} describes; only they can unlock this root. Then comment ${plan}.`;
    case "lost":
      if (apply.keepsUpload) {
        return md`**Do not apply again yet.** tofu died before the backend had acknowledged its state. leadline kept the last one that it sent as ${"errored.tfstate"}, which may be incomplete. Ask the operator to recover it as ${"docs/operations.md"} describes; only they can unlock this root. Then comment ${plan}.`;
      }
      return md`The run ended without a report, and leadline never repeats an apply by itself. ${apply.holdsStateLock ? unlock : md`If the state is still locked, free it with ${"tofu force-unlock"}. `}Then comment ${plan} to see what is left, or ${`/verify ${root}`} if nothing is. What that plan creates may exist already, so it needs a new approval.`;
    case "stale":
      return md`The state changed after this plan was made, so tofu applied none of it. Comment ${plan}.`;
    case "unstarted":
      return md`${unlock}Nothing was changed. Fix the cause, then comment ${again}.`;
    case "cancelled":
      if (undone.every(({ state }) => state === "unstarted")) return md`${unlock}Comment ${resume}.`;
      return md`${mayExistNote} ${unlock}Comment ${resume}.`;
    default:
      if (head === noCommit) return md`${unlock}Fix the cause, then comment ${resume}.`;
      return md`${unlock}Push a fix, or remove the cause and comment ${resume}.`;
  }
}
