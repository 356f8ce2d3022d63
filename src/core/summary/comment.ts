import type { Counts } from "../plan/plan.ts";
import { fence, paragraphs, table } from "../text/blocks.ts";
import { clip } from "../text/clip.ts";
import { maxCommentBytes } from "../text/marker.ts";
import { code, counted, empty, join, link, md, own, series, type Text } from "../text/text.ts";
import { alertsOf, iconOf } from "./alerts.ts";
import { isDestruction } from "./finding.ts";
import { type Allowance, fit } from "./fit.ts";
import { names } from "./phrases.ts";
import type { RootReport, Summary } from "./schema.ts";
import { stepsText } from "./steps-text.ts";
import { summaryText } from "./summary-text.ts";

type Planned = Extract<RootReport, { state: "planned" }>;

export type PlanCommentParts = {
  roots: readonly RootReport[];
  opening: readonly Text[];
  footer: Text;
  runUrl?: string;
};

/** The footer is edited as gates change. With room set aside for it, nothing above it moves when it does. */
export const maxFooterBytes = 6000;
const maxOpeningBytes = 8000;
/** For all the steps of one root. */
const maxStepOutputLength = 8000;

/** The plan comment, without its marker. It fits in `maxCommentBytes` if the footer fits in `maxFooterBytes`. */
export function planComment({ roots, opening, footer, runUrl }: PlanCommentParts): Text {
  const rest = runUrl
    ? md`${link(md`The run page`, runUrl)} has everything.`
    : md`${"tofu show"} prints the whole plan.`;
  const [only, second] = roots;
  const intro = bounded(paragraphs(opening), maxOpeningBytes);
  const body = fit(maxCommentBytes - maxFooterBytes - 2, (allowance) =>
    only && !second
      ? paragraphs([md`### ${heading(only)}`, intro, rootText(only, allowance, rest)])
      : paragraphs([md`### ${manyHeading(roots)}`, intro, manyRoots(roots, allowance, rest)]),
  );
  return paragraphs([body, footer]);
}

function heading(root: RootReport): Text {
  const subject = root.name === undefined ? md`Plan` : md`Plan for ${nameOf(root)}`;
  if (root.state === "planned") return md`${subject}: ${outcome([root.summary])}`;
  return root.state === "failed" ? md`❌ ${subject} failed` : md`${subject} was ${own(wordFor(root))}`;
}

function wordFor(root: RootReport): RootReport["state"] | "applied" {
  return root.state === "skipped" && root.isApplied ? "applied" : root.state;
}

function manyHeading(roots: readonly RootReport[]): Text {
  const summaries = roots.flatMap((root) => (root.state === "planned" ? [root.summary] : []));
  const others = (["failed", "skipped", "applied"] as const).flatMap((state) => {
    const count = roots.filter((root) => wordFor(root) === state).length;
    return count > 0 ? [md`${count} ${own(state)}`] : [];
  });
  const parts = [...(summaries.length > 0 || roots.length === 0 ? [outcome(summaries)] : []), ...others];
  return md`Plan for ${counted(roots.length, "root")}: ${join(parts, "; ")}`;
}

/** In the words and the order of tofu's `Plan:` line. */
function outcome(summaries: readonly Summary[]): Text {
  if (!summaries.some(({ hasChanges }) => hasChanges)) return md`no changes`;
  const total = (kind: keyof Counts): number => summaries.reduce((sum, { counts }) => sum + counts[kind], 0);
  const kinds = (["import", "add", "change", "destroy", "forget"] as const).filter(
    (kind) => total(kind) > 0 || (kind !== "import" && kind !== "forget"),
  );
  return join(
    kinds.map((kind) => md`${total(kind)} to ${own(kind)}`),
    ", ",
  );
}

function rootText(root: RootReport, allowance: Allowance, rest: Text): Text {
  if (root.state === "skipped") return bounded(root.reason, allowance.errorLength);
  const plan =
    root.state === "failed"
      ? bounded(root.error, allowance.errorLength)
      : summaryText(root.summary, root.notes, allowance, rest);
  // Steps give way along with errors.
  const outputLength = Math.min(allowance.errorLength, maxStepOutputLength);
  return paragraphs([plan, stepsText(root.steps, { count: Math.ceil(outputLength / 400), outputLength })]);
}

function unpassedSteps(root: RootReport): number {
  return root.state === "skipped" ? 0 : (root.steps ?? []).filter(({ state }) => state !== "passed").length;
}

function manyRoots(roots: readonly RootReport[], allowance: Allowance, rest: Text): Text {
  const isUnchanged = (root: RootReport): root is RootReport & Planned =>
    root.state === "planned" && !root.summary.hasChanges;
  const unchanged = roots.filter(isUnchanged);
  const changed = roots.filter((root): boolean => !isUnchanged(root));
  const byUrgency = [...changed.filter(isUrgent), ...changed.filter((root) => !isUrgent(root))];
  const mostUrgent = (count: number): RootReport[] => {
    const chosen = new Set(byUrgency.slice(0, count));
    return changed.filter((root) => chosen.has(root));
  };
  const rows = mostUrgent(allowance.tableRows);
  const told = mostUrgent(Math.min(allowance.roots, changed.filter(isUrgent).length + allowance.quietRoots));
  const remarks = unchangedRemarks(unchanged, allowance, rest);
  const shownRemarks = remarks.slice(0, Math.min(allowance.roots, allowance.quietRoots));

  const untold = changed.length - told.length + remarks.length - shownRemarks.length;
  const leftOut = [
    ...(rows.length < changed.length ? [md`${counted(changed.length - rows.length, "row")} of the table`] : []),
    ...(untold > 0 ? [md`the details of ${counted(untold, "root")}`] : []),
  ];
  return paragraphs([
    rows.length > 0 ? table([md`Root`, md`Add`, md`Change`, md`Destroy`, md`Notes`], rows.map(row)) : empty,
    ...told.map((root) => paragraphs([md`#### ${heading(root)}`, rootText(root, allowance, rest)])),
    unchanged.length > 0
      ? md`#### No changes in ${names(
          unchanged.map((root) => clip(nameOf(root), 80)),
          50,
        )}`
      : empty,
    ...shownRemarks,
    leftOut.length > 0 ? md`✂️ Left out: ${series(leftOut)}. ${rest}` : empty,
  ]);
}

function isUrgent(root: RootReport): boolean {
  if (root.state !== "planned") return root.state === "failed";
  if (unpassedSteps(root) > 0) return true;
  return root.summary.findings.some((found) => isDestruction(found) || found.severity === "danger");
}

/** A provider bump says the same of every root, so roots that have the same to say share it. */
function unchangedRemarks(roots: readonly (RootReport & Planned)[], allowance: Allowance, rest: Text): Text[] {
  const bodies = roots
    .map((root) => ({
      root,
      body: rootText({ ...root, summary: { ...root.summary, overview: empty } }, allowance, rest),
    }))
    .filter(({ body }) => body.markdown !== "");
  return [...Map.groupBy(bodies, ({ body }) => body.markdown).values()].map((group) =>
    paragraphs([
      md`In ${names(
        group.map(({ root }) => nameOf(root)),
        5,
      )}:`,
      group[0]?.body ?? empty,
    ]),
  );
}

function row(root: RootReport): Text[] {
  const name = code(nameOf(root));
  if (root.state !== "planned")
    return [name, empty, empty, empty, root.state === "failed" ? md`❌ failed` : md`${own(wordFor(root))}`];
  const { counts, findings } = root.summary;
  const flags = (["danger", "warning"] as const).flatMap((severity) => {
    const count = alertsOf(findings).filter((found) => found.severity === severity).length;
    return count > 0 ? [md`${iconOf({ severity })} ${counted(count, severity)}`] : [];
  });
  if (findings.some(({ id }) => id === "mock-outputs")) flags.push(md`only a preview`);
  if (unpassedSteps(root) > 0) flags.push(md`${counted(unpassedSteps(root), "step")} did not pass`);
  const stateOnly = counts.add + counts.change + counts.destroy === 0 ? [md`state only`] : [];
  const destroyed = counts.destroy > 0 ? md`**${counts.destroy}**` : md`0`;
  return [name, md`${counts.add}`, md`${counts.change}`, destroyed, join([...flags, ...stateOnly], ", ")];
}

function nameOf({ name = "." }: RootReport): string {
  return clip(name, 200);
}

/** Markdown cannot be cut safely, so a text that is too long is shown as the start of its plain form. */
function bounded(text: Text, maxBytes: number): Text {
  return Buffer.byteLength(text.markdown) <= maxBytes ? text : fence(clip(text.plain, Math.floor(maxBytes / 6)));
}
