import { setTimeout as sleep } from "node:timers/promises";
import { sandboxMb, serverMb } from "../../core/config/memory.ts";
import type { Job, Services } from "../../runs/job.ts";

/** Gives one run's view of the runner, in which each job waits until its sandbox fits in memory. */
export type Admission = (signal: AbortSignal) => Pick<Job, "runner" | "holdRoom" | "releaseRoom"> & Disposable;

/** `attempts` were started in it. */
type Room = { kind: "plan" | "apply"; attempts: string[] };

const lookEveryMs = 50;

export function openAdmission({
  runner,
  operator,
  memoryMb,
}: Pick<Services, "runner" | "operator" | "memoryMb">): Admission {
  const size = sandboxMb(operator.limits);
  const [line, taken] = [new Set<Room>(), new Set<Room>()];

  /** One that is alone always fits, since it has no other to harm. */
  function fits(room: Room, beside: readonly Room[]): boolean {
    const usedMb = beside.reduce((sum, { kind }) => sum + size[kind], serverMb);
    return beside.length === 0 || usedMb + size[room.kind] <= memoryMb;
  }

  function isDue(room: Room): boolean {
    if (memoryMb === Infinity) return true;
    // An apply may have outlived the server that let it in.
    const covered = [...taken].flatMap(({ attempts }) => attempts);
    const strays = runner.runningApplies().filter((id) => !covered.includes(id));
    const inUse = [...taken, ...strays.map((id): Room => ({ kind: "apply", attempts: [id] }))];
    const applies = inUse.filter(({ kind }) => kind === "apply");
    // An apply goes first, unless it has to wait for another apply anyway.
    const next =
      line.values().find((one) => one.kind === "apply" && fits(one, applies)) ??
      line.values().find(({ kind }) => kind === "plan");
    return next === room && fits(room, inUse);
  }

  /** Says whether it had to wait. */
  async function enter(room: Room, signal: AbortSignal | undefined): Promise<boolean> {
    let hasWaited = false;
    line.add(room);
    try {
      for (; !isDue(room); hasWaited = true) {
        signal?.throwIfAborted();
        await sleep(lookEveryMs);
      }
    } finally {
      line.delete(room);
    }
    taken.add(room);
    return hasWaited;
  }

  return (runSignal) => {
    const held: Room = { kind: "apply", attempts: [] };

    async function inRoom<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
      if (taken.has(held)) return work();
      const room: Room = { kind: "plan", attempts: [] };
      await enter(room, signal);
      return work().finally(() => taken.delete(room));
    }

    return {
      runner: {
        ...runner,
        // A plan that verifies an apply has no signal, and must not heed the run's.
        plan: (request, options) => inRoom(options?.signal, () => runner.plan(request, options)),
        locateState: (target) => inRoom(runSignal, () => runner.locateState(target)),
        showPlan: (request) => inRoom(runSignal, () => runner.showPlan(request)),
        checkPolicies: (request) => inRoom(runSignal, () => runner.checkPolicies(request)),
        runStep: (request, options) => inRoom(options?.signal, () => runner.runStep(request, options)),
        freeStateLock: (request) => inRoom(runSignal, () => runner.freeStateLock(request)),
        startApply(attemptId, request) {
          held.attempts.push(attemptId);
          return runner.startApply(attemptId, request);
        },
      },
      holdRoom: async () => ({ hasWaited: !taken.has(held) && (await enter(held, runSignal)) }),
      releaseRoom: () => void taken.delete(held),
      [Symbol.dispose]: () => void taken.delete(held),
    };
  };
}
