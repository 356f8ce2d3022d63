import { afterAll, expect, onTestFinished, test } from "vitest";
import { inputsInState, openApproved, openPlanned, statusOf } from "../support/applying.ts";
import { blueGreenRepo, fleet, poolsOf } from "../support/blue-green.ts";
import { dataRoot } from "../support/hcl.ts";
import { startPostgres } from "../support/postgres.ts";
import { approvedPull, holdPlans, kindsOn, leadline, plannedPull, secretKey, stateOf } from "../support/recovery.ts";
import { releasedEntry } from "../support/tools/released.ts";
import { startWorld } from "../support/world.ts";

const postgres = await startPostgres();
afterAll(() => postgres.close());

const stores = [
  { store: "SQLite", env: async () => ({}) },
  {
    store: "PostgreSQL",
    env: async () => ({ DATABASE_URL: await postgres.newDatabase(), LEADLINE_SECRET_KEY: secretKey }),
  },
];

test.each(stores)(
  "work that the release began on $store is finished after the upgrade",
  { timeout: 900_000 },
  async ({ env }) => {
    const world = await startWorld({
      entry: releasedEntry,
      env: await env(),
      config: { limits: { parallel_runs: 1 } },
    });
    onTestFinished(world.close);
    const left = await leaveWorkHalfDone(world);

    await world.upgrade();

    expect((await left.queued.next("apply")).body).toContain("✅ Applied and verified `queued`");
    await world.settled();
    expect([await kindsOn(left.queued), stateOf(world, "queued").applies]).toEqual([["plan", "apply"], 1]);

    const applied = await left.approved.say("bob", "/apply");
    expect(applied.body).toMatch(/✅ Applied and verified `approved`.*approved by `alice`/s);
    expect(await kindsOn(left.approved)).toEqual(["plan", "apply"]);
    expect(stateOf(world, "approved")).toEqual({ applies: 1, isLocked: false, resources: ["thing"] });

    expect((await left.verified.pr.say("bob", "/verify")).body).toMatch(/✅ .*erified `verified`/);
    expect(await statusOf(left.verified.pr)).toBe("success: Applied and verified");
    const rival = await openPlanned(left.verified.repo, dataRoot("verified", { thing: "rival" }));
    expect((await rival.pr.say("bob", "/apply")).body).toMatch(/The root lock on `verified` is held by .*#1\b/);
    expect(inputsInState(world, "state", "verified")).toEqual({ thing: "verified" });

    // Only the sealed expectation says that this pool, and this grant, are to be checked.
    const stage = (await left.move.say("bob", "/verify")).body;
    expect(stage).toMatch(/✅ .*erified `gcp`/);
    expect(stage).toContain("| `green` | RUNNING | 3 (1 + 1 + 1) |");
    expect(stage).toContain("The live policy of project `fleet` shows the 1 grant added");
    const second = (await left.move.say("bob", "/apply-pool blue")).body;
    expect(second).toMatch(/✅ Applied and verified `gcp`: 0 added, 1 changed, 2 destroyed.*approved by `alice`/s);
    expect(second).toContain("shows the 1 grant added and 1 grant removed");
    expect([poolsOf(world), await statusOf(left.move)]).toEqual([["green"], "success: Applied and verified"]);

    for (const { url, shows } of left.pages) {
      const page = await fetch(url);
      expect([page.status, await page.text()]).toEqual([200, expect.stringContaining(shows)]);
    }
    const { stdout } = await leadline(world.env, "runs", "acme/verified#1");
    expect(stdout).toMatch(/apply\W+bob\W+verified\W+\w{8}\W+alice\W+verified/);
  },
);

/** Ends with the released server stopped. */
async function leaveWorkHalfDone(world) {
  const { pr: approved } = await approvedPull(world, "approved");
  const verified = await approvedPull(world, "verified");
  expect((await verified.pr.say("bob", "/apply")).body).toContain("✅ Applied and verified");

  const { pr: move } = await openApproved(await blueGreenRepo(world), {
    "gcp/main.tf": fleet("green"),
    "gcp/other.tf": null,
  });
  expect((await move.say("bob", "/apply-pool green")).body).toContain("✅ Applied and verified");
  expect(poolsOf(world)).toEqual(["blue", "green"]);

  const { pr: queued } = await approvedPull(world, "queued");
  const { pr: ahead } = await plannedPull(world, "ahead");
  await world.settled();
  const pageOf = async (pr, context) => (await pr.statuses())[context].url;
  const pages = [
    { url: await pageOf(approved, "leadline/plan"), shows: "terraform_data.thing" },
    { url: await pageOf(verified.pr, "leadline/apply"), shows: "terraform_data.thing" },
    { url: await pageOf(move, "leadline/apply"), shows: "RUNNING" },
  ];

  // A plan that hangs takes the only place, so the command waits behind it.
  const hanging = holdPlans(world, "ahead");
  await ahead.comment("bob", "/plan");
  await hanging.reached;
  await queued.comment("bob", "/apply");
  expect((await queued.next("progress")).body).toContain("number 1 in line");
  expect(await world.serve.stop()).toBe(0);
  hanging.release();
  expect(stateOf(world, "queued").applies).toBe(0);
  return { approved, verified, move, queued, pages };
}
