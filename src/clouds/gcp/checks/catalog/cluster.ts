import type { CheckNote } from "../../../../core/checks/check.ts";
import { duration } from "../../../../core/text/duration.ts";
import { join, md } from "../../../../core/text/text.ts";
import { causesOf } from "../causes.ts";
import type { ExpectedCluster } from "../expectation/schema.ts";
import { type CheckFacts, observedCluster } from "../facts.ts";

/** A changed cluster is RUNNING, and a destroyed one is gone. */
export function checkCluster(facts: CheckFacts): CheckNote[] {
  return facts.expectation.clusters.flatMap((expected) => judgeCluster(expected, facts));
}

function judgeCluster({ cluster, isDestroyed, isUnfinished }: ExpectedCluster, facts: CheckFacts): CheckNote[] {
  const { say, quote } = facts.wording;
  const reading = observedCluster(facts, cluster)?.cluster;
  const name = say`Cluster ${cluster.name}`;
  if (!reading || (isDestroyed && isUnfinished)) return [];
  if (reading.state === "unreadable") {
    return [{ state: "unknown", text: md`${name} could not be checked: ${quote(reading.reason)}.` }];
  }
  if (reading.state === "missing") {
    if (isDestroyed) return [{ state: "passed", text: md`${name} is gone.` }];
    return isUnfinished ? [] : [{ state: "failed", text: md`${name} does not exist.` }];
  }

  const { status, conditions } = reading.value;
  const atDeadline = say`${name} is still ${status} after ${duration(facts.deadlineMs)}.`;
  if (isDestroyed ? status === "STOPPING" : status === "PROVISIONING" || status === "RECONCILING") {
    return [{ state: "unknown", text: join([atDeadline, causesOf(conditions, facts.wording)], " "), isSettling: true }];
  }
  if (isDestroyed) return [{ state: "failed", text: md`${name} was destroyed by the plan, but still exists.` }];
  if (status !== "RUNNING")
    return [{ state: "failed", text: join([say`${name} is ${status}.`, causesOf(conditions, facts.wording)], " ") }];
  const text = join([md`${name} is RUNNING.`, causesOf(conditions, facts.wording)], " ");
  return [{ state: conditions.length > 0 ? "warning" : "passed", text }];
}
