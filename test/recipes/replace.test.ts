import { expect, test } from "vitest";
import { dataResources } from "../support/hcl.ts";
import { operatorOf } from "../support/operator.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

/** A PR that affects no root, in a repository whose `net` has two applied resources. */
async function bystander(name: string, files = {}) {
  const repo = await infra(name, { ...files, "net/main.tf": dataResources({ vm: "one", disk: "one" }) });
  await repo.applyByHand("net");
  const idOf = (resource: string) => world.cloud.stateAt(`gs://${name}/net/default.tfstate`).resources[resource].id;
  return { pr: await repo.open({ by: "bob", files: { "README.md": "The VM is broken.\n" } }), idOf };
}

test("a replacement is shown and gated, outlasts a push and a fresh plan, and ends with its apply", async () => {
  const { pr, idOf } = await bystander("once");
  const before = [idOf("vm"), idOf("disk")];
  expect(await answer(pr, "plan", "/plan net --replace terraform_data.vm")).toMatch(
    /1 to add, 0 to change, 1 to destroy[^]*\*\*Planned with\*\* `--replace terraform_data.vm`/,
  );
  await pr.push({ "README.md": "The VM is still broken.\n" });
  expect(await answer(pr, "refusal", "/apply")).toContain("Needs `/approve`");

  world.wait(3_600_000);
  await approveAndApply(pr);
  expect([idOf("vm") === before[0], idOf("disk") === before[1]]).toEqual([false, true]);
  expect(await answer(pr, "plan", "/plan")).toContain("no changes");

  expect(await answer(pr, "plan", "/plan --replace terraform_data.vm")).not.toContain("applied only in part");
  expect(await answer(pr, "refusal", "/apply")).toContain("Needs `/approve`");
  expect(await answer(pr, "refusal", "/verify")).toContain("`/plan net --reset`");
  await answer(pr, "plan", "/plan net --reset");
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");
});

test("after a partial apply, only what was not replaced is left, and still approved", async () => {
  const { pr, idOf } = await bystander("partly");
  const before = idOf("disk");
  await answer(pr, "plan", "/plan net --replace terraform_data.vm --replace terraform_data.disk");
  await pr.comment("alice", "/approve");
  world.cloud.refuseNextDelete();
  expect(await answer(pr, "apply", "/apply")).toContain("1 added, 0 changed, 1 destroyed");
  const vm = idOf("vm");

  expect(await answer(pr, "apply", "/apply")).toContain("Applied and verified `net`: 1 added, 0 changed, 1 destroyed");
  expect([idOf("vm") === vm, idOf("disk") === before]).toEqual([true, false]);
});

test("an address that matches nothing is an error, and is not kept", async () => {
  const { pr } = await bystander("typo");
  expect(await answer(pr, "refusal", "/plan --replace terraform_data.vm")).toContain("`--replace` is for one root");
  expect(await answer(pr, "error", "/plan net --replace terraform_data.vn")).toMatch(
    /`terraform_data.vn` cannot be replaced.*Did you mean `terraform_data.vm`\?.*`\/plan net --replace ADDRESS`/,
  );
  expect(await answer(pr, "plan", "/plan net")).toContain("no changes");
});

test("the option is part of the id, even where the resource would be replaced anyway", async () => {
  const repo = await infra("id");
  world.cloud.reject("bad");
  const pr = await repo.planned(repo.root({ vm: "bad" }));
  await pr.comment("alice", "/approve");
  await answer(pr, "apply", "/apply");
  await answer(pr, "plan", "/plan");
  await pr.comment("alice", "/approve");
  expect(await answer(pr, "plan", "/plan net --replace terraform_data.vm")).toContain(
    "The `--replace` options changed.",
  );
  expect(await answer(pr, "refusal", "/apply")).toContain("the plan has changed since");
});

test("whoever asks for a replacement cannot approve it", async () => {
  const { pr } = await bystander("alone", { OWNERS: "approvers: [alice, carol]\nreviewers: [bob]\n" });
  await answer(pr, "plan", "/plan net --replace terraform_data.vm", "alice");
  await pr.comment("alice", "/approve");
  expect(await answer(pr, "refusal", "/apply")).toMatch(/from `carol`.*they asked for its `--replace`/);
});

test("an apply whose server is lost ends the option too", async () => {
  const { pr, idOf } = await bystander("lost");
  await answer(pr, "plan", "/plan net --replace terraform_data.vm");
  await pr.comment("alice", "/approve");
  world.loseServerInApply();
  await pr.comment("bob", "/apply");
  await world.server.work();
  await operatorOf(world).giveUp();
  expect((await pr.next("apply")).body).toContain("Outcome unknown");
  const vm = idOf("vm");
  expect(await answer(pr, "plan", "/plan net")).toContain("no changes");
  await pr.say("bob", "/apply");
  expect(idOf("vm")).toBe(vm);
});
