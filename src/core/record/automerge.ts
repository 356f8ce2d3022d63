import type { RepoConfig } from "../config/repo-config.ts";
import { md, series, type Text } from "../text/text.ts";
import type { PullRecord, RootRecord } from "./record.ts";
import { isDone } from "./standing.ts";

/** Whether `automerge` has anything to say: the PR has applied something, and its own work is done. */
export function isForAutomerge(record: PullRecord, { automerge }: Pick<RepoConfig, "automerge">): boolean {
  const isOpen = record.state === "open" && record.isManaged;
  return automerge !== false && isOpen && isDone(record) && appliedRoots(record).length > 0;
}

export function appliedRoots({ roots }: PullRecord): RootRecord[] {
  return roots.filter(({ applied }) => applied);
}

/** Why such a PR is left to a person, if it is. It follows "because". */
export function barToAutomerge({ roots, head }: PullRecord): Text | undefined {
  const waived = roots.filter(({ waivers }) => waivers.length > 0).map(({ root }) => root.name);
  if (waived.length > 0) return md`there was a waiver of ${series(waived, { max: 3 })}`;
  if (roots.some(({ applied }) => applied?.ranOnFollowUp)) return md`an apply ran on a follow-up`;
  const warned = roots.find(({ applied }) => applied?.outcome === "warnings");
  if (warned) return md`${warned.root.name} was applied with warnings`;
  if (roots.some(({ applied }) => applied?.head === head)) return undefined;
  return md`this is not the commit that was verified. ${"/verify"} makes it so`;
}
