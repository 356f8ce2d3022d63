import { addRun } from "../../adapters/store/runs.ts";
import { noteLook, watchedPulls } from "../../adapters/store/watched.ts";
import { syncRun } from "../../core/record/run.ts";
import type { Services } from "../../runs/job.ts";

const maxPauseMs = 15 * 60_000;

/** An owner's PRs share GitHub's quota. With this, 200 of them get about three looks a minute. */
const pausePerNewerMs = 3 * 60_000;

/**
 * An apply or a merge can wait for what no webhook tells of, such as a check, a person's access or a PR elsewhere.
 * Each look costs about ten calls, so the pauses grow with the wait, and with the waits that began after it.
 */
export async function lookAtWaitingPulls({ store }: Pick<Services, "store">): Promise<void> {
  const newestFirst = (await watchedPulls(store.db)).toSorted((a, b) => a.watchedMs - b.watchedMs);
  for (const ofOwner of Map.groupBy(newestFirst, ({ repo }) => repo.split("/")[0]).values()) {
    for (const [newer, { watchedMs, idleMs, ...ref }] of ofOwner.entries()) {
      const pauseMs = Math.max(Math.min(watchedMs / 10, maxPauseMs), newer * pausePerNewerMs);
      // A time that lies ahead shows that the clock was set back.
      if (idleMs < 0 || idleMs >= pauseMs)
        await store.write((tx) => noteLook(tx, ref).then(() => addRun(tx, syncRun(ref))));
    }
  }
}
