import type { Verification } from "../checks/verification.ts";
import type { Fingerprint } from "../fingerprint/fingerprint.ts";
import type { Link } from "../links/links.ts";
import type { Counts } from "../plan/plan.ts";
import type { RootReport } from "../report/plan/schema.ts";
import type { Cause } from "../roots/unplannable.ts";
import type { Text } from "../text/text.ts";
import type { Pull, PullRef } from "./pull.ts";
import type { Root } from "./root.ts";
import type { Ask } from "./command.ts";

/** What leadline knows of one PR. Only that PR's own runs write it, one at a time. */
export type PullRecord = {
  ref: PullRef;
  state: Pull["state"];
  baseBranch: string;
  /** Whether that branch is one that leadline handles. */
  isManaged: boolean;
  head: string;
  base: string;
  /** A head whose automatic plan someone cancelled. */
  cancelledHead?: string;
  paths: string[];
  /** The links that other PRs must heed, which a stranger's description cannot add to. */
  links: Link[];
  roots: RootRecord[];
  /** Changed HCL that reaches no root. */
  unreached: string[];
  /** What keeps the whole PR from going on, such as a merge conflict. */
  problems: Text[];
  /** Where the config does not fit the PR's files, which blocks nothing. */
  warnings: Text[];
  comment?: PlanComment;
  /** The gates and the next step as they last stood, for the run page. */
  gates?: Text;
  /** Whether it ever had to wait as a companion, so that its status must be cleared. */
  hasWaited: boolean;
  /** Whether it waits as a companion now. */
  isWaiting?: boolean;
};

export type RootRecord = {
  root: Root;
  /** The changed paths that reach it. */
  paths: string[];
  /** Why it cannot be planned at all. */
  obstacle?: Text;
  /** Set if this is no root, but infrastructure that leadline cannot plan. Only a waiver turns it green. */
  unplannable?: Cause;
  isDeleted: boolean;
  /** Whether it is planned without being named. */
  isAutomatic: boolean;
  /** The head for which someone named it although the change does not reach it. */
  namedAt?: string;
  tried?: PlanTry;
  /** The last plan that worked. */
  plan?: PlanRecord;
  /** The posted plans whose approval holds for `plan`, oldest first. */
  shown: ShownPlan[];
  /** Why an approval of what was posted before does not hold for `plan`. It follows "does not count:". */
  lapse?: Text;
  applied?: Applied;
  waivers: Waiver[];
  isWaived: boolean;
};

/** The last try at a plan. */
export type PlanTry = {
  head: string;
  base: string;
  at: number;
  hasFailed: boolean;
  /** It failed through a fault of leadline or its machine, which no push can mend. */
  isOurFault?: boolean;
  /** Something that it was made from has changed since. */
  isOutdated: boolean;
  stateLocation?: string;
};

export type PlanRecord = {
  fingerprint: Fingerprint;
  /** The git tree that was planned: the PR merged into its base. */
  tree: string;
  hasChanges: boolean;
  counts: Counts;
  /** What `/apply-pool` can be given. */
  pools: string[];
  writesAuthoritativeAccess: boolean;
  /** Absent for local state. */
  stateLocation?: string;
  /** The PR that held the root lock when this was planned. */
  lockedBy?: PullRef;
  /** Kept for verification, which outlasts the saved plan. */
  lockFile: string;
  policies?: PolicyResult;
};

export type PolicyResult =
  { state: "checked"; deny: string[]; warn: string[] } | { state: "failed"; reason: Text; isOurFault?: boolean };

export type ShownPlan = { fingerprint: Fingerprint; revision: string; wasApplied: boolean };

export type Applied = {
  head: string;
  /** `running` until its verification is stored. */
  outcome: Verification["outcome"] | "running";
  headline: string;
  planId: string;
  /** The run that last applied or verified it. */
  runId: string;
  isUnlocked: boolean;
  /** The state lock that a dead run of ours left behind. */
  stateLockId?: string;
};

export type Waiver = { ask: Ask; head: string; reason: string };

/** The latest plan comment, above its gates. */
export type PlanComment = { key: string; revision: string; runId: string; opening: Text[]; reports: RootReport[] };

/** What its root lock is keyed by. A plan that failed knows that too, once init has worked. */
export function locationOf({ plan, tried }: RootRecord): string | undefined {
  return plan?.stateLocation ?? tried?.stateLocation;
}

export function stateLocations({ roots }: PullRecord): string[] {
  return [...new Set(roots.flatMap((entry) => locationOf(entry) ?? []))];
}

export function withRoot(record: PullRecord, changed: RootRecord): PullRecord {
  return { ...record, roots: record.roots.map((entry) => (entry.root.name === changed.root.name ? changed : entry)) };
}

export function rootNamed(record: PullRecord, name: string): RootRecord {
  const entry = record.roots.find(({ root }) => root.name === name);
  if (!entry) throw new Error(`The PR's record has no root ${name}.`);
  return entry;
}

/** As comments show it and `/approve` takes it. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

export function shortSha(commit: string): string {
  return commit.slice(0, 7);
}
