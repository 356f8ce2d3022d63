import { randomUUID } from "node:crypto";
import type { Run } from "../core/model/run.ts";
import type { Services } from "../runs/job.ts";
import { watchForBursts } from "./queue/burst.ts";
import { doChores } from "./chores/chores.ts";
import { openDispatcher } from "./dispatcher.ts";
import { watchHealth } from "./health/health.ts";
import { heartbeat } from "./health/heartbeat.ts";
import { placesInLine } from "./queue/place-in-line.ts";
import { type Loop, startLoop } from "./loop.ts";
import { releaseMemoryWhenQuiet } from "./memory.ts";
import { startOutbox } from "./outbox/outbox.ts";
import { startQueue } from "./queue/queue.ts";

export type Worker = {
  /** A webhook was stored. */
  wake(): void;
  /** Asks for missed webhooks, so call it once they can be received. */
  startChores(): void;
  /** Why this server cannot work, if it cannot. */
  trouble(): Promise<string | undefined>;
  drain(): Promise<void>;
  halt(): void;
};

const lineEveryMs = 2000;
/** The dispatcher calls for the chores every minute. This is in case it does not. */
const choresAtLeastEveryMs = 10 * 60_000;

/** Takes up what the last server in this folder left, and then whatever is stored. */
export async function startWorker(services: Services, onFinished: (run: Run) => void): Promise<Worker> {
  const { store, home, log } = services;
  const id = { id: randomUUID(), home: home.id };
  const beat = heartbeat(store, id);
  await beat();
  const dispatcher = await openDispatcher(services.env.DATABASE_URL, log);

  const health = watchHealth(services, beat);
  await health.check();
  const outbox = startOutbox(services, id.id);
  const noteWork = releaseMemoryWhenQuiet();
  const wakeHere = (): void => {
    noteWork();
    outbox.wake();
    queue.wake();
  };
  const burst = watchForBursts();
  const isInBurst = (): boolean => burst.isOn(Date.now());
  const queue = startQueue(services, id, { wake: wakeHere, onFinished, isWell: () => health.isWell(), isInBurst });
  const line = startLoop("Showing places in line", lineEveryMs, log, placesInLine(store));
  let chores: Loop | undefined;
  await dispatcher.listen({ onWork: wakeHere, onMinute: () => chores?.wake() });

  return {
    wake() {
      burst.note(Date.now());
      // Both loops also run on a timer.
      if (isInBurst()) return;
      wakeHere();
      dispatcher.announce();
    },
    startChores() {
      let isStart = true;
      chores = startLoop("The chores", choresAtLeastEveryMs, log, async () => {
        await doChores(services, { isStart });
        isStart = false;
        wakeHere();
      });
    },
    trouble: () => health.check(),
    async drain() {
      // The dispatcher stops first, or this server would take the minute's chores from those that still do them.
      await Promise.all([dispatcher.stop(), queue.drain(), chores?.stop(), line.stop()]);
      await outbox.drain();
      await health.stop();
    },
    halt: () => queue.halt(),
  };
}
