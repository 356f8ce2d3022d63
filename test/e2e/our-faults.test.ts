import { afterAll, expect, test } from "vitest";
import { inputsInState, openApproved, statusOf } from "../support/applying.ts";
import { faultyBwrap } from "../support/faulty-bwrap.ts";
import { dataRoot, owners } from "../support/hcl.ts";
import { startWorld } from "../support/world.ts";

const bwrap = faultyBwrap();
const world = await startWorld({ env: { XDG_CACHE_HOME: bwrap.cache } });
afterAll(async () => {
  await world.close();
  bwrap.close();
});

test("a sandbox that fails to start once goes unnoticed: for a plan, its policies and its apply", async () => {
  const repo = await world.repo("acme/once", {
    ...owners("alice"),
    ".github/leadline.yml": "policies: [policy]",
    "policy/main.rego": 'package main\ndeny contains "never" if false',
  });
  for (const command of ["tofu init", "conftest test", "tofu apply"]) bwrap.fail(command, 1);
  const { pr, plan } = await openApproved(repo, dataRoot("app", { a: 1 }, { bucket: "once" }));
  expect(plan.body).toContain("The policies pass");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `app`: 1 added");
  expect(bwrap.left()).toEqual([]);
});

test("one that fails twice is leadline's error, and asking again is all that it takes", async () => {
  const repo = await world.repo("acme/twice", owners("alice"));
  bwrap.fail("tofu plan", 2);
  const pr = await repo.open({ by: "bob", files: dataRoot("app", { a: 1 }, { bucket: "twice" }) });
  const { body } = await pr.next("error");
  expect(body).toMatch(/leadline could not finish the run: its sandbox did not start: bwrap: .*\/gone/);
  expect(body).not.toMatch(/push/i);
  expect(await statusOf(pr, "leadline/plan")).toBe("error: leadline failed while planning app: comment /plan");

  expect((await pr.say("bob", "/plan")).body).toContain("1 to add");
  await pr.comment("alice", "/approve");
  await world.settled();
  bwrap.fail("tofu apply", 2);
  expect((await pr.say("bob", "/apply")).body).toMatch(
    /The apply could not start.*did not start.*Nothing was changed/s,
  );
  await world.settled();
  expect(await statusOf(pr)).toBe("error: leadline could not start the apply: ask for it again");
  expect(inputsInState(world, "twice", "app")).toEqual({});

  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `app`: 1 added");
  expect(await statusOf(pr)).toBe("success: Applied and verified");
});
