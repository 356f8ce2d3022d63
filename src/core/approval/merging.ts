import { appliedRoots } from "../record/automerge.ts";
import type { PullRecord } from "../record/record.ts";
import type { OtherDiff, Past } from "./validity.ts";

/** A push to a root that applied nothing lapses no approval of an apply. But a merge takes those files too. */
export function pastForMerge(past: Past, record: PullRecord): Past {
  const applied = new Set(appliedRoots(record).map(({ root }) => root.name));
  const widened = <Diff extends OtherDiff>(diff: Diff): Diff =>
    diff.roots?.every((name) => applied.has(name)) ? diff : { ...diff, roots: undefined };
  const reviewed = new Map([...past.reviewed].map(([commit, diff]) => [commit, widened(diff)]));
  return { ...past, diffs: past.diffs.map(widened), reviewed };
}
