import { isGreen } from "../../core/checks/verification.ts";
import type { PullRecord } from "../../core/record/record.ts";
import { type Run, type RunRoot, runKind } from "../../core/record/run.ts";
import type { Text } from "../../core/text/text.ts";
import type { ShownReports } from "../../core/record/showing.ts";

export type RunFacts = {
  run: Run;
  record: PullRecord | undefined;
  shown: ShownReports | undefined;
  /** The run that makes tofu's own text of the chosen root's plan. */
  textRun?: Run | undefined;
  github: string;
  nowMs: number;
};

/** All that a page may show of a run. What it leaves out, such as the attempt, cannot reach the page. */
export type RunView = Pick<Run, "ref" | "state" | "createdAt" | "startedAt" | "finishedAt" | "head"> & {
  kind: string;
  asker: string | undefined;
  status: string;
  roots: RunRoot[];
  /** What is said before the plans, such as whose work they would undo. */
  opening: Text[];
  /** The gates, or why the run did nothing. `isCurrent` if they still follow the PR. */
  remarks: { text: Text; isCurrent: boolean } | undefined;
  isSuperseded: boolean;
};

export function viewOf(facts: RunFacts): RunView {
  const { run, record, shown } = facts;
  const { ref, state, createdAt, startedAt, finishedAt, head, request } = run;
  const kind = runKind(request);
  const isLatestPlan = record?.comment?.runId === run.id;
  const isPlan = kind === "plan" || kind === "sync";
  const gates = isLatestPlan && isPlan ? shown?.gates : undefined;
  const remarks = gates ?? run.remarks;
  const roots = rootsOf(facts);
  return {
    ref,
    state,
    createdAt,
    startedAt,
    finishedAt,
    head: record?.repair ? record.head : head,
    kind: kind === "sync" ? "plan" : kind,
    asker: request.kind === "command" ? request.ask.by.login : undefined,
    status: state === "done" ? (run.outcome ?? state) : state,
    roots,
    opening: isLatestPlan ? (shown?.opening ?? []) : [],
    remarks: remarks?.markdown ? { text: remarks, isCurrent: gates !== undefined } : undefined,
    isSuperseded: isPlan && state === "done" && roots.length > 0 && record?.comment !== undefined && !isLatestPlan,
  };
}

/** The root that was asked for, or else the one that most needs a look. */
export function chosenRoot({ roots }: RunView, name: string | null): RunRoot | undefined {
  return (
    roots.find((root) => root.name === name) ??
    roots.find(isUnderWay) ??
    roots.find(({ verification, outcome }) => (verification ? !isGreen(verification.outcome) : outcome === "failed")) ??
    roots.find(({ report }) => report?.state === "planned" && report.summary.hasChanges) ??
    roots[0]
  );
}

function isUnderWay({ outcome }: RunRoot): boolean {
  return outcome === "applying" || outcome === "verifying";
}

function rootsOf({ run, record, shown }: RunFacts): RunRoot[] {
  const reports = shown?.reports ?? [];
  const isLatestPlan = record?.comment?.runId === run.id;
  const own = run.roots.map((stored): RunRoot => {
    const root = withAttempt(stored, run);
    const posted = reports.find(
      (report) => report.name === root.name && report.state === "planned" && report.planId === root.planId,
    );
    // The comment follows the PR's companions, and its page shows the same.
    return { ...root, report: (isLatestPlan ? posted : undefined) ?? root.report ?? posted };
  });
  if (!isLatestPlan) return own;

  // The plan comment sends its readers here for all of its roots, also those that an earlier run planned.
  const carried = reports.filter(({ name }) => !own.some((root) => root.name === name));
  return [
    ...own,
    ...carried.map((report) => ({
      name: report.name ?? ".",
      outcome: report.state,
      planId: report.state === "planned" ? report.planId : undefined,
      report,
    })),
  ];
}

function withAttempt(root: RunRoot, { attempt, progress, state }: Run): RunRoot {
  if (attempt?.rootName !== root.name) return root;
  const outcome = state === "done" ? "unverified" : attempt.outcome ? "verifying" : "applying";
  const { planId, approvers, followUp } = attempt;
  return { ...root, outcome, planId, approvers, followUp, timeline: progress };
}
