import type { CheckNote } from "../../../../core/checks/check.ts";
import { judgeMembers, type LiveNode } from "../../../../core/checks/nodes.ts";
import { valueOf } from "../../../../core/checks/reading.ts";
import { total } from "../../../../core/checks/verification.ts";
import { duration } from "../../../../core/text/duration.ts";
import { counted, md } from "../../../../core/text/text.ts";
import { clusterKey } from "../../plan/cluster.ts";
import type { CheckFacts, PoolFacts } from "../facts.ts";
import type { ObservedCluster, ObservedPool } from "../observed.ts";

const poolLabel = "cloud.google.com/gke-nodepool";

/** Kubernetes' view: a changed pool's nodes are Ready, with its taints and labels, and no retired node lingers. */
export function checkNodes(facts: CheckFacts): CheckNote[] {
  const { say, quote } = facts.wording;
  return facts.observed.clusters.flatMap((cluster): CheckNote[] => {
    const { ref, nodes } = cluster;
    if (nodes?.state === "found") return judgeNodes(cluster, nodes.value, facts);
    if (!nodes) return [];
    const reason = nodes.state === "missing" ? md`Google did not find the cluster` : quote(nodes.reason);
    return [{ state: "skipped", text: say`Kubernetes nodes of ${ref.name} not checked: ${reason}.` }];
  });
}

function judgeNodes(cluster: ObservedCluster, nodes: LiveNode[], facts: CheckFacts): CheckNote[] {
  const { say, list } = facts.wording;
  const pools = facts.pools.filter((pool) => pool.cluster === cluster && pool.isChecked);
  const retired = retiredNodes(cluster, nodes, pools, facts);
  const current = nodes.filter((node) => !retired.includes(node));
  const byPool = Map.groupBy(current, ({ labels }) => labels[poolLabel]);
  const members = pools.flatMap(({ label, live }) =>
    live?.status === "RUNNING" ? [{ label, live, own: byPool.get(live.name) ?? [] }] : [],
  );

  const faults = members.flatMap(({ label, live, own }) => {
    const running = total(valueOf(live.sizes) ?? [], "running");
    return judgeMembers({ ...live, label, running }, own, facts.wording, facts.deadlineMs);
  });
  if (retired.length > 0) {
    const names = list(retired.map(({ name }) => name));
    const text = say`Cluster ${cluster.ref.name} still lists nodes of retired instances after ${duration(facts.deadlineMs)}: ${names}.`;
    faults.push({ state: "failed", text, isSettling: true });
  }
  if (faults.length > 0) return faults;

  const count = members.flatMap(({ own }) => own).filter(({ isLeaving }) => !isLeaving).length;
  const names = list(members.filter(({ own }) => own.length > 0).map(({ label }) => label));
  const text =
    count === 0
      ? say`No node of ${cluster.ref.name} names a retired instance.`
      : md`Kubernetes has ${counted(count, "Ready node")} in ${names}, with the pool's taints and labels, and none of a retired instance.`;
  return [{ state: "passed", text }];
}

/** Nodes whose `providerID` names an instance of a destroyed group, or one that its pool's groups no longer have. */
function retiredNodes(cluster: ObservedCluster, nodes: LiveNode[], pools: PoolFacts[], facts: CheckFacts): LiveNode[] {
  const liveGroups = new Set(valueOf(cluster.pools)?.flatMap(({ groups }) => groups.map(({ name }) => name)));
  // GKE names a group `BASE-grp`, and its instances `BASE-XXXX`.
  const retiredBases = facts.expectation.retired
    .filter((pool) => clusterKey(pool.cluster) === clusterKey(cluster.ref))
    .flatMap(({ groups }) => groups.filter(({ name }) => !liveGroups.has(name)))
    .map(({ name }) => name.replace(/-grp$/, ""));
  const rosters = new Map(pools.map(({ live }) => [live?.name, live && rosterOf(live)]));
  return nodes.filter(({ providerId, labels, isLeaving }) => {
    const instance = /^gce:\/\/[^/]+\/[^/]+\/([^/]+)$/.exec(providerId)?.[1];
    if (instance === undefined) return false;
    if (retiredBases.includes(instance.slice(0, instance.lastIndexOf("-")))) return true;
    return !isLeaving && rosters.get(labels[poolLabel])?.has(instance) === false;
  });
}

/** The names of all of a pool's instances, if every group told its own. */
function rosterOf(pool: ObservedPool): Set<string> | undefined {
  const groups = valueOf(pool.sizes);
  if (!groups?.every(({ instances }) => instances)) return undefined;
  return new Set(groups.flatMap(({ instances = [] }) => instances.map(({ name }) => name)));
}
