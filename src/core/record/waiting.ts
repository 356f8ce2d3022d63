import { nounOf } from "../model/pull.ts";
import { md, type Text } from "../text/text.ts";
import { type PullRecord, type RootRecord, shortId } from "./record.ts";
import type { BoundRoot, NewRun, Run, WaitingApply } from "./run.ts";

export const maxWaitDays = 7;

/** A plan under another PR's lock is made again when that ends, so only the one from before it can be waited for. */
export function planToWaitFor({ plan, shown }: RootRecord): string | undefined {
  return (plan?.lockedBy ? shown.at(-1) : plan)?.fingerprint.id;
}

export function bindingOf(entry: RootRecord): BoundRoot["boundTo"] {
  return { planId: planToWaitFor(entry), appliedIn: entry.applied?.runId };
}

/** Why these roots are no longer what `--when-ready` was asked for, if they are not. It follows "because". */
export function brokenBinding(roots: readonly BoundRoot[], record: PullRecord): Text | undefined {
  if (record.state === "closed") return md`this ${nounOf(record)} was closed`;
  if (!record.isManaged) return md`leadline leaves PRs into ${record.baseBranch} alone`;
  for (const { name, boundTo } of roots) {
    if (!boundTo) continue;
    const entry = record.roots.find(({ root }) => root.name === name);
    if (!entry) return md`this PR no longer affects ${name}`;
    if (entry.isWaived) return md`${name} was waived`;
    if (entry.applied?.runId !== boundTo.appliedIn) return md`another command has applied or verified ${name}`;
    const { plan } = entry;
    if (plan && !plan.lockedBy && plan.fingerprint.id !== boundTo.planId)
      return md`the plan for ${name} has changed, to ${shortId(plan.fingerprint.id)}`;
  }
  return undefined;
}

/** After the stage that goes before a drain, a root's plan has another id, but must be what that stage has left. */
export function changedRest({ roots }: Run, record: PullRecord): Text | undefined {
  const staged = roots.find(({ outcome, verification }) => outcome === "waiting" && verification);
  const entry = record.roots.find(({ root }) => root.name === staged?.name);
  if (!entry || entry.shown.some(({ wasApplied }) => wasApplied)) return undefined;
  return md`the plan for ${entry.root.name} has changed`;
}

/** A root is in one waiting apply at most. */
export function rivalsOf({ roots }: WaitingApply, { waitingApplies = [] }: PullRecord): WaitingApply[] {
  return waitingApplies.filter((other) => other.roots.some(({ name }) => roots.some((root) => root.name === name)));
}

export function withWaiting(record: PullRecord, waits: readonly WaitingApply[]): PullRecord {
  return { ...record, waitingApplies: waits.length > 0 ? [...waits] : undefined };
}

/** The command again, as its asker gave it. It is stored with the record that no longer has it, so it runs once. */
export function readyRun({ ref }: PullRecord, { runId, command, ask, roots }: WaitingApply): NewRun {
  const request = { kind: "command", command, ask, isAtlantis: false, waitedFor: roots } as const;
  return { ref, request, effect: "applies", isAudited: true, idempotencyKey: `ready ${runId}` };
}
