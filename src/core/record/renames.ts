import type { PullSnapshot } from "../model/history.ts";
import type { PullRef } from "../model/pull.ts";
import type { PullRecord } from "./record.ts";

/** Today's name of each repository that has had another, by that other. */
export type Renames = ReadonlyMap<string, string>;

export function renamed({ repo, number }: PullRef, renames: Renames): PullRef {
  return { repo: renames.get(repo) ?? repo, number };
}

export function withCurrentNames(record: PullRecord, renames: Renames): PullRecord {
  const roots = record.roots.map((entry) => {
    const { plan } = entry;
    return plan?.lockedBy ? { ...entry, plan: { ...plan, lockedBy: renamed(plan.lockedBy, renames) } } : entry;
  });
  return { ...record, roots, links: record.links.map((link) => ({ ...link, ref: renamed(link.ref, renames) })) };
}

/** A rename changes how a link is spelled, and not which PR it names, so it must lapse no approval. */
export function withCurrentLinks(snapshot: PullSnapshot, renames: Renames): PullSnapshot {
  const links = snapshot.links.map((link) => link.replace(/(?<= )[^#]+/, (repo) => renames.get(repo) ?? repo));
  return { ...snapshot, links: [...new Set(links)].sort() };
}
