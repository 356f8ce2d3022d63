import { z } from "zod";
import type { ProxyCall } from "../model/cloud.ts";
import type { ApplyOutcome } from "../model/outcome.ts";
import { type Change, countsSchema, type Plan } from "../plan/plan.ts";
import type { Text } from "../text/text.ts";
import type { MaskedText } from "./masked-text.ts";
import { movedSchema } from "./moved.ts";
import { type CheckResult, type PoolRow, undoneSchema } from "./verification.ts";

/** The pure half of a cloud's verifier. `Expected` is stored, and `Seen` is what the cloud last said, unmasked. */
export type CloudChecks<Expected = unknown, Seen = unknown> = {
  schema: z.ZodType<Expected>;
  /** An expectation without a version holds this cloud's fields beside the common ones. */
  ownsUnversioned?: true;
  /** Whether it is one of this cloud's. No other cloud then finds it in the apply's record. */
  ownsCall?(call: ProxyCall): boolean;
  expect(plan: Plan, progress: ChangeProgress, apply?: ApplyOutcome): Expected;
  expectStanding(plan: Plan, progress: ChangeProgress): Expected;
  /** For how long after a write to this resource a read may still miss it. */
  staleMs(change: Change): number;
  /** Why a fresh plan has this change through no fault of the apply, and what to do about it. */
  explainDrift?(change: Change, wording: MaskedText): Text | undefined;
  merge(earlier: Expected, later: Expected): Expected;
  /** `reach` tells where the apply wrote, and is listed after the drift check. `isIdle`: the root did nothing here. */
  judge(
    expected: Expected,
    seen: Seen,
    facts: CommonFacts,
  ): { results: CheckResult[]; reach: CheckResult[]; pools: PoolRow[]; isIdle: boolean };
};

export type CheckedClouds = readonly { id: string; verifier: CloudChecks }[];

/** How far the apply got with each address. */
export type ChangeProgress = {
  isPending(address: string): boolean;
  isUnfinished(address: string): boolean;
  /** The cloud refused to create it, since its name is in use. */
  wasTaken(address: string): boolean;
  /** The id that tofu reported for what it created there. */
  createdId(address: string): string | undefined;
};

/** A fresh plan made after the apply. */
export type Drift = { state: "planned"; plan: Plan } | { state: "failed"; reason: Text } | { state: "skipped" };

/** What every check knows. `deadlineMs` is how long leadline was prepared to wait for things to settle. */
export type CommonFacts = {
  common: CommonExpectation;
  drift: Drift;
  apply?: ApplyOutcome;
  deadlineMs: number;
  wording: MaskedText;
};

/** `isSettling` marks a result that waiting may change. Its text is for when the deadline has passed. */
export type CheckNote = Omit<CheckResult, "check"> & { isSettling?: boolean };

export function runChecks<Known>(checks: Record<string, (facts: Known) => CheckNote[]>, facts: Known): CheckResult[] {
  return Object.entries(checks).flatMap(([check, run]) =>
    run(facts).map(({ isSettling: _waiting, ...note }) => ({ check, ...note })),
  );
}

export type CommonExpectation = z.output<typeof commonSchema>;

export const commonSchema = z.object({
  /** Addresses that a stage knowingly left for later. */
  pending: z.array(z.string()),
  /** Changes that a broken apply did not finish. */
  unfinished: undoneSchema,
  planned: countsSchema,
  /** Whether leadline ran the apply. */
  isOwnApply: z.boolean(),
  secrets: z.array(z.string()),
  /** What drains moved. */
  moved: z.array(movedSchema).optional(),
});
