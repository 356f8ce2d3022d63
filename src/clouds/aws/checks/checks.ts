import { type CloudChecks, type CommonFacts, runChecks } from "../../../core/checks/check.ts";
import { differingPaths } from "../../../core/checks/drift.ts";
import type { MaskedText } from "../../../core/checks/masked-text.ts";
import { withoutGivenUp } from "../../../core/checks/stray.ts";
import type { CheckResult } from "../../../core/checks/verification.ts";
import { hasWrites } from "../../../core/checks/writes.ts";
import type { Change } from "../../../core/plan/plan.ts";
import { md, type Text } from "../../../core/text/text.ts";
import type { ClusterRef } from "../plan/cluster.ts";
import { groupType } from "../plan/groups/changes.ts";
import { accessSettleMs, checkAccess } from "./catalog/access.ts";
import { checkCluster } from "./catalog/cluster.ts";
import { checkConfig } from "./catalog/config.ts";
import { checkGone } from "./catalog/gone.ts";
import { checkNodes } from "./catalog/nodes.ts";
import { checkReach } from "./catalog/reach.ts";
import { checkSize } from "./catalog/size.ts";
import { checkStatus } from "./catalog/status.ts";
import { checkStray } from "./catalog/stray.ts";
import { expectedAccess, givesAccess } from "./expectation/access.ts";
import { expectedEks } from "./expectation/eks.ts";
import { mergeAws } from "./expectation/merge.ts";
import { placeOf, reachOf, soleTarget } from "./expectation/reach.ts";
import { type AwsExpectation, expectationSchema } from "./expectation/schema.ts";
import { factsOf } from "./facts.ts";
import { isSameCluster } from "./identity.ts";
import type { AwsSeen } from "./observed.ts";
import { poolRows } from "./pool-rows.ts";

const checks = {
  cluster: checkCluster,
  status: checkStatus,
  stray: checkStray,
  config: checkConfig,
  size: checkSize,
  gone: checkGone,
  nodes: checkNodes,
  access: checkAccess,
};

/** These checks are promised only with a binding. Without one, the fresh plan is the proof, as for any other provider. */
const unread: CheckResult = {
  check: "binding",
  state: "skipped",
  text: md`Node groups and access were not read from AWS by leadline itself: the operator gave this root no ${"aws"} binding.`,
};

export const awsChecks: CloudChecks<AwsExpectation, AwsSeen> = {
  schema: expectationSchema,
  ownsCall: (call) => placeOf(call).account !== undefined,
  expect(plan, progress, apply) {
    const written = soleTarget(apply);
    const eks = expectedEks(plan, progress, { everyGroup: false, written });
    return {
      ...eks,
      ...expectedAccess(plan, progress, written),
      ...(apply && { reach: reachOf(plan, progress, apply, eks) }),
    };
  },
  expectStanding: (plan, progress) => ({
    ...expectedEks(plan, progress, { everyGroup: true, written: {} }),
    access: [],
    uncheckedAccess: [],
  }),
  staleMs: (change) => (givesAccess(change) ? accessSettleMs : 0),
  explainDrift,
  merge: mergeAws,
  judge(expected, observed, common) {
    const expectation = { ...expected, groups: withoutGivenUp(expected.groups, common.drift, "node_group_name") };
    const facts = factsOf({ ...common, expectation, observed });
    const isUnread = observed.isUnbound && needsReading(expectation);
    return {
      results: isUnread ? [unread] : runChecks(checks, facts),
      reach: runChecks({ reach: checkReach }, facts),
      pools: isUnread ? [] : poolRows(facts),
      isIdle: (observed.isUnbound ?? !needsReading(expectation)) && !hasWrites(expectation.reach),
    };
  },
};

/** Whether it is worth looking again. */
export function isSettling(expectation: AwsExpectation, observed: AwsSeen, common: CommonFacts): boolean {
  const facts = factsOf({ ...common, expectation, observed });
  return Object.values(checks).some((run) => run(facts).some((note) => note.isSettling));
}

export function needsReading(expectation: AwsExpectation): boolean {
  return clustersOf(expectation).length + expectation.access.length > 0;
}

/** Each once, and with its account if any part tells that. */
export function clustersOf({ groups, retired, clusters }: AwsExpectation): ClusterRef[] {
  return [...groups, ...retired, ...clusters]
    .map(({ cluster }) => cluster)
    .sort((a, b) => Number(!a.account) - Number(!b.account))
    .filter((ref, index, all) => all.findIndex((other) => isSameCluster(ref, other)) === index);
}

function explainDrift(change: Change, { say }: MaskedText): Text | undefined {
  if (change.type !== groupType || change.action !== "update") return undefined;
  const differing = differingPaths(change, []).map((path) => path.join("."));
  if (differing.join() !== "scaling_config.0.desired_size") return undefined;
  return say`The size of ${change.address} has moved since the apply, and each plan would set it back. If an autoscaler moves it, add ${"ignore_changes = [scaling_config[0].desired_size]"} to its ${"lifecycle"}.`;
}
