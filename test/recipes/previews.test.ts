import { expect, test } from "vitest";
import { openApproved, planNow, statusOf } from "../support/applying.ts";
import { fakeCloud } from "../support/fakes/cloud.ts";
import { fakeRunner } from "../support/fakes/runner.ts";
import { dataRoot, owners } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const cloud = fakeCloud();

/** A remote state's default plays the mock. test/runner/terragrunt.test.ts shows that the real runner finds one. */
function newRunner() {
  const runner = fakeRunner(cloud);
  async function plan(request, options) {
    const outcome = await runner.plan(request, options);
    return { ...outcome, isMocked: String(outcome.json).includes('"mock"') };
  }
  return { ...runner, plan };
}

const { world } = await recipeWorld({ newRunner });

function chain(bucket, after = ["net"]) {
  const root = (dir, extra) => dataRoot(dir, {}, { bucket, extra });
  return {
    base: { ...owners("alice"), ".github/leadline.yml": JSON.stringify({ roots: [{ dir: "app", after }] }) },
    net: root("net", 'output "range" { value = "10.0.0.0/8" }'),
    app: root(
      "app",
      `data "terraform_remote_state" "net" {
        backend  = "gcs"
        config   = { bucket = "${bucket}", prefix = "net" }
        defaults = { range = "mock" }
      }
      resource "terraform_data" "range" { input = data.terraform_remote_state.net.outputs.range }`,
    ),
  };
}

test.each([
  {
    name: "known",
    after: ["net"],
    command: "/apply",
    says: "✅ Applied and verified 1 of 2 roots. The rest are planned again",
  },
  { name: "unknown", after: [], command: "/apply net", says: "✅ Applied and verified `net`" },
])(
  "a preview is planned again after its $name dependency, and needs a new approval",
  async ({ name, after, command, says }) => {
    const { base, net, app } = chain(name, after);
    const { pr, plan } = await openApproved(await world.repo(`acme/${name}`, base), { ...net, ...app });
    expect(plan.body).toContain("This is a preview, and is never applied.");
    expect(await statusOf(pr, "leadline/plan")).toMatch(/^success: .*; only a preview: app$/);
    expect((await pr.say("bob", "/apply app")).body).toContain("uses mock outputs, which are never applied");

    expect((await pr.say("bob", command)).body).toContain(says);
    await world.settled();
    expect((await pr.comments()).find(({ kind }) => kind === "plan").body).not.toContain("`/plan`");
    expect(await planNow(pr)).not.toMatch(/preview|skipped/);
    expect(await planNow(pr)).toContain("Plan for `net` was applied");
    expect((await pr.say("bob", "/apply")).body).toContain("/approve");
    expect(cloud.inputs(name, "app")).toEqual({});

    await pr.comment("alice", "/approve");
    expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `app`");
    expect(cloud.inputs(name, "app")).toEqual({ range: "10.0.0.0/8" });
    expect(await statusOf(pr)).toBe("success: Applied and verified");
  },
);

test("--when-ready is offered beside a preview, and the approval that it used draws no notice", async () => {
  const { base, net, app } = chain("waits");
  const pr = await (await world.repo("acme/waits", base)).open({ by: "bob", files: { ...net, ...app } });
  const { body } = await pr.next("plan");
  expect(body).toMatch(/^\| `app` .*only a preview \|$/m);
  expect(body).toContain("Comment `/apply --when-ready`");

  await pr.say("bob", "/apply --when-ready");
  await pr.comment("alice", "/approve");
  await world.settled();
  const kinds = (await pr.comments()).flatMap(({ kind }) => kind ?? []);
  expect(kinds).toEqual(["plan", "notice", "apply", "plan"]);
  expect(await planNow(pr)).toContain("it was given before this root's plan was posted.");
  expect(cloud.inputs("waits", "app")).toEqual({});
});

test("a preview that stays one is never green, and no command applies it", async () => {
  const { base, app } = chain("stays", []);
  const { pr } = await openApproved(await world.repo("acme/stays", base), app);
  for (const command of ["/apply", "/apply-pool", "/apply --when-ready"]) {
    expect((await pr.say("bob", command)).body).toContain("uses mock outputs");
  }
  await world.settled();
  expect(cloud.inputs("stays", "app")).toEqual({});
  expect(await statusOf(pr)).toBe("pending: The plan for app uses mock outputs, which are never applied.");
});

test("a preview without changes takes the place of an approved plan, and stays shown beside later plans", async () => {
  const { base, net } = chain("later", []);
  const app = (extra) => dataRoot("app", {}, { bucket: "later", extra });
  const { pr } = await openApproved(await world.repo("acme/later", base), {
    ...net,
    ...app('output "a" { value = 1 }'),
  });
  await pr.push(app('variable "a" { default = "mock" }'));
  expect((await pr.next("plan")).body).toContain("This is a preview");
  expect((await pr.say("bob", "/plan net")).body).toContain("This is a preview");
  expect((await pr.say("bob", "/apply")).body).toContain("uses mock outputs");
  expect(await statusOf(pr)).toMatch(/^pending/);
});
