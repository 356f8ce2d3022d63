import { type PoolRow, total } from "../../core/checks/verification.ts";
import { counted, visible } from "../../core/text/text.ts";
import { type Content, type Html, html } from "../html/html.ts";
import { markdown } from "../html/markdown.ts";
import { bar, share } from "./bar.ts";
import { section, status } from "./section.ts";

const zoneShades = 4;

export function poolsSection(pools: readonly PoolRow[]): Content {
  return pools.length > 0 && section("pools", "Node pools", html`<ul class="rows">${pools.map(poolRow)}</ul>`);
}

function poolRow(pool: PoolRow): Html {
  const zones = (pool.zones ?? []).map(
    ({ zone, running, target }, index) =>
      html`<li class="zone-${index % zoneShades}">${visible(zone)}: ${running}${running !== target && ` of ${target}`}</li>`,
  );
  return html`<li>
<div><code>${visible(pool.name)}</code> ${status(pool.status)}<div class="faint">${markdown(pool.note)}</div></div>
<div><span>${size(pool)}</span>${drawing(pool)}<ul class="zones faint">${zones}</ul></div>
</li>`;
}

function size({ zones, range }: PoolRow): string {
  if (zones?.length === 0) return "";
  const nodes = zones ? counted(total(zones, "running"), "node").plain : "Nodes could not be counted";
  return range ? `${nodes}, range ${range.min}–${range.max}` : nodes;
}

/** The range is the whole pool's, so the zones stand end to end over it. Nodes still to come are hollow. */
function drawing({ zones = [], range }: PoolRow): Content {
  if (zones.length === 0) return undefined;
  const [running, target] = [total(zones, "running"), total(zones, "target")];
  const scale = Math.max(1, running, target, range?.max ?? 0);
  const nodes = zones.map((zone, index) => {
    const before = total(zones.slice(0, index), "running");
    return bar(`nodes zone-${index % zoneShades}`, { from: before, to: before + zone.running, scale });
  });
  const coming = target > running && bar("coming", { from: running, to: target, scale });
  const limits = range && [
    bar("range", { from: range.min, to: range.max, scale }),
    range.min < range.max && html`<text x="${share(range.min, scale)}" y="28">${range.min}</text>`,
    html`<text x="${share(range.max, scale)}" y="28" text-anchor="end">${range.max}</text>`,
  ];
  return html`<svg class="pool" aria-hidden="true">${bar("track", { from: 0, to: scale, scale })}${nodes}${coming}${limits}</svg>`;
}
