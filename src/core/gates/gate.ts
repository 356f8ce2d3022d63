import type { RootApproval } from "../approval/judge.ts";
import type { RepoConfig } from "../config/repo-config.ts";
import type { Link } from "../links/links.ts";
import type { RootLock } from "../model/lock.ts";
import type { Pull, PullRef } from "../model/pull.ts";
import type { PullRecord, RootRecord } from "../record/record.ts";
import type { WaitingApply } from "../record/run.ts";
import type { Text } from "../text/text.ts";

/** Facts in, verdicts out. A gate that has nothing to say gives none. */
export type Gate = (facts: GateFacts) => Verdict[];

/** A `warning` shows and does not block. Not knowing blocks. */
export type Verdict = { state: "met" | "warning"; note: Text } | Blocker;
/** `canWait`: it can clear while the plan and the diff stay as they are. */
export type Blocker = { state: "unmet" | "unknown"; reason: Text; next: Text; canWait?: boolean };

/** A `--when-ready`, and what it still waits for. */
export type Waiting = { wait: WaitingApply; blockers: readonly Blocker[] };

export type GateFacts = {
  pull: Pull;
  config: RepoConfig;
  record: PullRecord;
  /** The roots that are to be applied. */
  roots: readonly RootRecord[];
  approvals: readonly RootApproval[];
  holders: readonly string[];
  /** By state location. */
  locks: ReadonlyMap<string, RootLock>;
  links: readonly LinkedPull[];
  linkProblems: readonly Text[];
  /** The PRs that name this one as their companion. */
  leaders: readonly Leader[];
};

/** `isHidden`: it is private and this PR is public, so nothing of it may show. */
export type LinkedPull = Link & {
  isHidden: boolean;
  /** `unapplied` is merged, but not applied and verified. */
  state: "unreadable" | "abandoned" | "draft" | "open" | "unapplied" | "done";
  isApproved: boolean;
  /** Whether the App is installed there. Without it, nobody's access is known and no status can be set. */
  isInstalled: boolean;
  /** The link puts it both before and after this PR. `mutual`: each calls the other its companion. */
  cycle?: "mutual" | "cycle";
};

export type Leader = { ref: PullRef; isHidden: boolean; state: "open" | "unapplied" | "done" };
