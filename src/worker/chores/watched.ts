import { addRun } from "../../adapters/store/runs.ts";
import { noteLook, watchedPulls } from "../../adapters/store/watched.ts";
import { syncRun } from "../../core/record/run.ts";
import type { Services } from "../../runs/job.ts";

const maxPauseMs = 15 * 60_000;

/**
 * An apply or a merge can wait for what no webhook tells of, such as a check, a person's access or a PR elsewhere.
 * Each look costs about ten calls, so the pauses grow with the wait.
 */
export async function lookAtWaitingPulls({ store }: Pick<Services, "store">): Promise<void> {
  for (const { watchedMs, idleMs, ...ref } of await watchedPulls(store.db)) {
    // A time that lies ahead shows that the clock was set back.
    const isDue = idleMs < 0 || idleMs >= Math.min(watchedMs / 10, maxPauseMs);
    if (isDue) await store.write((tx) => noteLook(tx, ref).then(() => addRun(tx, syncRun(ref))));
  }
}
