import pLimit, { type LimitFunction } from "p-limit";

/** Keeps one installation within GitHub's limits per minute, and lets any burst that fits them through at once. */
export type Throttle = {
  /** How long a call must wait. At 0 it is counted as sent. */
  admit(route: string, nowMs: number): number;
  /** Hourly limits differ by plan and server, so they are learned from GitHub's refusals. */
  pauseUntil(timeMs: number): void;
  inFlight: LimitFunction;
};

const minuteMs = 60_000;
const maxConcurrent = 100;
const maxCreatesPerMinute = 80;
const maxPointsPerMinute = 900;
const pointsPerWrite = 5;

export function createThrottle(): Throttle {
  const sentAt = new Map<string, number[]>();
  let pausedUntil = 0;

  return {
    admit(route, nowMs) {
      const windows = limitsOf(route).map(({ key, maxCalls }) => {
        const times = (sentAt.get(key) ?? []).filter((time) => time > nowMs - minuteMs);
        sentAt.set(key, times);
        return { times, freeAt: (times.at(-maxCalls) ?? -Infinity) + minuteMs };
      });
      const waitMs = Math.max(nowMs, pausedUntil, ...windows.map(({ freeAt }) => freeAt)) - nowMs;
      if (waitMs === 0) for (const { times } of windows) times.push(nowMs);
      return waitMs;
    },
    pauseUntil(timeMs) {
      pausedUntil = Math.max(pausedUntil, timeMs);
    },
    inFlight: pLimit(maxConcurrent),
  };
}

export function createsContent(route: string): boolean {
  return /^POST .*\/(comments|issues)$/.test(route);
}

function limitsOf(route: string): { key: string; maxCalls: number }[] {
  const endpoint = { key: route, maxCalls: maxPointsPerMinute / (route.startsWith("GET ") ? 1 : pointsPerWrite) };
  return createsContent(route) ? [endpoint, { key: "content", maxCalls: maxCreatesPerMinute }] : [endpoint];
}
