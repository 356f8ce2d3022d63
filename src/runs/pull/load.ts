import { readRecord, readShownReports } from "../../adapters/store/pulls.ts";
import { snapshotOf } from "../../core/approval/timeline.ts";
import type { Pull } from "../../core/model/pull.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { requireOwnRepo } from "../identity.ts";
import type { Job } from "../job.ts";
import type { PullContext } from "./context.ts";
import { driftIssueAsPull } from "./drift-issue.ts";
import { readDefaultBranch, readTrees } from "./trees.ts";
import { updatedRecord } from "./update-record.ts";

/** The PR or drift issue that the run is on. `isNew` waits out the 404 that a new PR can give. */
export async function findPull(job: Job, { isNew }: { isNew: boolean }): Promise<Pull | undefined> {
  const { repo, number } = job.run.ref;
  return (await driftIssueAsPull(job)) ?? job.forge.repo(repo).pull(number, { isNew });
}

export async function readPull(job: Job): Promise<Pull> {
  const pull = await findPull(job, { isNew: true });
  if (!pull) throw new UserError(md`GitHub does not show leadline this PR.`, { next: md`Check the App's access.` });
  await requireOwnRepo(job, pull.repository);
  return pull;
}

/** Stores how the PR stands, which later tells what an approval covered, and gives its context. */
export async function snapshotPull(job: Job, known?: Pull): Promise<PullContext> {
  const pull = known ?? (await readPull(job));
  const trees = await (pull.repairs === undefined ? readTrees(job, pull) : readDefaultBranch(job, pull));
  await job.commit({ history: { snapshots: [snapshotOf(pull)] } });
  const [stored, shown] = await Promise.all([readRecord(job.store.db, pull), readShownReports(job.store.db, pull)]);
  return { ...trees, stored, shown, record: await updatedRecord(job, { ...trees, stored }) };
}
