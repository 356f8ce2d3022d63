import { isOnItsWay, revisionsShown } from "../../adapters/store/receipts.ts";
import { readRenames } from "../../adapters/store/repos.ts";
import { type ApprovalFacts, judgeApproval, judgeWaiver } from "../../core/approval/judge.ts";
import { holdersOf, reviewerStatesOf } from "../../core/approval/reviewer-states.ts";
import { linksOf, snapshotOf, withOtherLinks } from "../../core/approval/timeline.ts";
import type { GateFacts } from "../../core/gates/gate.ts";
import { type PullRecord, type RootRecord, stateLocations } from "../../core/record/record.ts";
import { pathsOfRoot } from "../../core/owners/ownership.ts";
import { withCurrentLinks } from "../../core/record/renames.ts";
import { isPlanned, standingOf } from "../../core/record/standing.ts";
import { postedPlans } from "../../core/record/succession.ts";
import { md } from "../../core/text/text.ts";
import { accessNow, unchecked } from "../access.ts";
import { type Job, NotYet } from "../job.ts";
import { isSuspectAlias, isTrusted, noteCancellers, trustedAmong } from "../trust.ts";
import { readLeaders, readLinks } from "./links.ts";
import { locksAt } from "../../adapters/store/locks.ts";
import { allHeads, diffsAt, diffsSince, otherPushers } from "./pushes.ts";
import { readThread, type ReadThread } from "./thread.ts";
import type { PullContext, PullFacts } from "./context.ts";

const noThread: ReadThread = { acts: [], intactComments: new Set(), snapshots: [], unseen: [], planComment: "intact" };

export async function gatherFacts(job: Job, pr: PullContext): Promise<PullFacts> {
  const { pull, rules, record } = pr;
  // Until someone trusted has a PR planned, its description and thread cost no calls.
  const isTakenUp =
    record.roots.some(({ lastPlanTry, waivers }) => lastPlanTry !== undefined || waivers.length > 0) ||
    job.run.head !== undefined ||
    job.run.request.kind === "command";
  const hasGates = isTakenUp && record.roots.length > 0;
  const [thread, links, leaders] = await Promise.all([
    hasGates ? readThread(job, pr) : noThread,
    hasGates ? readLinks(job, pull, rules.config) : [],
    readLeaders(job, pull),
  ]);
  const reviewers = reviewerStatesOf(thread.acts);
  const approvals = reviewers.flatMap((stance) => stance.approvals);
  const waivers = record.roots.flatMap((entry) => entry.waivers.map(({ ask }) => ask.by.login));
  const speakers = [...new Set([...approvals.map(({ by }) => by), ...waivers])];
  if (approvals.length > 0 && (await awaitsPosting(job, record))) {
    throw new NotYet("GitHub has not yet said when the plan was posted.");
  }
  const heads = speakers.length > 0 ? await allHeads(job, pr) : thread.snapshots;
  const earliest = Math.min(...approvals.map(({ moment }) => moment.at));

  const unholders = [...new Set(thread.acts.filter(({ name }) => name === "unhold").map(({ by }) => by))];
  const objectors = reviewers.filter(({ requestsChanges }) => requestsChanges).map(({ login }) => login);
  const reviewedCommits = approvals.flatMap(({ commit }) => commit ?? []);
  const isByApp = pull.author.isBot || heads.some(({ by }) => by?.isBot);
  const [access, descriptions, diffs, reviewed, pushers, prompters, suspectAliases, trusted, revisions] =
    await Promise.all([
      hasGates
        ? accessNow(rules, { speakers: [...speakers, ...objectors], paths: ownedPaths(record, pr.files) })
        : unchecked(rules.ownership),
      speakers.length > 0 ? rules.repo.descriptions(pull.number) : [],
      approvals.length > 0 ? diffsSince(earliest, heads, pr) : [],
      diffsAt(reviewedCommits, pr),
      otherPushers(heads, pr),
      isByApp ? rules.repo.prompters(pull.number) : [],
      those(speakers, (login) => isSuspectAlias(login, rules)),
      those(unholders, (login) => isTrusted({ login, isBot: login.endsWith("[bot]") }, rules)),
      revisionsShown(job.store.db, pull),
    ]);
  const renames = await readRenames(job.store.db);
  const approval: ApprovalFacts = {
    rules: rules.config.approval,
    ownership: access.ownership,
    files: pr.files,
    author: pull.author.login,
    pushers,
    prompters,
    suspectAliases,
    reviewers,
    intactComments: thread.intactComments,
    past: {
      time: job.forge.now(),
      heads,
      now: withCurrentLinks(snapshotOf(pull), renames),
      snapshots: [...thread.snapshots, ...withOtherLinks(pull, descriptions)].map((one) =>
        withCurrentLinks(one, renames),
      ),
      diffs,
      reviewed,
      revisions,
    },
  };
  const cancellers = trustedAmong(access, rules);
  const { acts, planComment, unseen } = thread;
  return { approval, acts, holders: holdersOf(acts, trusted), links, leaders, planComment, unseen, cancellers };
}

/** An edit that shows nothing new to approve, as after an apply's own new plan, is not waited for. */
async function awaitsPosting({ store }: Job, { ref, comment, roots }: PullRecord): Promise<boolean> {
  if (!comment || !(await isOnItsWay(store.db, ref, comment.revision))) return false;
  const posted = await revisionsShown(store.db, ref);
  const needed = [
    comment.key,
    ...roots
      .flatMap(postedPlans)
      .flatMap(({ revision, hiddenBy = revision, goneBy = revision }) => [revision, hiddenBy, goneBy]),
  ];
  return needed.some((revision) => !posted.has(revision));
}

/** The same for a run that may not reach its end: a withdrawal that no webhook told of is stored at once. */
export async function noteFacts(job: Job, pr: PullContext): Promise<PullFacts> {
  const facts = await gatherFacts(job, pr);
  if (facts.unseen.length > 0) await job.commit({ history: { originals: facts.unseen } });
  await noteCancellers(job, facts.cancellers);
  return facts;
}

/** The record with each waiver judged anew, and without the approvals of a plan comment that was tampered with. */
export function withFacts(record: PullRecord, facts: PullFacts): PullRecord {
  const roots = record.roots.map((entry) => {
    const waiver = entry.waivers.length > 0 ? judgeWaiver(entry, record, facts.approval) : undefined;
    const isWaived = waiver !== undefined && waiver.isCovered && waiver.objectors.length === 0;
    const forged =
      facts.planComment === "edited"
        ? { shown: [], lapsed: undefined, lapse: md`someone edited the plan comment.` }
        : {};
    return { ...entry, isWaived, ...forged };
  });
  return { ...record, roots };
}

/** All that the gates need in order to judge an apply of these roots. */
export async function gateFacts(
  job: Job,
  { pull, rules, record }: PullContext,
  facts: PullFacts,
  roots: readonly RootRecord[],
): Promise<GateFacts> {
  const needsApproval = (entry: RootRecord): boolean =>
    isPlanned(entry, record.head) &&
    !entry.plan?.changesNothing &&
    (entry.plan?.hasChanges === true || standingOf(entry, record.head) === "unlocked");
  return {
    ...facts,
    pull,
    config: rules.config,
    record,
    roots,
    approvals: roots.filter(needsApproval).map((entry) => judgeApproval(entry, record, facts.approval)),
    locks: await locksAt(job.store.db, stateLocations(record)),
    linkProblems: linksOf(pull).problems,
  };
}

/** Every path whose owners may have a say on this PR. */
function ownedPaths({ paths, roots }: PullRecord, files: readonly string[]): string[] {
  return [...new Set([...roots.flatMap((entry) => [...pathsOfRoot(entry.root.dir, files), ...entry.paths]), ...paths])];
}

async function those(logins: readonly string[], test: (login: string) => Promise<boolean>): Promise<string[]> {
  const passes = await Promise.all(logins.map(test));
  return logins.filter((_, index) => passes[index]);
}
