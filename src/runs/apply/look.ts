import { blockersOf, judgeGates } from "../../core/gates/gates.ts";
import type { RootRecord } from "../../core/model/record.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Job } from "../job.ts";
import { type Facts, gateFacts, gatherFacts, withFacts } from "../pull/facts.ts";
import type { Case } from "../pull/record.ts";
import type { Stop } from "./report.ts";

/** A PR as it stands at this moment, seen from the root that is next to be applied. */
export type Look = Case & {
  facts: Facts;
  entry: RootRecord;
  /** The roots that must be ready. Before anything is applied, those are all that the command covers. */
  due: RootRecord[];
  /** Whether the root was planned after the command came to it. */
  isFresh: boolean;
};

export async function lookAt(job: Job, found: Case, name: string, since: number): Promise<Look> {
  const facts = await gatherFacts(job, found);
  const record = withFacts(found.record, facts);
  const entry = record.roots.find(({ root }) => root.name === name);
  if (!entry || entry.isWaived || found.view.pull.state === "closed" || !found.view.isManaged) {
    throw new UserError(md`The PR has changed since this was asked.`, { next: md`Look at it, then ask again.` });
  }
  const isFirst = job.run.roots.every(({ outcome }) => outcome === "waiting");
  const names = isFirst ? job.run.roots.map((root) => root.name) : [name];
  const due = record.roots.filter(({ root }) => names.includes(root.name));
  return { ...found, record, facts, entry, due, isFresh: (entry.tried?.at ?? 0) >= since };
}

/** The policies may have been mended since a plan was checked, so only a fresh denial refuses by itself. */
export async function judge(
  job: Job,
  look: Look,
  { arePoliciesFresh }: { arePoliciesFresh: boolean },
): Promise<{ refusal?: Stop; approvers: string[] }> {
  const { facts, entry, due, isFresh } = look;
  const gates = await gateFacts(job, look, facts, due);
  const deciding = arePoliciesFresh ? gates : { ...gates, roots: due.map(withoutPolicies) };
  const approvers = gates.approvals.find(({ name }) => name === entry.root.name)?.approvers ?? [];
  if (blockersOf(judgeGates(deciding)).length === 0) return { approvers };
  return { approvers, refusal: { found: look, facts, blockers: blockersOf(judgeGates(gates)), isReplanned: isFresh } };
}

function withoutPolicies(entry: RootRecord): RootRecord {
  return { ...entry, plan: entry.plan && { ...entry.plan, policies: undefined } };
}
