import { readHistory } from "../../adapters/store/history.ts";
import { stoodSince, withReplacedHeads } from "../../core/approval/timeline.ts";
import type { DiffSnapshot, OtherDiff } from "../../core/approval/validity.ts";
import type { PullSnapshot } from "../../core/model/history.ts";
import type { ForgeTime, Person } from "../../core/model/pull.ts";
import type { Ask } from "../../core/model/command.ts";
import { affectedRoots } from "../../core/roots/affected.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Job } from "../job.ts";
import { fetchInto } from "../rules.ts";
import { isTrusted } from "../trust.ts";
import type { PullTrees } from "./context.ts";

type HeadSnapshot = Pick<PullSnapshot, "at" | "head" | "by" | "before">;

/** The heads that webhooks and our own reads have shown. */
async function headsSeen(job: Job, { pull }: PullTrees): Promise<HeadSnapshot[]> {
  return (await readHistory(job.store.db, pull)).snapshots;
}

/** Those, and the pushes that GitHub lists for the branch, whose webhooks may be late or lost. */
export async function allHeads(job: Job, pr: PullTrees): Promise<HeadSnapshot[]> {
  const { pull, rules, diffBase } = pr;
  // Nobody pushes to a drift issue.
  if (pull.repairs !== undefined) return [{ at: 0, head: pull.head }];
  const [seen, pushes = [], commits] = await Promise.all([
    headsSeen(job, pr),
    pull.headRepo === undefined ? undefined : job.forge.repo(pull.headRepo).pushes(pull.headBranch),
    rules.mirror.commitsBetween(diffBase, pull.head),
  ]);
  // A branch may have carried an earlier PR, and may go on after this one is merged.
  const lastOwn = pushes.findLast(({ after }) => after === pull.head)?.at ?? Infinity;
  const own = pushes.filter(({ at, after }) => (at >= pull.createdAt || commits.includes(after)) && at <= lastOwn);
  return [...seen, ...own.map(({ at, after, by, before }) => ({ at, head: after, by, before }))];
}

/** Whether today's head is the one that the asker saw. A comment's webhook does not say. */
export async function wasThereWhenAsked(job: Job, pr: PullTrees, { at }: Ask): Promise<boolean> {
  const isProved = (heads: readonly HeadSnapshot[]): boolean =>
    stoodSince(withReplacedHeads(heads), ({ head }) => head === pr.pull.head).since < at;
  return isProved(await headsSeen(job, pr)) || isProved(await allHeads(job, pr));
}

/** A trusted author's PR can still be pushed to by someone who is not. */
export async function isPushedByTrusted(job: Job, pr: PullTrees): Promise<boolean> {
  const { author, head } = pr.pull;
  if (!(await isTrusted(author, pr.rules))) return false;
  const pusher = pusherOf(head, await headsSeen(job, pr)) ?? pusherOf(head, await allHeads(job, pr));
  return pusher !== undefined && (pusher.login === author.login || (await isTrusted(pusher, pr.rules)));
}

/** Who last put this head on the PR. Opening a PR vouches for the commits that it is opened with. */
function pusherOf(head: string, heads: readonly HeadSnapshot[]): Person | undefined {
  return heads.toSorted((a, b) => a.at - b.at).findLast((seen) => seen.head === head && seen.by)?.by;
}

/** How the diff stood from just before `since` until now. */
export async function diffsSince(
  since: ForgeTime,
  heads: readonly HeadSnapshot[],
  pr: PullTrees,
): Promise<DiffSnapshot[]> {
  const start = heads.reduce((latest, { at }) => (at < since ? Math.max(latest, at) : latest), -Infinity);
  const relevant = [
    ...heads.filter(({ at }) => at === start),
    ...withReplacedHeads(heads.filter(({ at }) => at > start)),
  ];
  const diffs = await diffsOf(
    relevant.map(({ head }) => head),
    pr,
  );
  return relevant.map(({ at, head }) => ({ at, ...comparedWithNow(diffs.get(head), pr) }));
}

/** How the diff stood at each of these commits. */
export async function diffsAt(commits: readonly string[], pr: PullTrees): Promise<Map<string, OtherDiff>> {
  const diffs = await diffsOf(commits, pr);
  return new Map(commits.map((commit) => [commit, comparedWithNow(diffs.get(commit), pr)]));
}

function comparedWithNow(diff: PullTrees["diff"] | undefined, pr: PullTrees): OtherDiff {
  if (!diff) return { paths: [], isSame: false };
  const paths = differingPaths(diff, pr.diff);
  const { affected } = affectedRoots({ ...pr, changedPaths: paths });
  const reaching = new Set(affected.flatMap((root) => root.paths));
  const roots = paths.every((path) => reaching.has(path)) ? affected.map(({ root }) => root.name) : undefined;
  return { paths, isSame: paths.length === 0, roots };
}

/** Everyone but the author whose push changed the diff. If a commit is gone, it is taken to have. */
export async function otherPushers(heads: readonly HeadSnapshot[], pr: PullTrees): Promise<string[]> {
  const pushes = heads.flatMap(({ by, before, head }) =>
    by && before !== undefined && by.login !== pr.pull.author.login ? [{ login: by.login, before, head }] : [],
  );
  const diffs = await diffsOf(
    pushes.flatMap(({ before, head }) => [before, head]),
    pr,
  );
  const changing = pushes.filter(({ before, head }) => {
    const [was, is] = [diffs.get(before), diffs.get(head)];
    return !was || !is || differingPaths(was, is).length > 0;
  });
  return [...new Set(changing.map(({ login }) => login))];
}

async function diffsOf(heads: readonly string[], pr: PullTrees): Promise<Map<string, PullTrees["diff"]>> {
  const { mirror } = pr.rules;
  const diffs = new Map([
    [pr.pull.head, pr.diff],
    ["0".repeat(pr.pull.head.length), {}],
  ]);
  const wanted = [...new Set(heads)].filter((head) => !diffs.has(head));
  const missing = [];
  for (const head of wanted) if (!(await mirror.has(head))) missing.push(head);
  if (missing.length > 0) await fetchInto(pr.rules, { commits: missing });

  for (const head of wanted) {
    if (missing.includes(head) && !(await mirror.has(head))) continue;
    try {
      diffs.set(head, await mirror.diff(pr.diffBase, head));
    } catch (error) {
      // A head that shares no history with the base has no diff to compare.
      if (!(error instanceof UserError)) throw error;
    }
  }
  return diffs;
}

function differingPaths(a: PullTrees["diff"], b: PullTrees["diff"]): string[] {
  const [left, right] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  return [...new Set([...left.keys(), ...right.keys()])].filter((path) => left.get(path) !== right.get(path));
}
