import { type CoverageRequest, coverage } from "../owners/coverage.ts";
import type { Ownership } from "../owners/ownership.ts";
import type { Approval } from "./reviewer-states.ts";
import { stoodSince } from "./timeline.ts";
import { type Past, termsFlaw } from "./validity.ts";

type Facts = Pick<CoverageRequest, "paths" | "count" | "excluded"> & {
  approvals: readonly Approval[];
  ownership: Ownership;
  past: Pick<Past, "now" | "snapshots" | "diffs">;
};

/** Whether owners of all that a companion changes have approved its diff, links and base as they stand. */
export function isApprovedByOwners({ approvals, ownership, past, ...request }: Facts): boolean {
  const { since } = stoodSince(past.diffs, ({ isSame }) => isSame);
  const approvers = approvals
    .filter(({ moment, commit = past.now.head }) => moment.at > since && commit === past.now.head)
    .filter(({ moment }) => !termsFlaw(moment, past))
    .map(({ by }) => by);
  const { uncovered, problems } = coverage(ownership, { ...request, approvers });
  return request.paths.length > 0 && uncovered.length + problems.length === 0;
}
