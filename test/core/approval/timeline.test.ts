import fc from "fast-check";
import { expect, test } from "vitest";
import {
  isAfter,
  snapshotOf,
  stoodSince,
  withOtherLinks,
  withReplacedHeads,
} from "../../../src/core/approval/timeline.ts";
import { termsFlaw } from "../../../src/core/approval/validity.ts";

const isNow = ({ head }) => head === "now";

test.each([
  { name: "never seen", heads: [], since: Infinity },
  { name: "always so", heads: ["now", "now"], since: 0 },
  { name: "changed", heads: ["old", "now", "now"], since: 1 },
  { name: "changed and changed back", heads: ["now", "old", "now"], since: 2 },
  { name: "last seen otherwise", heads: ["now", "old"], since: Infinity },
])("stood since: $name", ({ heads, since }) => {
  const snapshots = heads.map((head, at) => ({ at, head }));
  expect(stoodSince(snapshots, isNow).since).toBe(since);
});

test("the order and number of snapshots do not matter, and nothing stood before it was last seen otherwise", () => {
  const sighting = fc.record({ at: fc.nat(5), head: fc.constantFrom("now", "old") });
  fc.assert(
    fc.property(fc.array(sighting), (snapshots) => {
      const { since } = stoodSince(snapshots, isNow);
      expect(stoodSince([...snapshots.toReversed(), ...snapshots], isNow).since).toBe(since);
      expect(snapshots.filter((seen) => seen.at > since && !isNow(seen))).toEqual([]);
    }),
  );
});

test.each([
  { later: { at: 2 }, earlier: { at: 1 }, want: true },
  { later: { at: 1, commentId: 8 }, earlier: { at: 1, commentId: 7 }, want: true },
  { later: { at: 1, commentId: 6 }, earlier: { at: 1, commentId: 7 }, want: false },
  { later: { at: 1 }, earlier: { at: 1, commentId: 7 }, want: false },
  { later: { at: 1, commentId: 8 }, earlier: { at: 1 }, want: false },
])("$later is after $earlier: $want", ({ later, earlier, want }) => {
  expect(isAfter(later, earlier)).toBe(want);
});

test("a description's history shows until when a link stood that came and went", () => {
  const pull = { repo: "acme/infra", url: "https://github.com/acme/infra/pull/1", body: "Companion: #3", updatedAt: 9 };
  const history = [pull.body, "Depends-On: #2", `Now. ${pull.body}`].map((body, at) => ({ at, body }));
  expect(snapshotOf(pull).links).toEqual(["companion acme/infra#3"]);
  expect(withOtherLinks(pull, history)).toMatchObject([{ at: 2, links: ["depends-on acme/infra#2"] }]);
});

test("a head that was replaced within its second stands only from the push that brought it back", () => {
  const heads = [
    { at: 1, head: "now" },
    { at: 1, head: "other", before: "now" },
    { at: 5, head: "now", before: "other" },
  ];
  expect(stoodSince(withReplacedHeads(heads), isNow).since).toBe(5);
});

test("a base that was replaced within its second stands only from when it was seen again", () => {
  const seen = (at, baseBranch) => ({ at, baseBranch, head: "now", links: [] });
  const past = { now: seen(5000, "main"), snapshots: [seen(1000, "main"), seen(1000, "other")] };
  expect(termsFlaw({ at: 3000 }, past)?.reason.plain).toBe("the base branch has changed since.");
  expect(termsFlaw({ at: 6000 }, past)).toBeUndefined();
});
