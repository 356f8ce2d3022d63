import { clip } from "../../text/clip.ts";
import { duration } from "../../text/duration.ts";
import { type ApplyRecord, isGreen, type Verification } from "../../checks/verification.ts";
import { paragraphs, table } from "../../text/blocks.ts";
import { maxCommentBytes } from "../../text/marker.ts";
import { counted, empty, join, md, own, series, type Text } from "../../text/text.ts";
import { evidence, titledList, verdict } from "./evidence.ts";
import { nextStep } from "./next-step.ts";

export type VerifiedRoot = { name: string; planId: string; verification: Verification };

/** `story` tells of its drain. One that `isHalfway` has applied only the stage before that. */
type Drained = { drains?: boolean; story?: Text; isHalfway?: boolean };

/** `failure` is `failureText` of the apply's failure. */
export type AppliedRoot = VerifiedRoot & {
  approvers: string[];
  followUp?: Text;
  asker: string;
  failure?: Text;
} & Drained;

/**
 * A root that the command covered, but that was left alone. `reason` is a sentence. One that `isDone` needs nothing,
 * and one that `isPutOff` was never meant to be applied yet.
 */
export type UnreachedRoot = { name: string; reason: Text; isDone?: boolean; isPutOff?: boolean };

/** `lead` opens the comment, with a heading of its own. */
type Report<Root> = {
  head?: string | undefined;
  lead?: Text;
  roots: Root[];
  unreached?: UnreachedRoot[];
  footer?: Text;
};

/** A root, and the lines that open its part of the comment. */
type Section = VerifiedRoot & { opening: Text; failure?: Text } & Drained;

export function applyComment(report: Report<AppliedRoot>): Text {
  return fitted({ ...report, roots: report.roots.map((root) => ({ ...root, opening: provenance(root) })) });
}

export function verifyComment(report: Report<VerifiedRoot>): Text {
  const opening = ({ planId }: VerifiedRoot): Text => md`Checked again against plan ${planId.slice(0, 8)}.`;
  return fitted({ ...report, roots: report.roots.map((root) => ({ ...root, opening: opening(root) })) });
}

/** From the most detail to the least. Lists shrink first, then the roots that went well lose their sections. */
const budgets = [
  { maxItems: 50, maxSections: Infinity, maxRoots: Infinity },
  { maxItems: 10, maxSections: Infinity, maxRoots: Infinity },
  { maxItems: 10, maxSections: 10, maxRoots: 200 },
  { maxItems: 3, maxSections: 3, maxRoots: 50 },
  { maxItems: 3, maxSections: 1, maxRoots: 20 },
  { maxItems: 1, maxSections: 1, maxRoots: 10, omitsFailure: true },
  { maxItems: 0, maxSections: 1, maxRoots: 10, omitsFailure: true },
];

type Budget = (typeof budgets)[number];

function fitted(report: Report<Section>): Text {
  let comment = empty;
  for (const budget of budgets) {
    comment = render(report, budget);
    if (new TextEncoder().encode(comment.markdown).length <= maxCommentBytes) break;
  }
  return comment;
}

function render({ head, lead, roots, unreached = [], footer = empty }: Report<Section>, budget: Budget): Text {
  const worstFirst = roots.toSorted((a, b) => Number(wentWell(a)) - Number(wentWell(b)));
  const shown = worstFirst.slice(0, budget.maxSections);
  const hiddenCount = roots.length - shown.length;
  const left = unreached.filter(({ isDone }) => !isDone);
  // One root's own heading will do, unless it is green while others are not done.
  const hasOverview = !lead && (roots.length > 1 || (left.length > 0 && roots.some(wentWell)));
  return paragraphs([
    lead ?? (roots.length === 0 ? md`### Nothing was done` : empty),
    hasOverview ? overview(worstFirst, left, budget) : empty,
    ...shown.map((root) => section(root, hasOverview || lead ? md`####` : md`###`, budget, head)),
    hiddenCount > 0
      ? md`The checks of ${counted(hiddenCount, "more root")} do not fit here. ${"/verify ROOT"} shows them.`
      : empty,
    titledList(md`**Left alone:**`, leftLines(unreached), Math.max(1, budget.maxItems)),
    footer,
  ]);
}

/** Roots that were left for one reason share a line, and those that need nothing come last. */
function leftLines(unreached: readonly UnreachedRoot[]): Text[] {
  const ordered = unreached.toSorted((a, b) => Number(a.isDone ?? false) - Number(b.isDone ?? false));
  return [...Map.groupBy(ordered, ({ reason }) => reason.markdown).values()].map((alike) => {
    const names = alike.map(({ name }) => clip(name));
    return md`${series(names, { max: 8 })}: ${alike[0]?.reason ?? empty}`;
  });
}

function overview(roots: Section[], leftRoots: UnreachedRoot[], { maxRoots }: Budget): Text {
  const rows = roots.slice(0, maxRoots).map(({ name, verification }) => {
    const { apply, pending } = verification;
    const left = pending.length > 0 ? md`${pending.length} pending` : empty;
    return [md`${clip(name)}`, verdict(verification), join([apply ? tally(apply) : empty, left], ", ")];
  });
  return paragraphs([md`### ${overall(roots, leftRoots)}`, table([md`Root`, md`Outcome`, md`Changes`], rows)]);
}

function overall(roots: Section[], leftRoots: UnreachedRoot[]): Text {
  const leftCount = leftRoots.length;
  const badCount = roots.filter((root) => !wentWell(root)).length;
  const asked = roots.length + leftCount;
  const left = md`${leftCount} not applied`;
  if (badCount > 0)
    return join([md`❌ ${badCount} of ${asked} roots did not pass`, leftCount > 0 ? left : empty], ", ");
  if (leftRoots.some(({ isPutOff }) => !isPutOff)) return md`⚠️ Only ${roots.length} of ${asked} roots applied`;
  const count =
    leftCount > 0
      ? md`${roots.length} of ${asked} roots. The rest are planned again, and need approval`
      : md`${roots.length} roots`;
  return roots.some(({ verification }) => verification.outcome === "warnings")
    ? md`⚠️ Applied with warnings in ${count}`
    : md`✅ Applied and verified ${count}`;
}

function section(root: Section, hashes: Text, budget: Budget, head: string | undefined): Text {
  const { name, verification, opening, failure = empty, story = empty } = root;
  const changes = verification.apply ? md`: ${tally(verification.apply)}` : empty;
  const place = verification.outcome === "verified" ? md`${clip(name)}` : md`in ${clip(name)}`;
  return paragraphs([
    md`${hashes} ${verdict(verification)} ${place}${changes}`,
    opening,
    budget.omitsFailure && failure.markdown ? md`The error is too long for a comment.` : failure,
    story,
    evidence(verification, budget.maxItems, { followsList: /\n- .*$/.test(opening.markdown) }),
    root.isHalfway ? empty : nextStep({ root: clip(name), head }, verification, root.drains),
  ]);
}

function provenance({ planId, approvers, followUp, asker, verification: { apply } }: AppliedRoot): Text {
  const verb = followUp ? md`covered` : md`approved`;
  const approval = approvers.length > 0 ? md`, ${verb} by ${series(approvers, { max: 10 })}` : empty;
  const run =
    apply?.state === "applied" ? md`applied for ${asker} in ${duration(apply.durationMs)}` : md`run for ${asker}`;
  return paragraphs([md`Plan ${planId.slice(0, 8)}${approval}, ${run}.`, followUp ?? empty]);
}

function tally({ state, counts }: ApplyRecord): Text {
  const floor = state === "lost" ? md`at least ` : empty;
  const onlyState = counts.add + counts.change + counts.destroy === 0;
  const extras = { imported: counts.import, forgotten: counts.forget, moved: onlyState ? counts.move : 0 };
  return join(
    [
      md`${floor}${counts.add} added, ${counts.change} changed, ${counts.destroy} destroyed`,
      ...Object.entries(extras).map(([word, count]) => (count > 0 ? md`${count} ${own(word)}` : empty)),
    ],
    ", ",
  );
}

function wentWell({ verification }: VerifiedRoot): boolean {
  return isGreen(verification.outcome);
}
