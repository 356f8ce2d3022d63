import type { ApplyFlags } from "../../core/command-syntax/arguments.ts";
import type { RootSelector } from "../../core/model/command.ts";
import { earlierRoots } from "../../core/gates/root-order.ts";
import type { PullRecord, RootRecord } from "../../core/record/record.ts";
import { remedyFor } from "../../core/record/repair.ts";
import { remedyText } from "../../core/report/apply/next-step.ts";
import type { RunRoot } from "../../core/record/run.ts";
import type { Plan } from "../../core/plan/plan.ts";
import { isGreen, isPlanned, outstandingRoots, standingOf } from "../../core/record/standing.ts";
import { pickPools } from "../../core/stage/pick-pools.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { namedEntries } from "../pull/named-roots.ts";
import type { Job } from "../job.ts";
import { openPlan, readPlan } from "../vault.ts";
import type { PullContext } from "../pull/context.ts";

export type ApplyCommand = ({ roots: RootSelector[] } | { pools: string[] }) & ApplyFlags;

/** The roots that a command applies, in order. */
export async function selectForApply(job: Job, pr: PullContext, command: ApplyCommand): Promise<RunRoot[]> {
  const { record } = pr;
  const selectors = "roots" in command ? command.roots : [];
  const asked = selectors.length > 0 ? namedEntries(pr, selectors).filter(isOpen) : outstandingRoots(record);
  const entries = asked.filter((entry) => !isPutOff(entry, asked, record));
  if (entries.length === 0) throw nothingToApply(pr);

  const waiting = (entry: RootRecord, pools?: string[]): RunRoot => ({
    name: entry.root.name,
    outcome: "waiting",
    pools,
    drains: command.drains || pr.rules.config.pools.drain || undefined,
  });
  if (!("pools" in command)) {
    const putOff = asked.filter((entry) => !entries.includes(entry));
    return [
      ...withRootsBetween(entries, record).map((entry) => waiting(entry)),
      ...putOff.map(({ root }): RunRoot => ({ name: root.name, outcome: "skipped" })),
    ];
  }

  const hasPools = entries.filter((entry) => isPlanned(entry, record.head) && entry.plan?.pools.length);
  // Without a plan there are no pools to choose from, and the gates say what is missing.
  if (hasPools.length === 0 && entries.some((entry) => !isPlanned(entry, record.head))) {
    return entries.map((entry) => waiting(entry, command.pools));
  }
  const chosen = await poolsByRoot(job, hasPools, command.pools);
  return [...chosen].map(([entry, pools]) => waiting(entry, pools));

  function isOpen(entry: RootRecord): boolean {
    const standing = standingOf(entry, record.head);
    return !isGreen(standing) && standing !== "unproven";
  }
}

/** A root may fail to plan until those before it are applied. It is planned again then, and holds up those after it. */
function isPutOff(entry: RootRecord, asked: readonly RootRecord[], record: PullRecord): boolean {
  return [entry, ...earlierRoots(entry, record)].some(
    (one) =>
      standingOf(one, record.head) === "plan-failed" &&
      earlierRoots(one, record).some((earlier) => asked.includes(earlier)),
  );
}

/** A root with nothing to apply must be planned again after an earlier one, before a later one may go. */
function withRootsBetween(entries: readonly RootRecord[], record: PullRecord): RootRecord[] {
  const before = new Set(entries.flatMap((entry) => earlierRoots(entry, record)));
  const isBetween = (entry: RootRecord): boolean =>
    before.has(entry) &&
    ["unchanged", "verified"].includes(standingOf(entry, record.head)) &&
    earlierRoots(entry, record).some((earlier) => entries.includes(earlier));
  return record.roots.filter((entry) => entries.includes(entry) || isBetween(entry));
}

/** The names are looked up in all the plans at once, so that one which two roots share is noticed too. */
async function poolsByRoot(
  job: Job,
  entries: readonly RootRecord[],
  names: readonly string[],
): Promise<Map<RootRecord, string[]>> {
  const plans = new Map<RootRecord, Plan>();
  for (const entry of entries) {
    const saved = await readPlan(job, entry);
    if (!saved)
      throw new UserError(md`No plan for ${entry.root.name} is saved.`, { next: md`Comment ${"/plan"} first.` });
    plans.set(entry, openPlan(job, saved));
  }
  const [first] = plans.values();
  if (!first) throw new UserError(md`This plan changes no node pool.`, { next: md`Comment ${"/apply"} to apply it.` });
  if (names.length === 0) return new Map(entries.map((entry) => [entry, []]));

  const all = [...plans.values()];
  const together = {
    ...first,
    changes: all.flatMap(({ changes }) => changes),
    secrets: all.flatMap(({ secrets }) => secrets),
  };
  const isIn = (plan: Plan, name: string): boolean =>
    pickPools(job.clouds, together, [name]).some(({ change }) => plan.changes.includes(change));
  const chosen = [...plans].map(([entry, plan]) => [entry, names.filter((name) => isIn(plan, name))] as const);
  return new Map(chosen.filter(([, own]) => own.length > 0));
}

function nothingToApply({ record }: PullContext): UserError {
  const standings = record.roots.map((entry) => standingOf(entry, record.head));
  const unproven = record.roots[standings.indexOf("unproven")];
  if (unproven) {
    const next = remedyText({ root: unproven.root.name, head: record.head }, remedyFor(unproven));
    return new UserError(md`Nothing is left to apply, but the last verification did not pass.`, { next });
  }
  const next = standings.includes("unplanned")
    ? md`An opt-in root has to be planned by name first.`
    : md`Comment ${"/plan"} to look again.`;
  return new UserError(md`There is nothing to apply.`, { next });
}
