import { stripVTControlCharacters } from "node:util";
import type { Mask } from "../plan/mask.ts";
import { md, type Text } from "../text/text.ts";
import type { StepResult } from "./steps.ts";

export const maxOutputLength = 4000;

/** As dash, bash and BusyBox say it, for a command or inside a script, and as env does for a script's first line. */
const notFound =
  /^(?:\S+: (?:line )?\d+|\w*sh): (\S+): (?:command )?not found$|^\S*env: ['‘]?([^\s'’]+)['’]?: No such file/m;

/** Only the first is ever there. The saved plan holds the state in clear, but unset, `show $PLANFILE` would succeed. */
export const planPaths = { SHOWFILE: "/out/plan.json", PLANFILE: "/out/steps-get-no-plan-file" };

const planNotFound = new RegExp(`(${Object.values(planPaths).join("|")})\\W{1,20}no\\s+such\\s+file`, "i");

/** A pipe or a `!` hides a missing program or plan from the exit code, so the shell's own words count too. */
export function judgeExit(exitCode: number, output: string): { state: StepResult["state"]; notes: Text[] } {
  const [, command, interpreter] = notFound.exec(output) ?? [];
  const missing = (command ?? interpreter)?.slice(0, 200);
  if (missing?.includes("/")) {
    const note = md`${missing} was not found. A step's scripts come from the default branch, so merge it there first. If it is there, its interpreter is missing.`;
    return { state: "unfinished", notes: [note] };
  }
  if (missing || exitCode === 127) {
    const note = md`${missing ?? md`A program`} is not in the sandbox. Ask the operator to list it under ${"programs"}, or to install it in ${"/usr/local/bin"}.`;
    return { state: "unfinished", notes: [note] };
  }
  if (planNotFound.test(output)) {
    const note = md`It found no plan. Give it ${"when: after-plan"} on the default branch, and have it read ${"$SHOWFILE"}.`;
    return { state: "unfinished", notes: [note] };
  }
  if (exitCode === 126) {
    return { state: "unfinished", notes: [md`A program is not executable. Mend its mode on the default branch.`] };
  }
  return { state: exitCode === 0 ? "passed" : "failed", notes: [] };
}

/** Colours can split a secret, and a secret can hold what looks like one, so it is masked on both sides of that. */
export function readableOutput(raw: string, mask: Mask): string {
  return mask(stripVTControlCharacters(mask(raw)))
    .replace(/\r+\n?/g, "\n")
    .replace(/^\n+/, "")
    .trimEnd();
}

/** Keeps the start, and more of the end, where tools sum up. Mask first. */
export function shortened(output: string, maxLength: number): string {
  if (output.length <= maxLength) return output;
  const [start, end] = [Math.floor(maxLength / 3), output.length - Math.floor((maxLength * 2) / 3)];
  return `${output.slice(0, start)}\n… (cut) …\n${output.slice(end)}`.toWellFormed();
}
