import { readDriftIssue } from "../../adapters/store/drift-issues.ts";
import { readRecord } from "../../adapters/store/pulls.ts";
import { noCommit, type Pull } from "../../core/model/pull.ts";
import { repairOff } from "../../core/report/drift.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { requireOwnRepo } from "../identity.ts";
import type { Job } from "../job.ts";
import type { RepoRules } from "../rules.ts";
import type { PullContext } from "./context.ts";

// A drift issue is repaired as a PR that changes no file and names one root. So it has a PR's record, gates, approvals
// and applies, and the default branch moves under it as any base does.

/** Undefined unless the run is on an issue that a drift check has stored. */
export async function driftIssueAsPull(job: Job): Promise<Pull | undefined> {
  const { ref, request } = job.run;
  const ours = await readDriftIssue(job.store.db, ref);
  if (!ours) return undefined;
  const repo = job.forge.repo(ref.repo);
  const repository = await requireOwnRepo(job, await repo.info());
  const [issue, stored] = await Promise.all([repo.issue(ref.number), readRecord(job.store.db, ref)]);
  const asker = request.kind === "command" && request.command.name === "plan" ? request.ask.by : undefined;
  return {
    ...ref,
    repairs: ours.root,
    state: issue?.isOpen ? "open" : "closed",
    isDraft: false,
    author: asker ?? stored?.repair?.author ?? { login: (await job.forge.app()).login, isBot: true },
    body: "",
    issueText: issue?.body ?? "",
    labels: issue?.labels ?? [],
    head: noCommit,
    headRepo: repository.name,
    headBranch: repository.defaultBranch,
    base: ours.commit,
    baseBranch: repository.defaultBranch,
    url: issue?.url ?? repository.cloneUrl,
    createdAt: 0,
    updatedAt: issue?.updatedAt ?? 0,
    repository,
  };
}

/** An issue has no reviews, no description that counts, and nothing to merge. Its later plans are not its author's work. */
export function rulesForRepair(rules: RepoRules): RepoRules {
  const none = async (): Promise<never[]> => [];
  return {
    ...rules,
    repo: { ...rules.repo, reviews: none, descriptions: none, prompters: none },
    config: { ...rules.config, automerge: false, approval: { ...rules.config.approval, follow_ups: false } },
  };
}

/** Throws if this is a drift issue on which nothing may be planned or applied. */
export function requireRepairable({ pull, rules, after }: PullContext): void {
  const { repairs: name, baseBranch } = pull;
  if (name === undefined) return;
  if (rules.configError) throw new UserError(md`This issue cannot be planned.`, { next: rules.configError });
  if (!rules.config.drift.repair) {
    const { reason, next } = repairOff(name);
    throw new UserError(reason, { next });
  }
  if (!after.roots.some((root) => root.name === name)) {
    throw new UserError(md`${baseBranch} no longer has the root ${name}.`, { next: md`Close this issue.` });
  }
}
