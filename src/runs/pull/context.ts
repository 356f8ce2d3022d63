import type { ApprovalFacts } from "../../core/approval/judge.ts";
import type { ReviewAction } from "../../core/approval/review-actions.ts";
import type { GateFacts } from "../../core/gates/gate.ts";
import { tickedRoots } from "../../core/links/ticked.ts";
import type { OriginalComment } from "../../core/model/history.ts";
import type { Pull } from "../../core/model/pull.ts";
import type { PullChange } from "../../core/record/reconcile.ts";
import type { PullRecord } from "../../core/record/record.ts";
import type { ShownReports } from "../../core/record/showing.ts";
import type { Discovery } from "../../core/roots/discovery.ts";
import type { Text } from "../../core/text/text.ts";
import type { RepoRules } from "../rules.ts";

/** A PR as it stands now, and what leadline knows of it. */
export type PullContext = {
  pull: Pull;
  rules: RepoRules;
  /** The PR merged into today's base, or that base's tip once it is merged. */
  tree: string;
  before: Discovery;
  after: Discovery;
  base: string;
  /** What the PR's own diff is measured from. */
  diffBase: string;
  diff: Record<string, string>;
  paths: string[];
  /** Every path before and after. */
  files: string[];
  /** Whether its base branch is one that leadline handles. */
  isManaged: boolean;
  /** Set if it does not merge. `tree` is then its head. */
  conflict?: Text;
  /** The config files that it changes. */
  configPaths: string[];
  /** What it would break in the config or an OWNERS file. */
  badEdits: Text[];
  /** Brought up to date, and not stored yet. */
  record: PullRecord;
  stored: PullRecord | undefined;
  shown: ShownReports | undefined;
  /** Set once they are in hand, so that they are not asked for twice. */
  facts?: PullFacts;
};

/** What the forge and git say of a PR. It can be read for any, and not only for the run's own. */
export type PullTrees = Omit<PullContext, "record" | "stored" | "shown">;

/** A tree that can be planned, and the rules that go with it. */
export type Source = Pick<PullContext, "rules" | "tree" | "before" | "after">;

/** What the forge says around a PR. None of it depends on a plan, so it can be read while tofu runs. */
export type PullFacts = Pick<GateFacts, "holders" | "links" | "leaders"> & {
  approval: ApprovalFacts;
  acts: ReviewAction[];
  /** What someone else has done to the latest plan comment. */
  planComment: "intact" | "edited" | "deleted";
  /** First words that no webhook has told of. They are to be stored, or an edit could undo a withdrawal. */
  unseen: OriginalComment[];
  /** The people who were found to be trusted along the way. */
  cancellers: string[];
};

/** Why nothing of this PR can be planned. */
export function stoppersOf({ rules, conflict }: Pick<PullContext, "rules" | "conflict">): Text[] {
  return [rules.configError, conflict].filter((problem) => problem !== undefined);
}

export function changeOf({
  pull,
  before,
  after,
  paths,
}: Pick<PullContext, "pull" | "before" | "after" | "paths">): PullChange {
  const ticked = pull.repairs === undefined ? tickedRoots(pull.body) : [pull.repairs];
  return { head: pull.head, before, after, changedPaths: paths, ticked };
}
