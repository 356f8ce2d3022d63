import { holderText } from "../gates/root-lock.ts";
import type { RootLock } from "../model/lock.ts";
import { isSamePull, nounOf, type PullRef, pullKey } from "../model/pull.ts";
import { type PullRecord, shortId } from "../record/record.ts";
import type { Run, RunRoot } from "../record/run.ts";
import { isGreen, standingOf } from "../record/standing.ts";
import { bullets, lines, paragraphs } from "../text/blocks.ts";
import { atMost, clip } from "../text/clip.ts";
import { empty, join, link, md, prose, series, type Text } from "../text/text.ts";

export const maxApplies = 20;
const maxLines = 20;
const maxListBytes = 18_000;
const maxNameLength = 80;

export type OpenDrift = { number: number; title: string };

type Apply = Run & { url: string | undefined };

type Facts = {
  ref: PullRef;
  record: PullRecord | undefined;
  /** Newest first. */
  applies: readonly Apply[];
  /** Each under this repository's name for its root. */
  locks: readonly RootLock[];
  drift: readonly OpenDrift[];
  schedule: string | undefined;
};

/** The answer to `/leadline status`. Each of its lists is cut short, so it always fits a comment. */
export function overview({ ref, record, applies, locks, drift, schedule }: Facts): Text {
  const noun = nounOf(record ?? { head: "" });
  const applied = applies
    .slice(0, maxApplies)
    .flatMap((run) => run.roots.filter(({ verification }) => verification?.apply).map((root) => applyLine(run, root)));
  const earlier = applies.length > maxApplies ? md`Earlier applies are left out.` : empty;
  const undone = record?.roots.filter((entry) => !isGreen(standingOf(entry, record.head))) ?? [];
  const isDue = undone.length > 0 && record?.state !== "closed";
  const left = isDue ? md`Not done yet: ${names(undone.map(({ root }) => root.name))}.` : empty;
  const issues = drift
    .toSorted((a, b) => a.number - b.number)
    .map(({ number, title }) => md`#${number}: ${clip(title, 2 * maxNameLength)}`);
  const unchecked = schedule === undefined ? md` Without ${"drift.schedule"}, nothing looks for it regularly.` : empty;
  return paragraphs([
    section(md`Applied by this ${noun}`, applied, md`Nothing.`),
    join([earlier, left], " "),
    section(md`Root locks`, lockLines(locks, ref, noun), md`None.`),
    section(md`Drift`, issues, md`No issue is open.${unchecked}`),
  ]);
}

function section(title: Text, items: Text[], none: Text): Text {
  let bytes = 0;
  const fitting = items
    .slice(0, maxLines)
    .filter(({ markdown }) => (bytes += Buffer.byteLength(markdown)) <= maxListBytes);
  return lines([md`### ${title}`, items.length > 0 ? bullets(atMost(items, fitting.length)) : none]);
}

function applyLine(
  { request, url }: Apply,
  { name, planId = "", approvers = [], followUp, verification, timeline }: RunRoot,
): Text {
  const done = Map.groupBy(timeline?.resources.filter(({ state }) => state === "done") ?? [], ({ action }) => action);
  const verbs = { create: md`created`, update: md`changed`, delete: md`destroyed` };
  const changes = Object.entries(verbs).flatMap(([action, verb]) => {
    const addresses = done.get(action)?.map(({ address }) => clip(address, maxNameLength));
    return addresses ? [md`${verb} ${series(addresses, { max: 2 })}`] : [];
  });
  const approved = followUp ? md`covered as a follow-up` : md`approved`;
  const facts = [
    md`Plan ${shortId(planId)}`,
    request.kind === "command" ? md`applied by ${request.ask.by.login}` : empty,
    approvers.length > 0 ? md`${approved} by ${series(approvers, { max: 3 })}` : empty,
    url ? link(md`details`, url) : empty,
  ];
  const what = changes.length > 0 ? join(changes, "; ") : md`no resource is known to have changed`;
  const outcome = prose((verification?.headline ?? "").slice(0, 2 * maxNameLength));
  return md`${clip(name, maxNameLength)}: ${what}. ${outcome}. ${join(facts, ", ")}`;
}

function lockLines(locks: readonly RootLock[], reader: PullRef, noun: Text): Text[] {
  // How many PRs there are elsewhere is not told either.
  const groups = Map.groupBy(
    locks,
    ({ state, holder }) => `${state} ${holder.repo === reader.repo && pullKey(holder)}`,
  );
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map(({ state, holder }) => {
      const roots = names(group.map(({ rootName }) => rootName));
      const who = isSamePull(holder, reader) ? md`this ${noun}` : holderText(holder, reader);
      if (state === "held") return md`🔒 ${roots}: held by ${who}`;
      if (state === "unsaved")
        return md`🛑 ${roots}: locked until the operator recovers a state that ${who} could not save`;
      return md`⚠️ ${roots}: not locked, but ${who} applied there and is not merged`;
    }),
  );
}

function names(all: readonly string[]): Text {
  return series(
    all.map((name) => clip(name, maxNameLength)),
    { max: 5 },
  );
}
