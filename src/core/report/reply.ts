import type { Blocker } from "../gates/gate.ts";
import { canWaitOut } from "../gates/gates.ts";
import type { Message } from "../model/message.ts";
import type { PullRef } from "../model/pull.ts";
import type { Run } from "../record/run.ts";
import { paragraphs } from "../text/blocks.ts";
import type { CommentKind } from "../text/marker.ts";
import { empty, join, md, own, type Text } from "../text/text.ts";
import { typedCommand } from "./command-text.ts";
import { verdictList } from "./footer.ts";

export type Reply = { kind: CommentKind; text: Text };

/** The one comment in which a command ends. */
export function replyMessage({ id, ref }: Run, { kind, text }: Reply): Message {
  return { ref, op: "comment", key: id, kind, text: text.markdown, isFinal: true };
}

/** Posted once for each key. */
export function noticeMessage(ref: PullRef, key: string, text: Text): Message {
  return { ref, op: "comment", key, kind: "notice", text: text.markdown, isFinal: true };
}

export function progressMessage({ id, ref }: Run, text: Text): Message {
  return { ref, op: "comment", key: progressKey(id), kind: "progress", text: text.markdown };
}

export function progressKey(runId: string): string {
  return `${runId}-progress`;
}

export function refusal(run: Run, { reason, next }: { reason: Text; next: Text }): Reply {
  return { kind: "refusal", text: paragraphs([md`### ⛔ ${commandText(run)} refused`, join([reason, next], " ")]) };
}

/** Lists every unmet gate at once. */
export function gateRefusal(run: Run, blockers: readonly Blocker[], opening: Text = empty): Reply {
  const heading = md`### ⛔ ${commandText(run)} refused`;
  return { kind: "refusal", text: paragraphs([heading, opening, verdictList(blockers), afterGates(run, blockers)]) };
}

function afterGates({ request }: Run, blockers: readonly Blocker[]): Text {
  if (request.kind !== "command") return empty;
  const { command } = request;
  const plain = typedCommand({ ...command, waits: false });
  if (command.waits) return md`Nothing was applied, and nothing waits. Once that is settled, comment ${plain}.`;
  if (!canWaitOut(blockers)) return md`Nothing was applied. Once that is settled, comment ${plain} again.`;
  return md`Nothing was applied. Comment ${typedCommand({ ...command, waits: true })} to apply as soon as that is settled.`;
}

export function errorReply(title: Text, details: readonly Text[]): Reply {
  return { kind: "error", text: paragraphs([md`### ❌ ${title}`, ...details]) };
}

export function commandText({ request }: Pick<Run, "request">): Text {
  if (request.kind === "command") return typedCommand(request.command);
  return own(request.kind === "sync" ? "the automatic plan" : "the scheduled check");
}
