import { addHistory } from "../../adapters/store/history.ts";
import { locksAt } from "../../adapters/store/locks.ts";
import { readRecord } from "../../adapters/store/pulls.ts";
import { isSameLink, snapshotOf } from "../../core/approval/timeline.ts";
import { isPolicyPath } from "../../core/config/repo-config.ts";
import { tickedRoots } from "../../core/links/ticked.ts";
import { type PullRecord, type RootRecord, stateLocations } from "../../core/model/record.ts";
import { type Change, withLocks, outdate, reconcileRoots } from "../../core/record/reconcile.ts";
import { affectedRoots } from "../../core/roots/affected.ts";
import { isForPeople } from "../../core/roots/file-kinds.ts";
import type { Job } from "../job.ts";
import { isTrusted } from "../trust.ts";
import { currentLinks } from "./links.ts";
import { loadView, readPull, stoppersOf, type View } from "./view.ts";

/** A PR, our record of it brought up to date, and that record as it was stored. */
export type Case = { view: View; record: PullRecord; stored: PullRecord | undefined };

export async function openCase(job: Job, view?: View): Promise<Case> {
  view ??= await loadView(job, await readPull(job));
  const { pull } = view;
  await job.write((tx) => addHistory(tx, pull, { snapshots: [snapshotOf(pull)] }));
  const stored = await readRecord(job.store.db, pull);
  return { view, stored, record: await updateRecord(job, view, stored) };
}

export function changeOf({ pull, before, after, paths }: View): Change {
  return { head: pull.head, before, after, changedPaths: paths, ticked: tickedRoots(pull.body) };
}

/** The names of the roots that the base branch has changed since this commit of it. */
async function rootsChangedSince(commit: string, { rules, base, before, after }: View): Promise<string[]> {
  if (commit === base) return [];
  if (!(await rules.mirror.has(commit))) return after.roots.map(({ name }) => name);
  const changedPaths = await rules.mirror.changedPaths(commit, base);
  // The policies' verdict is stored with the plan, so a change to them outdates every plan.
  if (changedPaths.some((path) => isPolicyPath(path, rules.config))) return after.roots.map(({ name }) => name);
  return affectedRoots({ before, after, changedPaths }).affected.map(({ root }) => root.name);
}

async function updateRecord(job: Job, view: View, stored: PullRecord | undefined): Promise<PullRecord> {
  const { pull, rules } = view;
  const change = changeOf(view);
  const known = stored?.roots ?? [];
  // What a merged PR affects is settled, whatever its branch has gained since.
  const isSettled = pull.state === "merged" && stored?.head === pull.head;
  const roots = isSettled || !view.isManaged ? known : reconcileRoots(known, change);
  const { unreached } = affectedRoots(change);
  // Without its config a repository may have roots that we cannot find, and they may read any file.
  const mayBeRead = (path: string): boolean => !isForPeople(path) && !view.configPaths.includes(path);
  const isInfrastructure = roots.length > 0 || (rules.configError !== undefined && view.paths.some(mayBeRead));

  const links = await currentLinks(job, pull);
  const isVouchedFor = links.length > 0 && (await isTrusted(pull.author, rules));
  const record: PullRecord = {
    hasWaited: false,
    ...stored,
    ref: { repo: pull.repo, number: pull.number },
    state: pull.state,
    baseBranch: pull.baseBranch,
    isManaged: view.isManaged,
    head: pull.head,
    base: view.base,
    paths: view.paths,
    links: isVouchedFor ? links : links.filter((link) => stored?.links.some((kept) => isSameLink(kept, link))),
    roots,
    unreached,
    problems: [...(isInfrastructure ? stoppersOf(view) : []), ...view.badEdits],
    warnings: view.badEdits.length > 0 ? [] : view.after.problems.slice(0, 3),
  };
  if (pull.state === "merged") return record;
  const locks = await locksAt(job.store.db, stateLocations(record));
  return withLocks({ ...record, roots: await withBaseChanges(roots, view) }, locks);
}

async function withBaseChanges(roots: readonly RootRecord[], view: View): Promise<RootRecord[]> {
  const changedSince = new Map<string, string[]>();
  for (const { tried } of roots) {
    if (tried && !changedSince.has(tried.base)) changedSince.set(tried.base, await rootsChangedSince(tried.base, view));
  }
  return roots.map((entry) =>
    changedSince.get(entry.tried?.base ?? "")?.includes(entry.root.name) ? outdate(entry) : entry,
  );
}
