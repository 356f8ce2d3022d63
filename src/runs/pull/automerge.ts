import { judgeApproval } from "../../core/approval/judge.ts";
import { pastForMerge } from "../../core/approval/merging.ts";
import type { Blocker, Verdict } from "../../core/gates/gate.ts";
import { blockersOf, judgeGates } from "../../core/gates/gates.ts";
import { appliedRoots, barToAutomerge, isForAutomerge } from "../../core/record/automerge.ts";
import type { PullRecord } from "../../core/record/record.ts";
import { md } from "../../core/text/text.ts";
import type { Job } from "../job.ts";
import type { PullContext, PullFacts } from "./context.ts";
import { gateFacts } from "./facts.ts";

/** `verdicts` are for the plan comment. `isDue`: nothing is in the way that leadline knows of. */
type Review = { automerge: PullRecord["automerge"]; verdicts: Verdict[]; isDue: boolean };

const laterPush: Blocker = {
  state: "unmet",
  reason: md`A push after the apply is approved only as a follow-up.`,
  next: md`An approver can read it and comment ${"/approve"}.`,
};

/** Judges every gate again, as if all that the PR has applied were still to come. */
export async function reviewAutomerge(job: Job, pr: PullContext, facts: PullFacts): Promise<Review> {
  const { record, rules } = pr;
  const { head } = record;
  // One that someone or a failed check takes out of the queue stays out.
  const queued = record.automerge?.head === head && record.automerge.state === "queued" ? record.automerge : undefined;
  const idle = { automerge: queued, verdicts: [], isDue: false };
  if (!isForAutomerge(record, rules.config)) return idle;
  if (queued) return { ...idle, verdicts: [{ state: "met", note: md`${"automerge"} has put it in the merge queue` }] };
  const bar = barToAutomerge(record);
  if (bar)
    return { ...idle, verdicts: [{ state: "warning", note: md`${"automerge"} leaves it alone, because ${bar}` }] };

  const roots = appliedRoots(record);
  const past = pastForMerge(facts.approval.past, record);
  const approvals = roots.map((entry) => judgeApproval(entry, record, { ...facts.approval, past }));
  // Steps, like policies, have judged the plan that was applied. A verification's plan runs none.
  const config = { ...rules.config, steps: [] };
  const blockers = blockersOf(judgeGates({ ...(await gateFacts(job, pr, facts, roots)), approvals, config }));
  if (approvals.some(({ followUp }) => followUp)) blockers.push(laterPush);
  const when = blockers.length > 0 ? md`that is settled` : md`GitHub allows it`;
  return {
    automerge: { head, state: "waiting" },
    verdicts: [...blockers, { state: "met", note: md`${"automerge"} merges it as soon as ${when}` }],
    isDue: blockers.length === 0,
  };
}
