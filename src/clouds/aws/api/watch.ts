import pLimit from "p-limit";
import { readNodes } from "../../../adapters/kube/nodes.ts";
import { rateLimitWaiter, valueOf } from "../../../core/checks/reading.ts";
import type { CloudLook } from "../../../ports/cloud.ts";
import { isAsPlanned } from "../checks/access-faults.ts";
import { clustersOf, isSettling } from "../checks/checks.ts";
import type { AwsExpectation } from "../checks/expectation/schema.ts";
import { isSameCluster, subjectKey } from "../checks/identity.ts";
import { type AwsSeen, type LiveGroup, type ObservedCluster, runningIn } from "../checks/observed.ts";
import type { AwsAccess } from "./access.ts";
import { type AtCluster, readCluster, readGroups } from "./eks.ts";
import { apiOf } from "./kubernetes.ts";
import { readAccess } from "./policies.ts";
import { withScaling } from "./scaling.ts";

const maxParallelReads = 4;

/** A policy is read until it shows the plan. Nodes are asked for only when the rest has settled, or at the last look. */
export async function watchAws(
  expected: AwsExpectation,
  access: AwsAccess,
  signal: AbortSignal,
): Promise<CloudLook<AwsSeen>> {
  const limit = pLimit(maxParallelReads);
  const policies: AwsSeen["access"] = {};
  const listedAtMs = new Map<string, number>();
  const ownRoles = [...access.planRoles, ...access.applyRoles];
  const isHeldUp = rateLimitWaiter();

  return async (facts, { elapsedMs, isLast }) => {
    let isLimited = false;
    const caller = { access, signal, onRateLimit: () => (isLimited = true) };
    const unsettled = expected.access.filter(
      (fact) => !isAsPlanned(fact, policies[subjectKey(fact.subject)], facts.wording),
    );
    const subjects = new Map(unsettled.map(({ subject }) => [subjectKey(subject), subject]));
    await limit.map(subjects, async ([key, subject]) => (policies[key] = await readAccess(caller, subject)));
    const clusters = await limit.map(clustersOf(expected), (ref) => observe({ ...caller, ...ref }, expected));
    const seen = { access: policies, clusters, elapsedMs, listedAtMs, ownRoles };

    if (isLast || !isSettling(expected, seen, facts)) {
      seen.clusters = await limit.map(clusters, (each) => withNodes({ ...caller, ...each.ref }, each, expected));
      for (const id of instanceIds(seen.clusters)) listedAtMs.set(id, listedAtMs.get(id) ?? elapsedMs);
    }
    return { seen, isSettling: isHeldUp(isLimited, elapsedMs) || isSettling(expected, seen, facts) };
  };
}

async function observe(at: AtCluster, expected: AwsExpectation): Promise<ObservedCluster> {
  const ref = { account: at.account, region: at.region, name: at.name };
  const named = expected.groups.flatMap(({ cluster, name }) => (isSameCluster(cluster, ref) && name) || []);
  const [cluster, groups] = await Promise.all([readCluster(at), readGroups(at, named)]);
  if (groups.state !== "found") return { ref, cluster, groups };
  return { ref, cluster, groups: { state: "found", value: await withScaling(at, groups.value, mayBeIn(expected)) } };
}

/** The instances are listed again after the nodes, so that a new node never looks retired. */
async function withNodes(at: AtCluster, observed: ObservedCluster, expected: AwsExpectation): Promise<ObservedCluster> {
  const { cluster, groups } = observed;
  if (groups.state !== "found") return observed;
  const api = apiOf(at, cluster);
  const nodes = api.state === "found" ? await readNodes(api.value, at.signal) : api;
  if (nodes.state !== "found") return { ...observed, nodes };
  return {
    ...observed,
    nodes,
    groups: { state: "found", value: await withScaling(at, groups.value, mayBeIn(expected)) },
  };
}

function mayBeIn({ groups }: AwsExpectation): (group: LiveGroup) => boolean {
  return (live) =>
    groups.some(({ name, namePrefix }) => (name ? name === live.name : live.name.startsWith(namePrefix)));
}

function instanceIds(clusters: ObservedCluster[]): string[] {
  return clusters
    .flatMap(({ groups, nodes }) => (valueOf(nodes) && valueOf(groups)) ?? [])
    .flatMap(({ scaling }) => (scaling.state === "found" ? runningIn(scaling.value) : []))
    .map(({ id }) => id);
}
