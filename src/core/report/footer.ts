import type { Verdict } from "../gates/gate.ts";
import { blockersOf } from "../gates/gates.ts";
import { type PullRecord, type RootRecord, shortId, shortSha } from "../record/record.ts";
import { awaitingApply, standingOf } from "../record/standing.ts";
import { lines, paragraphs, small } from "../text/blocks.ts";
import { counted, empty, join, link, md, prose, series, type Text } from "../text/text.ts";
import { remainder } from "./apply/remainder.ts";
import type { Shown } from "../record/showing.ts";
import type { RootReport } from "../summary/schema.ts";

const icons = { met: md`✅`, warning: md`⚠️`, unmet: md`⏳`, unknown: md`❔` };

/** With the other lines of a footer, these stay inside the room that a plan comment keeps for it. */
const maxListBytes = 4000;
const maxIdBytes = 1200;

/** What stands under a plan, and is edited as the gates change. */
export function planFooter({ record, shown }: Shown, verdicts: readonly Verdict[], runUrl: string | undefined): Text {
  if (!record.isManaged) return md`⚠️ This PR now goes into ${record.baseBranch}, which leadline leaves alone.`;
  const awaiting = awaitingApply(record);
  const isBlocked = blockersOf(verdicts).length > 0;
  const command = applyCommand(awaiting);
  const next = isBlocked ? md`Then comment ${command}.` : md`Ready: comment ${command}.`;
  const warnings = record.warnings.map((note): Verdict => ({ state: "warning", note }));
  const page = runUrl ? link(md`details`, runUrl) : empty;
  const last = join(
    [awaiting.length > 0 ? next : empty, small(join([planIds(record, shown?.reports ?? []), page], " · "))],
    " ",
  );
  return paragraphs([verdictList([...progressOf(record), ...verdicts, ...warnings]), last]);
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

export function applyCommand(entries: readonly RootRecord[]): string {
  const [only, other] = entries;
  const [pool, otherPool] = only?.plan?.pools ?? [];
  return pool !== undefined && !other && otherPool === undefined && /^\S+$/.test(pool)
    ? `/apply-pool ${pool}`
    : "/apply";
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
    case "unproven": {
      const reason = md`${root.name}: ${prose(applied?.headline ?? "")}.`;
      return [{ state: "unmet", reason, next: md`Comment ${"/verify"}, or have an approver ${"/waive"} it.` }];
    }
    case "unlocked":
      return [{ state: "warning", note: md`${root.name} was unlocked after its apply, and must be proved again` }];
    case "unapplied":
      if (applied?.head !== head) return [];
      return [{ state: "warning", note: md`${root.name} is applied only in part. ${remainder(entry)}` }];
    case "unplanned":
      return root.isOptIn
        ? [{ state: "warning", note: md`${root.name} is opt-in, and waits for ${`/plan ${root.name}`}` }]
        : [];
    default:
      return [];
  }
}

/** The ids that `/approve` can be pinned to. */
function planIds({ roots, head }: PullRecord, reports: readonly RootReport[]): Text {
  const planned =
    roots.find(({ lastPlanTry }) => lastPlanTry?.head === head) ?? roots.find(({ lastPlanTry }) => lastPlanTry);
  const commit = shortSha(planned?.lastPlanTry?.head ?? head);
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
