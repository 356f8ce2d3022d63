import { z } from "zod";
import { isGreen, verificationSchema } from "../checks/verification.ts";
import { drainReportSchema } from "../drain/ledger.ts";
import { rootReportSchema } from "../summary/schema.ts";
import type { Text } from "../text/text.ts";
import { askSchema, commandSchema } from "../model/command.ts";
import { strings, textSchema } from "../text/schema.ts";
import { type ApplyProgress, applyProgressSchema } from "../model/outcome.ts";
import type { PullRef } from "../model/pull.ts";

/** The plan that stood when `--when-ready` was asked for, and the run that had last applied or verified the root. */
const bindingSchema = z.object({ planId: z.string().optional(), appliedIn: z.string().optional() });

/** A root of an apply that has not begun. */
const boundRootSchema = z.object({
  name: z.string(),
  outcome: z.enum(["waiting", "skipped"]),
  pools: strings.optional(),
  drains: z.boolean().optional(),
  boundTo: bindingSchema.optional(),
});
export type BoundRoot = z.infer<typeof boundRootSchema>;

/** A `--when-ready` whose gates are not met. `runId` is of the run that found so. */
export const waitingApplySchema = z.object({
  runId: z.string(),
  command: commandSchema,
  ask: askSchema,
  roots: z.array(boundRootSchema),
});
export type WaitingApply = z.infer<typeof waitingApplySchema>;

export const requestSchema = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("command"),
    command: commandSchema,
    ask: askSchema,
    /** Written in Atlantis's words, so it counts only where the repository's config says so. */
    isAtlantis: z.boolean(),
    /** Set if it was accepted before, and has waited for its gates. */
    waitedFor: z.array(boundRootSchema).optional(),
  }),
  /** Something happened to a PR: bring its plans, gates and statuses up to date. */
  z.object({ kind: z.literal("sync"), head: z.string().optional() }),
  /** `automerge` has found the PR due. */
  z.object({ kind: z.literal("merge") }),
  /** A branch moved: look again at the PRs into it. */
  z.object({ kind: z.literal("branch") }),
  /** Look for open PRs that no webhook has told of. */
  z.object({ kind: z.literal("survey") }),
  /** Bring the statuses of the merge queue's commits up to date. */
  z.object({ kind: z.literal("merge-queue") }),
  /** `mergedUnapplied` is the PR that left these roots so. */
  z.object({ kind: z.literal("drift"), roots: strings.optional(), mergedUnapplied: z.int().optional() }),
  /** Someone opened a plan's page: have tofu print that plan. */
  z.object({ kind: z.literal("plan-text"), root: z.string(), planId: z.string() }),
]);
export type Request = z.infer<typeof requestSchema>;

/** All that the queue and the store know of what a run does. */
export type RunTraits = {
  /**
   * `plans`: a push starts it again. `applies`: it changes the cloud, so it is resumed and keeps its locks.
   * `cancels`: it goes beside the PR's other runs, or it would wait for what it should stop.
   */
  effect: "none" | "plans" | "applies" | "cancels";
  /** It is part of the audit trail, and is never pruned. */
  isAudited: boolean;
};

/** A second run of a repository with the same `idempotencyKey` is never stored. */
export type NewRun = RunTraits & { ref: PullRef; request: Request; idempotencyKey?: string };

const verified = ["verified", "warnings", "failed", "unverified", "partial"] as const;
const planned = ["planned", "no changes", "skipped", "clean", "drifted"] as const;
const settled = ["waived", "partly waived", "unlocked"] as const;

export type RunOutcome =
  | (typeof verified | typeof planned | typeof settled)[number]
  | "no roots"
  | "answered"
  | "refused"
  | "deferred"
  | "cancelled"
  | "ignored";

export type Run = RunTraits & {
  /** Unguessable, since it is the address of the run's page. */
  id: string;
  ref: PullRef;
  request: Request;
  state: "queued" | "running" | "done";
  createdAt: number;
  startedAt?: number;
  finishedAt?: number;
  /** How often a worker has taken it. */
  starts: number;
  /** How many of those ended in an error. */
  failures: number;
  /** `cancel` comes from `/cancel`, and `restart` from a push that replaced the commit being planned. */
  interrupt?: "cancel" | "restart";
  /** The commit on which this run set a pending status. */
  head?: string;
  /** The people whom this run found to be trusted, and who may so cancel without a word from the forge. */
  cancellers?: string[];
  attempt?: Attempt;
  /** Of the attempt, masked. */
  progress?: ApplyProgress;
  roots: RunRoot[];
  /** The gates or the reason, as the run left them. */
  remarks?: Text;
  outcome?: RunOutcome;
};

/** What a run did in one root. */
export const runRootSchema = z.object({
  name: z.string(),
  /** An apply's root is `waiting` until its turn, `unstarted` if tofu could not begin, and `skipped` if put off. */
  outcome: z.enum([
    ...verified,
    ...planned,
    ...settled,
    "waiting",
    "unstarted",
    "not applied",
    "applying",
    "verifying",
  ]),
  planId: z.string().optional(),
  approvers: strings.optional(),
  followUp: textSchema.optional(),
  report: rootReportSchema.optional(),
  /** Masked, and only in the run that made it. */
  planText: z.string().optional(),
  /** For `/apply-pool`: the names that were given for this root. None means all of its pools. */
  pools: strings.optional(),
  /** Its pools are to be drained before they are destroyed. */
  drains: z.boolean().optional(),
  drain: drainReportSchema.optional(),
  boundTo: bindingSchema.optional(),
  /** Why the look at its workloads, just before the apply, failed. */
  unchecked: textSchema.optional(),
  timeline: applyProgressSchema.optional(),
  failure: textSchema.optional(),
  /** A root that is not done has one too, once the stage that goes before its drain is applied. */
  verification: verificationSchema.optional(),
});
export type RunRoot = z.infer<typeof runRootSchema>;

/** An apply that may have begun. While a run has one, nothing else happens on its PR or its root. */
export const attemptSchema = z.object({
  id: z.string(),
  /** The server folder in which it was started. */
  serverDir: z.string(),
  rootName: z.string(),
  planId: z.string(),
  approvers: strings,
  /** Set if it runs on `/approve follow-ups`: how its plan differs from the approved one. */
  followUp: textSchema.optional(),
  startedAt: z.number(),
  /** By the database's clock. By then the runner has stopped itself, so another machine may take the run over. */
  endsBy: z.number(),
  /** It applies the pools that a drain needs, and the root's turn goes on after it. */
  isBeforeDrain: z.boolean().optional(),
  /** Set once tofu has ended. The rest of its result is stored encrypted. */
  outcome: z.enum(["applied", "failed", "cancelled", "stale", "unsaved", "lost", "unstarted"]).optional(),
});
export type Attempt = z.infer<typeof attemptSchema>;

/** What metrics and listings call it. */
export function runKind(request: Request): string {
  return request.kind === "command" ? request.command.name : request.kind;
}

/** Whether it got as far as tofu, a drain or a root's result. It is then taken up again where it was, and always reported. */
export function hasBegunApplying({ effect, attempt, roots }: Run): boolean {
  return effect === "applies" && (attempt !== undefined || roots.some((root) => hasHadItsTurn(root) || root.drain));
}

export function hasWaited({ request }: Run): boolean {
  return request.kind === "command" && request.waitedFor !== undefined;
}

/** What there would be to keep of this run, if it is a `--when-ready`. */
export function waitOf({ id, request, roots }: Run): WaitingApply | undefined {
  if (request.kind !== "command" || !request.command.waits) return undefined;
  const bound = roots.flatMap(({ name, outcome, pools, drains, boundTo }) =>
    outcome === "waiting" || outcome === "skipped" ? [{ name, outcome, pools, drains, boundTo }] : [],
  );
  return { runId: id, command: request.command, ask: request.ask, roots: bound };
}

export function hasHadItsTurn({ outcome, verification }: RunRoot): boolean {
  return verification !== undefined || (outcome !== "waiting" && outcome !== "skipped");
}

/** It has applied the stage before its drain, or begun to drain, and tofu has not run for the rest. */
export function isHalfway({ outcome, verification, drain }: RunRoot): boolean {
  return (
    ["waiting", "unstarted", "not applied", "no changes"].includes(outcome) && (verification ?? drain) !== undefined
  );
}

/** An apply stops at the first root that does not end well, or whose drain came to nothing. */
export function nextRoot({ roots }: Run): RunRoot | undefined {
  const hasStopped = roots.some(
    ({ outcome, verification, drain }) =>
      outcome === "unstarted" ||
      (verification && !isGreen(verification.outcome)) ||
      (outcome !== "waiting" && drain !== undefined && drain.state !== "destroyed"),
  );
  return hasStopped ? undefined : roots.find(({ outcome }) => outcome === "waiting");
}

export function runRoot({ roots }: Run, name: string): RunRoot | undefined {
  return roots.find((root) => root.name === name);
}

export function withRunRoot({ roots }: Run, name: string, changes: Partial<RunRoot>): RunRoot[] {
  return roots.map((root) => (root.name === name ? { ...root, ...changes } : root));
}

export function syncRun({ repo, number }: PullRef, head?: string): NewRun {
  return { ref: { repo, number }, request: { kind: "sync", head }, effect: "plans", isAudited: false };
}

export function mergeRun(ref: PullRef): NewRun {
  return { ref, request: { kind: "merge" }, effect: "none", isAudited: false };
}

/** Work for a whole repository has 0 as its PR's number. */
export function repoRun(
  repo: string,
  request: Exclude<Request, { kind: "command" | "sync" | "merge" | "plan-text" }>,
): NewRun {
  return { ref: { repo, number: 0 }, request, effect: "none", isAudited: false };
}
