import type { LaneHead } from "../../adapters/store/claims.ts";

/**
 * The next run to start. The repository with the least running goes first, then the one served
 * longest ago, so that none starves another. Urgent runs never wait for room.
 */
export function pickNext(
  heads: readonly LaneHead[],
  { hasRoom, lastServed }: { hasRoom: boolean; lastServed: ReadonlyMap<string, number> },
): LaneHead | undefined {
  const ready = heads.filter(({ isReady }) => isReady);
  const urgent = ready.find(({ isUrgent }) => isUrgent);
  if (urgent || !hasRoom) return urgent;

  const running = Map.groupBy(
    heads.filter(({ state }) => state === "running"),
    ({ repo }) => repo,
  );
  const load = ({ repo }: LaneHead): number => running.get(repo)?.length ?? 0;
  const served = ({ repo }: LaneHead): number => lastServed.get(repo) ?? 0;
  return ready.toSorted((a, b) => load(a) - load(b) || served(a) - served(b))[0];
}
