import type { StatePlace } from "../../core/model/outcome.ts";
import type { RootRecord } from "../../core/record/record.ts";
import type { Root } from "../../core/model/root.ts";
import { hasUnreadFile, rootToLocate, type StatePlaces } from "../../core/plan/state-move.ts";
import { declaredVersions } from "../../core/roots/discovery.ts";
import { UserError } from "../../core/text/user-error.ts";
import { checkOut, targetOf } from "../checkout/checkout.ts";
import type { Job } from "../job.ts";
import type { PullContext } from "../pull/context.ts";

/** Sets the base branch's place for the state beside the plan's. Undefined where the PR cannot have moved it. */
export async function statePlaces(
  job: Job,
  pr: PullContext,
  { root, paths }: RootRecord,
  after: StatePlace,
): Promise<StatePlaces | undefined> {
  const earlier = rootToLocate(pr, root, paths);
  return earlier && { before: await placeOnBase(job, pr, earlier), after };
}

async function placeOnBase(
  job: Job,
  { rules, diffBase, before }: PullContext,
  root: Root,
): Promise<StatePlace | undefined> {
  const isKnownLocal = !declaredVersions(before, root).backend && !hasUnreadFile(before, root);
  if (isKnownLocal) return { settings: {} };
  try {
    job.signal.throwIfAborted();
    await using checkout = await checkOut(job, { rules, tree: diffBase, before, after: before });
    const outcome = await job.runner.locateState(await targetOf(job, checkout, root));
    return outcome.state === "located" ? outcome.place : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}
