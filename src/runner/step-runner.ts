import { basename } from "node:path";
import which from "which";
import type { Authority } from "../adapters/proxy/authority.ts";
import { systemPath } from "../adapters/sandbox/host.ts";
import { findProgram } from "../adapters/tools/programs.ts";
import { wordsOf } from "../core/steps/files.ts";
import type { Runner, StepRequest } from "../ports/runner.ts";
import type { Pool } from "./pool.ts";
import { withSecondTry } from "./retry.ts";

/** leadline brings these where a step's command names one that the operator has not installed. */
export const brought = ["conftest", "terragrunt", "tflint"] as const;

/** `installed` are the paths under the operator's `programs`. */
export function stepRunner(
  pool: Pool,
  takeAuthority: () => Promise<Authority>,
  installed: readonly string[],
): Runner["runStep"] {
  return async (request, { signal } = {}) => {
    const programs = await programsFor(request, installed);
    pool.admit(Object.values(programs));
    const authority = await takeAuthority();
    return withSecondTry(pool, async (runner) => {
      const interrupt = (): void => runner.interrupt();
      if (signal?.aborted) interrupt();
      signal?.throwIfAborted();
      signal?.addEventListener("abort", interrupt);
      const answer = await runner.ask({ kind: "step", authority, programs, ...request });
      signal?.removeEventListener("abort", interrupt);
      signal?.throwIfAborted();
      return answer;
    });
  };
}

/** By the names that a step calls them. */
async function programsFor(
  { step, target: { engine, terragrunt } }: StepRequest,
  installed: readonly string[],
): Promise<Record<string, string>> {
  const programs = new Map(installed.map((path) => [basename(path), path]));
  if (terragrunt) programs.set("terragrunt", terragrunt);
  for (const name of brought.filter((one) => wordsOf(step.run).includes(one) && !programs.has(one))) {
    if (!(await which(name, { path: systemPath, nothrow: true }))) programs.set(name, await findProgram(name));
  }
  for (const name of ["tofu", "terraform"]) programs.set(name, engine.path).set(name + engine.version, engine.path);
  return Object.fromEntries(programs);
}
