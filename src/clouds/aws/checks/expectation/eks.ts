import type { ChangeProgress } from "../../../../core/checks/check.ts";
import { hidden } from "../../../../core/plan/mask.ts";
import { destroys, type Plan, writes } from "../../../../core/plan/plan.ts";
import { kubernetesEffect } from "../../../../core/plan/taints.ts";
import { at, hasMark, type Path, textAt } from "../../../../core/plan/value.ts";
import type { ClusterRef } from "../../plan/cluster.ts";
import { type GroupPlace, groupsOf, type NodeGroup } from "../../plan/groups/changes.ts";
import { groupSpec } from "../../plan/groups/spec.ts";
import { type Place, placeFinder } from "../../plan/places.ts";
import { isSameCluster } from "../identity.ts";
import type { ExpectedEks, ExpectedGroup, GroupSettings } from "./schema.ts";

/** `written` is where the apply wrote, for what the plan does not tell. */
type Options = { everyGroup: boolean; written: Place };

const attributes: [keyof GroupSettings, Path][] = [
  ["limits", ["scaling_config", 0, "min_size"]],
  ["limits", ["scaling_config", 0, "max_size"]],
  ["instanceTypes", ["instance_types"]],
  ["capacityType", ["capacity_type"]],
  ["amiType", ["ami_type"]],
  ["diskSizeGb", ["disk_size"]],
  ["taints", ["taint"]],
  ["labels", ["labels"]],
  ["roleArn", ["node_role_arn"]],
  ["subnetIds", ["subnet_ids"]],
  ["version", ["version"]],
  ["releaseVersion", ["release_version"]],
  ["templateId", ["launch_template", 0, "id"]],
  ["templateVersion", ["launch_template", 0, "version"]],
];

export function expectedEks(plan: Plan, progress: ChangeProgress, { everyGroup, written }: Options): ExpectedEks {
  const clusters = changedClusters(plan, progress, written);
  const all = groupsOf(plan).map((group) => ({ group, ...identityOf(group, progress, written) }));
  const inScope = all.filter(({ group, cluster }) => {
    if (progress.isPending(group.address) || group.action === "forget") return false;
    if (group.action !== "no-op" || group.change.importing || everyGroup) return true;
    return clusters.some((changed) => cluster && changed.cluster && isSameCluster(cluster, changed.cluster));
  });
  const unlocated = [
    ...inScope.filter(({ group, cluster }) => group.after && !cluster).map(({ group }) => group.address),
    ...clusters.filter(({ cluster }) => !cluster).map(({ address }) => address),
  ];
  return {
    groups: inScope.flatMap(({ group, cluster, name }) =>
      group.after && cluster ? { ...expectedOf(group, progress), cluster, name } : [],
    ),
    retired: inScope.flatMap(({ group }) =>
      destroys(group.change) && !progress.isUnfinished(group.address) ? formerOf(group) : [],
    ),
    clusters: clusters.flatMap(({ cluster, ...rest }) => (cluster ? { ...rest, cluster } : [])),
    unlocated: [...new Set(unlocated)].filter((address) => !progress.isUnfinished(address)),
    known: groupsInState(plan).map(({ cluster, name }) => ({ cluster, name })),
  };
}

/** The groups of a plan's refreshed state. One that a replacement left behind comes after the one in its place. */
export function groupsInState(plan: Plan): ExpectedEks["retired"] {
  const isDeposed = ({ change }: NodeGroup): number => Number(change.deposed !== undefined);
  return groupsOf(plan)
    .sort((a, b) => isDeposed(a) - isDeposed(b))
    .flatMap(formerOf);
}

function formerOf({ address, former, oldName }: NodeGroup): ExpectedEks["retired"] {
  const cluster = former && located(former);
  return cluster && oldName ? [{ address, cluster, name: oldName }] : [];
}

/** A group's id is `CLUSTER:NAME`. */
function identityOf(
  group: NodeGroup,
  progress: ChangeProgress,
  written: Place,
): { cluster?: ClusterRef; name?: string } {
  const [cluster, name] = (progress.createdId(group.address) ?? "").split(":").map(unmasked);
  return {
    cluster: located({
      account: group.account ?? written.account,
      region: group.region ?? written.region,
      cluster: group.cluster ?? cluster,
    }),
    name: group.name ?? name,
  };
}

function expectedOf(group: NodeGroup, progress: ChangeProgress): Omit<ExpectedGroup, "cluster" | "name"> {
  const { address, action, change, before, after } = group;
  const isSized = action !== "no-op" && (action !== "update" || before?.desiredNodes !== after?.desiredNodes);
  return {
    address,
    // The provider's own prefix, for a group with neither a name nor a prefix.
    namePrefix: group.namePrefix ?? "terraform-",
    action: action === "create" || action === "update" || action === "replace" ? action : "keep",
    isUnfinished: progress.isUnfinished(address),
    ...(action === "create" && progress.wasTaken(address) && { wasTaken: true }),
    settings: plannedSettings(group),
    sensitive: attributes.filter(([, path]) => hasMark(change.afterSensitive, ...path)).map(([setting]) => setting),
    desiredNodes: isSized ? after?.desiredNodes : undefined,
  };
}

/** EKS tells a group's own types and disk, and not its launch template's. */
function plannedSettings({ change, action, rolledBy }: NodeGroup): GroupSettings {
  const spec = groupSpec(change.after);
  const { minNodes: min, maxNodes: max, instanceTypes, template } = spec;
  // A roll can bring another image, though the plan shows the old one as unchanged.
  const isStale = (name: string): boolean =>
    action === "update" && rolledBy.length > 0 && at(change.before, name) === at(change.after, name);
  const settings: GroupSettings = {
    limits: min === undefined || max === undefined ? undefined : { min, max },
    instanceTypes: instanceTypes.length > 0 ? instanceTypes : undefined,
    capacityType: spec.capacityType,
    amiType: isStale("ami_type") ? undefined : spec.amiType,
    diskSizeGb: spec.diskSizeGb,
    taints: spec.taints.map((taint) => ({ ...taint, effect: kubernetesEffect(taint.effect) })),
    labels: spec.labels,
    roleArn: spec.roleArn,
    subnetIds: spec.subnetIds,
    version: isStale("version") ? undefined : spec.version,
    releaseVersion: isStale("release_version") ? undefined : spec.releaseVersion,
    templateId: template?.id,
    // EKS turns `$Latest` and `$Default` into a number.
    templateVersion: /^\d+$/.exec(template?.version ?? "")?.[0],
  };
  for (const [setting, path] of attributes) if (hasMark(change.afterUnknown, ...path)) delete settings[setting];
  return settings;
}

function changedClusters(plan: Plan, progress: ChangeProgress, written: Place) {
  const changes = plan.changes.filter(
    (change) => change.type === "aws_eks_cluster" && writes(change) && !progress.isPending(change.address),
  );
  if (changes.length === 0) return [];
  const placeOf = placeFinder(plan);
  return changes.map((change) => {
    const { address } = change;
    const side = change.after === null ? "before" : "after";
    const { account = written.account, region = written.region } = placeOf(change, side);
    const name = textAt(change[side], "name") ?? unmasked(progress.createdId(address));
    const cluster = located({ account, region, cluster: name });
    return { address, cluster, isDestroyed: side === "before", isUnfinished: progress.isUnfinished(address) };
  });
}

function located({ account, region, cluster }: GroupPlace): ClusterRef | undefined {
  return region && cluster ? { ...(account && { account }), region, name: cluster } : undefined;
}

/** The runner masks the ids that it reports. */
export function unmasked(id: string | undefined): string | undefined {
  return !id || id.includes(hidden) ? undefined : id;
}
