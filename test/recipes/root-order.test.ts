import { expect, test } from "vitest";
import { openApproved, planNow, statusOf } from "../support/applying.ts";
import { dataResources, dataRoot, gcsBackend, owners, running } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world } = await recipeWorld();

const config = (roots) => ({ ".github/leadline.yml": JSON.stringify({ roots }) });

test("a plan that fails hides no other, and an apply that fails stops those after it", async () => {
  const root = (dir, extra) => dataRoot(dir, {}, { bucket: "failing", extra });
  const repo = await world.repo("acme/failing", owners("alice"));
  const { pr, plan } = await openApproved(repo, {
    ...root("a", running("fails", "exit 1")),
    ...root("b", dataResources({ fine: 1 })),
    ...root("c", "locals { x = var.missing }"),
  });
  expect(plan.body).toMatch(
    /`terraform_data.fine`.*undeclared input variable|undeclared input variable.*`terraform_data.fine`/s,
  );
  expect(await statusOf(pr, "leadline/plan")).toBe("failure: Could not plan c");
  expect((await pr.say("bob", "/apply")).body).toContain("The plan for `c` failed.");

  const applied = await pr.say("bob", "/apply a b");
  expect(applied.body).toContain("❌ Failed part-way in `a`");
  expect(applied.body).toContain("`b`: A root before it did not finish.");
  expect(world.cloud.inputs("failing", "b")).toEqual({});
  expect((await pr.say("bob", "/unlock")).body).toContain("Released the root lock on `a`, `b` and `c`.");
});

test("a later root is planned again, and needs a new approval only if its plan has changed", async () => {
  const root = (dir, inputs, extra) => dataRoot(dir, inputs, { bucket: "chain", extra });
  const reader = `
    data "terraform_remote_state" "net" {
      backend  = "gcs"
      config   = { bucket = "chain", prefix = "net" }
      defaults = { range = "none" }
    }
    resource "terraform_data" "range" { input = data.terraform_remote_state.net.outputs.range }`;
  const repo = await world.repo("acme/chain", {
    ...owners("alice"),
    ...config([
      { dir: "idle", after: ["net"] },
      { dir: "dns", after: ["idle"] },
      { dir: "app", after: ["dns"] },
    ]),
    ...Object.assign({}, ...["net", "idle", "dns", "app"].map((dir) => root(dir))),
  });
  const { pr } = await openApproved(repo, {
    ...root("net", {}, 'output "range" { value = "10.0.0.0/8" }'),
    ...root("idle", {}, "# Nothing changes here."),
    ...root("dns", { zone: 1 }),
    ...root("app", {}, reader),
  });

  const first = await pr.say("bob", "/apply");
  expect(first.body).toContain("### ⚠️ Only 2 of 3 roots applied\n");
  expect(first.body).toMatch(/`app`: Needs `\/approve`.*`terraform_data.range` differs in `input`/);
  expect(await planNow(pr)).toContain("10.0.0.0/8");
  expect(world.cloud.inputs("chain", "app")).toEqual({});

  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `app`");
  expect(world.cloud.inputs("chain", "app")).toEqual({ range: "10.0.0.0/8" });
  expect(await statusOf(pr)).toBe("success: Applied and verified");
});

test("a later root without changes is not called undone while it is planned once more", async () => {
  const root = (dir, inputs, extra) => dataRoot(dir, inputs, { bucket: "idle", extra });
  const repo = await world.repo("acme/idle", {
    ...owners("alice"),
    ...config([{ dir: "app", after: ["net"] }]),
    ...root("net"),
    ...root("app"),
  });
  const { pr } = await openApproved(repo, { ...root("net", { vpc: 1 }), ...root("app", {}, "# The same.") });

  expect((await pr.say("bob", "/apply")).body).toContain("leadline plans `app` once more, and comments only if");
  await world.settled();
  expect((await pr.comments()).at(-1)?.kind).toBe("apply");
  expect(await statusOf(pr)).toBe("success: Applied and verified");
});

test("two roots that share one state share one root lock", async () => {
  const backend = gcsBackend("one", "twins");
  const repo = await world.repo("acme/twins", { ...owners("alice"), "a/backend.tf": backend, "b/backend.tf": backend });
  const first = await openApproved(repo, { "a/main.tf": dataResources({ a: 1 }) });
  await first.pr.say("bob", "/apply");

  const second = await openApproved(repo, { "b/main.tf": dataResources({ b: 1 }) });
  expect(second.plan.body).toContain("This plan may undo the work of acme/twins#1");
  await world.settled();
  expect((await second.pr.say("bob", "/apply")).body).toContain("The root lock on `b` is held by acme/twins#1");
  expect(world.cloud.inputs("twins", "one")).toEqual({ a: 1 });
});
