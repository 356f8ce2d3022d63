import { existsSync } from "node:fs";
import { messageOf } from "../core/text/user-error.ts";
import type { Setup } from "./messages.ts";
import { type RunnerProcess, spawnRunner } from "./spawn.ts";

/** Keeps one runner warm. Each is used once, so nothing passes from one job to the next. */
export type Pool = {
  /** Lends the spare, or a new runner. One whose setup has `changes` is always new. */
  use<Result>(work: (runner: RunnerProcess) => Promise<Result>, changes?: Partial<Setup>): Promise<Result>;
  /** Lets every later runner's sandbox run these programs too, for as long as they exist. */
  admit(programs: readonly string[]): void;
  /** Leaves this runner alone at `close`. */
  disown(runner: RunnerProcess): void;
  close(): Promise<void>;
};

/** Long enough for a job's reply to be posted, or for the next job to begin, before a new spare wants a processor. */
const restMs = 150;

export function openPool(setup: Setup, onComplaint: (text: string) => void): Pool {
  const admitted = new Set<string>();
  const owned = new Set<RunnerProcess>();
  let spare: RunnerProcess | undefined;
  let resting: NodeJS.Timeout | undefined;
  let isClosed = false;

  function spawn(changes?: Partial<Setup>): RunnerProcess {
    for (const path of admitted) if (!existsSync(path)) admitted.delete(path);
    const runner = spawnRunner({ ...setup, programs: [...setup.programs, ...admitted], ...changes }, onComplaint);
    owned.add(runner);
    void runner.ended.then(() => owned.delete(runner));
    return runner;
  }

  function takeSpare(): RunnerProcess {
    const runner = spare?.isWaiting() ? spare : spawn();
    spare = undefined;
    return runner;
  }

  function refill(): void {
    try {
      if (!isClosed && !spare?.isWaiting()) spare = spawn();
    } catch (error) {
      onComplaint(`No spare runner could be started: ${messageOf(error)}`);
    }
  }

  return {
    async use(work, changes) {
      if (isClosed) throw new Error("the runner is closed");
      clearTimeout(resting);
      try {
        return await work(changes ? spawn(changes) : takeSpare());
      } finally {
        resting = setTimeout(refill, restMs).unref();
      }
    },
    admit(programs) {
      const added = programs.filter((path) => !setup.programs.includes(path) && !admitted.has(path));
      if (added.length === 0) return;
      for (const path of added) admitted.add(path);
      spare?.interrupt();
      spare = undefined;
    },
    disown: (runner) => void owned.delete(runner),
    async close() {
      isClosed = true;
      for (const runner of owned) runner.interrupt();
      await Promise.all([...owned].map((runner) => runner.ended));
    },
  };
}
