import { readFileSync } from "node:fs";
import fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { parsePlan } from "../../../../src/core/plan/parse.ts";
import { applyComment, verifyComment } from "../../../../src/core/report/apply/comment.ts";
import { progressComment } from "../../../../src/core/report/apply/progress.ts";
import { maxCommentBytes } from "../../../../src/core/text/marker.ts";
import { md, own } from "../../../../src/core/text/text.ts";
import { applyOf, change, created, green, planOf, startScene } from "../../../support/verification.ts";
import { expectationOf, judgeVerification, nothingObserved } from "../../../support/clouds.ts";

const root = (verification, more = {}) => ({
  name: "gcp",
  planId: "3f9a1c2e77",
  approvers: ["alice"],
  asker: "bob",
  verification,
  ...more,
});
const record = (name) => change(`google_dns_record_set.${name}`, "create", null, { project: "acme" });
const write = (target, isState = false) => ({ isWrite: true, status: 200, target, isState });

/** For plans that need no call to Google. */
function judged(changes, { state = "applied", fresh = [], drift, pending, ...more } = {}) {
  const apply = applyOf(state, [], { calls: [write("projects/acme"), write("buckets/state", true)], ...more });
  return judgeVerification({
    expectation: expectationOf(planOf(changes), { apply, pending }),
    observed: nothingObserved,
    drift: drift ?? { state: "planned", plan: planOf(fresh) },
    apply,
  });
}

test("the dedicated-pool story", async () => {
  const { google, addPool, check } = await startScene();
  const plan = parsePlan(readFileSync("test/fixtures/plans/dedicated-pool.json"));
  const cluster = "projects/acme-ci-untrusted/locations/europe-west1-b/clusters/ci-untrusted";
  const config = {
    machineType: "e2-highcpu-16",
    diskSizeGb: 150,
    serviceAccount: "gke-nodes-credentialed@acme-ci-untrusted.iam.gserviceaccount.com",
    labels: { dedicated: "credentialed-jobs" },
    taints: [{ key: "dedicated", value: "credentialed-jobs", effect: "NO_SCHEDULE" }],
  };
  await addPool("workers-001", { min: 0, max: 10, initialNodeCount: 7 }, cluster);
  await addPool("credentialed-001", { min: 0, max: 2, config }, cluster);
  const accountId = "gke-nodes-credentialed";
  await google.rest("POST", "iam.googleapis.com/v1/projects/acme-ci-untrusted/serviceAccounts", { accountId });
  const bindings = ["roles/logging.logWriter", "roles/monitoring.metricWriter"].map((role) => ({
    role,
    members: [`serviceAccount:${config.serviceAccount}`],
  }));
  await google.rest("POST", "cloudresourcemanager.googleapis.com/v1/projects/acme-ci-untrusted:setIamPolicy", {
    policy: { bindings },
  });
  const apply = applyOf("applied", [], { calls: [write("projects/acme-ci-untrusted"), write("buckets/state", true)] });
  const fresh = plan.changes.map(({ address, type, after }) => ({ ...change(address, "no-op", after, after), type }));

  const verification = await check(expectationOf(plan, { apply }), { apply, fresh });

  expect(applyComment({ roots: [root(verification)] }).markdown).toMatchInlineSnapshot(`
    "### ✅ Applied and verified \`gcp\`: 2 added, 1 changed, 0 destroyed

    Plan \`3f9a1c2e\`, approved by \`alice\`, applied for \`bob\` in 48 s.

    | Pool | Status | Nodes | Range |  |
    |---|---|---|---|---|
    | \`credentialed-001\` | RUNNING | 0 | 0–2 | Expected: its minimum is 0, and only pods that tolerate its taint will scale it up |
    | \`workers-001\` | RUNNING | 7 | 0–10 | Not changed |

    - Machine type, disk, taints, labels, service account and autoscaling match the plan.
    - The live policy of project \`acme-ci-untrusted\` shows the 2 grants added.
    - No drift: a fresh plan has no changes.
    - The apply wrote only to \`acme-ci-untrusted\` and its state bucket.
    - Kubernetes nodes of \`ci-untrusted\` not checked: it has no endpoint that is open to leadline."
  `);
});

test("a plan with no pools", () => {
  expect(applyComment({ roots: [root(judged([record("www")]))] }).markdown).toMatchInlineSnapshot(`
    "### ✅ Applied and verified \`gcp\`: 1 added, 0 changed, 0 destroyed

    Plan \`3f9a1c2e\`, approved by \`alice\`, applied for \`bob\` in 48 s.

    - No drift: a fresh plan has no changes.
    - The apply wrote only to \`acme\` and its state bucket."
  `);
});

test("several roots: the table, the one that failed first, and the one left alone", () => {
  const roots = [
    root(judged([record("www")]), { name: "dns" }),
    root(judged([record("www")], { state: "failed", fresh: [record("www")] }), { failure: md`tofu said no.` }),
  ];
  const unreached = [{ name: "apps", reason: md`It comes after ${"gcp"}.` }];

  expect(applyComment({ roots, unreached, footer: md`Footer.` }).markdown).toMatchInlineSnapshot(`
    "### ❌ 1 of 3 roots did not pass, 1 not applied

    | Root | Outcome | Changes |
    |---|---|---|
    | \`gcp\` | ❌ Failed part-way | 0 added, 0 changed, 0 destroyed |
    | \`dns\` | ✅ Applied and verified | 1 added, 0 changed, 0 destroyed |

    #### ❌ Failed part-way in \`gcp\`: 0 added, 0 changed, 0 destroyed

    Plan \`3f9a1c2e\`, approved by \`alice\`, run for \`bob\`.

    tofu said no.

    **Not done:**
    - \`google_dns_record_set.www\`: not begun

    **Checks:**
    - No drift: a fresh plan has only the 1 change still to be applied.
    - The apply wrote only to \`acme\` and its state bucket.

    Push a fix, or remove the cause and comment \`/plan gcp\` to see what is left and \`/apply gcp\` to finish it.

    #### ✅ Applied and verified \`dns\`: 1 added, 0 changed, 0 destroyed

    Plan \`3f9a1c2e\`, approved by \`alice\`, applied for \`bob\` in 48 s.

    - No drift: a fresh plan has no changes.
    - The apply wrote only to \`acme\` and its state bucket.

    **Left alone:**
    - \`apps\`: It comes after \`gcp\`.

    Footer."
  `);
});

test.each([
  {
    name: "a stage",
    given: { pending: ["google_dns_record_set.mx"], fresh: [record("mx")] },
    title: "✅ Applied and verified",
    next: "`/apply gcp` for the rest",
  },
  { name: "drift", given: { fresh: [record("www")] }, title: "❌ Applied, not converged", next: "`/waive gcp REASON`" },
  {
    name: "a failed check",
    given: { calls: [write("projects/prod")] },
    title: "❌ Applied, verification failed",
    next: "`/verify gcp`",
  },
  {
    name: "no fresh plan",
    given: { drift: { state: "failed", reason: md`No.` } },
    title: "❔ Applied, not verified",
    next: "`/verify gcp`",
  },
  { name: "a failure", given: { state: "failed" }, title: "❌ Failed part-way", next: "`/plan gcp`" },
  {
    name: "a lock left behind",
    given: { state: "cancelled", stateLockId: "1" },
    title: "❌ Cancelled part-way",
    next: "`/unlock gcp --state`",
  },
  {
    name: "an interrupt that made a create fail",
    given: {
      state: "cancelled",
      resources: [{ address: "google_dns_record_set.www", action: "create", state: "failed" }],
    },
    title: "❌ Cancelled part-way",
    next: "may exist without being in the state",
  },
  {
    name: "a lost runner",
    given: { state: "lost", stateLockId: "1" },
    title: "❌ Outcome unknown",
    next: "`/unlock gcp --state`",
  },
  { name: "a lost machine", given: { state: "lost" }, title: "❌ Outcome unknown", next: "`tofu force-unlock`" },
  {
    name: "unsaved state",
    given: { state: "unsaved" },
    title: "❌ Failed part-way, state not saved",
    next: "`errored.tfstate`. Ask the operator",
  },
  {
    name: "someone else's lock on the state",
    given: {
      state: "failed",
      resources: [],
      failure: { kind: "command", diagnostics: [{ summary: "Error acquiring the state lock" }] },
    },
    title: "❌ Not applied",
    next: "`/apply gcp`",
  },
  { name: "a stale plan", given: { state: "stale" }, title: "❌ Not applied", next: "`/plan gcp`" },
  { name: "no start", given: { state: "unstarted" }, title: "❌ Not applied", next: "`/apply gcp`" },
])("after $name the comment ends with the next step", ({ given, title, next }) => {
  const blocks = applyComment({ roots: [root(judged([record("www")], given))] }).markdown.split("\n\n");

  expect(blocks[0]).toMatch(new RegExp(`^### ${title}( in)? \`gcp\``));
  expect(blocks.at(-1)).toContain(next);
});

test("checking again names the plan, and claims no new apply", () => {
  const { markdown } = verifyComment({ roots: [root({ ...judged([record("www")]), apply: undefined })] });

  expect(markdown).toMatch(/^### ✅ Applied and verified `gcp`\n\nChecked again against plan `3f9a1c2e`\.\n/);
});

test.each([1, 30, 500])("%i roots with long failures fit in one comment, footer and all", (count) => {
  const records = Array.from({ length: 300 }, (_, index) => record(`${"𝒳".repeat(400)}${index}`));
  const verification = judged(records, { state: "failed", fresh: records.map(({ address }) => record(address)) });
  const failure = own("error ".repeat(count === 1 ? 20_000 : 2000));
  const roots = Array.from({ length: count }, (_, index) => root(verification, { name: `root-${index}`, failure }));

  const { markdown } = applyComment({ roots, footer: md`Footer.` });

  expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(maxCommentBytes);
  expect(markdown).toMatch(/Failed part-way in `root-0`.*`\/plan root-0`.*Footer\.$/s);
});

test("no name or message becomes markup or a command", async () => {
  const { google, addPool, verify } = await startScene();
  await addPool("green");
  const pieces = fc.constantFrom(
    "`",
    "```",
    "|",
    "\n",
    "\\",
    " ",
    "<img>",
    "@alice",
    "/approve",
    "[a](http://b)",
    "# ",
    "x",
  );
  const hostile = fc.array(pieces, { minLength: 1, maxLength: 8 }).map((parts) => parts.join(""));

  const property = fc.asyncProperty(hostile, async (text) => {
    Object.assign(google.pool(green), { status: "ERROR", conditions: [{ message: text }] });
    const pool = {
      ...created("green", { config: { labels: { [text]: text } } }),
      address: `google_container_node_pool.p["${text}"]`,
    };
    const verification = await verify([pool, created("other", { name: text })], { fresh: [pool], pending: [text] });
    const { markdown } = applyComment({ roots: [root(verification, { name: text, asker: text })] });
    const html = micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });

    expect(html.replace(/<code.*?<\/code>/gs, "")).not.toMatch(/<img|<a |<h1|@alice/);
    expect(markdown).not.toMatch(/^\//m);
  });
  await fc.assert(property, { numRuns: 40 });
});

test("progress shows what is done of the total, and what runs for how long", () => {
  const resources = [
    { address: "data.google_project.this", action: "read", state: "done", startedAt: 0 },
    { address: "google_service_account.nodes", action: "create", state: "done", startedAt: 0 },
    { address: 'google_container_node_pool.pool["hush"]', action: "create", state: "running", startedAt: 12_000 },
  ];
  const mask = (text) => text.replace("hush", "(sensitive)");

  const { markdown } = progressComment(
    { root: "gcp", total: 3, phase: "applying", mask, startedAt: 0, resources },
    95_000,
  );

  expect(markdown).toMatchInlineSnapshot(`
    "### ⏳ Applying \`gcp\`: 1 of 3 done

    - Creating \`google_container_node_pool.pool["(sensitive)"]\` for 1 min 23 s

    Started 1 min 35 s ago. Comment \`/cancel\` to stop gracefully."
  `);
});
