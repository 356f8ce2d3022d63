import { nounOf } from "../core/model/pull.ts";
import { readRoots, type Roots, rootsSchema } from "../core/command-syntax/arguments.ts";
import { type RootRecord, withRoot } from "../core/record/record.ts";
import { awaitingRepairPlan } from "../core/record/repair.ts";
import { awaitsReplacing } from "../core/record/replacing.ts";
import { syncRun } from "../core/record/run.ts";
import { verifyComment } from "../core/report/apply/comment.ts";
import { worstOutcome } from "../core/report/apply/reply.ts";
import { md } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { applyFooter, withRepairsDue } from "../runs/apply/report.ts";
import { storedExpectation, type Verified, verifyRoot } from "../runs/verify/verify-root.ts";
import { combine, type Effects, type Job, replied } from "../runs/job.ts";
import { settle } from "../runs/pull/settle.ts";
import { namedEntries } from "../runs/pull/named-roots.ts";
import type { CommandSpec } from "./command.ts";
import type { PullContext } from "../runs/pull/context.ts";

export const verify: CommandSpec<Roots> = {
  name: "verify",
  usage: "/verify [ROOT…]",
  does: "Checks the cloud against what was applied, again",
  parse: readRoots,
  args: rootsSchema,
  who: "trusted",
  effect: "none",
  isAudited: false,
  needs: "plannable pull",
  run,
};

async function run(job: Job, pr: PullContext, { roots: selectors }: Roots): Promise<Effects> {
  const entries = namedEntries(pr, selectors).filter(({ applied }) => applied);
  if (entries.length === 0) {
    const next = md`Comment ${"/apply"}. For a change that was applied by hand, comment ${"/plan"}: it should find nothing to do.`;
    throw new UserError(md`This ${nounOf(pr.pull)} has applied nothing there, so there is nothing to verify.`, {
      next,
    });
  }
  const ahead = entries.find(hasLaterChanges);
  if (ahead) {
    const next = md`Apply them first, which verifies too.`;
    throw new UserError(md`A later push has changes for ${ahead.root.name} that are not applied.`, { next });
  }

  const replacing = entries.find(awaitsReplacing)?.root.name;
  if (replacing) {
    const next = md`Apply it first, which verifies too, or comment ${`/plan ${replacing} --reset`}.`;
    throw new UserError(md`The plan for ${replacing} has a ${"--replace"} that is not applied.`, { next });
  }

  const results: Verified[] = [];
  for (const entry of entries) {
    const expectation = await storedExpectation(job, entry);
    results.push(await verifyRoot(job, pr, entry, { expectation, signal: job.signal }));
  }
  const verified = { ...pr, record: results.reduce((sum, { entry }) => withRoot(sum, entry), pr.record) };
  const settled = await settle(job, verified);
  const record = settled.record ?? verified.record;
  const checked = results.map(({ entry, verification }) => {
    return { name: entry.root.name, planId: entry.applied?.planId ?? "", outcome: verification.outcome, verification };
  });
  const roots = withRepairsDue(checked, record);
  const text = verifyComment({ head: record.head, roots, footer: applyFooter(job, record, roots) });
  return combine(
    ...results.map(({ secrets }) => ({ secrets })),
    settled,
    replied(job, { kind: "verify", text }, worstOutcome(roots)),
    {
      run: { roots },
      followUps: awaitingRepairPlan(record).length > 0 ? [syncRun(record.ref)] : [],
    },
  );
}

/** Such changes would read as drift. */
function hasLaterChanges({ plan, lastPlanTry, applied, shown }: RootRecord): boolean {
  return (
    plan?.hasChanges === true && applied?.head !== lastPlanTry?.head && !shown.some(({ wasApplied }) => wasApplied)
  );
}
