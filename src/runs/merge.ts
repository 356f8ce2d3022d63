import { hasUnsentStatuses, lastStatus } from "../adapters/store/outbox.ts";
import { syncRun } from "../core/record/run.ts";
import { noticeMessage } from "../core/report/reply.ts";
import { md, prose, series } from "../core/text/text.ts";
import { type Effects, type Job, NotYet } from "./job.ts";
import { reviewAutomerge } from "./pull/automerge.ts";
import { noteFacts, withFacts } from "./pull/facts.ts";
import { readPull, snapshotPull } from "./pull/load.ts";

/** A look at the PR has found it due. This one judges it from fresh facts, and asks GitHub for that very commit. */
export async function mergePull(job: Job): Promise<Effects> {
  const { db } = job.store;
  const { ref } = job.run;
  const pull = await readPull(job);
  if (pull.state !== "open") return {};
  const pr = await snapshotPull(job, pull);
  const facts = await noteFacts(job, pr);
  const { isDue } = await reviewAutomerge(job, { ...pr, record: withFacts(pr.record, facts) }, facts);
  const { head } = pull;
  const method = pr.rules.config.automerge;
  const isGreen = (await lastStatus(db, ref, head, "leadline/apply"))?.state === "success";
  if (!isDue || !isGreen || !method || !pr.stored) return {};
  if (await hasUnsentStatuses(db, ref)) throw new NotYet("GitHub does not have the PR's statuses yet.");

  const result = await pr.rules.repo.merge(ref.number, { head, method });
  switch (result.state) {
    case "merged":
      return { followUps: [syncRun(ref)] };
    case "queued":
      return { record: { ...pr.stored, automerge: { head, state: "queued" } }, followUps: [syncRun(ref)] };
    case "forbidden": {
      const text = md`⚠️ ${"automerge"} cannot merge this PR: the App needs the permission ${series(result.needs)}. Merge it by hand. The App's owner can add that under Permissions & events in its settings, and then it must be accepted in this installation.`;
      return { messages: [noticeMessage(ref, "automerge-permission", text)] };
    }
    case "refused": {
      // A call whose answer was lost is sent again, and then finds the PR merged.
      const now = await readPull(job);
      if (now.state !== "open" || now.head !== head) return { followUps: [syncRun(ref)] };
      const text = md`⏳ ${"automerge"} waits, and merges this PR as soon as GitHub allows it. GitHub says: ${prose(result.reason)}`;
      return { messages: [noticeMessage(ref, `automerge-${head}`, text)] };
    }
  }
}
