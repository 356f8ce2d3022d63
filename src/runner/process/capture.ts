import type { Step } from "../../adapters/sandbox/sandbox.ts";
import { limitPassed } from "./failures.ts";
import type { Task } from "./task.ts";

export type Captured = { exitCode: number; stdout: Buffer; stderr: string };

/** Runs a step whose output is wanted whole. Throws if it was stopped, but not if it merely failed. */
export async function capture(task: Task, step: Omit<Step, "graceMs">): Promise<Captured> {
  task.signal.throwIfAborted();
  const chunks: Record<"stdout" | "stderr", Uint8Array[]> = { stdout: [], stderr: [] };
  const { exitCode, passed } = await task.sandbox.run({ ...step, graceMs: 0 }, (stream, chunk) =>
    chunks[stream].push(chunk),
  );
  if (passed) throw limitPassed(task.setup, passed);
  task.signal.throwIfAborted();
  return { exitCode, stdout: Buffer.concat(chunks.stdout), stderr: Buffer.concat(chunks.stderr).toString() };
}
