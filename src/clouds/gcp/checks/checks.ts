import { type CloudChecks, type CommonFacts, runChecks } from "../../../core/checks/check.ts";
import { withoutGivenUp } from "../../../core/checks/stray.ts";
import { hasWrites } from "../../../core/checks/writes.ts";
import { iamType } from "../plan/access/holders.ts";
import { clusterKey, type ClusterRef } from "../plan/cluster.ts";
import { accessSettleMs, checkAccess } from "./catalog/access.ts";
import { checkCluster } from "./catalog/cluster.ts";
import { checkConfig } from "./catalog/config.ts";
import { checkGone } from "./catalog/gone.ts";
import { checkNodes } from "./catalog/nodes.ts";
import { checkReach } from "./catalog/reach.ts";
import { checkSize } from "./catalog/size.ts";
import { checkStatus } from "./catalog/status.ts";
import { checkStray } from "./catalog/stray.ts";
import { expectedAccess } from "./expectation/access.ts";
import { expectedGke } from "./expectation/gke.ts";
import { mergeGoogle } from "./expectation/merge.ts";
import { reachOf } from "./expectation/reach.ts";
import { expectationSchema, type GoogleExpectation } from "./expectation/schema.ts";
import { factsOf } from "./facts.ts";
import type { GoogleSeen } from "./observed.ts";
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

export const googleChecks: CloudChecks<GoogleExpectation, GoogleSeen> = {
  schema: expectationSchema,
  ownsUnversioned: true,
  expect: (plan, progress, apply) => ({
    ...expectedGke(plan, progress, { everyPool: false }),
    ...expectedAccess(plan, progress),
    ...(apply && { reach: reachOf(plan, apply) }),
  }),
  expectStanding: (plan, progress) => ({
    ...expectedGke(plan, progress, { everyPool: true }),
    policies: [],
    uncheckedAccess: [],
  }),
  staleMs: (change) => (iamType(change) ? accessSettleMs : 0),
  merge: mergeGoogle,
  judge(expected, observed, common) {
    const expectation = { ...expected, pools: withoutGivenUp(expected.pools, common.drift, "name") };
    const facts = factsOf({ ...common, expectation, observed });
    const isIdle = clustersOf(expectation).length + expectation.policies.length === 0 && !hasWrites(expectation.reach);
    return {
      results: runChecks(checks, facts),
      reach: runChecks({ reach: () => checkReach(facts, isIdle) }, facts),
      pools: poolRows(facts),
      isIdle,
    };
  },
};

/** Whether it is worth looking again. */
export function isSettling(expectation: GoogleExpectation, observed: GoogleSeen, common: CommonFacts): boolean {
  const facts = factsOf({ ...common, expectation, observed });
  return Object.values(checks).some((run) => run(facts).some((note) => note.isSettling));
}

export function clustersOf({ pools, retired, clusters }: GoogleExpectation): ClusterRef[] {
  const refs = [...pools, ...retired, ...clusters].map(({ cluster }) => cluster);
  return [...new Map(refs.map((ref) => [clusterKey(ref), ref])).values()];
}
