import { z } from "zod";
import { strings, textSchema } from "../text/schema.ts";
import { personSchema } from "./pull.ts";

/** How a PR stood at one time by the forge's clock, from a webhook or our own read. They may be stored in any order. */
export const pullSnapshotSchema = z.object({
  at: z.number(),
  head: z.string(),
  baseBranch: z.string(),
  /** Sorted, each as `KIND owner/repo#1`. */
  links: strings,
  /** Who put this head there, by a push or by opening the PR. */
  by: personSchema.optional(),
  /** The head that the push replaced. */
  before: z.string().optional(),
});
export type PullSnapshot = z.infer<typeof pullSnapshotSchema>;

const signalSchema = z.discriminatedUnion("name", [
  /** `planIds` are in lower case, and each may be a prefix of 8 or more digits. None means whatever is shown. */
  z.object({ name: z.literal("approve"), planIds: strings, followUps: z.boolean().optional() }),
  /** Looks like an approval and is not one. It neither gives nor withdraws anything. */
  z.object({
    name: z.literal("inexact-approve"),
    reason: textSchema,
    next: textSchema,
    /** It is `/approve follow-ups`, with these plan ids, and so an approval where the config allows that. */
    followUps: strings.optional(),
  }),
  /** `inexact-unhold` ends no hold here, though it may end Prow's. */
  z.object({ name: z.enum(["withdraw", "hold", "unhold", "inexact-unhold"]) }),
]);
export type Signal = z.infer<typeof signalSchema>;

/** A comment or review as it was first written. Anyone with write access can change what the forge lists later. */
export const originalCommentSchema = z.object({
  source: z.enum(["comment", "review", "line"]),
  id: z.number(),
  by: z.string(),
  at: z.number(),
  signals: z.array(signalSchema),
  /** Of its body. */
  digest: z.string(),
  /** What a review was of. */
  commit: z.string().optional(),
});
export type OriginalComment = z.infer<typeof originalCommentSchema>;

/** A comment was edited: a person's by anyone, or one of ours by someone else. */
export const tamperingSchema = z.object({ commentId: z.number(), by: z.string(), at: z.number() });

export type History = {
  snapshots: PullSnapshot[];
  originals: OriginalComment[];
  tamperings: z.infer<typeof tamperingSchema>[];
};
