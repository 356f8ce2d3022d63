import { databaseNow } from "../../adapters/store/clock.ts";
import { readNote, writeNote } from "../../adapters/store/notes.ts";
import { prune } from "../../adapters/store/prune.ts";
import { messageOf } from "../../core/text/user-error.ts";
import type { Db } from "../../adapters/store/schema.ts";
import { identifyRepos } from "../../runs/identity.ts";
import type { Services } from "../../runs/job.ts";
import { recoverDeliveries } from "./deliveries.ts";
import { startDriftChecks } from "./drift.ts";
import { lookForClosedPulls, remindOfStaleLocks } from "./locks.ts";
import { startSurveys } from "./surveys.ts";
import { lookAtWaitingPulls } from "./watched.ts";

/** `name` is stored with the time that it was last done. Without `everyMinutes` it is done every time. */
type Chore = { name: string; everyMinutes?: number; isDueAtStart?: boolean; run(services: Services): Promise<void> };

const daily = 24 * 60;
/** Under a minute, so that a server alone is never too early for its own next turn. */
const turnMs = 50_000;

const chores: Chore[] = [
  { name: "identities", everyMinutes: 60, isDueAtStart: true, run: identifyRepos },
  { name: "deliveries", run: recoverDeliveries },
  { name: "drift", run: startDriftChecks },
  { name: "closed-pulls", everyMinutes: 5, isDueAtStart: true, run: lookForClosedPulls },
  { name: "waiting-pulls", run: lookAtWaitingPulls },
  { name: "stale-locks", run: remindOfStaleLocks },
  { name: "surveys", everyMinutes: 15, isDueAtStart: true, run: startSurveys },
  {
    name: "prune",
    everyMinutes: daily,
    run: ({ store, operator }) => store.write((tx) => prune(tx, operator.limits.keep_days)),
  },
];

/** The work that no webhook starts. Each chore is safe to repeat, and one that fails does not stop the rest. */
export async function doChores(services: Services, { isStart }: { isStart: boolean }): Promise<void> {
  const { store, log } = services;
  if (!(await store.write(takeTurn)) && !isStart) return;
  for (const chore of chores) {
    const { name, everyMinutes = 0, isDueAtStart } = chore;
    try {
      if ((await msSince(store.db, name)) < everyMinutes * 60_000 && !(isStart && isDueAtStart)) continue;
      await chore.run(services);
      if (everyMinutes > 0) await store.write((tx) => noteDone(tx, name));
    } catch (error) {
      log.warn(`The chore "${name}" failed, and will be tried again: ${messageOf(error)}`);
    }
  }
}

/** Of the servers that ask within a minute, the first gets the turn. */
async function takeTurn(tx: Db): Promise<boolean> {
  const isFree = (await msSince(tx, "turn")) >= turnMs;
  if (isFree) await noteDone(tx, "turn");
  return isFree;
}

/** A time that lies ahead shows that the clock was set back, and holds nothing up for that long. */
async function msSince(db: Db, name: string): Promise<number> {
  return Math.abs((await databaseNow(db)) - Number((await readNote(db, `chore ${name}`)) ?? 0));
}

async function noteDone(tx: Db, name: string): Promise<void> {
  await writeNote(tx, `chore ${name}`, String(await databaseNow(tx)));
}
