import { wasSaid } from "../../adapters/store/receipts.ts";
import type { Ask } from "../../core/model/command.ts";
import { approversOfRoot, pathsOfRoot } from "../../core/owners/ownership.ts";
import type { RootRecord } from "../../core/record/record.ts";
import { okToTestHint, outsiderText } from "../../core/report/outsiders.ts";
import { noticeMessage } from "../../core/report/reply.ts";
import { UserError } from "../../core/text/user-error.ts";
import { accessNow } from "../access.ts";
import { type Effects, type Job, replied } from "../job.ts";
import { isTrusted } from "../trust.ts";
import { type PullContext, stoppersOf } from "./context.ts";
import { findPull, snapshotPull } from "./load.ts";

const key = "outsider";

/** Tells an outsider, once, who can start the plan. A status alone is easily missed. */
export async function outsiderNotice(job: Job, pr: PullContext): Promise<Effects> {
  const { pull, rules, files, record, stored } = pr;
  // An upgrade, or a change to the base branch, is no reason to write to every PR that is waiting already.
  const wasWaiting = stored?.isManaged && stored.roots.length > 0 && stored.problems.length === 0;
  if (wasWaiting && stored.head === record.head) return {};
  const roots = plannableRoots(pr);
  const isWaiting = roots.length > 0 && roots.every(({ lastPlanTry }) => !lastPlanTry) && stoppersOf(pr).length === 0;
  if (!isWaiting || (await wasSaid(job.store.db, record.ref, key)) || (await isTrusted(pull.author, rules))) return {};

  const dirs = roots.slice(0, 5).map(({ root }) => root.dir);
  const { ownership } = await accessNow(rules, { speakers: [], paths: dirs.flatMap((dir) => pathsOfRoot(dir, files)) });
  const owners = [...new Set(dirs.flatMap((dir) => approversOfRoot(ownership, dir, files).logins))];
  return { messages: [noticeMessage(record.ref, key, outsiderText(roots, rules.config, owners))] };
}

/** The words are Prow's, so they get an answer only from a trusted person, and where there is something to plan. */
export async function answerOkToTest(job: Job, { by }: Ask): Promise<Effects> {
  const ignored: Effects = { run: { outcome: "ignored" } };
  try {
    const pull = by.isBot ? undefined : await findPull(job, { isNew: true });
    if (pull?.state !== "open") return ignored;
    const pr = await snapshotPull(job, pull);
    const roots = plannableRoots(pr).filter(({ lastPlanTry }) => lastPlanTry?.head !== pull.head);
    if (roots.length === 0 || !(await isTrusted(by, pr.rules))) return ignored;
    return replied(job, { kind: "notice", text: okToTestHint(roots) }, "answered");
  } catch (error) {
    if (error instanceof UserError) return ignored;
    throw error;
  }
}

function plannableRoots({ isManaged, record }: PullContext): RootRecord[] {
  return isManaged && !record.repair ? record.roots.filter(({ obstacle }) => !obstacle) : [];
}
