import type { StateStamp } from "./outcome.ts";
import type { PullRef } from "./pull.ts";

export type RootLock = {
  /** Where the root's state lives. */
  location: string;
  holder: PullRef;
  /** Set if the holder is a drift issue, whose lock ends with its verification. */
  isRepair?: boolean | undefined;
  rootName: string;
  /**
   * `unsaved`: tofu could not write its state, and only the operator ends that.
   * `abandoned`: ended, with applied work that was never merged.
   */
  state: "held" | "unsaved" | "ended" | "abandoned";
  /** When it was last taken, used or ended. */
  changedAt: number;
  /** Orders that among the changes to all locks, whatever any clock says. */
  seq: number;
};

/** A state that an apply left on its own machine, and not in its backend. */
export type UnsavedState = Pick<RootLock, "location" | "rootName"> & {
  attemptId: string;
  runId: string;
  ref: PullRef;
  /** The backend's settings that `location` leaves out. */
  place: string;
  /** `possible`: none has turned up. `recovered` is the operator's word, and `superseded` the backend's. */
  state: "possible" | "unsaved" | "recovered" | "superseded";
  /** Set if it is only the last that tofu sent, which may be incomplete. */
  upload?: StateStamp;
};

export function isHeld(lock: RootLock | undefined): lock is RootLock & { state: "held" | "unsaved" } {
  return lock?.state === "held" || lock?.state === "unsaved";
}
