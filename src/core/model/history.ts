import type { Signal } from "../commands/signals.ts";
import type { ForgeTime, Person } from "./pull.ts";

/** How a PR stood at one time, from a webhook or from our own read. They may be stored in any order. */
export type PullSnapshot = {
  at: ForgeTime;
  head: string;
  baseBranch: string;
  /** Sorted, each as `KIND owner/repo#1`. */
  links: string[];
  /** Who put this head there, by a push or by opening the PR. */
  by?: Person;
  /** The head that the push replaced. */
  before?: string;
};

/** A comment or review as it was first written. Anyone with write access can change what GitHub lists later. */
export type OriginalComment = {
  source: "comment" | "review";
  id: number;
  by: string;
  at: ForgeTime;
  signals: Signal[];
  /** Of its body. */
  digest: string;
};
