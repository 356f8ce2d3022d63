import Sqlite from "better-sqlite3";
import { afterAll, expect, test } from "vitest";
import { sqlitePath } from "../../src/adapters/store/store.ts";
import { openApproved, openPlanned } from "../support/applying.ts";
import { dataResources, dataRoot, owners } from "../support/hcl.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld();
afterAll(world.close);

async function issues() {
  await world.settled();
  const { body } = await world.github.rest("admin", "GET /repos/acme/drift/issues?state=all");
  return body.filter((issue) => !issue.pull_request).toSorted((a, b) => a.number - b.number);
}

const listed = async () => (await issues()).map(({ title, state }) => `${title}: ${state}`);

/** Makes the schedule a day old, so that a check is due as the server starts. */
async function passOneDay() {
  await world.settled();
  await world.serve.stop();
  const db = new Sqlite(sqlitePath(world.dataDir));
  db.exec("update repos set drift_since = drift_since - 86400000");
  db.close();
  await world.serve.start();
}

test("each drifted root has one issue, which follows it until it is repaired or otherwise clean", async () => {
  const repo = await world.repo("acme/drift", {
    ...owners("alice"),
    ".github/leadline.yml": 'drift: { schedule: "0 6 1-31 * *", repair: true }',
    ...dataRoot("adrift", { a: 1 }),
    ...dataRoot("clean"),
    ...dataRoot("locked"),
  });
  const holder = await openApproved(repo, dataRoot("locked", { held: 1 }));
  await holder.pr.say("bob", "/apply");

  await passOneDay();
  await world.waitFor("the scheduled check", async () => (await issues())[0]);
  expect(await listed()).toEqual(["Drift in adrift: open"]);
  expect((await issues())[0].body).toMatch(/1 to add.*The cloud differs from `main`/s);

  const { pr } = await openPlanned(repo, { "adrift/more.tf": dataResources({ b: 2 }) });
  await pr.merge();
  expect(await listed()).toEqual(["Drift in adrift: open"]);
  expect((await issues())[0].body).toContain("2 to add");

  await holder.pr.close();
  expect(await listed()).toEqual(["Drift in adrift: open", "Drift in locked: open"]);
  expect((await issues())[1].body).toMatch(/1 to destroy.*1 change undoes #1,/s);

  const issue = repo.issue((await issues())[1].number);
  expect((await issue.say("bob", "/plan")).body).toMatch(/1 to destroy.*Needs `\/approve` from `alice`/s);
  await issue.comment("alice", "/approve");
  expect((await issue.say("bob", "/apply")).body).toContain("✅ Applied and verified `locked`");
  expect(await listed()).toEqual(["Drift in adrift: open", "Drift in locked: closed"]);
  expect((await pr.say("bob", "/leadline status")).body).toMatch(/Root locks\nNone.*#\d: `Drift in adrift`$/s);

  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `adrift`");
  expect(await listed()).toEqual(["Drift in adrift: closed", "Drift in locked: closed"]);
});
