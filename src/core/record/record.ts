import { z } from "zod";
import { remedySchema, verificationSchema } from "../checks/verification.ts";
import { changePrintSchema, fingerprintSchema } from "../fingerprint/fingerprint.ts";
import { scopeSchema } from "../fingerprint/scope.ts";
import { linkSchema } from "../links/links.ts";
import { askSchema } from "../model/command.ts";
import { personSchema, pullRefSchema } from "../model/pull.ts";
import { rootSchema } from "../model/root.ts";
import { countsSchema } from "../plan/plan.ts";
import { causeSchema } from "../roots/unplannable.ts";
import { stepsRecordSchema } from "../steps/steps.ts";
import { strings, textSchema } from "../text/schema.ts";
import { waitingApplySchema } from "./run.ts";

/** When a plan began. The first release stored only `at`, by its server's clock. */
const planStartSchema = z.object({
  /** By the database's clock. */
  at: z.number(),
  forgeAt: z.number().optional(),
  /** The `seq` of the last change to any root lock. */
  lockSeq: z.number().optional(),
});
export type PlanStart = z.infer<typeof planStartSchema>;

const planTrySchema = planStartSchema.extend({
  head: z.string(),
  base: z.string(),
  hasFailed: z.boolean(),
  /** It failed through a fault of leadline or its machine, which no push can mend. */
  isOurFault: z.boolean().optional(),
  /** It gave only a preview, made with mock outputs. That counts as a failure, and nothing of it is kept. */
  isPreview: z.boolean().optional(),
  /** Something that it was made from has changed since. */
  isOutdated: z.boolean(),
  /** A failed verification made it, and no comment shows it yet. */
  isRepairDue: z.boolean().optional(),
  stateLocation: z.string().optional(),
});

const policyResultSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("checked"), deny: strings, warn: strings }),
  z.object({ state: z.literal("failed"), reason: textSchema, isOurFault: z.boolean().optional() }),
]);
export type PolicyResult = z.infer<typeof policyResultSchema>;

const applyAdviceSchema = z.object({
  /** `wanted`: it destroys a pool that has pods. `blocked`: a budget holds them. `impossible`: it would be refused. */
  drain: z.enum(["wanted", "blocked", "impossible"]).optional(),
  /** The pools that are best applied before the rest. */
  stage: strings.optional(),
});
export type ApplyAdvice = z.infer<typeof applyAdviceSchema>;

const planRecordSchema = z.object({
  fingerprint: fingerprintSchema,
  /** Only where follow-ups are allowed. */
  scope: scopeSchema.optional(),
  /** The git tree that was planned: the PR merged into its base. */
  tree: z.string(),
  hasChanges: z.boolean(),
  counts: countsSchema,
  /** What `/apply-pool` can be given. */
  pools: strings,
  advice: applyAdviceSchema.optional(),
  writesAuthoritativeAccess: z.boolean(),
  /** Absent for local state. */
  stateLocation: z.string().optional(),
  /** The PR that held the root lock when this was planned. */
  lockedBy: pullRefSchema.optional(),
  /** The base branch has the same plan: it only undoes the work of `lockedBy`, and none of it is this PR's. */
  changesNothing: z.boolean().optional(),
  /** Kept for verification, which outlasts the saved plan. */
  lockFile: z.string(),
  policies: policyResultSchema.optional(),
  steps: stepsRecordSchema.optional(),
  /** Keyed digests of the workloads that it would strand, at the last look. An approval must have seen them all. */
  stranded: strings.optional(),
  /** The PRs that merged without applying some of its changes, by each change's key. */
  leftBy: z.record(z.string(), z.number()).optional(),
});
export type PlanRecord = z.infer<typeof planRecordSchema>;

/** A change that was applied. `identity` is of the object that it created, and the values are those that it altered. */
const madeChangeSchema = changePrintSchema.pick({
  key: true,
  action: true,
  identity: true,
  replacePaths: true,
  before: true,
  after: true,
});
export type MadeChange = z.infer<typeof madeChangeSchema>;

const appliedSchema = z.object({
  head: z.string(),
  /** `running` until its verification is stored. */
  outcome: verificationSchema.shape.outcome.or(z.literal("running")),
  headline: z.string(),
  planId: z.string(),
  /** The run that last applied or verified it. */
  runId: z.string(),
  isUnlocked: z.boolean(),
  /** The keys of the changes whose object the last apply began to create, and could not finish. */
  halfMade: strings.optional(),
  /** The state lock that a dead run of ours left behind. */
  stateLockId: z.string().optional(),
  /** One of the PR's applies here was covered only by `/approve follow-ups`. */
  ranOnFollowUp: z.boolean().optional(),
  /** By all of the PR's applies here, in order. */
  made: z.array(madeChangeSchema).optional(),
  /** What could help, when the root had this plan. */
  remedy: z.object({ kind: remedySchema, planId: z.string().optional() }).optional(),
});

const shownPlanSchema = z.object({
  fingerprint: fingerprintSchema,
  scope: scopeSchema.optional(),
  revision: z.string(),
  /** The revision that put a plan under another PR's lock in its place. Only an approval before that is of this one. */
  hiddenBy: z.string().optional(),
  /** The revision that put an error, or nothing, in its place. An approval after that has no follow-ups. */
  goneBy: z.string().optional(),
  wasApplied: z.boolean(),
  /** That apply was lost, or its state not saved, so the state may lack what it made. */
  isInDoubt: z.boolean().optional(),
  /** Keyed digests of the workloads that it showed as stranded. A plan is listed again when they change. */
  stranded: strings.optional(),
});

export type ShownPlan = z.infer<typeof shownPlanSchema>;

const rootRecordSchema = z.object({
  root: rootSchema,
  /** The changed paths that reach it. */
  paths: strings,
  /** Why it cannot be planned at all. */
  obstacle: textSchema.optional(),
  /** Set if this is no root, but infrastructure that leadline cannot plan. Only a waiver turns it green. */
  unplannable: causeSchema.optional(),
  isDeleted: z.boolean(),
  /** Whether it is planned without being named. */
  isAutomatic: z.boolean(),
  /** The head for which someone named it although the change does not reach it. */
  namedAt: z.string().optional(),
  /** The addresses that `/plan --replace` named, each until it is applied. */
  replacing: strings.optional(),
  /** Who named them. While any is left, those people are its authors. */
  replacers: strings.optional(),
  lastPlanTry: planTrySchema.optional(),
  /** The last plan that worked. */
  plan: planRecordSchema.optional(),
  /** The posted plans whose approval holds for `plan`, oldest first. */
  shown: z.array(shownPlanSchema),
  /** The last few that were posted before those, kept only for `/approve follow-ups` of one of them. */
  lapsed: z.array(shownPlanSchema).optional(),
  /** Why an approval of what was posted before does not hold for `plan`. It follows "does not count:". */
  lapse: textSchema.optional(),
  applied: appliedSchema.optional(),
  waivers: z.array(z.object({ ask: askSchema, head: z.string(), reason: z.string() })),
  isWaived: z.boolean(),
});
export type RootRecord = z.infer<typeof rootRecordSchema>;
export type Waiver = RootRecord["waivers"][number];

/** What leadline knows of one PR. Only that PR's own runs write it, one at a time. */
export const pullRecordSchema = z.object({
  ref: pullRefSchema,
  state: z.enum(["open", "closed", "merged"]),
  baseBranch: z.string(),
  /** Whether that branch is one that leadline handles. */
  isManaged: z.boolean(),
  head: z.string(),
  base: z.string(),
  /** A head whose automatic plan someone cancelled. */
  cancelledHead: z.string().optional(),
  paths: strings,
  /** The links that other PRs must heed, which a stranger's description cannot add to. */
  links: z.array(linkSchema),
  roots: z.array(rootRecordSchema),
  /** Changed HCL that reaches no root. */
  unreached: strings,
  /** What keeps the whole PR from going on, such as a merge conflict. */
  problems: z.array(textSchema),
  /** Where the config does not fit the PR's files, which blocks nothing. */
  warnings: z.array(textSchema),
  /** The latest plan comment. What it shows is stored apart, as `ShownReports`. */
  comment: z.object({ key: z.string(), revision: z.string(), runId: z.string() }).optional(),
  /** Whether it ever had to wait as a companion, so that its status must be cleared. */
  hasWaited: z.boolean(),
  /** Whether it waits as a companion now. */
  isWaiting: z.boolean().optional(),
  /** It has been closed or merged, and no `sync` has yet dealt with what it leaves behind. */
  isEndDue: z.boolean().optional(),
  /** Set if it is a drift issue. `author` gave the last `/plan` there. */
  repair: z.object({ author: personSchema }).optional(),
  /** How `automerge` stands with this head. */
  automerge: z.object({ head: z.string(), state: z.enum(["waiting", "queued"]) }).optional(),
  /** Absent if there are none. */
  waitingApplies: z.array(waitingApplySchema).optional(),
});
export type PullRecord = z.infer<typeof pullRecordSchema>;

/** What its root lock is keyed by. A plan that failed knows that too, once init has worked. */
export function locationOf({ plan, lastPlanTry }: RootRecord): string | undefined {
  return plan?.stateLocation ?? lastPlanTry?.stateLocation;
}

export function stateLocations({ roots }: PullRecord): string[] {
  return [...new Set(roots.flatMap((entry) => locationOf(entry) ?? []))];
}

export function withRoot(record: PullRecord, changed: RootRecord): PullRecord {
  return { ...record, roots: record.roots.map((entry) => (entry.root.name === changed.root.name ? changed : entry)) };
}

export function rootNamed(record: PullRecord, name: string): RootRecord {
  const entry = record.roots.find(({ root }) => root.name === name);
  if (!entry) throw new Error(`The PR's record has no root ${name}.`);
  return entry;
}

/** As comments show it and `/approve` takes it. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

export function shortSha(commit: string): string {
  return commit.slice(0, 7);
}
