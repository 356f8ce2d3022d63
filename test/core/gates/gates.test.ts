import fc from "fast-check";
import { expect, test } from "vitest";
import { blockersOf, judgeGates } from "../../../src/core/gates/gates.ts";
import { verdictList } from "../../../src/core/report/footer.ts";
import { md } from "../../../src/core/text/text.ts";
import { appliedRoot, configWith, otherRef, planRecord, pullRecord, ref, rootRecord } from "../../support/records.ts";

/** Every gate is met unless a row says otherwise. */
function judge({ entry = {}, others = [], problems = [], pull = {}, config = {}, lock, ...rest }) {
  const root = rootRecord(entry);
  return judgeGates({
    pull: { ...ref, isDraft: false, labels: [], body: "", ...pull },
    config: configWith(config),
    record: pullRecord([root, ...others], { problems }),
    roots: [root],
    approvals: [],
    holders: [],
    locks: new Map(lock && [["gs://state/net", lock]]),
    links: [],
    linkProblems: [],
    leaders: [],
    ...rest,
  });
}

const jobs = { repo: "acme/jobs", number: 12 };
const linked = (kind: string, state: string, rest = {}) => ({ links: [{ kind, ref: jobs, state, ...rest }] });
const ruled = (policies) => ({
  config: { policies: ["policy"] },
  entry: { plan: planRecord(undefined, { policies }) },
});
const leader = (state: string, isHidden = false) => ({ leaders: [{ ref: jobs, state, isHidden }] });
const after = { entry: { root: { after: ["base"] } } };

test.each([
  { problems: [md`It conflicts.`], says: "It conflicts." },
  { entry: { lastPlanTry: undefined }, says: "Commit `1234567` has no plan for `net`. Comment `/plan`." },
  { entry: { lastPlanTry: { head: "older" }, root: { isOptIn: true } }, says: "Comment `/plan net`." },
  { entry: { lastPlanTry: { ...rootRecord().lastPlanTry, hasFailed: true } }, says: "The plan for `net` failed." },
  { entry: { obstacle: md`No.` }, says: "cannot plan `net`. Once that is handled by hand" },
  { entry: { obstacle: md`Gone.`, isDeleted: true }, says: "an approver can comment `/waive net REASON`" },
  { entry: { plan: planRecord(undefined, { stateLocation: undefined }) }, says: "local state would be lost" },
  { entry: { shown: [] }, says: "has not been posted" },
  { lock: { state: "held", holder: otherRef }, says: "The root lock on `net` is held by acme/infra#2." },
  { lock: { state: "held", holder: jobs }, says: "is held by a PR in another repository." },
  { lock: { state: "unsaved", holder: ref }, says: "Ask leadline's operator" },
  { pull: { isDraft: true }, says: "This PR is a draft. Mark it ready for review." },
  { holders: ["eve"], says: "This PR is on `/hold` by `eve`. When it may go on, comment `/unhold`." },
  { pull: { labels: ["Do-Not-Merge/Hold"] }, says: "When it may go on, remove the label." },
  { holders: ["eve"], pull: { labels: ["do-not-merge/hold"] }, says: "comment `/unhold` and remove the label." },
  { config: { checklist: ["Backup"] }, pull: { body: "- [ ] Backup" }, says: "as `- [x] Backup`." },
  { ...ruled({ state: "checked", deny: ["ask @eve."], warn: [] }), says: "A policy denies this: ask `@eve`." },
  { ...ruled({ state: "failed", reason: md`no parse.` }), says: "❔ The policies could not be checked" },
  { ...after, others: [rootRecord({ name: "base" })], says: "`net` goes after `base`." },
  { linkProblems: [md`A bad link.`], says: "❔ A bad link." },
  { ...linked("depends-on", "open"), says: "Dependency acme/jobs#12 is not merged." },
  { ...linked("depends-on", "draft"), says: "is not merged." },
  { ...linked("depends-on", "unapplied"), says: "is merged but not applied." },
  { ...linked("depends-on", "abandoned"), says: "was closed unmerged." },
  { ...linked("depends-on", "unreadable"), says: "❔ Linked PR acme/jobs#12 cannot be read" },
  { ...linked("depends-on", "open"), ...leader("open"), says: "is not merged." },
  { ...linked("companion", "open"), says: "Companion acme/jobs#12 is not approved." },
  { ...linked("companion", "draft", { isApproved: true }), says: "is a draft." },
  { ...linked("companion", "abandoned"), says: "was closed unmerged." },
  { ...linked("companion", "open", { cycle: "mutual" }), ...leader("open"), says: "Which goes first?" },
  { ...linked("companion", "open", { cycle: "cycle", isApproved: true }), says: "is part of a cycle" },
  { ...leader("unapplied"), says: "the companion of acme/jobs#12, which goes first." },
  { ...leader("open", true), says: "the companion of a private PR" },
])("one blocker says: $says", ({ says, ...facts }) => {
  const verdicts = judge(facts);
  expect(blockersOf(verdicts)).toHaveLength(1);
  expect(verdictList(verdicts).markdown).toContain(says);
});

test.each([
  { says: "" },
  { lock: { state: "held", holder: ref }, says: "" },
  { lock: { state: "abandoned", holder: otherRef }, says: "" },
  { ...after, others: [appliedRoot({}, { name: "base" })], says: "" },
  { ...leader("done"), says: "" },
  { config: { checklist: ["Backup"] }, pull: { body: "- [x] Backup" }, says: "✅ The checklist is ticked" },
  { ...ruled({ state: "checked", deny: [], warn: [] }), says: "✅ The policies pass" },
  { ...ruled({ state: "checked", deny: [], warn: ["costly"] }), says: "⚠️ A policy warns: costly" },
  { ...linked("depends-on", "done"), says: "✅ Dependency acme/jobs#12 is done" },
  { ...linked("companion", "unapplied"), says: "✅ Companion acme/jobs#12 is merged" },
  {
    ...linked("companion", "open", { isApproved: true, isInstalled: true }),
    says: "✅ Companion acme/jobs#12 is approved and waits for this PR",
  },
  {
    ...linked("companion", "open"),
    config: { companions: { require_approval: false } },
    says: "✅ Companion acme/jobs#12 is open",
  },
])("row %# passes, saying $says", ({ says, ...facts }) => {
  expect(verdictList(judge(facts)).markdown).toBe(says);
});

test("a private PR blocks when a public one would, and then reads as one that does not exist", () => {
  const link = fc.record({
    kind: fc.constantFrom("companion", "depends-on"),
    state: fc.constantFrom("abandoned", "draft", "open", "unapplied", "done"),
    isApproved: fc.boolean(),
    cycle: fc.constantFrom(undefined, "mutual", "cycle"),
  });
  fc.assert(
    fc.property(link, ({ kind, state, cycle, isApproved }) => {
      const rest = { isApproved, cycle: state === "open" || state === "draft" ? cycle : undefined };
      const blocks = blockersOf(judge(linked(kind, state, rest))).length > 0;
      const hidden = blockersOf(judge(linked(kind, state, { ...rest, isHidden: true })));
      expect(hidden).toEqual(blocks ? judge(linked(kind, "unreadable")) : []);
    }),
  );
});
