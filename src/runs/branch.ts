import { discoverRoots } from "../adapters/repo-files/discover.ts";
import { openDriftIssuesOf } from "../adapters/store/drift-issues.ts";
import { openPullsOf, readRecord } from "../adapters/store/pulls.ts";
import { isPolicyPath } from "../core/config/repo-config.ts";
import type { PullRecord } from "../core/record/record.ts";
import { type NewRun, repoRun, syncRun } from "../core/record/run.ts";
import { affectedRoots } from "../core/roots/affected.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import { reachesSteps } from "../core/steps/steps.ts";
import { requireOwnRepo } from "./identity.ts";
import type { Effects, Job } from "./job.ts";
import { loadRules, type RepoRules } from "./rules.ts";

const ownersFile = /(?:^|\/)(?:OWNERS|OWNERS_ALIASES|CODEOWNERS)$/;
const configFile = /(?:^|\/)(?:leadline|\.?atlantis)\.ya?ml$/;

/** A branch has moved: notes the drift schedule, and looks again at each open PR and drift issue that it may matter to. */
export async function branchMoved(job: Job): Promise<Effects> {
  const { db } = job.store;
  const { repo } = job.run.ref;
  const pulls = await openPullsOf(db, repo);
  const branches = [...new Set(pulls.map(({ baseBranch }) => baseBranch))];
  const repository = await requireOwnRepo(job, await job.forge.repo(repo).info());
  const { rules, tips } = await loadRules(job, repository, { branches });

  const followUps = await driftChecks(job, rules);
  for (const branch of branches) {
    const tip = tips.branches.get(branch);
    if (tip === undefined) continue;
    const discovery = await discoverRoots(await rules.mirror.tree(tip), rules.config, { baseBranch: branch });
    for (const ref of pulls.filter(({ baseBranch }) => baseBranch === branch)) {
      const record = await readRecord(db, ref);
      if (record && (await mattersTo(record, { rules, tip, discovery }))) followUps.push(syncRun(ref));
    }
  }
  return { followUps, driftSchedule: rules.configError ? undefined : (rules.config.drift.schedule ?? null) };
}

/** A change to a root that has a drift issue may be its fix. */
async function driftChecks(job: Job, { mirror, commit: tip, config, repository }: RepoRules): Promise<NewRun[]> {
  const issues = (await openDriftIssuesOf(job.store.db, repository.name)).filter(({ commit }) => commit !== tip);
  if (issues.length === 0) return [];
  const discovery = await discoverRoots(await mirror.tree(tip), config, { baseBranch: repository.defaultBranch });
  const roots: string[] = [];
  for (const { root: name, commit } of issues) {
    const changedPaths = (await mirror.has(commit)) ? await mirror.changedPaths(commit, tip) : undefined;
    const isUntouched =
      changedPaths !== undefined &&
      discovery.facts.has(name) &&
      !changedPaths.some((path) => configFile.test(path)) &&
      !affectedRoots({ before: discovery, after: discovery, changedPaths }).affected.some(
        ({ root }) => root.name === name,
      );
    if (!isUntouched) roots.push(name);
  }
  return roots.length > 0 ? [repoRun(repository.name, { kind: "drift", roots })] : [];
}

async function mattersTo(
  record: PullRecord,
  { rules, tip, discovery }: { rules: RepoRules; tip: string; discovery: Discovery },
): Promise<boolean> {
  if (record.base === tip) return false;
  if (record.problems.length > 0 || !(await rules.mirror.has(record.base))) return true;
  const moved = await rules.mirror.changedPaths(record.base, tip);
  const own = new Set(record.paths);
  const isRule = (path: string): boolean =>
    ownersFile.test(path) || configFile.test(path) || isPolicyPath(path, rules.config);
  if (moved.some((path) => own.has(path) || isRule(path))) return true;
  if (record.roots.some(({ root }) => reachesSteps(rules.config, root, moved))) return true;

  const reach = (changedPaths: string[]): string[] => {
    const { affected, unplannable } = affectedRoots({ before: discovery, after: discovery, changedPaths });
    return [...affected.map(({ root }) => root), ...unplannable].map(({ name }) => name);
  };
  const known = new Set(record.roots.map(({ root }) => root.name));
  if (reach(record.paths).some((name) => !known.has(name))) return true;
  // A root that only the PR has is not in the base's discovery, so any change may be to a module that it calls.
  const hasNewRoot = record.roots.some(({ root, unplannable }) => !unplannable && !discovery.facts.has(root.name));
  return hasNewRoot || reach(moved).some((name) => known.has(name));
}
