import { locksAt } from "../../adapters/store/locks.ts";
import { isSameLink } from "../../core/approval/timeline.ts";
import { isPolicyPath } from "../../core/config/repo-config.ts";
import { type PullRecord, type RootRecord, stateLocations } from "../../core/record/record.ts";
import { rootsToRepair } from "../../core/record/drift-repair.ts";
import { withLocks, outdate, reconcileRoots } from "../../core/record/reconcile.ts";
import { affectedRoots } from "../../core/roots/affected.ts";
import { idleStepWarnings } from "../../core/steps/steps.ts";
import { isForPeople } from "../../core/paths/file-kinds.ts";
import type { Job } from "../job.ts";
import { isTrusted } from "../trust.ts";
import { currentLinks } from "./links.ts";
import { changeOf, type PullContext, stoppersOf } from "./context.ts";
import { haveStepsChanged } from "./changed-steps.ts";

type Unrecorded = Omit<PullContext, "record" | "shown">;

/** The names of the roots that the base branch has changed since this commit of it. */
async function rootsChangedSince(commit: string, { rules, base, before, after }: Unrecorded): Promise<string[]> {
  if (commit === base) return [];
  if (!(await rules.mirror.has(commit))) return after.roots.map(({ name }) => name);
  const changedPaths = await rules.mirror.changedPaths(commit, base);
  // The policies' verdict is stored with the plan, so a change to them outdates every plan.
  if (changedPaths.some((path) => isPolicyPath(path, rules.config))) return after.roots.map(({ name }) => name);
  return affectedRoots({ before, after, changedPaths }).affected.map(({ root }) => root.name);
}

/** What was stored of the PR, brought up to date. */
export async function updatedRecord(job: Job, pr: Unrecorded): Promise<PullRecord> {
  const { pull, rules, stored } = pr;
  const change = changeOf(pr);
  const known = stored?.roots ?? [];
  // What a merged PR affects is settled, whatever its branch has gained since.
  const isSettled = pull.state === "merged" && stored?.head === pull.head;
  const isRepair = pull.repairs !== undefined;
  const reconciled = (): RootRecord[] =>
    isRepair ? rootsToRepair(stored, pull, change) : reconcileRoots(known, change);
  const roots = isSettled || !pr.isManaged ? known : reconciled();
  const { unreached } = affectedRoots(change);
  // Without its config a repository may have roots that we cannot find, and they may read any file.
  const mayBeRead = (path: string): boolean => !isForPeople(path) && !pr.configPaths.includes(path);
  const isInfrastructure = roots.length > 0 || (rules.configError !== undefined && pr.paths.some(mayBeRead));

  const links = await currentLinks(job, pull);
  const isVouchedFor = links.length > 0 && (await isTrusted(pull.author, rules));
  const record: PullRecord = {
    hasWaited: false,
    ...stored,
    ref: { repo: pull.repo, number: pull.number },
    state: pull.state,
    isEndDue: (pull.state !== "open" && stored && (stored.state !== pull.state || stored.isEndDue)) || undefined,
    repair: isRepair ? { author: pull.author } : undefined,
    baseBranch: pull.baseBranch,
    isManaged: pr.isManaged,
    head: pull.head,
    base: pr.base,
    paths: pr.paths,
    links: isVouchedFor ? links : links.filter((link) => stored?.links.some((kept) => isSameLink(kept, link))),
    roots,
    unreached,
    problems: [...(isInfrastructure ? stoppersOf(pr) : []), ...pr.badEdits],
    warnings:
      pr.badEdits.length > 0
        ? []
        : [...pr.after.problems, ...idleStepWarnings(rules.config, pr.after.roots)].slice(0, 3),
  };
  if (pull.state === "merged") return record;
  const locks = await locksAt(job.store.db, stateLocations(record));
  return withLocks({ ...record, roots: await withBaseChanges(roots, pr) }, locks);
}

async function withBaseChanges(roots: readonly RootRecord[], pr: Unrecorded): Promise<RootRecord[]> {
  const changedSince = new Map<string, string[]>();
  for (const { lastPlanTry } of roots) {
    if (lastPlanTry && !changedSince.has(lastPlanTry.base))
      changedSince.set(lastPlanTry.base, await rootsChangedSince(lastPlanTry.base, pr));
  }
  const updated: RootRecord[] = [];
  for (const entry of roots) {
    const isChanged = changedSince.get(entry.lastPlanTry?.base ?? "")?.includes(entry.root.name) === true;
    updated.push(isChanged || (await haveStepsChanged(entry, pr.rules)) ? outdate(entry) : entry);
  }
  return updated;
}
