import { markGone, markShown, onShow } from "./succession.ts";
import type { PullRecord, RootRecord } from "./record.ts";
import { standingOf } from "./standing.ts";
import { z } from "zod";
import { isBlocking, type StepReport } from "../steps/steps.ts";
import { textSchema } from "../text/schema.ts";
import { type RootReport, rootReportSchema } from "../summary/schema.ts";
import { md, type Text } from "../text/text.ts";

export type Showing = {
  /** The plans that were just made, by root. */
  reports: ReadonlyMap<string, RootReport>;
  opening: Text[];
  /** `edit` changes the comment that stands, `post` makes a new one, and `if-news` does so if a plan differs. */
  how: "edit" | "post" | "if-news";
  runId: string;
  /** Unique, and names this revision of the comment. */
  revision: string;
};

/** What the latest plan comment shows. `gates` are its last lines as they last stood, for the run page. */
export const shownReportsSchema = z.object({
  opening: z.array(textSchema),
  reports: z.array(rootReportSchema),
  gates: textSchema.optional(),
});
export type ShownReports = z.infer<typeof shownReportsSchema>;

export type Shown = { record: PullRecord; shown: ShownReports | undefined };

/** Decides what the plan comment shows, and so which plans can be approved from now on. */
export function showPlans({ record, shown: last }: Shown, showing: Showing): Shown {
  const { reports: fresh, opening, how, runId, revision } = showing;
  const lastReports = new Map(last?.reports.map((report) => [report.name, report]));
  const hasNews = (entry: RootRecord): boolean => {
    const report = fresh.get(entry.root.name);
    return report !== undefined && isNews(entry, report, lastReports.get(entry.root.name));
  };
  const isEdit = how === "edit" || (how === "if-news" && !record.roots.some(hasNews));
  const keptKey = isEdit ? record.comment?.key : undefined;

  const reports: RootReport[] = [];
  const roots = record.roots.map((entry) => {
    if (entry.unplannable) return entry;
    const before = lastReports.get(entry.root.name);
    // What was approved and applied stays on the PR, and is not edited into "no changes".
    const kept = keptKey !== undefined && entry.applied && !hasNews(entry) ? before : undefined;
    const report = kept ?? fresh.get(entry.root.name) ?? carriedOver(entry, before, record.head);
    reports.push(report);
    if (showsPlanOf(report, entry)) return markShown(entry, revision, strandedIn(report));
    return kept ? entry : markGone(entry, revision);
  });
  return {
    record: { ...record, roots, comment: { key: keptKey ?? revision, revision, runId } },
    shown: { opening, reports },
  };
}

function isNews(entry: RootRecord, report: RootReport, before: RootReport | undefined): boolean {
  const { plan, shown, applied } = entry;
  // A preview has no id.
  if (report.state !== "planned" || before?.state !== "planned" || !report.planId || !before.planId)
    return JSON.stringify(report) !== JSON.stringify(before);
  if (blockingNames(report.steps) !== blockingNames(before.steps)) return true;
  const isNewlyStranded = strandedIn(report)?.some((digest) => !shown.at(-1)?.stranded?.includes(digest)) ?? false;
  if (plan?.hasChanges && !plan.lockedBy) return !onShow(entry) || isNewlyStranded;
  // "No changes" has another id under a root lock.
  if (!report.summary.hasChanges && !before.summary.hasChanges && report.notes.length === 0) return false;
  return report.planId !== before.planId && !(applied && !plan?.hasChanges);
}

function blockingNames(steps: readonly StepReport[] = []): string {
  return steps.flatMap((step) => (isBlocking(step) ? step.name : [])).join();
}

function strandedIn(report: RootReport): string[] | undefined {
  return report.state === "planned" ? report.summary.workloads?.digests : undefined;
}

function carriedOver(entry: RootRecord, before: RootReport | undefined, head: string): RootReport {
  const { name } = entry.root;
  const isCurrent = entry.lastPlanTry?.head === head;
  if (isCurrent && before && stillHolds(before, entry)) return before;
  if (standingOf(entry, head) === "verified")
    return { name, state: "skipped", reason: md`Applied and verified. Nothing is left to apply.`, isApplied: true };
  const state = isCurrent ? md`Planned again after its apply.` : md`Not planned at this commit.`;
  return { name, state: "skipped", reason: md`${state} Comment ${`/plan ${name}`} to see its plan.` };
}

function stillHolds(report: RootReport, entry: RootRecord): boolean {
  if (report.state === "skipped") return !entry.applied || entry.obstacle !== undefined;
  return report.state === "failed" || !report.planId || showsPlanOf(report, entry);
}

function showsPlanOf(report: RootReport, { plan }: RootRecord): boolean {
  return report.state === "planned" && report.planId === plan?.fingerprint.id;
}
