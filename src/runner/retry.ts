import type { Failure } from "../core/model/outcome.ts";
import type { Setup } from "./messages.ts";
import type { Pool } from "./pool.ts";
import type { RunnerProcess } from "./spawn.ts";

/**
 * Does a job that is safe to repeat, and once more if leadline or its machine failed it. The second runner is a new
 * one, since a spare keeps the mounts of files that the machine has replaced while it waited.
 */
export async function withSecondTry<Answer extends { state: string; failure?: Failure }>(
  pool: Pool,
  work: (runner: RunnerProcess) => Promise<Answer>,
  changes?: Partial<Setup>,
): Promise<Answer> {
  const answer = await pool.use(work, changes);
  return answer.failure?.kind === "internal" ? pool.use(work, changes ?? {}) : answer;
}
