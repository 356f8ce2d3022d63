import type { RepoConfig } from "../config/repo-config.ts";
import type { Blocker, Leader, Waiting } from "../gates/gate.ts";
import { leaderText } from "../gates/leaders.ts";
import { pullText, type Status } from "../model/pull.ts";
import { applyAdvice } from "../record/apply-advice.ts";
import type { PullRecord, RootRecord } from "../record/record.ts";
import { hasPassed, isDone, isMergeable, type Standing, standingOf } from "../record/standing.ts";
import { isBlocking } from "../steps/steps.ts";
import { counted, join, md, series, type Text } from "../text/text.ts";

type Said = [Status["state"], Text];

export function planStatus(record: PullRecord, config: RepoConfig): Status {
  return toStatus("leadline/plan", planState(record, config));
}

/** What can keep `leadline/apply` pending on a PR whose own work is done. */
export type Others = {
  leaders: readonly Leader[];
  /** The open PRs that have the same head, and so the same statuses. */
  twins: readonly PullRecord[];
  waiting?: readonly Waiting[];
};

export function applyStatus(
  record: PullRecord,
  config: RepoConfig,
  blockers: readonly Blocker[],
  { leaders, twins, waiting: [waiting] = [] }: Others = { leaders: [], twins: [] },
): Status {
  const own = applyState(record, config, blockers);
  if (own[0] !== "success" && waiting) return toStatus("leadline/apply", waitingState(waiting, own));
  if (own[0] !== "success") return toStatus("leadline/apply", own);
  const companion = companionStatus(leaders);
  if (companion.state === "pending" && record.state === "open") return { ...companion, context: "leadline/apply" };
  const twin = twins.find((other) => other.isManaged && !isMergeable(other));
  const shared = twin && md`This commit is also the head of ${pullText(twin.ref)}, which is not done: push another`;
  return toStatus("leadline/apply", shared ? ["pending", shared] : own);
}

export function companionStatus(leaders: readonly Leader[]): Status {
  const waitedFor = leaders.filter(({ state }) => state !== "done").map(leaderText);
  if (waitedFor.length > 0) {
    const text = md`Waits for ${series(waitedFor, { max: 2 })} to be applied, verified and merged`;
    return toStatus("leadline/companion", ["pending", text]);
  }
  const done = md`${series(leaders.map(leaderText), { max: 2 })}: applied, verified and merged`;
  return toStatus("leadline/companion", ["success", leaders.length > 0 ? done : md`No PR has to go first`]);
}

/** Never green: a status belongs to the commit, which may also be the head of a PR that leadline does handle. */
export function leftAloneStatuses({ baseBranch }: PullRecord): Status[] {
  const text = md`leadline leaves PRs into ${baseBranch} alone; the next push clears this`;
  return [toStatus("leadline/plan", ["pending", text]), toStatus("leadline/apply", ["pending", text])];
}

export function toStatus(context: Status["context"], [state, text]: Said): Status {
  return { context, state, description: text.plain.replaceAll("`", "").replace(/\s+/g, " ") };
}

/** Such as "someone in OWNERS or with write access". */
export function trustedText({ trusted }: RepoConfig): Text {
  const ways = [
    md`in OWNERS`,
    ...(trusted.writers ? [md`with write access`] : []),
    ...(trusted.org_members ? [md`in the organisation`] : []),
    ...(trusted.teams.length > 0 ? [md`in a trusted team`] : []),
  ];
  return md`someone ${series(ways, { word: "or" })}`;
}

function planState(record: PullRecord, config: RepoConfig): Said {
  const [problem] = record.problems;
  if (problem) return ["failure", problem];
  const previews = standing(record, "plan-failed").filter(({ lastPlanTry }) => lastPlanTry?.isPreview);
  const failed = standing(record, "plan-failed", "blocked").filter(
    (entry) => !entry.isDeleted && !previews.includes(entry),
  );
  const broken = failed.filter(({ obstacle, lastPlanTry }) => obstacle !== undefined || !lastPlanTry?.isOurFault);
  if (broken.length > 0) return ["failure", md`Could not plan ${names(broken)}`];
  if (failed.length > 0) return ["error", md`leadline failed while planning ${names(failed)}: comment /plan`];
  for (const { root, plan } of standing(record, "unapplied", "step-failed")) {
    const step = plan?.steps?.results.find(isBlocking);
    if (step) return ["failure", md`The step ${step.name} did not pass in ${root.name}`];
  }
  const unplanned = standing(record, "unplanned");
  if (unplanned.some(({ root }) => !root.isOptIn)) return ["pending", notPlanned(config)];
  const [unplannable] = standing(record, "unplannable");
  if (unplannable?.obstacle) return ["pending", unplannable.obstacle];

  const deleted = record.roots.filter(({ isDeleted }) => isDeleted);
  const notes = [
    totals(record),
    ...(previews.length > 0 ? [md`only a preview: ${names(previews)}`] : []),
    ...(unplanned.length > 0 ? [md`not planned (opt-in): ${names(unplanned)}`] : []),
    ...(deleted.length > 0 ? [md`deleted: ${names(deleted)}`] : []),
    ...(record.unreached.length > 0 ? [md`no root uses ${series(record.unreached, { max: 2 })}`] : []),
  ];
  return ["success", join(notes, "; ")];
}

function applyState(record: PullRecord, config: RepoConfig, [blocker]: readonly Blocker[]): Said {
  const waived = standing(record, "waived");
  if (isDone(record)) {
    if (waived.length > 0) return ["success", md`Done, with ${names(waived)} waived`];
    if (standing(record, "verified").length > 0) return ["success", md`Applied and verified`];
    return ["success", record.roots.length > 0 ? md`Nothing to apply` : md`No root is affected`];
  }
  const broken = [
    ...standing(record, "unproven"),
    ...standing(record, "unapplied").filter((entry) => entry.applied?.head === record.head && !hasPassed(entry)),
  ];
  const [first] = broken;
  if (first?.applied) return ["failure", md`${first.root.name}: ${first.applied.headline}`];
  const [problem] = record.problems;
  if (problem) return ["pending", problem];
  if (standing(record, "unplanned").some(({ root }) => !root.isOptIn)) return ["pending", notPlanned(config)];

  const ready = standing(record, "unapplied", "unlocked");
  if (!blocker && ready.length > 0) return ["pending", md`Ready: comment ${applyAdvice(ready, config.pools.drain)}`];
  const optIn = standing(record, "unplanned");
  return ["pending", blocker?.reason ?? md`Opt-in, and not planned yet: comment /plan ${names(optIn)}`];
}

/** A failure stays one until the next apply begins. */
function waitingState({ wait, blockers: [blocker] }: Waiting, [state, text]: Said): Said {
  const apply = md`An apply by ${wait.ask.by.login}`;
  if (!blocker) return state === "pending" ? [state, md`${apply} is starting`] : [state, text];
  return [state, md`${apply} is waiting: ${state === "pending" ? blocker.reason : text}`];
}

function totals({ roots, head }: PullRecord): Text {
  if (roots.length === 0) return md`No root is affected`;
  const plans = roots.flatMap(({ plan, lastPlanTry }) =>
    plan && lastPlanTry?.head === head && !lastPlanTry.isPreview ? [plan] : [],
  );
  if (plans.length === 0) return md`No plan`;
  if (!plans.some(({ hasChanges, changesNothing }) => hasChanges && !changesNothing)) {
    return roots.some(({ applied }) => applied) ? md`Applied; no changes are left` : md`No changes`;
  }
  const sum = (kind: "add" | "change" | "destroy"): number =>
    plans.reduce((all, plan) => all + (plan.changesNothing ? 0 : plan.counts[kind]), 0);
  const counts = md`${sum("add")} to add, ${sum("change")} to change, ${sum("destroy")} to destroy`;
  return plans.length > 1 ? md`${counts} in ${counted(plans.length, "root")}` : counts;
}

function notPlanned(config: RepoConfig): Text {
  return md`Not planned yet: ${trustedText(config)} can comment /plan`;
}

function standing(record: PullRecord, ...wanted: Standing[]): RootRecord[] {
  return record.roots.filter((entry) => wanted.includes(standingOf(entry, record.head)));
}

function names(entries: readonly RootRecord[]): Text {
  return series(
    entries.map(({ root }) => root.name),
    { max: 3 },
  );
}
