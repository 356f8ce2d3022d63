import { isHalfway, type RunRoot } from "../../core/record/run.ts";
import { evidence, verdict } from "../../core/report/apply/evidence.ts";
import { nextStep } from "../../core/report/apply/next-step.ts";
import { empty } from "../../core/text/text.ts";
import { type Content, html } from "../html/html.ts";
import { markdown } from "../html/markdown.ts";
import { section } from "./section.ts";

/** What came of an apply, in its comment's words. The pools are drawn in a section of their own. */
export function checksSection(root: RunRoot, head: string | undefined): Content {
  const { name, verification, failure = empty } = root;
  if (!verification && failure.markdown === "") return undefined;
  const next = verification && !isHalfway(root) ? nextStep({ root: name, head }, verification, root.drains) : empty;
  const proof = verification ? [evidence({ ...verification, pools: [] }, Infinity), next] : [];
  return section("checks", "Outcome", [
    verification && html`<p class="lead">${verdict(verification).plain}</p>`,
    html`<div class="words">${[failure, ...proof].map(markdown)}</div>`,
  ]);
}
