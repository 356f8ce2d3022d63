import { expect, test } from "vitest";
import { withLocks, reconcileRoots } from "../../../src/core/record/reconcile.ts";
import { standingOf } from "../../../src/core/record/standing.ts";
import { gcsBackend } from "../../support/hcl.ts";
import { discover } from "../../support/memory-tree.ts";
import { appliedRoot, head, otherRef, planRecord, pullRecord, ref, rootRecord } from "../../support/records.ts";

async function reconcile(changes, { known = [], base = { "net/main.tf": gcsBackend("net") }, ticked = [] } = {}) {
  const [before, after] = [await discover(base), await discover({ ...base, ...changes })];
  return reconcileRoots(known, { head, before, after, changedPaths: Object.keys(changes), ticked });
}

test("a reverted root stays only if the PR applied it", async () => {
  expect(await reconcile({}, { known: [rootRecord()] })).toEqual([]);
  expect(await reconcile({}, { known: [appliedRoot()] })).toMatchObject([{ paths: [], applied: { head } }]);
});

test("a root that moves with its backend is one root, reached by both ends of the move", async () => {
  expect(await reconcile({ "net/main.tf": null, "vpc/main.tf": gcsBackend("net") })).toMatchObject([
    { root: { name: "vpc" }, paths: ["net/main.tf", "vpc/main.tf"], isDeleted: false },
  ]);
});

const local = 'terraform {\n  backend "local" {}\n}\n';

test.each([
  { name: "another prefix", was: gcsBackend("net"), is: gcsBackend("vpc") },
  { name: "a computed prefix", was: gcsBackend("${local.name}"), is: gcsBackend("${local.name}") },
  { name: "local state", was: local, is: local },
])("a root that moves with $name leaves its resources orphaned", async ({ was, is }) => {
  const roots = await reconcile({ "net/main.tf": null, "vpc/main.tf": is }, { base: { "net/main.tf": was } });
  expect(roots.map(({ isDeleted }) => isDeleted)).toEqual([true, false]);
  expect(roots[0].obstacle.plain).toMatch(/orphaned.*takes a `?\/waive`? even then/);
});

test("a deleted unit is told how to empty a unit", async () => {
  const base = { "net/terragrunt.hcl": 'terraform { source = "../modules/net" }', "modules/net/main.tf": "" };
  const [unit] = await reconcile({ "net/terragrunt.hcl": null }, { base });
  expect(unit.obstacle.markdown).toContain("first apply the unit with no `source`");
});

test("an opt-in root is planned unasked only once it is ticked", async () => {
  const base = { "net/main.tf": gcsBackend("net"), ".github/leadline.yml": "roots: [{ dir: net, opt_in: true }]" };
  expect(await reconcile({ "net/a.tf": "" }, { base })).toMatchObject([{ isAutomatic: false }]);
  expect(await reconcile({}, { base, ticked: ["net"] })).toMatchObject([{ isAutomatic: true }]);
});

const underLock = rootRecord({ plan: planRecord(undefined, { lockedBy: otherRef }) });

test.each([
  { name: "its own lock", entry: appliedRoot(), lock: ["held", ref, 50], standing: "verified" },
  { name: "its own lock, released", entry: appliedRoot(), lock: ["abandoned", ref, 150], standing: "unlocked" },
  { name: "its lock, now another's", entry: appliedRoot(), lock: ["held", otherRef, 150], standing: "unlocked" },
  { name: "a lock that lasts", entry: underLock, lock: ["held", otherRef, 50], standing: "unapplied" },
  { name: "a lock that has ended", entry: underLock, lock: ["ended", otherRef, 50], standing: "unplanned" },
  { name: "a lock that came and went", entry: rootRecord(), lock: ["ended", otherRef, 150], standing: "unplanned" },
  { name: "a lock that ended before", entry: rootRecord(), lock: ["ended", otherRef, 50], standing: "unapplied" },
])("with $name a root is $standing", ({ entry, lock: [state, holder, changedAt], standing }) => {
  const { roots } = withLocks(pullRecord([entry]), new Map([["gs://state/net", { state, holder, changedAt }]]));
  expect(standingOf(roots[0], head)).toBe(standing);
});

test.each([
  { name: "after the plan, by a clock that is behind", lock: { seq: 8, changedAt: 1 }, standing: "unplanned" },
  { name: "before the plan, by a clock that is ahead", lock: { seq: 7, changedAt: 9e12 }, standing: "unapplied" },
])("with a lock that ended $name a root is $standing", ({ lock, standing }) => {
  const entry = rootRecord({ lastPlanTry: { ...rootRecord().lastPlanTry, lockSeq: 7 } });
  const locks = new Map([["gs://state/net", { state: "ended", holder: otherRef, ...lock }]]);
  expect(standingOf(withLocks(pullRecord([entry]), locks).roots[0], head)).toBe(standing);
});
