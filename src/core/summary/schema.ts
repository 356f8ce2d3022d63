import { z } from "zod";
import { clusterPoolsSchema } from "../manifests/cluster-pools.ts";
import { actionSchema, countsSchema } from "../plan/plan.ts";
import { stateMoveSchema } from "../plan/state-move.ts";
import { stepReportSchema } from "../steps/steps.ts";
import { textSchema } from "../text/schema.ts";
import { findingSchema } from "./finding.ts";

export type RootReport = z.output<typeof rootReportSchema>;
export type Summary = z.output<typeof summarySchema>;
export type Section = Summary["sections"][number];
export type DiffEntry = Summary["diff"][number];
export type GrantSummary = z.output<typeof grant>;

const text = z.string();
/** Such as the `type` of a credential. A summary from before there were two clouds has none. */
const cloud = text.optional();
const nodes = z.number().nullable();

/** `resource` is what the role is on, and `address` what gives or takes it. */
const grant = z.object({
  resource: text,
  role: text,
  member: text,
  condition: z.object({ title: text, expression: text }).nullable(),
  address: text,
  cloud,
});

const section = z.object({ title: textSchema, items: z.array(textSchema) });

/** All that is said of a plan. It is masked, so it can be stored and rendered again. */
const summarySchema = z.object({
  counts: countsSchema,
  hasChanges: z.boolean(),
  projects: z.array(text),
  replaced: z.record(text, z.array(z.array(text.or(z.number())).readonly())),
  iam: z.object({ added: z.array(grant), removed: z.array(grant) }),
  pools: z.array(
    z.object({ address: text, action: actionSchema, name: text, minNodes: nodes, maxNodes: nodes, cloud }),
  ),
  /** What `/apply-pool` takes for each changed pool: its name, or `cluster/name` where two share one. */
  poolNames: z.array(text),
  findings: z.array(findingSchema),
  /** Set exactly when there is a `backend-changed` finding. */
  stateMove: stateMoveSchema.optional(),
  /** The paragraph under the heading. */
  overview: textSchema,
  /** Each is a line, and the bullets under it. */
  sections: z.array(
    section.extend({
      about: z.enum(["workloads", "companions"]).optional(),
      /** It tells nothing harmful, so it is the first to be folded. */
      isRoutine: z.boolean().optional(),
      /** The same with every name, where it counts some. */
      whole: section.optional(),
    }),
  ),
  /** Set if the plan puts some at stake. `digests` stand for the stranded ones, and `unchecked` names clusters. */
  workloads: z
    .object({
      stranded: z.array(z.object({ pods: z.array(text), pool: text, reason: text })),
      digests: z.array(text),
      unchecked: z.array(text),
      /**
       * Of the pools that are destroyed in clusters that stay. `occupied`: they have pods, and a pool to drain them to.
       * `blocked`: a budget would hold that up for good. `unchecked`: one of those clusters was not read.
       */
      occupancy: z.enum(["occupied", "blocked", "unchecked"]).optional(),
    })
    .optional(),
  /** The clusters whose pools change, kept so that a companion can be judged again without a new plan. */
  clusters: z.array(clusterPoolsSchema).optional(),
  /** `readAt` stands for the commits that were read, unless reading them may go better next time. */
  companions: z
    .object({
      readAt: text.optional(),
      unschedulable: z.array(z.object({ file: text, name: text, reason: text })),
      unchecked: z.array(z.object({ file: text, reason: text })),
    })
    .optional(),
  /** Each is about one resource or output, or one block's instances. Where those differ, `instances` has a line for each. */
  diff: z.array(z.object({ action: actionSchema, header: text, lines: z.array(text), instances: z.array(text) })),
});

/** Only a plan that is summarized by itself has no name. */
const name = text.optional();
const steps = z.array(stepReportSchema).optional();

export const rootReportSchema = z.discriminatedUnion("state", [
  z.object({
    name,
    state: z.literal("planned"),
    summary: summarySchema,
    planId: text.optional(),
    notes: z.array(textSchema),
    steps,
  }),
  z.object({ name, state: z.literal("failed"), error: textSchema, steps }),
  // With `isApplied`, it shows no plan since nothing is left of it.
  z.object({ name, state: z.literal("skipped"), reason: textSchema, isApplied: z.boolean().optional() }),
]);
