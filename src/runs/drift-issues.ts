import { driftIssuesOf, saveDriftIssue } from "../adapters/store/drift-issues.ts";
import type { DriftIssue } from "../core/model/drift-issue.ts";
import type { Root } from "../core/model/root.ts";
import { type RunRoot, syncRun } from "../core/record/run.ts";
import { driftIssue, isDriftChecked, isDriftIssue, isIssueOf } from "../core/report/drift.ts";
import type { Issue } from "../ports/forge.ts";
import type { Job } from "./job.ts";
import type { RepoRules } from "./rules.ts";

/** `named` are the PRs that its report names. `abandoned` applied there last, and was never merged. */
export type Checked = { result: RunRoot; named?: number[]; abandoned?: number | undefined };

type Check = { allRoots: readonly Root[]; checked: readonly Checked[]; mergedUnapplied: number | undefined };

/** `ours` is absent if it was not stored: the first release stored none, and a check may be cut off before it does. */
type OpenIssue = Issue & { ours?: DriftIssue | undefined };

/** Opens, rewrites and closes issues, so that each drifted root has one. */
export async function keepIssues(job: Job, rules: RepoRules, check: Check): Promise<void> {
  const issues = await openIssues(job, rules);
  for (const checked of check.checked) {
    const { name, report, outcome } = checked.result;
    const own = issues.filter((issue) => isAbout(issue, name));
    if (outcome === "clean") for (const issue of own) await closeIssue(job, rules, issue);
    else if (report && (own.length > 0 || isDriftChecked(rules.config)))
      await writeIssue(job, rules, own[0], { ...checked, report }, check.mergedUnapplied);
  }
  const orphans = issues.filter((issue) => !check.allRoots.some(({ name }) => isAbout(issue, name)));
  for (const issue of orphans) await closeIssue(job, rules, issue);
}

/** No webhook tells of an issue that a person has closed or reopened, so that is learned here. */
async function openIssues(job: Job, { repo }: RepoRules): Promise<OpenIssue[]> {
  const [listed, stored] = await Promise.all([repo.openIssuesByApp(), driftIssuesOf(job.store.db, repo.name)]);
  const issues = listed
    .map((issue): OpenIssue => ({ ...issue, ours: stored.find(({ number }) => number === issue.number) }))
    .filter(({ ours, body }) => ours !== undefined || isDriftIssue(body));
  for (const ours of stored.filter(({ number, isOpen }) => isOpen && !listed.some((one) => one.number === number))) {
    // The list can lag behind a new issue.
    const issue = await repo.issue(ours.number);
    if (issue?.isOpen) issues.push({ ...issue, ours });
    else await noteClosed(job, ours);
  }
  return issues;
}

function isAbout({ ours, body }: OpenIssue, rootName: string): boolean {
  return ours ? ours.root === rootName : isIssueOf(body, rootName);
}

async function writeIssue(
  job: Job,
  { repo, repository, config, commit }: RepoRules,
  issue: OpenIssue | undefined,
  { result, report, named = [], abandoned }: Checked & { report: NonNullable<RunRoot["report"]> },
  merged: number | undefined,
): Promise<void> {
  const mergedUnapplied = [...new Set([issue?.ours?.mergedUnapplied ?? [], merged ?? []].flat())];
  const suspects = {
    abandoned: named.some((pull) => pull === abandoned) ? undefined : abandoned,
    mergedUnapplied: mergedUnapplied.filter((pull) => !named.includes(pull)),
  };
  const setting = { branch: repository.defaultBranch, isRepairable: config.drift.repair };
  const wanted = driftIssue({ ...result, report, suspects }, setting);
  const { number } = issue ?? (await repo.createIssue(wanted));
  const ours = { number, root: result.name, isOpen: true, commit, mergedUnapplied };
  await job.write((tx) => saveDriftIssue(tx, repository.name, ours));
  if (issue && issue.body.trim() !== wanted.body.trim()) await repo.updateIssue(number, wanted);
}

async function closeIssue(job: Job, { repo }: RepoRules, { number, ours }: OpenIssue): Promise<void> {
  await repo.updateIssue(number, { state: "closed" });
  if (ours) await noteClosed(job, ours);
}

/** The look at it drops the plan of a repair. */
async function noteClosed(job: Job, ours: DriftIssue): Promise<void> {
  const { repo } = job.run.ref;
  await job.write((tx) => saveDriftIssue(tx, repo, { ...ours, isOpen: false }));
  await job.commit({ followUps: [syncRun({ repo, number: ours.number })] });
}
