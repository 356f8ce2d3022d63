import { withOwnAttempts } from "../../../../core/checks/stray.ts";
import { mergeWrites } from "../../../../core/checks/writes.ts";
import { isSameCluster, isSameGroup, isSameMatter } from "../identity.ts";
import type { AwsExpectation } from "./schema.ts";

export function mergeAws(earlier: AwsExpectation, later: AwsExpectation): AwsExpectation {
  const touched = [...later.groups, ...later.retired];
  const addresses = new Set([...touched, ...later.clusters].map(({ address }) => address));
  const groups = earlier.groups.filter((group) =>
    group.name === undefined ? !addresses.has(group.address) : !touched.some((other) => isSameGroup(group, other)),
  );
  const clusters = earlier.clusters.filter(
    ({ cluster }) => !later.clusters.some((other) => isSameCluster(cluster, other.cluster)),
  );
  // A later write whose values were unknown may have undone any earlier one, and rightly.
  const isOverruled = later.uncheckedAccess.some(({ why }) => why === "unknown-values");
  const access = earlier.access.filter((fact) => !later.access.some((other) => isSameMatter(fact, other)));
  const overruled = isOverruled ? access.map(({ address }) => ({ address, why: "unknown-values" as const })) : [];
  return {
    known: later.known,
    groups: [...withOwnAttempts(later.groups, earlier.groups, isSameGroup), ...groups],
    retired: [...later.retired, ...earlier.retired],
    clusters: [...later.clusters, ...clusters],
    unlocated: [...new Set([...later.unlocated, ...earlier.unlocated.filter((address) => !addresses.has(address))])],
    access: [...(isOverruled ? [] : access), ...later.access],
    uncheckedAccess: [...earlier.uncheckedAccess, ...overruled, ...later.uncheckedAccess],
    ...mergeWrites(earlier.reach, later.reach),
  };
}
