import type { CheckNote } from "../../../../core/checks/check.ts";
import { valueOf } from "../../../../core/checks/reading.ts";
import { duration } from "../../../../core/text/duration.ts";
import { type ClusterRef, poolKey } from "../../plan/cluster.ts";
import { type CheckFacts, observedCluster } from "../facts.ts";

type Destroyed = { label: string; cluster: ClusterRef; state: "gone" | "stopping" | "present" };

/** Destroyed pools are gone. The table shows those that are. */
export function checkGone(facts: CheckFacts): CheckNote[] {
  const { say } = facts.wording;
  return destroyedPools(facts).flatMap(({ label, state }): CheckNote[] => {
    if (state === "gone") return [];
    if (state === "present") {
      return [{ state: "failed", text: say`Pool ${label} was destroyed by the plan, but still exists.` }];
    }
    const text = say`Pool ${label} is still being deleted after ${duration(facts.deadlineMs)}.`;
    return [{ state: "unknown", text, isSettling: true }];
  });
}

/** Leaves out pools whose name lives on in a replacement, and clusters that could not be read. */
export function destroyedPools(facts: CheckFacts): Destroyed[] {
  const { pools, retired } = facts.expectation;
  const reused = new Set(pools.flatMap(({ cluster, name }) => (name === undefined ? [] : poolKey(cluster, name))));
  const distinct = new Map(retired.map((pool) => [poolKey(pool.cluster, pool.name), pool]));
  return [...distinct].flatMap(([key, { cluster, name }]): Destroyed[] => {
    const reading = observedCluster(facts, cluster)?.pools;
    if (reused.has(key) || !reading || reading.state === "unreadable") return [];
    const live = valueOf(reading)?.find((pool) => pool.name === name);
    const remaining = live?.status === "STOPPING" ? "stopping" : "present";
    return [{ label: facts.labelOf(cluster, name), cluster, state: live ? remaining : "gone" }];
  });
}
