import { afterAll, expect, test } from "vitest";
import { md } from "../../../src/core/text/text.ts";
import { planOf, resourceChange } from "../../support/plan-builder.ts";
import { plannedRoot, startRunPages, verification } from "../../support/run-pages.ts";
import { fixturePlan } from "../../support/summaries.ts";

const pages = await startRunPages();
afterAll(pages.close);

const pool = plannedRoot(fixturePlan("dedicated-pool"));
const headersOf = (page) =>
  [...page.matchAll(/<h3>(.*?)<\/h3>/g)].map(([, header]) => header.replace(/<\/?mark>/g, ""));

test.each(["0".repeat(32), "", "x/y", "%00"])("the unknown id %j gets a plain 404", async (id) => {
  const response = await fetch(`${pages.url}/runs/${id}`);
  expect([response.status, await response.text()]).toEqual([404, "Not found.\n"]);
});

test("a plan without changes shows each of tofu's warnings once", async () => {
  const warnings = ["a.a", "a.b"].map((address) => ({ summary: "Deprecated", detail: "Use <size>.", address }));
  const page = await (await pages.add("plan", { roots: [plannedRoot({ ...planOf([]), warnings })] })).read();
  expect(page.match(/tofu warns: Deprecated.*/g)).toEqual([expect.stringMatching(/&lt;size&gt;.*\(2 times, in /)]);
});

test("the page is read-only, and keeps its address to itself", async () => {
  const { url } = await pages.add("plan", { roots: [pool] });
  expect(Object.fromEntries((await fetch(url)).headers)).toMatchObject({
    "content-security-policy": expect.stringMatching(
      /^default-src 'none'; style-src( 'sha256-\S+')+; form-action 'self';/,
    ),
    "referrer-policy": "no-referrer",
    "x-robots-tag": "noindex, nofollow",
    "cache-control": "no-store",
  });
  expect((await fetch(url, { method: "POST" })).status).toBe(405);
});

test("the latest plan has the PR's current gates and every root of its comment, and an older one neither", async () => {
  const run = await pages.add("plan", { roots: [pool], remarks: md`⏳ Needs approval` });
  const comment = {
    runId: run.id,
    opening: [],
    reports: [pool.report, { name: "dns", state: "failed", error: md`No zone` }],
  };
  await run.setRecord({ comment, gates: md`✅ Approved by alice` });
  expect(await run.read()).toContain("Approved by alice");
  expect(await run.read("?root=dns")).toContain("No zone");

  await run.setRecord({ comment: { ...comment, runId: "later-run" }, gates: md`✅ Approved by alice` });
  const older = await run.read("?root=dns");
  expect(older).toMatch(/planned again since.*Needs approval/s);
  expect(older).not.toMatch(/Approved by alice|No zone|later-run/);
});

test("a running apply shows the plan that it applies, and nothing of its attempt", async () => {
  const attempt = {
    id: "attempt-id",
    serverDir: "home-id",
    rootName: "gcp",
    planId: pool.planId,
    approvers: ["alice"],
    startedAt: 0,
    endsBy: 1,
  };
  const run = await pages.add("apply", { state: "running", roots: [{ name: "gcp", outcome: "waiting" }], attempt });
  const comment = { runId: "plan-run", opening: [], reports: [pool.report] };
  await run.setRecord({ comment });
  expect(await run.read()).toMatch(/applying.*alice.*2 to add/s);
  expect(await run.read()).not.toMatch(/attempt-id|home-id|plan-run/);

  await run.setRecord({ comment: { ...comment, reports: [{ ...pool.report, planId: "another" }] } });
  expect(await run.read()).not.toContain("2 to add");
});

test.each([
  { query: "?action=delete", want: ["x_y.old is destroyed"] },
  { query: "?q=BLUE", want: ["x_y.new is created"] },
  { query: "?q=x_y+red&action=update", want: ["x_y.kept is updated in place"] },
  { query: "?q=red&action=create", want: [] },
  { query: "?q=.*(", want: [] },
  { query: "?q=blue&action=constructor&diff=-3&root=none", want: ["x_y.new is created"] },
])("the diff at $query", async ({ query, want }) => {
  const plan = planOf([
    resourceChange("x_y.old", "delete", { id: "1" }, null),
    resourceChange("x_y.new", "create", null, { colour: "blue" }),
    resourceChange("x_y.kept", "update", { colour: "red" }, { colour: "green" }),
  ]);
  const run = await pages.add("plan", { roots: [plannedRoot(plan)] });
  expect(headersOf(await run.read(query))).toEqual(want);
});

test("20,000 resources come in small pages, and each can be found by its address", async () => {
  const changes = Array.from({ length: 20_000 }, (_, n) =>
    resourceChange(`x_y.z[${n}]`, "delete", { id: `i${n}` }, null),
  );
  const run = await pages.add("plan", { roots: [plannedRoot(planOf(changes))] });
  const first = await run.read();
  expect(first.length).toBeLessThan(100_000);
  expect(first).toContain("Page 1 of 200");
  expect(await run.read("?diff=999")).toContain("&quot;i19999&quot;");
  expect(await run.read("?q=x_y.z[12345]")).toMatch(/1 of 20000 match.*i12345/s);
});

test("a pool's zones are drawn end to end against its range", async () => {
  const zones = [
    { zone: "b", running: 3, target: 3 },
    { zone: "c", running: 2, target: 4 },
  ];
  const pools = [
    { name: "workers", cluster: "ci", status: "RUNNING", zones, range: { min: 2, max: 10 }, note: md`Changed` },
  ];
  const page = await (
    await pages.add("verify", { roots: [{ name: "gcp", outcome: "verified", verification: verification(pools) }] })
  ).read();
  expect(
    [...page.matchAll(/<rect class="(.*?)" x="(.*?)" width="(.*?)"/g)].map((found) => found.slice(1).join()),
  ).toEqual([
    "track,0.00%,100.00%",
    "nodes zone-0,0.00%,30.00%",
    "nodes zone-1,30.00%,20.00%",
    "coming,50.00%,20.00%",
    "range,20.00%,80.00%",
  ]);
  expect(page).toMatch(/5 nodes, range 2–10.*c: 2 of 4/s);
});
