import type { Verdict, Waiting } from "../gates/gate.ts";
import { blockersOf, canWaitOut } from "../gates/gates.ts";
import { applyAdvice, waitAdvice } from "../record/apply-advice.ts";
import { remedyFor } from "../record/repair.ts";
import { awaitsReplacing } from "../record/replacing.ts";
import { type PullRecord, type RootRecord, shortId, shortSha } from "../record/record.ts";
import { awaitingApply, standingOf } from "../record/standing.ts";
import { lines, paragraphs, small } from "../text/blocks.ts";
import { counted, empty, join, link, md, prose, series, type Text } from "../text/text.ts";
import { remedyText } from "./apply/next-step.ts";
import { remainder } from "./apply/remainder.ts";
import { typedCommand } from "./command-text.ts";
import type { Shown } from "../record/showing.ts";
import type { RootReport } from "../summary/schema.ts";

const icons = { met: md`✅`, warning: md`⚠️`, unmet: md`⏳`, unknown: md`❔` };

/** With the other lines of a footer, these stay inside the room that a plan comment keeps for it. */
const maxListBytes = 4000;
const maxIdBytes = 1200;

/** `isDrained`: `pools.drain` is on. */
export type Setting = { isDrained: boolean; runUrl?: string | undefined; waiting?: readonly Waiting[] };

/** What stands under a plan, and is edited as the gates change. */
export function planFooter(
  { record, shown }: Shown,
  verdicts: readonly Verdict[],
  { isDrained, runUrl, waiting = [] }: Setting,
): Text {
  if (!record.isManaged && record.repair) return md`⚠️ Drift is no longer repaired from issues here.`;
  if (!record.isManaged) return md`⚠️ This PR now goes into ${record.baseBranch}, which leadline leaves alone.`;
  const awaiting = awaitingApply(record);
  const helped = awaiting.filter((entry) => isHelpedByApply(entry) && !entry.lastPlanTry?.isRepairDue);
  const isAsked = ({ root }: RootRecord): boolean =>
    waiting.some(({ wait }) => wait.roots.some(({ name }) => name === root.name));
  const next = helped.every(isAsked) ? empty : nextStep(awaiting, verdicts, isDrained);
  const warnings = record.warnings.map((note): Verdict => ({ state: "warning", note }));
  const page = runUrl ? link(md`details`, runUrl) : empty;
  const last = join(
    [...waiting.slice(0, 2).map(waitingLine), next, small(join([planIds(record, shown?.reports ?? []), page], " · "))],
    " ",
  );
  return paragraphs([verdictList([...progressOf(record), ...verdicts, ...warnings]), last]);
}

function nextStep(awaiting: readonly RootRecord[], verdicts: readonly Verdict[], isDrained: boolean): Text {
  const blockers = blockersOf(verdicts);
  const [now, later] = [applyAdvice(awaiting, isDrained), waitAdvice(awaiting, isDrained)];
  if (blockers.length === 0) return md`Ready: comment ${now}.`;
  if (later && canWaitOut(blockers)) return md`Comment ${later} to apply as soon as that is settled.`;
  return md`Then comment ${now}.`;
}

function waitingLine({ wait: { command, ask }, blockers }: Waiting): Text {
  const state = blockers.length > 0 ? md`waits for the gates. ${"/cancel"} ends that` : md`is starting`;
  return md`${typedCommand(command)} by ${ask.by.login} ${state}.`;
}

/** Blockers are kept before anything else when there is no room for all. */
export function verdictList(verdicts: readonly Verdict[]): Text {
  const kept = new Set<Verdict>();
  let bytes = 0;
  for (const verdict of new Set([...blockersOf(verdicts), ...verdicts])) {
    bytes += Buffer.byteLength(verdictLine(verdict).markdown) + 1;
    if (bytes <= maxListBytes) kept.add(verdict);
  }
  const rest = kept.size < verdicts.length ? md`… and ${counted(verdicts.length - kept.size, "more gate")}` : empty;
  return lines([...verdicts.filter((verdict) => kept.has(verdict)).map(verdictLine), rest]);
}

function verdictLine(verdict: Verdict): Text {
  return join([icons[verdict.state], ...("note" in verdict ? [verdict.note] : [verdict.reason, verdict.next])], " ");
}

function progressOf(record: PullRecord): Verdict[] {
  const verified = record.roots.filter((entry) => standingOf(entry, record.head) === "verified");
  const names = verified.map(({ root }) => root.name);
  const done: Verdict = { state: "met", note: md`Applied and verified ${series(names, { max: 5 })}` };
  return [...(verified.length > 0 ? [done] : []), ...record.roots.flatMap((entry) => noteOn(entry, record.head))];
}

function noteOn(entry: RootRecord, head: string): Verdict[] {
  const { root, applied } = entry;
  switch (standingOf(entry, head)) {
    case "waived": {
      const waivers = entry.waivers.filter((waiver) => waiver.head === head);
      const by = series([...new Set(waivers.map(({ ask }) => ask.by.login))], { max: 3 });
      return [{ state: "met", note: md`${root.name} is waived by ${by}: ${prose(waivers.at(-1)?.reason ?? "")}` }];
    }
    case "unproven":
      return [failedVerdict(entry, head)];
    case "unlocked":
      return [{ state: "warning", note: md`${root.name} was unlocked after its apply, and must be proved again` }];
    case "unapplied":
      if (applied?.head !== head || entry.plan?.changesNothing || awaitsReplacing(entry)) return [];
      if (!isHelpedByApply(entry)) return [failedVerdict(entry, head)];
      if (remedyFor(entry) === "repair") {
        const plan = entry.lastPlanTry?.isRepairDue ? md`A repair plan follows` : md`This is its repair plan`;
        return [{ state: "warning", note: md`${root.name} did not pass its verification. ${plan}` }];
      }
      return [{ state: "warning", note: md`${root.name} is applied only in part. ${remainder(entry)}` }];
    case "unplanned":
      return root.isOptIn
        ? [{ state: "warning", note: md`${root.name} is opt-in, and waits for ${`/plan ${root.name}`}` }]
        : [];
    default:
      return [];
  }
}

function isHelpedByApply(entry: RootRecord): boolean {
  if (entry.plan?.changesNothing) return false;
  return entry.applied?.isUnlocked === true || (remedyFor(entry) ?? "repair") === "repair";
}

function failedVerdict(entry: RootRecord, head: string): Verdict {
  const { root, applied } = entry;
  const next = remedyText({ root: root.name, head }, remedyFor(entry));
  return { state: "unmet", reason: md`${root.name}: ${prose(applied?.headline ?? "")}.`, next };
}

/** The ids that `/approve` can be pinned to. */
function planIds({ roots, head, base, repair }: PullRecord, reports: readonly RootReport[]): Text {
  const planned =
    roots.find(({ lastPlanTry }) => lastPlanTry?.head === head) ?? roots.find(({ lastPlanTry }) => lastPlanTry);
  const commit = shortSha(repair ? (planned?.lastPlanTry?.base ?? base) : (planned?.lastPlanTry?.head ?? head));
  const plans = reports.flatMap((report) =>
    report.state === "planned" && report.planId && (report.summary.hasChanges || reports.length === 1)
      ? [{ id: shortId(report.planId), name: report.name ?? "." }]
      : [],
  );
  const [first] = plans;
  if (!first) return md`Commit ${commit}`;
  if (reports.length === 1) return md`Plan ${first.id} of ${commit}`;

  const labels = plans.map(({ id, name }) => md`${id} for ${name}`);
  let bytes = 0;
  const max = labels.filter(({ markdown }) => (bytes += Buffer.byteLength(markdown) + 2) <= maxIdBytes).length;
  return md`Plans of ${commit}: ${series(labels, { max })}`;
}
