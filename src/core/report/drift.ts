import type { Verification } from "../checks/verification.ts";
import type { RepoConfig } from "../config/repo-config.ts";
import { paragraphs } from "../text/blocks.ts";
import { digestOf } from "../text/digest.ts";
import { marker, markerAttribute } from "../text/marker.ts";
import { empty, md, series, type Text, visible } from "../text/text.ts";
import { evidence } from "./apply/evidence.ts";
import { planComment } from "../summary/comment.ts";
import type { RootReport } from "../summary/schema.ts";

/** The PRs that may have caused it, of which the report itself names none. */
export type Suspects = { abandoned?: number | undefined; mergedUnapplied: readonly number[] };

type Drifted = { name: string; report: RootReport; verification?: Verification; suspects: Suspects };

type Setting = { branch: string; isRepairable: boolean };

export function driftIssue(
  { name, report, verification, suspects }: Drifted,
  { branch, isRepairable }: Setting,
): { title: string; body: string } {
  const states = new Set(verification?.results.map(({ state }) => state));
  const hasChanges = report.state === "planned" && report.summary.hasChanges;
  const isUnchecked = !hasChanges && !states.has("failed");
  const opening = isUnchecked
    ? md`The check of ${branch} could not be completed, so any drift is unknown.`
    : hasChanges
      ? md`The cloud differs from ${branch}. This is what applying that branch would do.`
      : md`The cloud differs from ${branch} in a way that a plan does not show.`;
  const hasFindings = states.has("failed") || states.has("unknown");
  const restore = isRepairable
    ? md`comment ${"/plan"} here, get an ${"/approve"} from an owner other than yourself, then ${"/apply"}`
    : md`comment ${`/plan ${name}`} on a PR, then ${"/apply"}`;
  const footer = paragraphs([
    verification && hasFindings ? evidence(verification, 5) : empty,
    md`To keep what the cloud has, change the code. To restore the code's version, ${restore}. This issue closes itself once a check finds no drift.`,
  ]);
  const text = planComment({ roots: [report], opening: [opening, ...suspectLines(suspects)], footer });
  return {
    title: `${isUnchecked ? "Could not check for drift" : "Drift"} in ${visible(name).slice(0, 200)}`,
    body: `${marker("notice", { drift: digestOf(name) })}\n${text.markdown}`,
  };
}

function suspectLines({ abandoned, mergedUnapplied }: Suspects): Text[] {
  const merged = series(
    mergedUnapplied.map((pull) => md`#${pull}`),
    { max: 5 },
  );
  return [
    ...(abandoned === undefined ? [] : [md`**#${abandoned} was applied here,** and has not been merged.`]),
    ...(mergedUnapplied.length > 0 ? [md`**This was found when ${merged} merged unapplied.**`] : []),
  ];
}

/** Whether drift is looked for at all. */
export function isDriftChecked({ drift }: RepoConfig): boolean {
  return drift.schedule !== undefined || drift.repair;
}

export function repairOff(rootName: string): { reason: Text; next: Text } {
  return {
    reason: md`This repository does not repair drift from issues.`,
    next: md`Comment ${`/plan ${rootName}`} on a PR instead, or set ${"drift: { repair: true }"} in ${".github/leadline.yml"}.`,
  };
}

export function isDriftIssue(body: string): boolean {
  return markerAttribute(body, "drift") !== undefined;
}

export function isIssueOf(body: string, rootName: string): boolean {
  return markerAttribute(body, "drift") === digestOf(rootName);
}

export function issuesOff(repo: string): { reason: Text; next: Text } {
  return {
    reason: md`Drift is reported in issues, and ${repo} has them switched off.`,
    next: md`Switch on Issues under Features in its settings, or remove ${"drift.schedule"}.`,
  };
}
