/** Tells when webhooks are pouring in. */
export type BurstWatch = { note(nowMs: number): void; isOn(nowMs: number): boolean };

const minWebhooks = 10;
const beginsWithinMs = 500;
/** A server that has fallen behind takes them slowly, and must not mistake that for the end. */
const lastsWithinMs = 2000;

export function watchForBursts(): BurstWatch {
  let latest: number[] = [];
  let endsAt = 0;
  return {
    note(nowMs) {
      latest = [...latest, nowMs].slice(-minWebhooks);
      const [oldest = 0] = latest;
      const hasBegun = latest.length === minWebhooks && nowMs - oldest < beginsWithinMs;
      if (hasBegun || nowMs < endsAt) endsAt = oldest + lastsWithinMs;
    },
    isOn: (nowMs) => nowMs < endsAt,
  };
}
