import { Cron } from "croner";
import { notesStartingWith } from "../../adapters/store/notes.ts";
import { addRun } from "../../adapters/store/runs.ts";
import { schedulePrefix } from "../../runs/branch.ts";
import type { Services } from "../../runs/job.ts";

/** A check that was missed while no server ran is made up for, unless it is older than this. */
const maxLateMs = 86_400_000;

/** Each time of a schedule is stored once, however many servers look. */
export async function startDriftChecks({ store }: Services): Promise<void> {
  const now = Date.now();
  for (const { name, value, updatedAt } of await notesStartingWith(store.db, schedulePrefix)) {
    const repo = name.slice(schedulePrefix.length);
    const cron = new Cron(value, { mode: "5-part", timezone: "UTC" });
    const dueAt = cron.previousRuns(1, new Date(now + 1000))[0]?.getTime() ?? 0;
    if (dueAt <= updatedAt || now - dueAt > maxLateMs) continue;
    const once = `drift ${repo} ${dueAt}`;
    await store.write((tx) => addRun(tx, { ref: { repo, number: 0 }, request: { kind: "drift" }, once }));
  }
}

/** A push tells of a new drift schedule. This finds those that were there before the App was. */
export async function readSchedules({ store, forge }: Services): Promise<void> {
  for (const repo of await forge.installedRepos()) {
    await store.write((tx) => addRun(tx, { ref: { repo, number: 0 }, request: { kind: "branch" } }));
  }
}
