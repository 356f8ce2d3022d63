import { pullsLinkingTo, readRecord } from "../../adapters/store/pulls.ts";
import { readRenames } from "../../adapters/store/repos.ts";
import { isSameLink, linksOf } from "../../core/approval/timeline.ts";
import type { RepoConfig } from "../../core/config/repo-config.ts";
import type { Leader, LinkedPull } from "../../core/gates/gate.ts";
import { cycleThrough, type LinkGraph } from "../../core/links/cycles.ts";
import type { Link } from "../../core/links/links.ts";
import { isSameOwner, isSamePull, type Pull, type PullRef, pullKey } from "../../core/model/pull.ts";
import { type Renames, renamed } from "../../core/record/renames.ts";
import { isDone } from "../../core/record/standing.ts";
import type { Job } from "../job.ts";
import { isCompanionApproved } from "./companion-approval.ts";

/** Bounds the calls that one description can cause. */
const maxPullsFollowed = 40;

/** The PRs that this one's description names. */
export async function readLinks(job: Job, pull: Pull, { companions }: RepoConfig): Promise<LinkedPull[]> {
  if (linksOf(pull).links.length === 0) return [];
  const renames = await readRenames(job.store.db);
  const links = renamedLinks(pull, renames);
  const pulls = await followLinks(job, pull, renames);
  const graph: LinkGraph = [...pulls.values()].flatMap((other) =>
    other?.state === "open" ? [{ ref: other, links: orderingLinks(other, pull, renames) }] : [],
  );
  return Promise.all(
    links.map(async (link) => {
      const other = pulls.get(pullKey(link.ref));
      if (!other) return { ...link, state: "unreadable", isHidden: false, isApproved: false, isInstalled: false };
      const isOpen = other.state === "open";
      return {
        ...link,
        state: isOpen && other.isDraft ? "draft" : await progressOf(job, other),
        isHidden: isHiddenFrom(pull, other),
        isApproved:
          isOpen && link.kind === "companion" && (await isCompanionApproved(job, other, companions.prow_login)),
        isInstalled: await job.forge.repo(other.repo).isInstalled(),
        cycle: isOpen && pull.state === "open" ? cycleThrough(pull, link, graph) : undefined,
      };
    }),
  );
}

/** The same owner's trusted PRs that name this one as their companion. Each is read anew, since a webhook may be lost. */
export async function readLeaders(job: Job, pull: Pull): Promise<Leader[]> {
  const ownLink: Link = { kind: "companion", ref: pull };
  const leaders: Leader[] = [];
  const naming = await pullsLinkingTo(job.store.db, pull, "companion");
  for (const ref of naming.filter((one) => isSameOwner(one, pull))) {
    const other = await readOther(job, ref);
    const links = other && !isSamePull(ref, pull) ? await currentLinks(job, other) : [];
    if (!other || !links.some((link) => isSameLink(link, ownLink))) continue;
    const state = await progressOf(job, other);
    if (state !== "abandoned") leaders.push({ ref, state, isHidden: isHiddenFrom(pull, other) });
  }
  return leaders;
}

/** A description's links, with each repository under the name that it has now. */
export async function currentLinks(job: Job, pull: Pull): Promise<Link[]> {
  return renamedLinks(pull, await readRenames(job.store.db));
}

function renamedLinks(pull: Pull, renames: Renames): Link[] {
  return linksOf(pull).links.map((link) => ({ ...link, ref: renamed(link.ref, renames) }));
}

/** Nobody can make another owner's PR their companion, so such a link binds only the PR that states it. */
function orderingLinks(other: Pull, reader: Pull, renames: Renames): Link[] {
  const links = renamedLinks(other, renames);
  return other === reader ? links : links.filter(({ kind, ref }) => kind !== "companion" || isSameOwner(ref, other));
}

async function followLinks(job: Job, start: Pull, renames: Renames): Promise<Map<string, Pull | undefined>> {
  const pulls = new Map<string, Pull | undefined>([[pullKey(start), start]]);
  // A map's iterator also visits what is added on the way.
  for (const pull of pulls.values()) {
    if (!pull || (pull !== start && pull.state !== "open")) continue;
    for (const { ref } of renamedLinks(pull, renames)) {
      const hasRoom = pulls.size <= maxPullsFollowed;
      if (hasRoom && !pulls.has(pullKey(ref))) pulls.set(pullKey(ref), await readOther(job, ref));
    }
  }
  return pulls;
}

/** A merged PR that leadline does not manage is done. */
async function progressOf(job: Job, other: Pull): Promise<"open" | "abandoned" | "unapplied" | "done"> {
  if (other.state !== "merged") return other.state === "open" ? "open" : "abandoned";
  const record = await readRecord(job.store.db, other);
  return !record?.isManaged || (record.head === other.head && isDone(record)) ? "done" : "unapplied";
}

/** Another owner's private PR reads as one that does not exist, even where the App is installed there. */
export async function readOther(job: Job, ref: PullRef): Promise<Pull | undefined> {
  const other = await job.forge.repo(ref.repo).pull(ref.number);
  return other?.repository.isPrivate && !isSameOwner(other, job.run.ref) ? undefined : other;
}

function isHiddenFrom(reader: Pull, other: Pull): boolean {
  return other.repository.isPrivate && !reader.repository.isPrivate;
}
