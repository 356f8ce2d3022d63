import { atMost } from "../../text/clip.ts";
import type { CheckResult, Outcome, PoolRow, Verification } from "../../checks/verification.ts";
import { bullets, lines, paragraphs, table } from "../../text/blocks.ts";
import { counted, empty, join, md, own, type Text } from "../../text/text.ts";

/**
 * What was and was not done, the pools, and each check's result. It names no command, so it suits a terminal too.
 * With `Infinity`, no list inside a result is cut either.
 */
export function evidence(verification: Verification, maxItems: number, { followsList = false } = {}): Text {
  const { pools, pending, undone } = verification;
  const results = (maxItems === Infinity && verification.uncut) || verification.results;
  // Two lists with nothing between them would run together.
  const title = (followsList || undone.length > 0) && pools.length === 0 ? md`**Checks:**` : empty;
  return paragraphs([
    work(verification, maxItems),
    poolTable(pools, maxItems),
    titledList(title, resultLines(results), maxItems * 2),
    titledList(md`**Still pending, and still approved:**`, pending.map(asCode), maxItems),
  ]);
}

const outcomeIcons: Record<Outcome, string> = {
  verified: "✅",
  warnings: "⚠️",
  failed: "❌",
  unverified: "❔",
  partial: "❌",
};

export function verdict({ outcome, headline }: Verification): Text {
  return own(`${outcomeIcons[outcome]} ${headline}`);
}

function work({ apply, undone }: Verification, maxItems: number): Text {
  if (undone.length === 0) return empty;
  const isUnknown = apply?.state === "lost";
  const words = { failed: md`failed`, interrupted: md`began, and its end was not reported`, unstarted: md`not begun` };
  const states = Object.keys(words);
  const worstFirst = undone.toSorted((a, b) => states.indexOf(a.state) - states.indexOf(b.state));
  const left = worstFirst.map(({ address, state }) =>
    isUnknown && state === "unstarted" ? asCode(address) : md`${address}: ${words[state]}`,
  );
  return paragraphs([
    titledList(md`**Done:**`, apply?.done.map(asCode) ?? [], maxItems),
    titledList(isUnknown ? md`**Not known to be done:**` : md`**Not done:**`, left, maxItems),
  ]);
}

export function titledList(title: Text, items: Text[], maxItems: number): Text {
  return items.length === 0 ? empty : lines([title, bullets(atMost(items, maxItems))]);
}

function asCode(address: string): Text {
  return md`${address}`;
}

function poolTable(pools: PoolRow[], maxItems: number): Text {
  if (pools.length === 0) return empty;
  const rows = pools
    .slice(0, maxItems)
    .map((pool) => [
      md`${pool.name}`,
      /^[A-Za-z_]+$/.test(pool.status) ? own(pool.status) : md`${pool.status}`,
      nodeCount(pool),
      pool.range ? md`${pool.range.min}–${pool.range.max}` : empty,
      pool.note,
    ]);
  return paragraphs([
    table([md`Pool`, md`Status`, md`Nodes`, md`Range`, empty], rows),
    pools.length > maxItems ? md`The table leaves out ${counted(pools.length - maxItems, "more pool")}.` : empty,
  ]);
}

function nodeCount({ zones }: PoolRow): Text {
  if (!zones) return md`?`;
  if (zones.length === 0) return empty;
  const running = zones.reduce((sum, zone) => sum + zone.running, 0);
  const target = zones.reduce((sum, zone) => sum + zone.target, 0);
  const total = running === target ? md`${running}` : md`${running} of ${target}`;
  if (zones.length === 1 || running === 0) return total;
  const byZone = zones.map((zone) => md`${zone.running}`);
  return md`${total} (${join(byZone, " + ")})`;
}

/** In the order of the list: what needs attention comes first. */
const resultMarks: Record<CheckResult["state"], Text> = {
  failed: md`❌`,
  unknown: md`❔`,
  warning: md`⚠️`,
  passed: empty,
  skipped: empty,
  noted: empty,
};

const harms: CheckResult["harm"][] = ["lockout", "exposure", undefined, "minor"];

/** The worst comes first, so that what is cut is the least. Two results that read the same are one. */
function resultLines(results: CheckResult[]): Text[] {
  const byHarm = results.toSorted((a, b) => harms.indexOf(a.harm) - harms.indexOf(b.harm));
  const all = Object.entries(resultMarks).flatMap(([state, mark]) =>
    byHarm.filter((result) => result.state === state).map(({ text }) => join([mark, text], " ")),
  );
  return [...new Map(all.map((line) => [line.markdown, line])).values()];
}
