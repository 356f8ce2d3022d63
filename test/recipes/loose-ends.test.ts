import { expect, test } from "vitest";
import { dataRoot } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const optIn = { ".github/leadline.yml": "roots: [{ dir: net, opt_in: true }]" };

test.each([
  { name: "planned", by: "bob", files: {} },
  { name: "unplanned", by: "mallory", files: {} },
  { name: "opt-in", by: "bob", files: optIn },
])("a PR that merges unapplied is told once, and its way works: $name", async ({ name, by, files }) => {
  const repo = await infra(`merged-${name}`, files);
  const pr = await repo.open({ by, fork: by !== "bob", files: repo.root({ vpc: "one" }) });
  const before = (await look(pr)).notices.length;
  await pr.merge();
  await world.settled();
  await pr.label("admin", "later");
  expect((await look(pr)).notices.slice(before)).toEqual([
    "⚠️ **This PR merged before `net` was applied and verified,** so the cloud may differ from `main`.\n\nComment `/plan net` here, which plans `main` as it is now. `/approve` and `/apply` then work as they did before the merge.",
  ]);
  expect(repo.issues()).toEqual([]);

  await answer(pr, "plan", "/plan net");
  await approveAndApply(pr);
  expect(world.cloud.inputs(`merged-${name}`, "net")).toEqual({ vpc: "one" });
  expect((await look(pr)).notices).toHaveLength(before + 1);
});

test("a merged PR that deleted a root is told of the waiver, which works", async () => {
  const repo = await infra("deleted");
  const pr = await repo.open({ by: "bob", files: { "net/main.tf": null, "net/backend.tf": null } });
  await world.settled();
  await pr.merge();
  const [notice] = (await look(pr)).notices;
  expect(notice).toContain("an approver can record it here with `/waive net REASON`");
  expect(notice).not.toContain("/plan");
  expect(await answer(pr, "notice", "/waive net destroyed by hand", "alice")).toContain("is waived");
});

test.each([
  { name: "applied-and-merged", act: async (pr) => (await approveAndApply(pr), pr.merge()) },
  { name: "waived-and-merged", act: async (pr) => (await pr.say("alice", "/waive net by hand"), pr.merge()) },
  { name: "closed-unapplied", act: (pr) => pr.close() },
])("a PR that leaves nothing is told nothing: $name", async ({ name, act }) => {
  const pr = await (await infra(name)).planned();
  await act(pr);
  expect((await look(pr)).notices.filter((text) => text.includes("⚠️"))).toEqual([]);
});

async function closedWithWork(name: string) {
  const repo = await infra(name, dataRoot("dns", {}, { bucket: name }));
  const pr = await repo.planned();
  await approveAndApply(pr);
  await pr.close();
  expect((await look(pr)).notices).toEqual([
    expect.stringMatching(
      /what it applied to `net` is still in the cloud.*reopen.*revert.*`\/plan net` on another PR/s,
    ),
  ]);
  return { repo, pr, inputs: () => world.cloud.inputs(name, "net") };
}

test("a PR that closes with applied work can keep it, and is not told twice", async () => {
  const { pr, inputs } = await closedWithWork("kept");
  for (const step of [pr.reopen, pr.close, pr.reopen]) await step().then(world.settled);
  await approveAndApply(pr);
  await pr.merge();
  expect(await look(pr)).toMatchObject({ notices: [expect.anything()], applyStatus: "success: Applied and verified" });
  expect(inputs()).toEqual({ vpc: "one" });
});

test("it can undo it by a revert, and then closes in silence", async () => {
  const { repo, pr, inputs } = await closedWithWork("reverted");
  await pr.reopen();
  await pr.push(repo.root());
  await world.settled();
  await approveAndApply(pr);
  await pr.close();
  expect([inputs(), (await look(pr)).notices.length]).toEqual([{}, 1]);
  const status = await answer(pr, "notice", "/leadline status");
  expect(status).toContain("### Root locks\nNone.");
  expect(status).not.toContain("Not done yet");
});

test("a revert whose plan failed has undone nothing", async () => {
  const { repo, pr } = await closedWithWork("unreverted");
  await pr.reopen();
  await world.settled();
  await repo.push({ "net/broken.tf": "locals { x = var.missing }" });
  await pr.push(repo.root());
  await world.settled();
  await pr.close();
  expect(await answer(pr, "notice", "/leadline status")).toContain("applied there and is not merged");
});

test("another PR can undo it", async () => {
  const { repo, inputs } = await closedWithWork("undone");
  const other = await repo.open({ by: "bob", files: { "README.md": "News.\n" } });
  await answer(other, "plan", "/plan net");
  await approveAndApply(other);
  expect(inputs()).toEqual({});
});

test("a PR that is closed while tofu runs is told too", async () => {
  const pr = await (await infra("mid-apply")).planned();
  world.interceptCalls("runner watchApply", () => pr.close(), { times: 1 });
  await approveAndApply(pr);
  expect((await look(pr)).notices).toEqual([expect.stringContaining("closed unmerged")]);
});

test("a PR that merged before leadline came is not told to do what someone is doing", async () => {
  const repo = await infra("before-us");
  const drop = world.github.interceptWebhooks(`${repo.name} `, async () => undefined);
  const pr = await repo.open({ by: "bob", files: repo.root({ vpc: "one" }) });
  await pr.merge();
  drop();
  await answer(pr, "plan", "/plan");
  await approveAndApply(pr);
  expect((await look(pr)).notices).toEqual([]);
});
