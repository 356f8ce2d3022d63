import { expect, test } from "vitest";
import { openApproved, openPlanned } from "../support/applying.ts";
import { dataResources, dataRoot, gcsBackend, owners } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world } = await recipeWorld();

async function appliedRepo(bucket) {
  const repo = await world.repo(`acme/${bucket}`, { ...owners("alice"), ...dataRoot("net", { a: "one" }, { bucket }) });
  await repo.applyByHand("net");
  return repo;
}

test("a state that has moved is planned again, and goes on only if the plan is the same", async () => {
  const repo = await appliedRepo("moved");
  const { pr } = await openApproved(repo, { "net/main.tf": dataResources({ a: "two" }) });
  world.cloud.moveState("moved", "net", { a: "other" });

  const refusal = await pr.say("bob", "/apply");
  expect(refusal.kind).toBe("refusal");
  expect(refusal.body).toContain("`terraform_data.a` differs in `input`");
  expect(world.cloud.inputs("moved", "net")).toEqual({ a: "other" });
  const rival = await openPlanned(repo, { "net/more.tf": dataResources({ b: 1 }) });
  expect(rival.plan.body).not.toContain("root lock");
  await rival.pr.close();

  await pr.comment("alice", "/approve");
  world.cloud.moveState("moved", "net");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `net`: 0 added, 1 changed");
  expect(world.cloud.inputs("moved", "net")).toEqual({ a: "two" });
});

test("a base that moved unheard is noticed at the apply, even where only a provisioner's variable differs", async () => {
  const repo = await world.repo("acme/base", {
    ...owners("alice"),
    "net/backend.tf": `${gcsBackend("net", "base")}variable "word" {}`,
    "net/terraform.tfvars": 'word = "hello"',
  });
  const { pr } = await openApproved(repo, {
    "net/main.tf": `resource "terraform_data" "a" {\n provisioner "local-exec" { command = "echo \${var.word}" }\n}`,
  });
  await world.settled();
  const release = world.github.holdWebhooks("acme/base push");
  await repo.push({ "net/terraform.tfvars": 'word = "goodbye"' });

  const refusal = await pr.say("bob", "/apply");
  expect(refusal.kind).toBe("refusal");
  expect(refusal.body).toContain("The provisioners of `terraform_data.a` changed.");
  expect(world.cloud.inputs("base", "net")).toEqual({});

  await pr.comment("alice", "/approve");
  await repo.push({ "README.md": "Unrelated." });
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `net`");
  await release();
});
