import { z } from "zod";
import { driftIssuesOf } from "../adapters/store/drift-issues.ts";
import { locksAt, standingLocksOf } from "../adapters/store/locks.ts";
import { readRecord } from "../adapters/store/pulls.ts";
import { repoNamed } from "../adapters/store/repos.ts";
import { latestApplies } from "../adapters/store/runs.ts";
import { isHeld, type RootLock } from "../core/model/lock.ts";
import { locationOf, type PullRecord, stateLocations } from "../core/record/record.ts";
import { isDriftIssue } from "../core/report/drift.ts";
import { maxApplies, type OpenDrift, overview } from "../core/report/overview.ts";
import { md } from "../core/text/text.ts";
import { requireOwnRepo } from "../runs/identity.ts";
import { type Effects, type Job, replied, runUrl } from "../runs/job.ts";
import type { CommandSpec } from "./command.ts";

export const status: CommandSpec = {
  name: "status",
  usage: "/leadline status",
  does: "Lists what this PR has applied so far, and the repository's locks and drift",
  parse(typed) {
    if (typed.rest === "") return {};
    throw typed.refuse(md`${"/leadline status"} takes no arguments.`);
  },
  args: z.object({}),
  // All that it says stands on this repository's PRs and issues already.
  who: "anyone",
  effect: "none",
  isAudited: false,
  needs: "nothing",
  run,
};

async function run(job: Job): Promise<Effects> {
  const { db } = job.store;
  const { ref } = job.run;
  await requireOwnRepo(job, await job.forge.repo(ref.repo).info());
  const [record, applies, locks, drift, repo] = await Promise.all([
    readRecord(db, ref),
    latestApplies(db, ref, maxApplies + 1),
    standingLocksOf(db, ref.repo),
    openDrift(job),
    repoNamed(db, ref.repo),
  ]);
  const text = overview({
    ref,
    record,
    applies: applies.map((one) => ({ ...one, url: runUrl(job, one.id) })),
    locks: [...(await foreignLocks(job, record)), ...locks],
    drift,
    schedule: repo?.drift_schedule ?? undefined,
  });
  return replied(job, { kind: "notice", text }, "answered");
}

/** Another repository's locks on the states of this PR's roots, each under this PR's name for the root. */
async function foreignLocks({ store, run: { ref } }: Job, record: PullRecord | undefined): Promise<RootLock[]> {
  const locks = await locksAt(store.db, record ? stateLocations(record) : []);
  return (record?.roots ?? []).flatMap((entry) => {
    const lock = locks.get(locationOf(entry) ?? "");
    return isHeld(lock) && lock.holder.repo !== ref.repo ? [{ ...lock, rootName: entry.root.name }] : [];
  });
}

/** The forge is asked, since no webhook tells of an issue that a person has closed. */
async function openDrift({ store, forge, run: { ref } }: Job): Promise<OpenDrift[]> {
  const [listed, stored] = await Promise.all([
    forge.repo(ref.repo).openIssuesByApp(),
    driftIssuesOf(store.db, ref.repo),
  ]);
  return listed.filter(({ number, body }) => isDriftIssue(body) || stored.some((ours) => ours.number === number));
}
