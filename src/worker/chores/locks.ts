import { databaseNow } from "../../adapters/store/clock.ts";
import { heldLocks } from "../../adapters/store/locks.ts";
import { addMessage } from "../../adapters/store/outbox.ts";
import { pullsWaitedFor } from "../../adapters/store/pulls.ts";
import { addRun } from "../../adapters/store/runs.ts";
import { pullKey } from "../../core/model/pull.ts";
import { syncRun } from "../../core/record/run.ts";
import { noticeMessage } from "../../core/report/reply.ts";
import { counted, md, series } from "../../core/text/text.ts";
import { messageOf } from "../../core/text/user-error.ts";
import type { Services } from "../../runs/job.ts";

const dayMs = 86_400_000;

/** Others wait on these PRs, so their end must be noticed even if its webhook never comes. */
export async function lookForClosedPulls({ store, forge, log }: Services): Promise<void> {
  const held = (await heldLocks(store.db)).filter(({ state }) => state === "held");
  // The look waits for a repair's apply, and ends a lock that one has left by giving up.
  for (const { holder } of held.filter(({ isRepair }) => isRepair))
    await store.write((tx) => addRun(tx, syncRun(holder)));
  const holders = held.filter(({ isRepair }) => !isRepair).map(({ holder }) => holder);
  const refs = new Map([...holders, ...(await pullsWaitedFor(store.db))].map((ref) => [pullKey(ref), ref]));
  for (const [key, ref] of refs) {
    const pull = await forge
      .repo(ref.repo)
      .pull(ref.number)
      .catch((error: unknown) => log.warn(`${key} could not be looked at: ${messageOf(error)}`));
    if (pull && pull.state !== "open") await store.write((tx) => addRun(tx, syncRun(ref)));
  }
}

export async function remindOfStaleLocks({ store, operator }: Services): Promise<void> {
  const days = operator.limits.stale_lock_days;
  const now = await databaseNow(store.db);
  const stale = (await heldLocks(store.db)).filter(
    ({ state, changedAt }) => state === "held" && now - changedAt > days * dayMs,
  );
  for (const locks of Map.groupBy(stale, ({ holder }) => pullKey(holder)).values()) {
    const [first] = locks;
    if (!first) continue;
    const names = series(
      locks.map(({ rootName }) => rootName),
      { max: 8 },
    );
    const text = md`🔒 This PR has held the root lock on ${names} for over ${counted(days, "day")} since its last apply, and no other PR can apply there. Merge it, close it, or comment ${"/unlock"}.`;
    const key = `stale-lock-${first.changedAt}`;
    await store.write((tx) => addMessage(tx, noticeMessage(first.holder, key, text)));
  }
}
