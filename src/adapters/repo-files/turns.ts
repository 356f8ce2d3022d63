import { setImmediate } from "node:timers/promises";

const maxTurnMs = 20;

/** For a long loop on the server's main thread: lets webhooks be answered between its items. */
export async function* takingTurns<T>(items: Iterable<T>): AsyncGenerator<T> {
  let turnStartMs = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - turnStartMs < maxTurnMs) continue;
    await setImmediate();
    turnStartMs = performance.now();
  }
}

/** Likewise, for work that yields between its steps. */
export async function finishInTurns<T>(work: Generator<undefined, T>): Promise<T> {
  let turnStartMs = performance.now();
  for (let step = work.next(); ; step = work.next()) {
    if (step.done) return step.value;
    if (performance.now() - turnStartMs < maxTurnMs) continue;
    await setImmediate();
    turnStartMs = performance.now();
  }
}
