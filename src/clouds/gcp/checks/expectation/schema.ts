import { z } from "zod";
import { writeRecordSchema } from "../../../../core/checks/writes.ts";
import { policyKinds } from "../readings.ts";

export type GoogleExpectation = z.output<typeof expectationSchema>;
export type ExpectedGke = z.output<typeof gke>;
export type ExpectedAccess = z.output<typeof access>;
export type ExpectedPool = z.output<typeof pool>;
export type RetiredPool = ExpectedGke["retired"][number];
export type ExpectedCluster = ExpectedGke["clusters"][number];
export type ExpectedPolicy = ExpectedAccess["policies"][number];
export type PlannedConfig = ExpectedPool["config"];
export type Setting = PlannedConfig["sensitive"][number];

const text = z.string();
const cluster = z.object({ project: text, location: text, name: text });

/** A pool's settings in the shape of the live ones. */
const settings = z.object({
  machineType: text,
  diskSizeGb: z.number(),
  diskType: text,
  imageType: text,
  isSpot: z.boolean(),
  serviceAccount: text,
  taints: z.array(z.object({ key: text, value: text, effect: text })),
  labels: z.record(text, text),
  zones: z.array(text),
  autoscaling: z.object({ min: z.number(), max: z.number(), per: z.enum(["zone", "pool"]) }).or(z.literal("off")),
});

const pool = z.object({
  address: text,
  cluster,
  /** Absent where the provider made it up from `namePrefix` and tofu never reported it. */
  name: text.optional(),
  namePrefix: text,
  action: z.enum(["create", "update", "replace", "keep"]),
  isInline: z.boolean(),
  /** The apply broke before this change was through, so whatever exists is checked, but not against the plan. */
  isUnfinished: z.boolean(),
  /** Its name was in use before this PR's applies. */
  wasTaken: z.boolean().optional(),
  /** What the plan left unknown or to GKE is absent. */
  config: settings.partial().extend({
    /** Nodes per zone, where this plan set the size of a pool without autoscaling. */
    fixedSize: z.number().optional(),
    /** Settings whose live value must not be shown either. */
    sensitive: z.array(settings.keyof()),
  }),
  isMinimumRaised: z.boolean(),
});

const group = z.object({ project: text, zone: text, name: text });

const gke = z.object({
  pools: z.array(pool),
  /** Pools that were destroyed, and the old halves of those that were replaced. */
  retired: z.array(z.object({ address: text, cluster, name: text, groups: z.array(group) })),
  clusters: z.array(z.object({ address: text, cluster, isDestroyed: z.boolean(), isUnfinished: z.boolean() })),
  /** Addresses of changed pools and clusters whose project, location or cluster nothing tells. */
  unlocated: z.array(text),
  /** The pools that were in the state before the apply, by `poolKey`. */
  knownPools: z.array(text),
});

const grants = z.array(
  z.object({ role: text, member: text, condition: z.object({ title: text, expression: text }).optional() }),
);
const owner = z.object({ kind: z.enum(policyKinds), id: text });

const access = z.object({
  policies: z.array(z.object({ owner, added: grants, removed: grants })),
  uncheckedAccess: z.array(z.object({ address: text, why: z.enum(["other-kind", "unknown-values"]) })),
});

/** `reach` is absent where leadline did not run the apply. */
export const expectationSchema = z.object({ ...gke.shape, ...access.shape, reach: writeRecordSchema.optional() });
