import type { Action } from "../../core/plan/plan.ts";
import type { DiffEntry } from "../../core/summary/schema.ts";
import { visible } from "../../core/text/text.ts";
import { type Content, type Html, html } from "../html/html.ts";
import { linkTo, paged } from "./paging.ts";
import { section } from "./section.ts";

/** One resource or output. The instances of a block share an entry, and so its header and lines. */
type Row = { entry: DiffEntry; instance?: string };

const actionNames: Record<Action, string> = {
  delete: "Destroy",
  replace: "Replace",
  update: "Change",
  create: "Add",
  forget: "Forget",
  "no-op": "Move or import",
  read: "Read",
};

const maxWords = 8;

export function diffSection(entries: readonly DiffEntry[], query: URLSearchParams): Content {
  if (entries.length === 0) return undefined;
  const words = (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean).slice(0, maxWords);
  const action = Object.keys(actionNames).find((known) => known === query.get("action"));
  const found = entries
    .filter((entry) => action === undefined || entry.action === action)
    .flatMap((entry) => rowsWith(words, entry));
  const { shown, pager } = paged(found, { name: "diff", size: 100, query });
  const blocks = [...Map.groupBy(shown, ({ entry }) => entry)].map(([entry, rows]) => block(entry, rows, words));

  const everything = linkTo(query, { q: "", action: "", diff: "1" }, "diff");
  const count = html`<p class="faint">${found.length} of ${sizeOf(entries)} match. <a href="${everything}">Show all</a></p>`;
  return section("diff", "Full diff", [filters(entries, query), (words.length > 0 || action) && count, blocks, pager]);
}

/** Those that hold every word. An instance is also found by its whole address. */
function rowsWith(words: readonly string[], entry: DiffEntry): Row[] {
  const shared = [entry.header, ...entry.lines].join("\n").toLowerCase();
  const missing = words.filter((word) => !shared.includes(word));
  if (entry.instances.length === 0) return missing.length === 0 ? [{ entry }] : [];
  const address = entry.header.replace(/^# |: each of .*$/gs, "");
  const holdsMissing = (instance: string): boolean => {
    const own = (address + instance.replace(/^# +/, "")).toLowerCase();
    return missing.every((word) => own.includes(word));
  };
  return entry.instances.filter(holdsMissing).map((instance) => ({ entry, instance }));
}

function filters(entries: readonly DiffEntry[], query: URLSearchParams): Html {
  const options = Object.entries(actionNames).map(([action, name]) => {
    const count = sizeOf(entries.filter((entry) => entry.action === action));
    const isChosen = query.get("action") === action;
    return (
      (count > 0 || isChosen) && html`<option value="${action}" ${isChosen && "selected"}>${name} (${count})</option>`
    );
  });
  return html`<form class="fields" role="search" action="#diff">
<input type="hidden" name="root" value="${query.get("root") ?? ""}">
<label class="wide">Search <input type="search" name="q" value="${query.get("q") ?? ""}" placeholder="Address, attribute or value"></label>
<label>Action <select name="action"><option value="">All (${sizeOf(entries)})</option>${options}</select></label>
<button>Filter</button>
</form>`;
}

function block({ header, lines, action }: DiffEntry, rows: readonly Row[], words: readonly string[]): Html {
  const all = [...lines, ...rows.flatMap(({ instance }) => instance?.split("\n") ?? [])];
  const signs: Record<string, string> = { "+": "added", "-": "removed", "#": "instance" };
  const shown = all.map((line) => html`<span class="${signs[line.charAt(0)]}">${marked(line, words)}\n</span>`);
  return html`<article class="change ${action}">
<h3>${marked(header.replace(/^# /, ""), words)}</h3>
${all.length > 0 && html`<pre>${shown}</pre>`}
</article>`;
}

function marked(line: string, words: readonly string[]): Content {
  if (words.length === 0) return visible(line);
  const pattern = new RegExp(`(${words.map((word) => RegExp.escape(word)).join("|")})`, "i");
  return visible(line)
    .split(pattern)
    .map((part, index) => (index % 2 === 1 ? html`<mark>${part}</mark>` : part));
}

function sizeOf(entries: readonly DiffEntry[]): number {
  return entries.reduce((sum, { instances }) => sum + Math.max(1, instances.length), 0);
}
