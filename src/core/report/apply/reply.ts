import { isGreen, type Outcome } from "../../checks/verification.ts";
import type { Blocker } from "../../gates/gate.ts";
import { isHalfway, nextRoot, type Run, type RunOutcome, type RunRoot } from "../../record/run.ts";
import { paragraphs } from "../../text/blocks.ts";
import { clip } from "../../text/clip.ts";
import { empty, join, md, prose, series, type Text } from "../../text/text.ts";
import { verdictList } from "../footer.ts";
import { commandText, errorReply, gateRefusal, type Reply } from "../reply.ts";
import { type AppliedRoot, applyComment, type UnreachedRoot, verifyComment } from "./comment.ts";
import { drainStory } from "./drain.ts";

/** Why an apply went no further. */
export type Obstacle = {
  blockers?: Blocker[];
  isReplanned?: boolean;
  opening?: Text;
  reason?: Text;
  next?: Text;
  isCancelled?: boolean;
};

type Answer = { reply: Reply; outcome: RunOutcome };

/** An apply command's one comment, whether it applied all, some or none of its roots. */
export function applyReply(run: Run, obstacle: Obstacle, footer: Text): Answer {
  const asker = run.request.kind === "command" ? run.request.ask.by.login : "";
  const halfway = run.roots.find(isHalfway);
  const done = run.roots.flatMap((root): AppliedRoot[] => {
    const { name, verification, planId = "", approvers = [], followUp, failure, drains, drain } = root;
    const rest = root === halfway ? { isHalfway: true } : { failure, drains, story: drainStory(drain) };
    return verification ? [{ name, planId, approvers, followUp, asker, verification, ...rest }] : [];
  });
  if (done.length === 0 && !halfway) return replyToNothingApplied(run, obstacle);

  const unreached = run.roots
    .filter((root) => !root.verification && root !== halfway)
    .map((root): UnreachedRoot => {
      const [isDone, isPutOff] = [root.outcome === "no changes", root.outcome === "skipped"];
      return { name: root.name, reason: whyLeft(root, run, obstacle), isDone, isPutOff };
    });
  const report = { head: run.head, roots: done, unreached, footer };
  if (halfway) {
    const text = applyComment({ ...report, lead: halfwayText(halfway, run, obstacle) });
    const idle = obstacle.isCancelled ? "cancelled" : "failed";
    return { reply: { kind: "apply", text }, outcome: done.length > 0 ? "partial" : idle };
  }
  const ranTofu = unreached.length > 0 || done.some(({ verification }) => verification.apply);
  const text = ranTofu ? applyComment(report) : verifyComment(report);
  const worst = worstOutcome(run.roots);
  const isCutShort = isGreen(worst) && unreached.some(({ isDone }) => !isDone);
  return { reply: { kind: "apply", text }, outcome: isCutShort ? "partial" : worst };
}

function halfwayText({ name, drain, failure }: RunRoot, run: Run, obstacle: Obstacle): Text {
  const { blockers, opening = empty, reason, next = empty } = obstacle;
  const why = failure ?? (blockers ? verdictList(blockers) : (reason ?? md`Planned again, it has no changes.`));
  return paragraphs([
    md`### ⛔ ${commandText(run)} stopped, and destroyed no pool in ${clip(name)}`,
    opening,
    why,
    drainStory(drain),
    join([next, md`To go on, comment ${commandText(run)} again.`], " "),
  ]);
}

export function worstOutcome(roots: readonly RunRoot[]): Outcome {
  const outcomes = roots.flatMap(({ verification }) => verification?.outcome ?? []);
  return outcomes.find((outcome) => !isGreen(outcome)) ?? (outcomes.includes("warnings") ? "warnings" : "verified");
}

function replyToNothingApplied(run: Run, { blockers, isReplanned, opening, reason }: Obstacle): Answer {
  if (blockers) {
    const replanned = isReplanned ? md`It was planned again first, and the plan comment now shows the result.` : empty;
    return { reply: gateRefusal(run, blockers, opening ?? replanned), outcome: "refused" };
  }
  const failure = run.roots.find((root) => root.failure)?.failure ?? reason;
  if (failure)
    return { reply: errorReply(md`The apply could not start`, [failure, md`Nothing was changed.`]), outcome: "failed" };
  const putOff = run.roots.filter(({ outcome }) => outcome === "skipped").map(({ name }) => name);
  const text =
    putOff.length > 0
      ? md`Nothing was applied: ${series(putOff, { max: 8 })} could not be planned, and no changes are left before that. The plan comment says what each root needs.`
      : md`Planned again first, and no changes are left, so nothing was applied.`;
  return { reply: { kind: "notice", text }, outcome: "no changes" };
}

function whyLeft(root: RunRoot, run: Run, { blockers, reason }: Obstacle): Text {
  const { name, outcome, failure } = root;
  if (outcome === "no changes") return md`Planned again, it has no changes.`;
  if (outcome === "skipped") return md`A real plan has to wait for an earlier root's apply, and then needs approval.`;
  if (outcome === "unstarted") {
    const cause = prose((failure?.plain ?? "").replace(/\s+/g, " ").slice(0, 600));
    return md`Its apply could not start. ${cause} Comment ${`/apply ${name}`} to try again.`;
  }
  const gates = blockers?.slice(0, 3).flatMap((blocker) => [blocker.reason, blocker.next]);
  const own = gates ? join(gates, " ") : reason;
  return own && nextRoot(run) === root ? own : md`A root before it did not finish.`;
}
