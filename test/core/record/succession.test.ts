import { expect, test } from "vitest";
import { markShown, replacePlan } from "../../../src/core/record/succession.ts";
import { otherRef, planRecord, rootRecord } from "../../support/records.ts";

const both = planRecord({ a: "one", b: "one" });
const locked = planRecord({ c: "one" }, { lockedBy: otherRef });
const shown = rootRecord({ plan: both });
const applied = { ...shown, shown: shown.shown.map((one) => ({ ...one, wasApplied: true })) };

test.each([
  { name: "the same plan", entry: shown, next: [both], holds: true },
  { name: "another value", entry: shown, next: [planRecord({ a: "one", b: "two" })], holds: false },
  { name: "a smaller plan, with no apply", entry: shown, next: [planRecord({ b: "one" })], holds: false },
  { name: "another plan and then the first", entry: shown, next: [planRecord({ b: "two" }), both], holds: false },
  { name: "the same plan after a lock", entry: shown, next: [locked, both], holds: true },
  { name: "the lock's own plan after it", entry: shown, next: [locked, planRecord({ c: "one" })], holds: false },
  { name: "an applied plan after a lock", entry: applied, next: [locked, both], holds: false },
  { name: "what its own apply left", entry: applied, next: [planRecord({ b: "one" })], holds: true },
  { name: "a remainder that differs", entry: applied, next: [planRecord({ b: "two" })], holds: false },
  { name: "a remainder that grows back", entry: applied, next: [planRecord({ b: "one" }), both], holds: false },
])("an approval holds for $name: $holds", ({ entry, next, holds }) => {
  expect(next.reduce((last, plan) => replacePlan(last, plan), entry).shown).toEqual(holds ? entry.shown : []);
});

test("a lapse says what changed", () => {
  expect(replacePlan(shown, planRecord({ a: "two" })).lapse.plain).toMatch(
    /^the plan has changed since, to `\w{8}`\. `terraform_data.a` differs in `input`\. It has 1 more difference\.$/,
  );
});

test("a plan counts as shown from the first revision that shows it, and never under a lock", () => {
  expect(markShown(shown, "second").shown).toMatchObject([{ revision: "first" }]);
  expect(markShown(replacePlan(shown, planRecord()), "second").shown).toMatchObject([{ revision: "second" }]);
  const hidden = markShown(replacePlan(shown, { ...both, lockedBy: otherRef }), "second");
  expect(hidden.shown).toMatchObject([{ revision: "first", hiddenBy: "second" }]);
  expect(markShown(replacePlan(hidden, both), "third").shown.at(-1)).toEqual({ ...shown.shown[0], revision: "third" });
});
