import { z } from "zod";
import { writeRecordSchema } from "../../../../core/checks/writes.ts";
import { strings } from "../../../../core/text/schema.ts";

export type AwsExpectation = z.output<typeof expectationSchema>;
export type ExpectedEks = z.output<typeof eks>;
export type ExpectedGroup = z.output<typeof group>;
export type GroupSettings = z.output<typeof settings>;
export type ExpectedAccess = z.output<typeof access>;
export type AccessFact = z.output<typeof fact>;
export type AccessSubject = z.output<typeof subject>;

const text = z.string();
const account = text.optional();
const cluster = z.object({ account, region: text, name: text });

/** A node group's settings. Of the planned ones, what is unknown until apply or left to EKS is absent. */
const settings = z
  .object({
    limits: z.object({ min: z.number(), max: z.number() }),
    instanceTypes: strings,
    capacityType: text,
    amiType: text,
    diskSizeGb: z.number(),
    taints: z.array(z.object({ key: text, value: text, effect: text })),
    labels: z.record(text, text),
    roleArn: text,
    subnetIds: strings,
    version: text,
    releaseVersion: text,
    templateId: text,
    templateVersion: text,
  })
  .partial();

const group = z.object({
  address: text,
  cluster,
  /** Absent where the provider made it up from `namePrefix` and tofu never reported it. */
  name: text.optional(),
  namePrefix: text,
  action: z.enum(["create", "update", "replace", "keep"]),
  /** The apply broke before this change was through, so whatever exists is checked, but not against the plan. */
  isUnfinished: z.boolean(),
  /** Its name was in use before this PR's applies. */
  wasTaken: z.boolean().optional(),
  settings,
  /** Settings whose live value must not be shown either. */
  sensitive: z.array(settings.keyof()),
  /** Only where this plan set it. An autoscaler may have moved it since. */
  desiredNodes: z.number().optional(),
});

const named = z.object({ cluster, name: text });

const eks = z.object({
  groups: z.array(group),
  /** Groups that were destroyed, and the old halves of those that were replaced. */
  retired: z.array(named.extend({ address: text })),
  clusters: z.array(z.object({ address: text, cluster, isDestroyed: z.boolean(), isUnfinished: z.boolean() })),
  /** Addresses of changed groups and clusters whose region or cluster nothing tells. */
  unlocated: strings,
  /** The groups that were in the state before the apply. */
  known: z.array(named),
});

const holder = z.enum(["role", "user", "group"]);

/** What one call reads. */
const subject = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("attachments"), account, holder, name: text }),
  z.object({ kind: z.literal("inline"), account, holder, name: text, policy: text }),
  z.object({ kind: z.literal("trust"), account, name: text }),
  z.object({ kind: z.literal("managed"), account, arn: text }),
  z.object({ kind: z.literal("bucket"), account, region: text, name: text }),
]);

const fact = z.object({
  address: text,
  subject,
  /** The ARN of an attached policy, or else the policy's document. */
  value: text,
  isRemoved: z.boolean(),
  isSensitive: z.boolean(),
});

const access = z.object({
  access: z.array(fact),
  uncheckedAccess: z.array(z.object({ address: text, why: z.enum(["other-kind", "unknown-values"]) })),
});

/** `reach` is absent where leadline did not run the apply. */
export const expectationSchema = z.object({ ...eks.shape, ...access.shape, reach: writeRecordSchema.optional() });
