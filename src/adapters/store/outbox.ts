import { type Message, messageSchema } from "../../core/model/message.ts";
import { noCommit, type PullRef, type Status } from "../../core/model/pull.ts";
import { digestOf } from "../../core/text/digest.ts";
import { nowMs } from "./clock.ts";
import { readIfAny, storedAs } from "./documents.ts";
import { addedColumnsOf, columnsOf, type PullColumns } from "./repos.ts";
import type { Db } from "./schema.ts";

export const messageDocument = storedAs("message", messageSchema);

/** Skips a message that would change nothing, so callers can simply say how things should stand. */
export async function addMessage(tx: Db, message: Message): Promise<void> {
  if (message.op === "status" && message.sha === noCommit) return;
  const { ref, ...content } = message;
  const key = await addedColumnsOf(tx, ref);
  const slot = slotOf(message);
  const revision = message.op === "comment" ? (message.revision ?? null) : null;
  const digest = digestOf(message.op === "comment" ? message.text : JSON.stringify(message));
  // A status belongs to its commit, whichever PR it was set for.
  const scope = message.op === "status" ? { repo_id: key.repo_id } : key;
  const last = await inSlot(tx, scope, slot).select(["digest", "revision"]).executeTakeFirst();
  const isSaid = last?.digest === digest && last.revision === revision;
  if (isSaid || (last && message.op === "comment" && message.isFinal)) return;

  // Progress that GitHub has not taken yet is out of date, and an outage would pile it up.
  if (message.op === "delete" || (message.op === "comment" && message.kind === "progress")) {
    await tx
      .deleteFrom("messages")
      .where((where) => where.and({ ...key, slot: `comment ${message.key}` }))
      .where((where) => where.and({ state: "waiting", tries: 0 }))
      .where(
        "seq",
        ">",
        inSlot(tx, key, `comment ${message.key}`)
          .clearOrderBy()
          .select(({ fn }) => fn.min("seq").as("seq")),
      )
      .execute();
  }
  await tx
    .insertInto("messages")
    .values({
      ...key,
      lane: laneOf(message, key),
      slot,
      digest,
      revision,
      message_json: messageDocument.write(content),
      state: "waiting",
      tries: 0,
      not_before: 0,
      created_at: nowMs,
    })
    .execute();
}

/** The last that this PR has set on that commit, sent or not. */
export async function lastStatus(
  db: Db,
  ref: PullRef,
  sha: string,
  context: Status["context"],
): Promise<Status | undefined> {
  const slot = statusSlot(sha, context);
  const last = await inSlot(db, await columnsOf(db, ref), slot)
    .select("message_json")
    .executeTakeFirst();
  const message = readIfAny(messageDocument, last?.message_json);
  return message?.op === "status" ? message.status : undefined;
}

/** Has the commit's last status sent again, since an older one may have reached GitHub after it. */
export async function repeatStatus(tx: Db, message: Message & { op: "status" }): Promise<void> {
  const { repo_id } = await columnsOf(tx, message.ref);
  const last = inSlot(tx, { repo_id }, slotOf(message)).select("seq").limit(1);
  await tx
    .updateTable("messages")
    .set({ state: "waiting" })
    .where("seq", "=", last)
    .where("state", "=", "sent")
    .execute();
}

export async function hasUnsentStatuses(db: Db, ref: PullRef): Promise<boolean> {
  const key = await columnsOf(db, ref);
  const unsent = db.selectFrom("messages").select("seq").where("state", "in", ["waiting", "sending"]);
  const own = unsent.where((where) => where.and(key)).where("slot", "like", "status %");
  return (await own.executeTakeFirst()) !== undefined;
}

function statusSlot(sha: string, context: Status["context"]): string {
  return `status ${sha} ${context}`;
}

function inSlot(db: Db, key: Partial<PullColumns>, slot: string) {
  return db
    .selectFrom("messages")
    .where((where) => where.and({ ...key, slot }))
    .where("state", "!=", "dropped")
    .orderBy("seq", "desc");
}

/** Each lane is sent in order, and one that GitHub keeps refusing holds up no other. */
function laneOf(message: Message, { repo_id, pull }: PullColumns): string {
  if (message.op === "react") return slotOf(message);
  return `${repo_id}#${pull} ${message.op === "status" ? "statuses" : "comments"}`;
}

function slotOf(message: Message): string {
  switch (message.op) {
    case "status":
      return statusSlot(message.sha, message.status.context);
    case "react":
      return `react ${message.commentId}`;
    default:
      return `${message.op} ${message.key}`;
  }
}
