import { afterAll, expect, test } from "vitest";
import { openApproved, planNow, statusOf } from "../support/applying.ts";
import { dataResources, dataRoot, gcsBackend, owners } from "../support/hcl.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld();
afterAll(world.close);

const policy = (id) => ({
  ".github/leadline.yml": "policies: [policy]",
  "policy/main.rego": `package main\ndeny contains f.id if {\n some f in input.leadline.findings\n f.id == "${id}"\n}`,
});
const check = (name, condition, message) =>
  `check "${name}" {\n assert {\n condition = ${condition}\n error_message = "${message}"\n }\n}\n`;

test("tofu's warnings and failed checks show in the plan, and one that fails after the apply shows there", async () => {
  const repo = await world.repo("acme/warned", owners("alice"));
  const extra = [
    'variable "tier" { default = "small" }\n',
    'variable "key" {\n default = "canary-51c2-9e07"\n sensitive = true\n}\n',
    check("tier", 'var.tier == "large"', "The tier is ${var.tier} for ${nonsensitive(var.key)}."),
    check("later", 'terraform_data.a.id == "never"', "The id is wrong."),
  ].join("");
  const { pr, plan } = await openApproved(repo, {
    ...dataRoot("app", { a: 1 }, { bucket: "warned", extra }),
    "app/terraform.tfvars": 'teir = "large"',
  });
  expect(plan.body).toContain("- ⚠️ **`check.tier` fails.** The tier is small for (sensitive).\n");
  expect(plan.body.match(/tofu warns: Value for undeclared variable.*"teir"/g)).toHaveLength(1);
  expect(plan.body).not.toContain("The id is wrong.");

  const { body } = await pr.say("bob", "/apply");
  expect(body).toContain("⚠️ Applied with warnings in `app`");
  expect(body.match(/The id is wrong/g)).toHaveLength(1);
  expect(body).toContain("- ⚠️ **`check.later` fails.** The id is wrong.\n");
  expect(body).toContain('"teir"');
  expect(body).not.toContain("canary");
  expect(await statusOf(pr)).toMatch(/^success/);
});

test("a policy still sees tofu's warning when it is checked again for the apply", async () => {
  const repo = await world.repo("acme/strict", { ...owners("alice"), ...policy("engine-warning") });
  const files = { ...dataRoot("app", { a: 1 }, { bucket: "strict" }), "app/terraform.tfvars": "teir = 1" };
  const { pr, plan } = await openApproved(repo, files);
  expect(plan.body).toContain("A policy denies this: engine-warning");
  expect((await pr.say("bob", "/apply")).body).toContain("A policy denies this: engine-warning");
});

test("backend-changed goes by where the state is, however that is spelled", async () => {
  const repo = await world.repo("acme/moved", {
    ...owners("alice"),
    ...policy("backend-changed"),
    "app/backend.tf": `${gcsBackend("app/${var.env}", "moved")}variable "env" {}`,
    "app/terraform.tfvars": 'env = "prod"',
    "app/main.tf": dataResources({ a: 1 }),
  });
  await repo.applyByHand("app");
  const moved =
    "🛑 **The backend changes:** the state was in `gs://moved/app/prod/default.tfstate`, and is now in `gs://moved/app/live/default.tfstate`. This plan is against the state found there, **which is empty**";
  const { pr, plan } = await openApproved(repo, { "app/terraform.tfvars": 'env = "live"' });
  expect(plan.body).toContain(moved);
  expect((await pr.say("bob", "/apply")).body).toContain("A policy denies this: backend-changed");

  await pr.push({ "app/main.tf": "" });
  expect((await pr.next("error")).body).toContain("whatever the old state holds is orphaned");

  await pr.push({ "app/backend.tf": gcsBackend("app/prod/", "moved"), "app/main.tf": dataResources({ a: 2 }) });
  await world.settled();
  expect(await planNow(pr)).toContain("0 to add, 1 to change");
  expect(await planNow(pr)).not.toContain("The backend");
});
