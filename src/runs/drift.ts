import pLimit from "p-limit";
import { discoverRoots } from "../adapters/repo-files/discover.ts";
import { openDriftIssuesOf } from "../adapters/store/drift-issues.ts";
import { locksAt } from "../adapters/store/locks.ts";
import { standingExpectation } from "../core/checks/expectation.ts";
import { judgeVerification } from "../core/checks/judge.ts";
import { ForgeError } from "../core/model/forge-error.ts";
import { isHeld } from "../core/model/lock.ts";
import type { Root } from "../core/model/root.ts";
import { hasChangedSince } from "../core/record/reconcile.ts";
import type { Request, RunRoot } from "../core/record/run.ts";
import { isDriftChecked, issuesOff } from "../core/report/drift.ts";
import { whoseMark, whoseNotes } from "../core/report/plan-notes.ts";
import { md } from "../core/text/text.ts";
import { type Checkout, checkOut, cloudsOf } from "./checkout/checkout.ts";
import { type Checked, keepIssues } from "./drift-issues.ts";
import { requireOwnRepo } from "./identity.ts";
import type { Effects, Job } from "./job.ts";
import { makePlan, type PlanResult, summaryOf } from "./plan/make-plan.ts";
import { inheritedChanges } from "./plan/whose.ts";
import { loadRules } from "./rules.ts";
import { observeClouds } from "./verify/observe.ts";

/** Plans and verifies the default branch, and keeps one issue open for each root that has drifted. */
export async function checkDrift(job: Job, request: Extract<Request, { kind: "drift" }>): Promise<Effects> {
  const repository = await requireOwnRepo(job, await job.forge.repo(job.run.ref.repo).info());
  const { rules } = await loadRules(job, repository);
  const isOn = isDriftChecked(rules.config);
  const reported = (await openDriftIssuesOf(job.store.db, repository.name)).map(({ root }) => root);
  // An issue that is left from when checks were on is still followed to its end.
  const names = isOn ? request.roots : (request.roots ?? []).filter((name) => reported.includes(name));
  if (rules.configError || (!isOn && names?.length === 0)) return {};
  const options = { baseBranch: rules.repository.defaultBranch };
  const discovery = await discoverRoots(await rules.mirror.tree(rules.commit), rules.config, options);
  const roots = discovery.roots.filter(
    ({ name, isOptIn }) => (names ? names.includes(name) : !isOptIn) && !discovery.facts.get(name)?.refusal,
  );
  if (repository.hasIssues === false) {
    const unchecked = roots.map(({ name }): RunRoot => ({ name, outcome: "failed" }));
    return unreported(job, unchecked);
  }

  await using checkout = await checkOut(job, { rules, tree: rules.commit, before: discovery, after: discovery });
  const limit = pLimit(job.operator.limits.parallel_roots);
  const checks = roots.map((root) => limit(() => checkRoot(job, checkout, root)));
  await Promise.allSettled(checks);
  const checked = await Promise.all(checks);
  const results = checked.map(({ result }) => result);
  job.signal.throwIfAborted();

  try {
    await keepIssues(job, rules, { allRoots: discovery.roots, checked, mergedUnapplied: request.mergedUnapplied });
  } catch (error) {
    // They may have been switched off while the roots were planned. A deleted issue gives 410 too.
    const isGone = error instanceof ForgeError && error.status === 410;
    if (isGone && (await rules.repo.info()).hasIssues === false) return unreported(job, results);
    throw error;
  }
  const isClean = results.every(({ outcome }) => outcome === "clean" || outcome === "skipped");
  return { run: { roots: results, outcome: isClean ? "clean" : "drifted" } };
}

/** With issues switched off, trying again would not help. */
function unreported(job: Job, roots: RunRoot[]): Effects {
  const { reason, next } = issuesOff(job.run.ref.repo);
  const remarks = md`${reason} ${next}`;
  job.log.warn({ run: job.run.id }, remarks.plain);
  return { run: { roots, outcome: "failed", remarks } };
}

async function checkRoot(job: Job, checkout: Checkout, root: Root): Promise<Checked> {
  const { name } = root;
  const skipped: Checked = { result: { name, outcome: "skipped" } };
  const made = await makePlan(job, checkout, root, { signal: job.signal });
  // Where the state lives is known only after init.
  if (await wasLocked(job, made)) return skipped;
  if (made.state === "failed") {
    return { result: { name, outcome: "failed", report: { name, state: "failed", error: made.error } } };
  }
  const { plan, stateLocation } = made;
  if (stateLocation === undefined) return skipped;

  const expectation = standingExpectation(job.clouds, plan);
  const clouds = await cloudsOf(job, checkout.source.rules, root);
  const waiting = { deadlineMs: job.operator.limits.verify_minutes * 60_000, signal: job.signal };
  const observed = await observeClouds(clouds, expectation, waiting);
  const verification = judgeVerification(clouds, { expectation, observed, drift: { state: "skipped" } });
  const { ref } = job.run;
  const baseBranch = checkout.source.rules.repository.defaultBranch;
  const inherited = await inheritedChanges(job, { ref, state: "open", baseBranch }, name, made);
  const marks = new Map(inherited.map((one) => [one.change, whoseMark(one)]));
  const summary = await summaryOf(job, checkout.source, root, plan, undefined, { marks });
  if (await wasLocked(job, made)) return skipped;
  const isClean =
    !summary.hasChanges && verification.results.every(({ state }) => state !== "failed" && state !== "unknown");
  const report: RunRoot["report"] = { name, state: "planned", summary, notes: whoseNotes(inherited, plan) };
  const lock = (await locksAt(job.store.db, [stateLocation])).get(stateLocation);
  return {
    result: { name, outcome: isClean ? "clean" : "drifted", report, verification },
    named: inherited.map(({ pull }) => pull),
    abandoned: lock?.state === "abandoned" && lock.holder.repo === ref.repo ? lock.holder.number : undefined,
  };
}

/** Whether a PR has held the root at any time since the plan began. It then differs from its branch by design. */
async function wasLocked(job: Job, { stateLocation, start }: PlanResult): Promise<boolean> {
  const [lock] = stateLocation === undefined ? [] : (await locksAt(job.store.db, [stateLocation])).values();
  return lock !== undefined && (hasChangedSince(lock, start) || isHeld(lock));
}
