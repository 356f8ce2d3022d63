import type { LiveNode, LookTimes } from "../../../core/checks/nodes.ts";
import type { Reading } from "../../../core/checks/reading.ts";
import type { ClusterRef } from "../plan/cluster.ts";
import type { GroupSettings } from "./expectation/schema.ts";

/** What AWS and Kubernetes last said about the things in an expectation. It is not masked. */
export type AwsSeen = LookTimes & {
  clusters: ObservedCluster[];
  /** By `subjectKey`: the ARNs of the attached policies, or the one document. */
  access: Record<string, Reading<string[]>>;
  /** The ARNs of the roles that leadline plans and applies as. */
  ownRoles?: readonly string[];
  /** The root has no `aws` binding, so nothing was read. Its provider has keys of its own. */
  isUnbound?: true;
};

/** A health issue, or why a launch failed, which has no code. */
export type Issue = { code: string; message: string };

export type LiveCluster = {
  status: string;
  issues: Issue[];
  /** Absent until its Kubernetes API is up. */
  api?: { host: string; caPem: string };
  /** Auto Mode makes nodes for pods that fit nowhere. */
  makesNodes: boolean;
};

export type LiveGroup = {
  name: string;
  status: string;
  issues: Issue[];
  settings: GroupSettings & Required<Pick<GroupSettings, "limits" | "taints" | "labels">>;
  scalingGroups: string[];
};

/** A node group's Auto Scaling group. */
export type Scaling = {
  desired: number;
  zones: string[];
  instances: { id: string; zone: string; state: "starting" | "running" | "leaving" }[];
  /** The launches that failed since it last did anything else. Read only while it is short of instances. */
  failures: Issue[];
};

export type ObservedGroup = LiveGroup & { scaling: Reading<Scaling> };

export type ObservedCluster = {
  ref: ClusterRef;
  cluster: Reading<LiveCluster>;
  groups: Reading<ObservedGroup[]>;
  /** Absent until they are asked for, which is once the rest has settled. */
  nodes?: Reading<LiveNode[]>;
};

export function runningIn({ instances }: Scaling): Scaling["instances"] {
  return instances.filter(({ state }) => state === "running");
}
