import type { Forge } from "../../ports/forge.ts";
import { latestReceipt, type Receipt } from "../../adapters/store/outbox.ts";
import type { Db } from "../../adapters/store/schema.ts";
import type { Sending } from "../../adapters/store/sending.ts";
import type { CommentMessage } from "../../core/model/message.ts";
import type { Comment, PullRef } from "../../core/model/pull.ts";
import { digestOf } from "../../core/text/digest.ts";
import { marker, markerAttribute } from "../../core/text/marker.ts";

/** Makes one stored write on GitHub. Sending it twice does what sending it once does. */
export async function send(forge: Forge, db: Db, { message, tries }: Sending): Promise<Receipt | undefined> {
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
export async function withdrawTwin(forge: Forge, db: Db, { message }: Sending, own: Receipt): Promise<void> {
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
