import { isApprovedByOwners } from "../../core/approval/companion.ts";
import { reviewerStatesOf } from "../../core/approval/reviewer-states.ts";
import { snapshotOf, withOtherLinks } from "../../core/approval/timeline.ts";
import { approvingReviewers, isApprovedByProw } from "../../core/links/approved.ts";
import type { Pull } from "../../core/model/pull.ts";
import { UserError } from "../../core/text/user-error.ts";
import { accessNow } from "../access.ts";
import type { Job } from "../job.ts";
import { loadRules } from "../rules.ts";
import { isSuspectAlias, isTrusted } from "../trust.ts";
import { allHeads, diffsSince, otherPushers } from "./pushes.ts";
import { readThread } from "./thread.ts";
import { readTrees } from "./trees.ts";

/** By Prow's label, a trusted person's review, or its owners' `/approve`. */
export async function isCompanionApproved(job: Job, other: Pull, prowLogin: string | undefined): Promise<boolean> {
  if (await hasProwsLabel(job, other, prowLogin)) return true;
  if (await hasTrustedReview(job, other)) return true;
  try {
    return await hasOwnersApproval(job, other);
  } catch (error) {
    // What is wrong with that PR is told there.
    if (error instanceof UserError) return false;
    throw error;
  }
}

async function hasProwsLabel(job: Job, other: Pull, prowLogin: string | undefined): Promise<boolean> {
  if (!other.labels.includes("approved")) return false;
  const repo = job.forge.repo(other.repo);
  const [events, comments] = await Promise.all([repo.labelEvents(other.number), repo.comments(other.number)]);
  const setter = events.findLast(({ action, label }) => action === "labeled" && label === "approved")?.by;
  return setter !== undefined && isApprovedByProw(other, setter, comments, prowLogin);
}

async function hasTrustedReview(job: Job, other: Pull): Promise<boolean> {
  const reviewers = approvingReviewers(other, await job.forge.repo(other.repo).reviews(other.number));
  if (reviewers.length === 0) return false;
  const { rules } = await loadRules(job, other.repository);
  for (const reviewer of reviewers) if (await isTrusted(reviewer, rules)) return true;
  return false;
}

async function hasOwnersApproval(job: Job, pull: Pull): Promise<boolean> {
  const repo = job.forge.repo(pull.repo);
  if (!(await repo.isInstalled())) return false;
  // `/approve follow-ups` is an `/approve` too. What more it covers does not count here.
  const config = { approval: { follow_ups: true } };
  const thread = await readThread(job, { pull, rules: { repo, config }, record: {} });
  const reviewers = reviewerStatesOf(thread.acts);
  const approvals = reviewers.flatMap((state) => state.approvals).filter(({ name }) => name === "approve");
  if (approvals.length === 0) return false;

  const pr = await readTrees(job, pull);
  const { rules, paths } = pr;
  const heads = await allHeads(job, pr);
  const speakers = [...new Set(approvals.map(({ by }) => by))];
  const isByApp = pull.author.isBot || heads.some(({ by }) => by?.isBot);
  const [{ ownership }, diffs, descriptions, pushers, prompters, areSuspect] = await Promise.all([
    accessNow(rules, { speakers, paths }),
    diffsSince(Math.min(...approvals.map(({ moment }) => moment.at)), heads, pr),
    repo.descriptions(pull.number),
    otherPushers(heads, pr),
    isByApp ? repo.prompters(pull.number) : [],
    Promise.all(speakers.map((login) => isSuspectAlias(login, rules))),
  ]);
  const authors = rules.config.approval.allow_author ? [] : [pull.author.login, ...pushers, ...prompters];
  return isApprovedByOwners({
    approvals,
    ownership,
    paths,
    count: rules.config.approval.count,
    excluded: [...authors, ...speakers.filter((login, index) => areSuspect[index] || login.endsWith("[bot]"))],
    past: { now: snapshotOf(pull), snapshots: [...thread.snapshots, ...withOtherLinks(pull, descriptions)], diffs },
  });
}
