import { setTimeout as sleep } from "node:timers/promises";
import {
  claimMessages,
  type Delivery,
  dueMessages,
  type Sender,
  type Sending,
  settleMessage,
} from "../../adapters/store/sending.ts";
import { pullKey } from "../../core/model/pull.ts";
import { messageOf } from "../../core/text/user-error.ts";
import type { Services } from "../../runs/job.ts";
import { startLoop } from "../loop.ts";
import { afterRefusal } from "./retry.ts";
import { send, withdrawTwin } from "./send.ts";

export type Outbox = {
  wake(): void;
  /** Sends what is due, for a bounded time. The rest stays stored for the next start. */
  drain(): Promise<void>;
};

const maxAtOnce = 16;
const pollMs = 500;
const maxDrainMs = 10_000;

/** Sends each PR's stored writes in order, until GitHub has taken them. */
export function startOutbox({ store, forge, log }: Services, worker: string): Outbox {
  const inFlight = new Map<number, Promise<void>>();
  const sender = (): Sender => ({
    worker,
    busyWith: new Set(inFlight.keys()),
    limit: maxAtOnce - inFlight.size,
  });

  async function deliver(sending: Sending): Promise<void> {
    let delivery: Delivery;
    try {
      delivery = { state: "sent", receipt: await send(forge, store.db, sending) };
    } catch (error) {
      delivery = afterRefusal(sending, error, Date.now());
      const { op, ref } = sending.message;
      const fate = delivery.state === "dropped" ? "is given up" : "will be tried again";
      log.warn(`A write to ${pullKey(ref)} (${op}) ${fate}: ${messageOf(error)}`);
    }
    const isFirst = await store.write((tx) => settleMessage(tx, sending, delivery));
    if (!isFirst && delivery.state === "sent" && delivery.receipt)
      await withdrawTwin(forge, store.db, sending, delivery.receipt);
  }

  const loop = startLoop("Sending to GitHub", pollMs, log, async () => {
    const due = await dueMessages(store.db, sender());
    if (due.length === 0) return;
    for (const sending of await store.write((tx) => claimMessages(tx, due, worker))) {
      const done = deliver(sending)
        .catch((error: unknown) => {
          log.error(`A write's result could not be stored: ${messageOf(error)}`);
          return sleep(pollMs);
        })
        .finally(() => {
          inFlight.delete(sending.seq);
          loop.wake();
        });
      inFlight.set(sending.seq, done);
    }
  });

  return {
    wake: () => loop.wake(),
    async drain() {
      const deadline = Date.now() + maxDrainMs;
      const isBusy = async (): Promise<boolean> =>
        (await dueMessages(store.db, sender()).catch(() => [])).length + inFlight.size > 0;
      while (Date.now() < deadline && (await isBusy())) await sleep(20);
      await loop.stop();
    },
  };
}
