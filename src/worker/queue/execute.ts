import { ClaimLostError, claimedRun, finishRun, requeueRun } from "../../adapters/store/claims.ts";
import { addMessage } from "../../adapters/store/outbox.ts";
import { ownTexts } from "../../adapters/store/receipts.ts";
import { identifyRepository } from "../../adapters/store/repos.ts";
import { findRun } from "../../adapters/store/runs.ts";
import type { Run } from "../../core/record/run.ts";
import { progressKey } from "../../core/report/reply.ts";
import { type Effects, Interrupted, type Job, RepoMoved, type Services } from "../../runs/job.ts";
import { perform } from "./perform.ts";
import { storeEffects } from "./store-effects.ts";
import { afterFailure, tooManyStarts } from "./failure.ts";

export type Hooks = Pick<Job, "signal" | "halt"> & {
  /** Something was stored that may be work for the queue or the outbox. */
  wake(): void;
  onFinished(run: Run): void;
};

/** Takes a claimed run to its end, or back to the queue. It throws only if the database can store neither. */
export async function execute(services: Services, claimed: Run, { signal, halt, ...hooks }: Hooks): Promise<void> {
  const { store, keys, log } = services;
  const write: Job["write"] = (work) => store.write((tx) => claimedRun(tx, claimed).then(() => work(tx)));
  const job: Job = { ...services, run: claimed, signal, halt, write, commit: (effects) => commit(effects, false) };

  async function commit(effects: Effects, isLast: boolean): Promise<void> {
    job.run = await write(async (tx) => {
      const { id, ref } = claimed;
      const key = progressKey(id);
      if (isLast && (await ownTexts(tx, ref, key)).length > 0) await addMessage(tx, { ref, op: "delete", key });
      await storeEffects(tx, claimed, effects, keys.sealing);
      if (isLast) await finishRun(tx, id);
      return (await findRun(tx, { id })) ?? job.run;
    });
    hooks.wake();
    if (isLast) hooks.onFinished(job.run);
  }

  async function attempt(): Promise<void> {
    await commit(tooManyStarts(job) ?? (await perform(job)), true);
  }

  async function recover(error: unknown): Promise<void> {
    // A commit whose answer was lost may have been stored all the same.
    job.run = await claimedRun(store.db, claimed);
    if (error instanceof RepoMoved) await write((tx) => identifyRepository(tx, claimed.ref.repo, error.repository));
    // Whatever an interrupted step threw, the interruption is the reason.
    const next = afterFailure(job, signal.reason instanceof Interrupted && !job.run.attempt ? signal.reason : error);
    if ("ending" in next) return commit(next.ending, true);
    await write((tx) => requeueRun(tx, claimed.id, next.retry));
  }

  try {
    await attempt().catch(recover);
  } catch (error) {
    if (!(error instanceof ClaimLostError)) throw error;
    log.warn({ run: claimed.id }, error.message);
  }
}
