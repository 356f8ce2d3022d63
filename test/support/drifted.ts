import { addRun } from "../../src/adapters/store/runs.ts";
import { repoRun } from "../../src/core/record/run.ts";

/** What the schedule does when it is due, in a world of fakes. */
export async function checkForDrift(world, repo) {
  await world.server.store.write((tx) => addRun(tx, repoRun(repo.name, { kind: "drift" })));
  await world.settled();
}
