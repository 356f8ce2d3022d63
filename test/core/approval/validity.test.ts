import fc from "fast-check";
import { expect, test } from "vitest";
import { replacePlan } from "../../../src/core/record/succession.ts";
import { flawOf } from "../../../src/core/approval/validity.ts";
import { otherRef, planRecord, rootRecord } from "../../support/records.ts";

const opened = { at: 0, baseBranch: "main", links: [] };
const same = (at: number) => ({ at, paths: [], isSame: true });
const other = (at: number, roots?: string[]) => ({ at, paths: ["net/main.tf"], isSame: false, roots });
const id = rootRecord().plan.fingerprint.id;

const hiddenAt = (at: number) => ({
  entry: rootRecord({ shown: [{ ...rootRecord().shown[0], hiddenBy: "second" }] }),
  revisions: new Map(Object.entries({ first: { at: 10 }, second: { at } })),
});

/** The plan is posted at 10, and approved at 20. */
function flaw({ at = 20, planIds = [], entry = rootRecord(), ...past }) {
  const revisions = new Map([["first", { at: 10 }]]);
  const known = { now: { ...opened, at: 99 }, snapshots: [opened], diffs: [same(0)], revisions, ...past };
  return flawOf({ name: "approve", planIds, moment: { at } }, entry, known)?.reason.plain;
}

test.each([
  { name: "nothing changed" },
  { name: "a pin to this plan", planIds: ["0123abcd", id.slice(0, 8)] },
  { name: "a lock after it", ...hiddenAt(21) },
  { name: "a rebase", diffs: [same(0), same(30)] },
  { name: "a push before it", diffs: [other(0), same(15)] },
  { name: "a push that concerns another root", diffs: [other(0, ["app"]), same(30)] },
])("an approval holds with $name", (facts) => {
  expect(flaw(facts)).toBeUndefined();
});

test.each([
  { why: "it came before the plan was posted", at: 5 },
  { why: "it came before the plan was posted", at: 10 },
  { why: "it came before the plan was posted", revisions: new Map() },
  { why: `it names \`0123abcd\`, and the plan is \`${id.slice(0, 8)}\``, planIds: ["0123abcd"] },
  { why: "the plan has changed since", entry: replacePlan(rootRecord(), planRecord({ vpc: "two" })) },
  { why: "it waits for the root lock", entry: rootRecord({ plan: planRecord(undefined, { lockedBy: otherRef }) }) },
  { why: "given while the plan was under another PR's root lock", ...hiddenAt(20) },
  { why: "given while the plan was under another PR's root lock", entry: hiddenAt(30).entry },
  { why: "a push has changed the diff since, in `net/main.tf`", diffs: [other(0, ["net"]), same(30)] },
  { why: "a push has changed the diff", diffs: [other(0), same(20)] },
  { why: "a push has changed the diff", diffs: [same(0), other(30), same(40)] },
  { why: "`companion a/b#1` was removed", snapshots: [{ ...opened, links: ["companion a/b#1"] }] },
  { why: "`companion a/b#1` was added", now: { ...opened, at: 30, links: ["companion a/b#1"] } },
  { why: "the base branch has changed", snapshots: [opened, { ...opened, at: 30, baseBranch: "old" }] },
  { why: "cannot tell how the PR stood", snapshots: [] },
])("an approval does not hold: $why", ({ why, ...facts }) => {
  expect(flaw(facts)).toContain(why);
});

test("no approval holds if the diff was otherwise at or after its time", () => {
  const history = fc.array(fc.tuple(fc.nat(40), fc.boolean()));
  fc.assert(
    fc.property(history, fc.integer({ min: 20, max: 40 }), (pushes, late) => {
      const diffs = [...pushes.map(([at, isSame]) => (isSame ? same(at) : other(at))), other(late), same(41)];
      expect(flaw({ diffs })).toContain("a push has changed the diff");
    }),
  );
});
