import fc from "fast-check";
import { expect, test } from "vitest";
import { applyStatus, companionStatus, planStatus } from "../../../src/core/report/statuses.ts";
import { md } from "../../../src/core/text/text.ts";
import { appliedRoot, configWith, head, otherRef, planRecord, pullRecord, rootRecord } from "../../support/records.ts";

const said = ({ state, description }) => `${state}: ${description}`;
const notPlanned = "pending: Not planned yet: someone in OWNERS or with write access can comment /plan";
const oneToAdd = "success: 1 to add, 0 to change, 0 to destroy";
const nothingLeft = "success: Applied; no changes are left";
const failed = { ...rootRecord().lastPlanTry, hasFailed: true };
const drifted = { outcome: "failed", headline: "Applied, not converged" };

test.each([
  { roots: [], plan: "success: No root is affected", apply: "success: No root is affected" },
  { roots: [rootRecord({ lastPlanTry: undefined })], plan: notPlanned, apply: notPlanned },
  { roots: [rootRecord({ plan: planRecord({}) })], plan: "success: No changes", apply: "success: Nothing to apply" },
  { roots: [rootRecord()], plan: oneToAdd, apply: "pending: Ready: comment /apply" },
  { roots: [rootRecord()], blocker: md`On ${"/hold"}.`, plan: oneToAdd, apply: "pending: On /hold." },
  {
    roots: [rootRecord({ lastPlanTry: failed })],
    blocker: md`It failed.`,
    plan: "failure: Could not plan net",
    apply: "pending: It failed.",
  },
  {
    roots: [rootRecord({ lastPlanTry: { ...failed, isOurFault: true } })],
    blocker: md`It failed.`,
    plan: "error: leadline failed while planning net: comment /plan",
    apply: "pending: It failed.",
  },
  {
    roots: [rootRecord({ plan: planRecord({}), unplannable: "terragrunt", obstacle: md`Not planned.` })],
    blocker: md`Not planned.`,
    plan: "pending: Not planned.",
    apply: "pending: Not planned.",
  },
  {
    roots: [rootRecord({ lastPlanTry: undefined })],
    problems: [md`It conflicts.`],
    plan: "failure: It conflicts.",
    apply: "pending: It conflicts.",
  },
  {
    roots: [rootRecord({ lastPlanTry: undefined, root: { isOptIn: true } })],
    plan: "success: No plan; not planned (opt-in): net",
    apply: "pending: Opt-in, and not planned yet: comment /plan net",
  },
  { roots: [appliedRoot()], plan: nothingLeft, apply: "success: Applied and verified" },
  { roots: [appliedRoot({ isUnlocked: true })], plan: nothingLeft, apply: "pending: Ready: comment /apply" },
  {
    roots: [appliedRoot({ ...drifted, head: "older" })],
    plan: nothingLeft,
    apply: "failure: net: Applied, not converged",
  },
  { roots: [appliedRoot(drifted, { isWaived: true })], plan: nothingLeft, apply: "success: Done, with net waived" },
])("$plan, and $apply", ({ roots, problems = [], blocker, plan, apply }) => {
  const record = pullRecord(roots, { problems });
  expect(said(planStatus(record, configWith()))).toBe(plan);
  expect(said(applyStatus(record, configWith(), blocker ? [{ reason: blocker }] : []))).toBe(apply);
});

test("leadline/apply is green exactly when each root is waived, or planned at this head with nothing left unproved", () => {
  const rarely = fc.constantFrom(false, false, false, true);
  const outcome = fc.constantFrom("verified", "warnings", "failed", "unverified", "partial", "running");
  const entry = fc.record({
    isWaived: rarely,
    unplannable: rarely.map((is) => (is ? "terragrunt" : undefined)),
    plan: rarely.map((hasChanges) => ({ hasChanges })),
    lastPlanTry: fc.record({ head: fc.constantFrom(head, head, "older"), hasFailed: rarely, isOutdated: rarely }),
    applied: fc.option(fc.record({ outcome, isUnlocked: rarely, headline: fc.constant("") }), { nil: undefined }),
  });
  const isEarned = ({ isWaived, unplannable, plan, lastPlanTry, applied }) => {
    const isCurrent = lastPlanTry.head === head && !lastPlanTry.hasFailed && !lastPlanTry.isOutdated;
    const isProved = !applied || (!applied.isUnlocked && ["verified", "warnings"].includes(applied.outcome));
    return isWaived || (!unplannable && isCurrent && !plan.hasChanges && isProved);
  };
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 2 }), (entries) => {
      const roots = entries.map((one) => rootRecord({ ...one, plan: { ...one.plan, pools: [] } }));
      expect(applyStatus(pullRecord(roots), configWith(), []).state === "success").toBe(entries.every(isEarned));
    }),
    { numRuns: 500 },
  );
});

test.each([
  { states: [], want: "success: No PR has to go first" },
  { states: ["done"], want: "success: acme/infra#2: applied, verified and merged" },
  { states: ["done", "unapplied"], want: "pending: Waits for acme/infra#2 to be applied, verified and merged" },
])("leaders that are $states give $want", ({ states, want }) => {
  expect(said(companionStatus(states.map((state) => ({ ref: otherRef, state }))))).toBe(want);
});

const twin = (roots, rest) => pullRecord(roots, { ref: otherRef, ...rest });
const shared = "pending: This commit is also the head of acme/infra#2, which is not done: push another";

test.each([
  {
    name: "a leader that is open",
    leaders: ["open"],
    want: "pending: Waits for acme/infra#2 to be applied, verified and merged",
  },
  { name: "a leader that is done", leaders: ["done"], want: "success: No root is affected" },
  { name: "a twin with work left", twins: [twin([rootRecord()])], want: shared },
  { name: "a twin that waits as a companion", twins: [twin([], { isWaiting: true })], want: shared },
  { name: "a twin that is done", twins: [twin([appliedRoot()])], want: "success: No root is affected" },
  {
    name: "a twin that is left alone",
    twins: [twin([rootRecord()], { isManaged: false })],
    want: "success: No root is affected",
  },
])("a PR with no root and $name", ({ leaders = [], twins = [], want }) => {
  const others = { leaders: leaders.map((state) => ({ ref: otherRef, state })), twins };
  expect(said(applyStatus(pullRecord([]), configWith(), [], others))).toBe(want);
});
