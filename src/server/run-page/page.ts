import { noCommit } from "../../core/model/pull.ts";
import { duration } from "../../core/text/duration.ts";
import { shortId, shortSha } from "../../core/record/record.ts";
import type { RunRoot } from "../../core/record/run.ts";
import { empty, join, md, series, visible } from "../../core/text/text.ts";
import { loadAsset, pageAnswer } from "../html/document.ts";
import { type Content, type Html, html } from "../html/html.ts";
import { markdown } from "../html/markdown.ts";
import type { Answer } from "../http.ts";
import { checksSection } from "./checks.ts";
import { diffSection } from "./diff.ts";
import { drainSection } from "./drain.ts";
import { linkTo } from "./paging.ts";
import { planTextSection } from "./plan-text.ts";
import { poolsSection } from "./pools.ts";
import { section, status } from "./section.ts";
import { summarySection, tally } from "./summary.ts";
import { timelineSection } from "./timeline.ts";
import { chosenRoot, type RunFacts, type RunView, viewOf } from "./view.ts";

const style = loadAsset(new URL("run.css", import.meta.url));
const script = loadAsset(new URL("live.js", import.meta.url));

/** One root is shown at a time, and each long list in pages, so that no run is too large for a phone. */
export function runPage(facts: RunFacts, asked: URLSearchParams): Answer {
  const view = viewOf(facts);
  const root = chosenRoot(view, asked.get("root"));
  const query = new URLSearchParams(asked);
  if (root) query.set("root", root.name);
  const isUnderWay = view.state !== "done";
  const isLive = isUnderWay || (facts.textRun !== undefined && facts.textRun.state !== "done");
  const summary = root?.report?.state === "planned" ? root.report.summary : undefined;
  const isPlan = view.kind === "plan";

  // An apply is read for what came of it, and a plan for what it will do.
  const body = html`<main ${isLive && html`data-live="${linkTo(query, {})}"`}>
${heading(view, facts)}
${view.roots.length > 1 && rootsSection(view.roots, root)}
${root && rootHeading(root, view)}
${root && drainSection(root, isUnderWay)}
${root && checksSection(root, view.head)}
${root?.verification && poolsSection(root.verification.pools)}
${root && timelineSection(root, query, facts.nowMs)}
${!isPlan && remarksSection(view)}
${root?.report && summarySection(root.report, view.opening, query)}
${isPlan && remarksSection(view)}
${summary && diffSection(summary.diff, query)}
${planTextSection(facts.textRun)}
</main>
${isLive && html`<p id="news" role="status" class="unseen"></p>`}`;
  const title = `${titleOf(view)}: ${visible(view.status)}`;
  return pageAnswer({ title, body, style, script: isLive ? script : undefined });
}

function heading(view: RunView, { github, nowMs }: RunFacts): Html {
  const { ref, asker, head, createdAt, startedAt, finishedAt } = view;
  const repoUrl = `${github}/${ref.repo}`;
  const time = new Date(createdAt).toISOString();
  const details: Content[] = [
    status(view.status),
    asker && html`asked by <code>${asker}</code>`,
    head && head !== noCommit && html`commit <code>${shortSha(head)}</code>`,
    html`<time datetime="${time}">${time.slice(0, 16).replace("T", " ")} UTC</time>`,
    startedAt && `${finishedAt ? "took" : "for"} ${duration((finishedAt ?? nowMs) - startedAt).plain}`,
    html`<a href="${ref.number ? `${repoUrl}/pull/${ref.number}` : repoUrl}">Open on GitHub</a>`,
  ];
  return html`<header id="run">
<h1>${titleOf(view)}</h1>
<ul class="facts">${details.map((detail) => detail && html`<li>${detail}</li>`)}</ul>
${view.isSuperseded && html`<p class="notice">This has been planned again since.</p>`}
${view.state !== "done" && html`<noscript><p class="notice">This run is not over. Reload to see more.</p></noscript>`}
</header>`;
}

function titleOf({ kind, ref }: RunView): string {
  const names: Record<string, string> = { "apply-pool": "Pool apply", verify: "Verification", drift: "Drift check" };
  const name = names[kind] ?? kind.charAt(0).toUpperCase() + kind.slice(1);
  return `${name} for ${ref.number ? `${ref.repo}#${ref.number}` : ref.repo}`;
}

function rootsSection(roots: readonly RunRoot[], chosen: RunRoot | undefined): Html {
  const row = (root: RunRoot): Html => html`<li>
<a href="${linkTo(new URLSearchParams(), { root: root.name }, "root")}" ${root === chosen && html`aria-current="true"`}>${visible(root.name)}</a>
<span class="faint">${root.report?.state === "planned" && tally(root.report.summary)}</span>
${status(root.outcome)}
</li>`;
  return section("roots", "Roots", html`<ul class="roots">${roots.map(row)}</ul>`);
}

function rootHeading({ name, outcome, planId, approvers = [], followUp, pools = [] }: RunRoot, run: RunView): Html {
  const details = [
    planId ? md`Plan ${shortId(planId)}` : empty,
    approvers.length > 0 ? md`approved by ${series(approvers)}${followUp ? md` as a follow-up` : empty}` : empty,
    pools.length > 0 ? md`only its part for ${series(pools)}` : empty,
  ];
  return html`<header id="root">
<h2>Root <code>${visible(name)}</code></h2>
${outcome !== run.status && status(outcome)}
<div class="faint">${markdown(join(details, ", "))}</div>
</header>`;
}

function remarksSection({ remarks }: RunView): Content {
  if (!remarks) return undefined;
  const [title, age] = remarks.isCurrent
    ? ["Gates", "As they stand now."]
    : ["Gates and remarks", "As this run left them."];
  return section("gates", title, html`<div class="words">${markdown(remarks.text)}</div><p class="faint">${age}</p>`);
}
