import { duration } from "../../core/text/duration.ts";
import type { ResourceResult } from "../../core/model/outcome.ts";
import type { RunRoot } from "../../core/record/run.ts";
import { visible } from "../../core/text/text.ts";
import { type Content, type Html, html } from "../html/html.ts";
import { bar } from "./bar.ts";
import { paged } from "./paging.ts";
import { section, status, toneOf } from "./section.ts";

type Axis = { startMs: number; endMs: number; isLive: boolean };

const pageSize = 100;

export function timelineSection({ timeline, outcome }: RunRoot, query: URLSearchParams, nowMs: number): Content {
  if (!timeline || timeline.resources.length === 0) return undefined;
  const { resources, startedAt } = timeline;
  const isLive = outcome === "applying";
  const lastMs = resources.reduce((last, step) => Math.max(last, step.endedAt ?? step.startedAt), startedAt);
  const axis = { startMs: startedAt, endMs: isLive ? Math.max(nowMs, lastMs) : lastMs, isLive };

  const counts = [...Map.groupBy(resources, (step) => stateOf(step, axis))].map(
    ([state, own]) => `${own.length} ${state}`,
  );
  // Where there are several pages, what is not done must not hide on the last.
  const doneLast = (a: ResourceResult, b: ResourceResult): number =>
    Number(a.state === "done") - Number(b.state === "done");
  const ordered = resources.length > pageSize ? resources.toSorted(doneLast) : resources;
  const { shown, pager } = paged(ordered, { name: "timeline", size: pageSize, query });
  return section("timeline", "Timeline", [
    html`<p>${counts.join(", ")} after ${duration(axis.endMs - axis.startMs).plain}</p>`,
    html`<ol class="rows">${shown.map((step) => stepRow(step, axis))}</ol>`,
    pager,
  ]);
}

function stepRow(step: ResourceResult, axis: Axis): Html {
  const { address, action, startedAt, endedAt = axis.endMs } = step;
  const state = stateOf(step, axis);
  const scale = Math.max(1, axis.endMs - axis.startMs);
  const span = bar(`step ${toneOf(state)}`, { from: startedAt - axis.startMs, to: endedAt - axis.startMs, scale });
  const parts = visible(address)
    .split(/(?=[.[])/)
    .map((part) => html`${part}<wbr>`);
  const time = state !== "end unknown" && `, ${duration(endedAt - startedAt).plain}`;
  return html`<li>
<div class="address">${parts}</div>
<div class="faint">${status(state)} ${visible(action)}${time}<svg aria-hidden="true">${bar("track", { from: 0, to: scale, scale })}${span}</svg></div>
</li>`;
}

function stateOf({ state }: ResourceResult, { isLive }: Axis): string {
  return state === "running" && !isLive ? "end unknown" : state;
}
