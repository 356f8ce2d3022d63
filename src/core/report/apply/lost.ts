import type { UnsavedState } from "../../model/lock.ts";
import type { Attempt } from "../../record/run.ts";
import { paragraphs } from "../../text/blocks.ts";
import { counted, md, type Text } from "../../text/text.ts";

export function lostServerNotice(runId: string, { rootName, endsBy }: Attempt, now: number): Text {
  const minutes = counted(Math.max(1, Math.ceil((endsBy - now) / 60_000)), "minute");
  return paragraphs([
    md`⚠️ **The server that was applying ${rootName} has stopped answering.** tofu may still be running there, or may have died part-way. The root stays locked, and other commands here wait.`,
    md`If that server comes back, it reports how the apply ended. If not, the outcome is reported as unknown in ${minutes}. ${endTheWait(runId)}`,
  ]);
}

export function endTheWait(runId: string): Text {
  return md`Once sure that the machine is gone, leadline's operator can end the wait with ${`leadline runs --lost ${runId}`}.`;
}

export function foundStateNotice({ rootName }: UnsavedState): Text {
  return md`🔒 **Do not apply ${rootName} again yet.** The server that was lost during an apply here is back, with a state that tofu could not save. The root is locked for everyone. Ask the operator to recover it as ${"docs/operations.md"} describes, then comment ${`/plan ${rootName}`}.`;
}

/** For the log, since it names a path of the server's. */
export function recoverySteps({ runId, upload }: UnsavedState, path: string, lockId = "ID"): string {
  const what = upload
    ? `tofu died before its last upload was answered. That state may be incomplete, and is kept in ${path}.`
    : `tofu could not save its state, which is kept in ${path}.`;
  return `${what} Run "tofu force-unlock ${lockId}" if the state is locked, "tofu state push" on that file, then "leadline runs --unlock ${runId}". See docs/operations.md for an encrypted state.`;
}
