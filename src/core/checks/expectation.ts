import { z } from "zod";
import type { ApplyOutcome } from "../model/outcome.ts";
import { type Change, counts, type Plan, writes } from "../plan/plan.ts";
import { type ChangeProgress, type CheckedClouds, type CommonExpectation, commonSchema } from "./check.ts";
import { mergeMoved, type Moved } from "./moved.ts";
import { wasTaken } from "./stray.ts";
import type { Verification } from "./verification.ts";

/** What should be true after an apply. It survives JSON, and holds secrets in clear: store it encrypted. */
export type Expectation = {
  common: CommonExpectation;
  /** By each cloud's id, in the shape of that cloud's schema. */
  clouds: Record<string, unknown>;
};

type Applied = { pending?: readonly string[]; apply?: ApplyOutcome; drained?: readonly Moved[] };

/** `plan` is the one that was run. Without `apply`, it is taken to have been applied in full. */
export function expectationOf(
  clouds: CheckedClouds,
  plan: Plan,
  { pending = [], apply, drained = [] }: Applied = {},
): Expectation {
  // A stage may write a shared policy part of the way. It stays pending, but what was written is expected.
  const left = new Set(pending).difference(new Set(apply?.resources.map(({ address }) => address)));
  const run = plan.changes.filter(({ address }) => !left.has(address));
  const unfinished = apply && apply.state !== "applied" ? unfinishedOf(run.filter(writes), apply) : [];
  const broken = new Set(unfinished.map(({ address }) => address));
  const ids = new Map(apply?.resources.filter(({ action }) => action === "create").map((it) => [it.address, it.id]));
  const progress: ChangeProgress = {
    isPending: (address) => left.has(address),
    isUnfinished: (address) => broken.has(address),
    wasTaken: (address) => wasTaken(address, apply),
    createdId: (address) => ids.get(address),
  };
  const planned = counts({ changes: run });
  const applyFor = (id: string): ApplyOutcome | undefined => {
    const others = clouds.filter((cloud) => cloud.id !== id);
    return (
      apply && {
        ...apply,
        calls: apply.calls.filter((call) => !others.some(({ verifier }) => verifier.ownsCall?.(call))),
      }
    );
  };
  return {
    common: {
      pending: [...pending],
      unfinished,
      planned,
      isOwnApply: apply !== undefined,
      secrets: plan.secrets,
      ...movedPart([], drained),
    },
    clouds: Object.fromEntries(clouds.map(({ id, verifier }) => [id, verifier.expect(plan, progress, applyFor(id))])),
  };
}

/** For a plan that nobody applied, as in a drift check: what it leaves alone should be as its state says. */
export function standingExpectation(clouds: CheckedClouds, plan: Plan): Expectation {
  const changed = new Set(plan.changes.filter(writes).map(({ address }) => address));
  const progress = {
    isPending: (address: string) => changed.has(address),
    isUnfinished: () => false,
    wasTaken: () => false,
    createdId: () => undefined,
  };
  return {
    common: { pending: [], unfinished: [], planned: counts({ changes: [] }), isOwnApply: false, secrets: plan.secrets },
    clouds: Object.fromEntries(clouds.map(({ id, verifier }) => [id, verifier.expectStanding(plan, progress)])),
  };
}

/** What two successive applies of one root should show together. Where they disagree, the later one holds. */
export function mergeExpectations(clouds: CheckedClouds, earlier: Expectation, later: Expectation): Expectation {
  const merged = expectedClouds(expectedClouds(clouds, earlier), later).map(
    ({ id, verifier }) => [id, verifier.merge(earlier.clouds[id], later.clouds[id])] as const,
  );
  const isOwnApply = earlier.common.isOwnApply || later.common.isOwnApply;
  return {
    common: {
      ...later.common,
      ...movedPart(earlier.common.moved ?? [], later.common.moved ?? []),
      isOwnApply,
      secrets: [...new Set([...earlier.common.secrets, ...later.common.secrets])],
    },
    clouds: { ...earlier.clouds, ...later.clouds, ...Object.fromEntries(merged) },
  };
}

function movedPart(earlier: readonly Moved[], later: readonly Moved[]): Pick<CommonExpectation, "moved"> {
  const moved = mergeMoved(earlier, later);
  return moved.length > 0 ? { moved } : {};
}

/** An expectation has no part for a cloud that leadline learned after it was stored. */
export function expectedClouds<T extends { id: string }>(clouds: readonly T[], expectation: Expectation): T[] {
  return clouds.filter(({ id }) => Object.hasOwn(expectation.clouds, id));
}

function unfinishedOf(changes: Change[], apply: ApplyOutcome): Verification["undone"] {
  const results = Map.groupBy(apply.resources, ({ address }) => address);
  return [...Map.groupBy(changes, ({ address }) => address)].flatMap(([address, own]): Verification["undone"] => {
    const states = results.get(address)?.map(({ state }) => state) ?? [];
    if (states.includes("failed")) return [{ address, state: "failed" }];
    if (states.includes("running")) return [{ address, state: "interrupted" }];
    const { add, change, destroy } = counts({ changes: own });
    if (states.length >= add + change + destroy) return [];
    return [{ address, state: states.length > 0 ? "interrupted" : "unstarted" }];
  });
}

/** Throws for a part of an unknown cloud too, which would otherwise pass unchecked. */
export function parseExpectation(clouds: CheckedClouds, document: unknown): Expectation {
  const parts = Object.fromEntries(clouds.map(({ id, verifier }) => [id, verifier.schema.optional()]));
  return z.object({ common: commonSchema, clouds: z.strictObject(parts) }).parse(document);
}

/** The first release kept all in one flat object, which had a `reach` exactly if leadline ran the apply. */
export function splitByCloud(clouds: CheckedClouds, unversioned: unknown): unknown {
  const flat = z.record(z.string(), z.unknown()).parse(unversioned);
  const owners = clouds.filter(({ verifier }) => verifier.ownsUnversioned);
  return {
    common: { ...flat, isOwnApply: "reach" in flat },
    clouds: Object.fromEntries(owners.map(({ id }) => [id, flat])),
  };
}
