import type { StepConfig } from "../config/repo-schema.ts";
import type { RootRecord } from "../record/record.ts";
import { isPlanned } from "../record/standing.ts";
import { type StepResult, stepKey, stepsFor } from "../steps/steps.ts";
import { empty, md, series, type Text } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

type Ending = { step: StepConfig; root: string; state: StepResult["state"] | "absent" };

/** Each blocking step, as the default branch has it now, has passed on each root's plan. */
export function steps({ config, record, roots }: GateFacts): Verdict[] {
  const endings = roots
    .filter((entry) => isPlanned(entry, record.head))
    .flatMap((entry) => stepsFor(config, entry.root).map((step) => endingOf(step, entry)));
  const unpassed = endings.filter(({ state, step }) => state !== "passed" && (step.blocks || state !== "absent"));
  if (unpassed.length === 0) {
    return endings.some(({ state }) => state === "passed") ? [{ state: "met", note: md`The steps pass` }] : [];
  }
  return [...Map.groupBy(unpassed, ({ step, state }) => `${step.name} ${state}`).values()].flatMap((alike) => {
    const names = alike.map(({ root }) => root);
    const scope = record.roots.length > 1 ? md` in ${series(names, { max: 3 })}` : empty;
    return alike.slice(0, 1).map((first) => verdictOn(first, scope));
  });
}

function endingOf(step: StepConfig, { root, plan }: RootRecord): Ending {
  const key = stepKey(step);
  return { step, root: root.name, state: plan?.steps?.results.find((one) => one.key === key)?.state ?? "absent" };
}

function verdictOn({ step, state }: Ending, scope: Text): Verdict {
  const subject = md`The step ${step.name}`;
  if (state === "absent") {
    return {
      state: "unknown",
      reason: md`${subject} has not run on this plan${scope}.`,
      next: md`Comment ${"/plan"}.`,
    };
  }
  const said = state === "failed" ? md`${subject} failed${scope}` : md`${subject} could not finish${scope}`;
  if (!step.blocks) return { state: "warning", note: md`${said}, which does not block` };
  return state === "failed"
    ? { state: "unmet", reason: md`${said}.`, next: md`Push a fix, or comment ${"/plan"} to run it again.` }
    : { state: "unknown", reason: md`${said}.`, next: md`Once that is mended, comment ${"/plan"}.` };
}
