import { expect, test } from "vitest";
import { replacePlan } from "../../../src/core/record/succession.ts";
import { showPlans } from "../../../src/core/record/showing.ts";
import { md } from "../../../src/core/text/text.ts";
import { appliedRoot, planRecord, pullRecord, rootRecord } from "../../support/records.ts";

const reportOf = ({ root, plan }, summary = {}) => ({
  name: root.name,
  state: "planned",
  planId: plan.fingerprint.id,
  summary,
  notes: [],
});
const failure = { name: "net", state: "failed", error: md`Bad HCL.` };

const net = rootRecord();
const changed = replacePlan(net, planRecord({ vpc: "two" }));

function show(roots, how: string, made, before = [reportOf(net)]) {
  const last = {
    record: pullRecord(roots, { comment: { key: "first", revision: "first" } }),
    shown: { reports: before },
  };
  const reports = new Map(made.map((report) => [report.name, report]));
  const { record, shown } = showPlans(last, { reports, opening: [], how, runId: "run", revision: "second" });
  return { ...record, comment: { ...record.comment, ...shown } };
}

test.each([
  { name: "a push that leaves the plan", entry: net, how: "if-news", key: "first", since: "first" },
  { name: "/plan that finds the same", entry: net, how: "post", key: "second", since: "first" },
  { name: "a push that changes the plan", entry: changed, how: "if-news", key: "second", since: "second" },
  { name: "a plan that changed at apply", entry: changed, how: "edit", key: "first", since: "second" },
])("$name is in comment $key, to be approved since $since", ({ entry, how, key, since }) => {
  expect(show([entry], how, [reportOf(entry)])).toMatchObject({
    comment: { key, reports: [reportOf(entry)] },
    roots: [{ shown: [{ revision: since }] }],
  });
});

test("a newly stranded workload is news under the same plan, and one that has found room is not", () => {
  const stranding = (...digests) => reportOf(net, { workloads: { digests } });
  const first = show([net], "if-news", [stranding("a")]);
  expect(first).toMatchObject({
    comment: { key: "second" },
    roots: [{ shown: [{ revision: "first" }, { revision: "second", stranded: ["a"] }] }],
  });
  expect(show(first.roots, "if-news", [stranding("a")]).roots[0].shown).toHaveLength(2);
  expect(show(first.roots, "if-news", [stranding()]).comment.key).toBe("first");
});

test("a failure is news once", () => {
  expect(show([net], "if-news", [failure]).comment.key).toBe("second");
  expect(show([net], "if-news", [failure], [failure]).comment.key).toBe("first");
});

test("an applied plan is not edited into one with no changes", () => {
  const applied = appliedRoot();
  expect(show([applied], "if-news", [reportOf(applied)]).comment).toMatchObject({
    key: "first",
    reports: [reportOf(net)],
  });
});

test("a root that was not planned now keeps its report only while that shows its plan", () => {
  const app = rootRecord({ name: "app" });
  const carried = (entry) => show([app, entry], "post", [reportOf(app)]);
  expect(carried(net).comment.reports[1]).toEqual(reportOf(net));
  expect(carried({ ...net, lastPlanTry: { head: "older" } }).comment.reports[1].reason.plain).toContain("`/plan net`");
  expect(carried(changed)).toMatchObject({
    comment: { reports: [{}, { state: "skipped" }] },
    roots: [{}, { shown: [] }],
  });
});

test("a root counts as applied in a later comment only while it is verified", () => {
  const applied = appliedRoot();
  const { reports } = show([applied], "post", []).comment;
  expect(reports).toMatchObject([{ state: "skipped", isApplied: true }]);
  const failed = { ...applied, applied: { ...applied.applied, outcome: "failed" } };
  expect(show([failed], "post", [], reports).comment.reports[0].isApplied).toBeUndefined();
});
