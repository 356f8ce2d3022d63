import { noCommit } from "../model/pull.ts";
import { type RootRecord, shortSha } from "../record/record.ts";
import { onShow } from "../record/succession.ts";
import { empty, md, series, type Text } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";
import { earlierRoots } from "./root-order.ts";

type Lack = "deleted" | "obstacle" | "unplanned" | "preview" | "failed" | "our-fault" | "local" | "unshown" | "idle";

/** Each root has a posted plan of this very commit, and somewhere to keep its state. */
export function planned({ record, roots }: GateFacts): Verdict[] {
  const problems = record.problems.map((reason): Verdict => ({ state: "unmet", reason, next: empty }));
  // An apply of the roots before it passes it over, and plans it again.
  const waiting = roots.filter(
    (entry) =>
      lackOf(entry, record.head) === "preview" &&
      earlierRoots(entry, record).some(({ root }) => roots.some((due) => due.root.name === root.name)),
  );
  const names = series(
    waiting.map(({ root }) => root.name),
    { max: 5 },
  );
  const preview: Verdict = {
    state: "warning",
    note: md`Only a preview so far, to be planned again after the apply: ${names}`,
  };
  const others = roots.filter((entry) => !waiting.includes(entry));
  const lacking = [...Map.groupBy(others, (entry) => lackOf(entry, record.head))].flatMap(([lack, entries]) =>
    lack ? [{ state: "unmet" as const, ...explain(lack, entries, record.head) }] : [],
  );
  return [...problems, ...lacking, ...(waiting.length > 0 ? [preview] : [])];
}

function lackOf(entry: RootRecord, head: string): Lack | undefined {
  if (entry.unplannable) return undefined;
  if (entry.obstacle) return entry.isDeleted ? "deleted" : "obstacle";
  if (entry.lastPlanTry?.head !== head) return "unplanned";
  if (entry.lastPlanTry.isPreview) return "preview";
  if (entry.lastPlanTry.hasFailed) return entry.lastPlanTry.isOurFault ? "our-fault" : "failed";
  if (!entry.plan?.hasChanges) return undefined;
  if (entry.plan.stateLocation === undefined) return "local";
  if (entry.plan.changesNothing) return "idle";
  return !onShow(entry) && !entry.plan.lockedBy ? "unshown" : undefined;
}

function explain(lack: Lack, entries: readonly RootRecord[], head: string): { reason: Text; next: Text } {
  const all = entries.map(({ root }) => root.name);
  const names = series(all, { max: 5 });
  const waive = `/waive ${all.length === 1 ? all.join() : "ROOT"} REASON`;
  const plan = entries.some(({ root }) => root.isOptIn) ? `/plan ${all.slice(0, 5).join(" ")}` : "/plan";
  const wayOut = head === noCommit ? md`close this issue` : md`have an approver comment ${waive}`;
  if (head === noCommit && (lack === "deleted" || lack === "obstacle"))
    return { reason: md`leadline cannot plan ${names}.`, next: md`Mend it by hand, and close this issue.` };
  switch (lack) {
    case "deleted":
      return {
        reason: md`This PR deletes ${names}, so nothing manages any resources that are left.`,
        next: md`If it was emptied first, or that is meant, an approver can comment ${waive}.`,
      };
    case "obstacle":
      return {
        reason: md`leadline cannot plan ${names}.`,
        next: md`Once that is handled by hand, an approver can comment ${waive}.`,
      };
    case "unplanned":
      if (head === noCommit)
        return { reason: md`No plan for ${names} has been asked for.`, next: md`Comment ${plan}.` };
      return { reason: md`Commit ${shortSha(head)} has no plan for ${names}.`, next: md`Comment ${plan}.` };
    case "preview":
      return {
        reason: md`The plan for ${names} uses mock outputs, which are never applied.`,
        next: entries.every(({ lastPlanTry }) => lastPlanTry?.isOutdated)
          ? md`leadline plans it again next.`
          : md`Apply the dependency that lacks the output. If this PR does not, comment ${plan} afterwards. A value that is meant to stay belongs in ${"inputs"}.`,
      };
    case "failed":
      return {
        reason: md`The plan for ${names} failed.`,
        next: md`Do what its error says, or ${wayOut}.`,
      };
    case "our-fault":
      return { reason: md`leadline failed while planning ${names}.`, next: md`Comment ${plan} to try again.` };
    case "local":
      return {
        reason: md`leadline never applies ${names}: local state would be lost afterwards.`,
        next: md`Give it a remote backend, or apply it by hand and ${wayOut}.`,
      };
    case "idle":
      return {
        reason: md`This PR changes nothing in ${names}, and only waits for the root lock there to end.`,
        next: md`It needs no approval or apply there.`,
      };
    case "unshown":
      return { reason: md`The latest plan for ${names} has not been posted.`, next: md`Comment ${plan} to see it.` };
  }
}
