import { z } from "zod";
import { type PullRef, statusSchema } from "./pull.ts";

/** The first message with a key posts the comment, and later ones edit it. */
const commentSchema = z.object({
  op: z.literal("comment"),
  key: z.string(),
  kind: z.enum(["plan", "apply", "verify", "refusal", "error", "notice", "progress"]),
  /** Markdown. */
  text: z.string(),
  /** Names what a plan comment shows above its gates, so that we can tell later when that was first to be seen. */
  revision: z.string().optional(),
  /** Said at most once, however its words would differ later. */
  isFinal: z.boolean().optional(),
});
export type CommentMessage = z.infer<typeof commentSchema>;

/** A write to the forge. It is stored with the decision behind it, and sent until the forge takes it. */
export const messageSchema = z.discriminatedUnion("op", [
  commentSchema,
  z.object({ op: z.enum(["delete", "collapse"]), key: z.string() }),
  z.object({ op: z.literal("status"), sha: z.string(), status: statusSchema }),
  z.object({ op: z.literal("react"), commentId: z.number() }),
]);
export type Message = { ref: PullRef } & z.infer<typeof messageSchema>;

/** When something appeared on a PR. A new comment's id orders it among others of the same second. */
const momentSchema = z.object({ at: z.number(), commentId: z.number().optional() });
export type Moment = z.infer<typeof momentSchema>;

/** What the forge made of a comment message. */
export const receiptSchema = z.object({ commentId: z.number(), nodeId: z.string(), shown: momentSchema });
export type Receipt = z.infer<typeof receiptSchema>;
