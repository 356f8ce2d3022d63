import type { CommentKind } from "../text/marker.ts";
import type { Text } from "../text/text.ts";
import type { ForgeTime, PullRef, Status } from "./pull.ts";

/** A write to GitHub. It is stored with the decision behind it, and sent until GitHub takes it. */
export type Message = { ref: PullRef } & (
  | CommentMessage
  | { op: "delete" | "collapse"; key: string }
  | { op: "status"; sha: string; status: Status }
  | { op: "react"; commentId: number }
);

/** The first message with a key posts the comment, and later ones edit it. */
export type CommentMessage = {
  op: "comment";
  key: string;
  kind: CommentKind;
  text: Text["markdown"];
  /** Names what a plan comment shows above its gates, so that we can tell later when that was first to be seen. */
  revision?: string;
  /** Said at most once, however its words would differ later. */
  isFinal?: boolean;
};

/** When something appeared on a PR. A new comment's id orders it among others of the same second. */
export type Moment = { at: ForgeTime; commentId?: number };
