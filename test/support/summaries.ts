import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { rootReportSchema } from "../../src/core/summary/schema.ts";
import { parsePlan } from "../../src/core/plan/parse.ts";
import { planComment } from "../../src/core/summary/comment.ts";
import { summaryJson } from "../../src/core/summary/json.ts";
import { empty } from "../../src/core/text/text.ts";
import { summarize } from "./clouds.ts";

export function fixturePlan(name) {
  const file = `test/fixtures/plans/${name}.json`;
  return parsePlan(name.startsWith("large") ? gunzipSync(readFileSync(`${file}.gz`)) : readFileSync(file));
}

/** Both forms of a plan's summary, after a trip through JSON as a stored summary makes. */
export function told(plan, context = {}) {
  const stored = JSON.stringify({ state: "planned", summary: summarize(plan, context), notes: [] });
  const { summary } = rootReportSchema.parse(JSON.parse(stored));
  const { markdown } = planComment({ roots: [{ state: "planned", summary, notes: [] }], opening: [], footer: empty });
  const ids = summary.findings.map(({ id }) => id);
  return { summary, markdown, ids, json: summaryJson(summary), open: markdown.split(/<details><summary>\D/)[0] };
}
