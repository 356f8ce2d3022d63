import { followUpText } from "../../core/gates/approval.ts";
import type { Blocker } from "../../core/gates/gate.ts";
import { blockersOf, judgeGates } from "../../core/gates/gates.ts";
import { nounOf } from "../../core/model/pull.ts";
import { type PullRecord, type RootRecord, stateLocations } from "../../core/record/record.ts";
import { hasHadItsTurn, type Run } from "../../core/record/run.ts";
import { withStranded } from "../../core/record/succession.ts";
import { md, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Job } from "../job.ts";
import { gateFacts, gatherFacts, noteFacts, withFacts } from "../pull/facts.ts";
import { endLocksOfClosedPulls } from "../pull/locks.ts";
import type { PullContext } from "../pull/context.ts";
import { snapshotPull } from "../pull/load.ts";
import { bindingBlockers } from "./when-ready.ts";

/** Stores what is new around the PR, and gives its context with the facts in hand. */
export async function catchUp(job: Job, known?: PullContext): Promise<PullContext> {
  const pr = known ?? (await snapshotPull(job));
  const facts = await noteFacts(job, pr);
  await endLocksOfClosedPulls(job, stateLocations(pr.record));
  return { ...pr, facts, record: withFacts(pr.record, facts) };
}

export function entryToApply({ record, pull, isManaged }: PullContext, name: string): RootRecord {
  const entry = record.roots.find(({ root }) => root.name === name);
  const isWanted = pull.state !== "closed" && isManaged;
  if (entry && !entry.isWaived && isWanted) return entry;
  throw new UserError(md`The ${nounOf(pull)} has changed since this was asked.`, {
    next: md`Look at it, then ask again.`,
  });
}

/** The roots that must be ready. Before anything is applied, those are all that the command covers. */
export function dueRoots({ roots }: Run, record: PullRecord, name: string): RootRecord[] {
  const waiting = roots.filter(({ outcome }) => outcome === "waiting").map((root) => root.name);
  const names = roots.some(hasHadItsTurn) ? [name] : waiting;
  return record.roots.filter(({ root }) => names.includes(root.name));
}

/**
 * The policies may have been mended since a plan was checked, so only a fresh denial refuses by itself. The same goes
 * for workloads that have nowhere to go, of which only `stranded` count.
 */
export async function judgeApply(
  job: Job,
  pr: PullContext,
  name: string,
  { arePoliciesFresh, stranded }: { arePoliciesFresh: boolean; stranded?: string[] | undefined },
): Promise<{ blockers: Blocker[]; approvers: string[]; followUp?: Text }> {
  const due = dueRoots(job.run, pr.record, name).map((entry) =>
    withStranded(entry, entry.root.name === name ? stranded : []),
  );
  const gates = await gateFacts(job, pr, pr.facts ?? (await gatherFacts(job, pr)), due);
  const deciding = arePoliciesFresh ? gates : { ...gates, roots: due.map(withoutPolicies) };
  const approval = gates.approvals.find((one) => one.name === name);
  const unmet = blockersOf(judgeGates(deciding)).length > 0 ? blockersOf(judgeGates(gates)) : [];
  return {
    approvers: approval?.approvers ?? [],
    followUp: approval && followUpText(approval),
    blockers: [...(await bindingBlockers(job, pr)), ...unmet],
  };
}

function withoutPolicies(entry: RootRecord): RootRecord {
  return { ...entry, plan: entry.plan && { ...entry.plan, policies: undefined } };
}
