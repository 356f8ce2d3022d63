import { shortened } from "../steps/ending.ts";
import type { StepReport } from "../steps/steps.ts";
import { details, fence, paragraphs } from "../text/blocks.ts";
import { counted, empty, md, type Text } from "../text/text.ts";

/** How many steps are shown, and how much output all of them get together. */
type Room = { count: number; outputLength: number };

/** What did not pass is open, and what passed is one fold. */
export function stepsText(steps: readonly StepReport[] = [], { count, outputLength }: Room): Text {
  const isPassed = ({ state }: StepReport): boolean => state === "passed";
  const unpassed = steps.filter((step) => !isPassed(step));
  const passed = steps.filter(isPassed);
  const shown = new Set([...unpassed, ...passed].slice(0, count));
  const share = Math.floor(outputLength / Math.max(1, [...shown].filter(({ output }) => output !== "").length));
  const texts = (some: readonly StepReport[]): Text => {
    const left = some.filter((step) => !shown.has(step)).length;
    const told = some.filter((step) => shown.has(step)).map((step) => stepText(step, share));
    return paragraphs([...told, left > 0 ? md`… and ${counted(left, "more step")}` : empty]);
  };
  const fold = passed.length > 0 ? details(`${counted(passed.length, "step").plain} passed`, texts(passed)) : empty;
  return paragraphs([texts(unpassed), fold]);
}

function stepText(step: StepReport, maxLength: number): Text {
  const { output, notes } = step;
  return paragraphs([titleOf(step), ...notes, output === "" ? empty : fence(shortened(output, maxLength))]);
}

function titleOf({ name, state, blocks }: StepReport): Text {
  if (state === "passed") return md`✅ ${name}`;
  const ending = state === "failed" ? md`failed` : md`could not finish`;
  return blocks ? md`❌ **The step ${name} ${ending}.**` : md`⚠️ The step ${name} ${ending}, which does not block.`;
}
