import type { Forge } from "../../ports/forge.ts";
import { repeatStatus } from "../../adapters/store/outbox.ts";
import { latestReceipt } from "../../adapters/store/receipts.ts";
import type { Db } from "../../adapters/store/schema.ts";
import { type Sending, type SendResult, settleMessage } from "../../adapters/store/sending.ts";
import type { CommentMessage, Message, Receipt } from "../../core/model/message.ts";
import { type Comment, type PullRef, pullKey } from "../../core/model/pull.ts";
import { digestOf } from "../../core/text/digest.ts";
import { marker, markerAttribute } from "../../core/text/marker.ts";
import { messageOf } from "../../core/text/user-error.ts";
import type { Services } from "../../runs/job.ts";
import { afterRefusal } from "./retry.ts";

/** Makes one claimed write, and stores what came of it. */
export async function deliver({ store, forge, log }: Services, sending: Sending): Promise<void> {
  let message: Message | undefined;
  let result: SendResult;
  try {
    message = sending.read();
    result = { state: "sent", receipt: await send(forge, store.db, message, sending.tries) };
  } catch (error) {
    result = message ? afterRefusal({ ...sending, message }, error) : { state: "dropped" };
    const write = message ? `A write to ${pullKey(message.ref)} (${message.op})` : "A write";
    log.warn(`${write} ${result.state === "dropped" ? "is given up" : "will be tried again"}: ${messageOf(error)}`);
  }
  const isFirst = await store.write((tx) => settleMessage(tx, sending, result));
  if (isFirst || !message || result.state !== "sent") return;
  const late = message;
  if (late.op === "status") await store.write((tx) => repeatStatus(tx, late));
  else if (result.receipt) await withdrawTwin(forge, store.db, late, result.receipt);
}

/** Sending it twice does what sending it once does. */
async function send(forge: Forge, db: Db, message: Message, tries: number): Promise<Receipt | undefined> {
  if (message.op === "comment") return showComment(forge, db, message, tries > 1);

  const repo = forge.repo(message.ref.repo);
  if (message.op === "status") await repo.setStatus(message.sha, message.status);
  else if (message.op === "react") await repo.react(message.commentId, "eyes");
  else {
    const posted = await latestReceipt(db, message.ref, message.key);
    if (posted && message.op === "delete") await repo.deleteComment(posted.commentId);
    if (posted && message.op === "collapse") await repo.minimizeComment(posted.nodeId);
  }
  return undefined;
}

/** A worker that was taken for dead may post a comment that another has posted too. The later one takes its own back. */
async function withdrawTwin(forge: Forge, db: Db, message: Message, own: Receipt): Promise<void> {
  const kept = message.op === "comment" ? await latestReceipt(db, message.ref, message.key) : undefined;
  if (kept && kept.commentId !== own.commentId) await forge.repo(message.ref.repo).deleteComment(own.commentId);
}

async function showComment(
  forge: Forge,
  db: Db,
  { ref, key, kind, text }: CommentMessage & { ref: PullRef },
  mayHaveArrived: boolean,
): Promise<Receipt> {
  const repo = forge.repo(ref.repo);
  const tag = digestOf(key).slice(0, 12);
  const body = `${marker(kind, { key: tag })}\n${text}`;

  const posted = await latestReceipt(db, ref, key);
  const edited = posted && (await repo.editComment(posted.commentId, body));
  if (edited) return receiptOf(edited, { at: edited.updatedAt });

  const earlier = mayHaveArrived ? await findOwn(forge, ref, tag) : undefined;
  const comment = earlier ?? (await repo.createComment(ref.number, body));
  return receiptOf(comment, { at: comment.createdAt, commentId: comment.id });
}

async function findOwn(forge: Forge, ref: PullRef, tag: string): Promise<Comment | undefined> {
  const [{ login }, comments] = await Promise.all([forge.app(), forge.repo(ref.repo).comments(ref.number)]);
  return comments.find(({ author, body }) => author.login === login && markerAttribute(body, "key") === tag);
}

function receiptOf({ id, nodeId }: Comment, shown: Receipt["shown"]): Receipt {
  return { commentId: id, nodeId, shown };
}
