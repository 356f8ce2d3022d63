import { hasher } from "../fingerprint/attributes.ts";
import { whyUncovered } from "../fingerprint/coverage.ts";
import { changePrinter, doesSomething } from "../fingerprint/fingerprint.ts";
import { fateOf } from "../fingerprint/wording.ts";
import { maskAddress, maskerFor } from "../plan/mask.ts";
import { destroys, type Plan, writes } from "../plan/plan.ts";
import { md, type Text } from "../text/text.ts";
import { changingPools } from "./pick-pools.ts";
import type { NarrowStage, Stage, StagedClouds, StageReview } from "./stage.ts";

/** Why `narrow` must not run as this stage of `full`. It goes by the two plans, not by how the narrow one was made. */
export function judgeStage(clouds: StagedClouds, stage: Stage, full: Plan, narrow: Plan): Text[] {
  if (stage.kind === "whole") return [];
  const secrets = [...full.secrets, ...narrow.secrets];
  const plans = { full: { ...full, secrets }, narrow: { ...narrow, secrets } };
  const mask = maskerFor({ secrets });
  const planned = new Set(narrow.changes.filter(doesSomething).map(({ address }) => address));
  const missing = stage.included.filter((address) => !planned.has(address));
  const invocations = narrow.invocations.filter((invocation) => !full.invocations.includes(invocation));
  const reviews = clouds.map(({ stager }) => stager.review(plans.full, plans.narrow));
  return [
    ...unapproved(clouds, reviews, stage, plans),
    ...missing.map((address) => md`The narrower plan leaves out ${maskAddress(address, mask)}.`),
    ...invocations.map((address) => md`${maskAddress(address, mask)} would be invoked, but that was not approved.`),
    ...reviews.flatMap(({ harm }) => harm),
  ];
}

/** What stays for a later apply. It is less than foreseen where tofu knew of dependencies that a plan does not show. */
export function pendingAfter(stage: NarrowStage, narrow: Plan): string[] {
  const written = new Set(narrow.changes.filter(writes).map(({ address }) => address));
  return stage.pending.filter((address) => stage.included.includes(address) || !written.has(address));
}

function unapproved(
  clouds: StagedClouds,
  reviews: StageReview[],
  stage: NarrowStage,
  { full, narrow }: { full: Plan; narrow: Plan },
): Text[] {
  // These prints are compared and dropped, so their key need not be secret.
  const hash = hasher(new Uint8Array());
  const [printFull, printNarrow] = [changePrinter(clouds, full, hash), changePrinter(clouds, narrow, hash)];
  const approvals = Map.groupBy(full.changes.filter(doesSomething), ({ address }) => address);
  const pools = new Set(changingPools(clouds, narrow).map(({ address }) => address));

  return narrow.changes.filter(doesSomething).flatMap((change) => {
    if (reviews.some((review) => review.isIncidental(change))) return [];
    const approved = approvals.get(change.address) ?? [];
    const print = printNarrow(change);
    const [part] = reviews.flatMap((review) => review.divided(approved, change) ?? []);
    if (part && !part.isWithin) {
      return [md`${print.address} would change access in a way that was not approved.`];
    }
    const reason = part
      ? whyUncovered([printFull(part.approved)], printNarrow(part.change))
      : whyUncovered(approved.map(printFull), print);
    if (reason) return [reason];

    const mayBeNeeded = stage.hasHiddenDependencies && !destroys(change) && !pools.has(change.address);
    const isUnrelated = (writes(change) || change.action === "forget") && !stage.included.includes(change.address);
    return isUnrelated && !mayBeNeeded
      ? [md`${print.address} does not belong to these pools, but would be ${fateOf(print)} along with them.`]
      : [];
  });
}
