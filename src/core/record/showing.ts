import { markShown } from "../approval/succession.ts";
import type { PullRecord, RootRecord } from "../model/record.ts";
import type { RootReport } from "../report/plan/schema.ts";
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

/** Decides what the plan comment shows, and so which plans can be approved from now on. */
export function showPlans(record: PullRecord, showing: Showing): PullRecord {
  const { reports: fresh, opening, how, runId, revision } = showing;
  const last = record.comment;
  const lastReports = new Map(last?.reports.map((report) => [report.name, report]));
  const hasNews = record.roots.some((entry) => {
    const report = fresh.get(entry.root.name);
    return report && isNews(entry, report, lastReports.get(entry.root.name));
  });
  const keptKey = how === "edit" || (how === "if-news" && !hasNews) ? last?.key : undefined;

  const shown = record.roots.map((entry) => {
    if (entry.unplannable) return { entry };
    const [made, before] = [fresh.get(entry.root.name), lastReports.get(entry.root.name)];
    // What was approved and applied stays on the PR, and is not edited into "no changes".
    const isHistory = keptKey !== undefined && before && entry.applied && !(made && isNews(entry, made, before));
    const report = isHistory ? before : (made ?? carriedOver(entry, before, record.head));
    return { report, entry: showsPlanOf(report, entry) ? markShown(entry, revision) : entry };
  });
  return {
    ...record,
    roots: shown.map(({ entry }) => entry),
    comment: {
      key: keptKey ?? revision,
      revision,
      runId,
      opening,
      reports: shown.flatMap(({ report }) => report ?? []),
    },
  };
}

function isNews({ plan, shown, applied }: RootRecord, report: RootReport, before: RootReport | undefined): boolean {
  if (report.state !== "planned" || before?.state !== "planned")
    return JSON.stringify(report) !== JSON.stringify(before);
  if (plan?.hasChanges && !plan.lockedBy) return shown.length === 0;
  return report.planId !== before.planId && !(applied && !plan?.hasChanges);
}

function carriedOver(entry: RootRecord, before: RootReport | undefined, head: string): RootReport {
  const { name } = entry.root;
  const isCurrent = entry.tried?.head === head;
  if (isCurrent && before && (before.state !== "planned" || showsPlanOf(before, entry))) return before;
  const state = isCurrent ? md`Planned again after its apply.` : md`Not planned at this commit.`;
  return { name, state: "skipped", reason: md`${state} Comment ${`/plan ${name}`} to see its plan.` };
}

function showsPlanOf(report: RootReport, { plan }: RootRecord): boolean {
  return report.state === "planned" && report.planId === plan?.fingerprint.id;
}
