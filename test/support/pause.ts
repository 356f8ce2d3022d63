import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { eventually, longSleep, processesWith } from "./runner.ts";

/** A shell command for a provisioner, which waits until the test calls `end` and then succeeds. */
export function shellPause() {
  const sleep = longSleep();
  async function end() {
    const pid = await eventually(() => {
      // The shell's command line holds the same words.
      const sleepers = processesWith(sleep).filter((id) => readFileSync(`/proc/${id}/comm`, "utf8") === "sleep\n");
      expect(sleepers).toHaveLength(1);
      return Number(sleepers[0]);
    });
    process.kill(pid);
  }
  return { command: `${sleep} || true`, end };
}
