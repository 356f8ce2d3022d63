import { alertsOf, fixesOf } from "../../core/summary/alerts.ts";
import type { Finding, Line as SharedLine } from "../../core/summary/finding.ts";
import type { RootReport, Summary } from "../../core/summary/schema.ts";
import { stepsText } from "../../core/summary/steps-text.ts";
import { bullets, fence, lines, paragraphs } from "../../core/text/blocks.ts";
import { empty, md, type Text } from "../../core/text/text.ts";
import { type Html, html } from "../html/html.ts";
import { markdown } from "../html/markdown.ts";
import { paged } from "./paging.ts";
import { section } from "./section.ts";

/** A line, under the title that is said again if a page ends among its items. */
type Line = { group: { title: Text }; item?: Text };

const maxLineLength = 10_000;

/** What the plan comment says of a root, with nothing left out. */
export function summarySection(report: RootReport, opening: readonly Text[], query: URLSearchParams): Html {
  const steps = stepsText(report.state === "skipped" ? [] : report.steps, { count: Infinity, outputLength: Infinity });
  if (report.state !== "planned") {
    const why = markdown(paragraphs([report.state === "failed" ? report.error : report.reason, steps]));
    return section("summary", "No plan", html`<div class="words">${why}</div>`);
  }
  const { summary, notes } = report;
  const { shown, pager } = paged(linesOf(summary, notes), { name: "summary", size: 200, query });
  const groups = [...Map.groupBy(shown, ({ group }) => group)].map(([{ title }, own]) =>
    lines([title, bullets(own.flatMap(({ item }) => item ?? []))]),
  );
  const words = [paragraphs([...opening, summary.overview]), ...groups, steps].map(markdown);
  return section(
    "summary",
    "Summary",
    html`<p class="lead">${tally(summary)}</p><div class="words">${words}</div>${pager}`,
  );
}

export function tally({ counts, hasChanges }: Summary): string {
  if (!hasChanges) return "No changes";
  const kinds = ["add", "change", "destroy"] as const;
  const rarer = (["import", "forget", "move"] as const).filter((kind) => counts[kind] > 0);
  return [...kinds, ...rarer].map((kind) => `${counts[kind]} to ${kind}`).join(", ");
}

function linesOf({ findings, sections }: Summary, notes: readonly Text[]): Line[] {
  const alerts = alertsOf(apartIfLong(findings), Infinity);
  const flagged = alerts.map(({ title, full = title, items }) => lines([full, bullets(items)]));
  const fixes = fixesOf(findings).join("\n\n");
  const groups = [
    ...(flagged.length > 0 ? [{ title: empty, items: flagged }] : []),
    ...(fixes
      ? [{ title: paragraphs([md`**To make this safe,** add to the root:`, fence(fixes, "hcl")]), items: [] }]
      : []),
    ...sections.map((section) => section.whole ?? section),
    ...notes.map((title) => ({ title, items: [] })),
  ];
  return groups.flatMap((group): Line[] =>
    group.items.length > 0 ? group.items.map((item) => ({ group, item })) : [{ group }],
  );
}

/** A line with thousands of names cannot be paged, so findings of that kind are listed one by one. */
function apartIfLong(findings: readonly Finding[]): Finding[] {
  const isLong = ({ full = empty }: SharedLine): boolean => full.plain.length > maxLineLength;
  const crowded = new Set(findings.filter((found) => found.lines?.some(isLong)).map(({ id }) => id));
  return findings.map((found) => (crowded.has(found.id) ? { ...found, lines: undefined } : found));
}
