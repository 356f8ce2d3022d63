import { expect, test } from "vitest";
import { owners } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

const plansRun = () => world.calls.filter((line) => line === "runner plan").length;

test("an outsider's PR is told once who can start its plan, as soon as it affects a root", async () => {
  const repo = await infra("outsider");
  const pr = await repo.open({ by: "mallory", fork: true, files: { "README.md": "News.\n" } });
  expect((await look(pr)).kinds).toEqual([]);
  for (const vpc of ["one", "two"]) await pr.push(repo.root({ vpc })).then(world.settled);
  expect((await look(pr)).notices).toEqual([
    "This PR affects `net`. A plan runs its code, so someone in OWNERS or with write access, such as `alice`, must read it and comment `/plan`. Each later push needs that again.",
  ]);
  await answer(pr, "plan", "/plan", "alice");
  await pr.push(repo.root({ vpc: "three" }));
  expect((await look(pr)).kinds).toEqual(["notice", "plan"]);
});

test("one that the last release saw is left in peace until its next push", async () => {
  const repo = await infra("upgraded");
  const pr = await repo.open({ by: "mallory", fork: true, files: repo.root({ vpc: "one" }) });
  await world.settled();
  await world.server.store.write((tx) => tx.deleteFrom("messages").where("slot", "=", "comment outsider").execute());
  await pr.deleteComment("admin", (await pr.comments())[0].id);
  await repo.push(owners("alice", "carol"));
  expect((await look(pr)).kinds).toEqual([]);
  await pr.push(repo.root({ vpc: "two" }));
  expect((await look(pr)).kinds).toEqual(["notice"]);
});

test("a trusted author is not, even where nothing is planned unasked", async () => {
  const repo = await infra("insider", { ".github/leadline.yml": "autoplan: false" });
  expect((await look(await repo.open({ by: "bob", files: repo.root({ vpc: "one" }) }))).kinds).toEqual([]);
});

test("a trusted person's /ok-to-test gets a hint and runs nothing, and any other is met with silence", async () => {
  const repo = await infra("ok-to-test", { ".github/leadline.yml": "roots: [{ dir: net, opt_in: true }]" });
  const pr = await repo.open({ by: "mallory", fork: true, files: repo.root({ vpc: "one" }) });
  const docs = await repo.open({ by: "mallory", fork: true, files: { "README.md": "News.\n" } });
  await world.settled();
  const before = plansRun();
  await docs.comment("alice", "/ok-to-test");
  await pr.comment("mallory", "/ok-to-test");
  await pr.comment("alice", "/ok-to-test cancel\n\n> /ok-to-test");
  expect([(await look(pr)).kinds, (await look(docs)).kinds]).toEqual([["notice"], []]);

  expect(await answer(pr, "notice", "/ok-to-test", "alice")).toContain("To plan this commit, comment `/plan net`.");
  expect(plansRun()).toBe(before);
  expect((await pr.comments()).flatMap(({ reactions }) => reactions)).toEqual([]);
  await answer(pr, "plan", "/ok-to-test\n/plan net", "alice");
  await pr.comment("alice", "/ok-to-test");
  expect((await look(pr)).kinds.at(-1)).toBe("plan");
});

let count = 0;
test.each([
  { name: "an owner's", counts: true, act: (pr) => pr.comment("jo", "/approve") },
  { name: "one with follow-ups", counts: true, act: (pr) => pr.comment("jo", "/approve follow-ups") },
  { name: "a reviewer's", counts: false, act: (pr) => pr.comment("bob", "/approve") },
  { name: "the leader's owner's", counts: false, act: (pr) => pr.comment("alice", "/approve") },
  { name: "its author's", counts: false, act: (pr) => pr.comment("kim", "/approve") },
  { name: "an inexact one", counts: false, act: (pr) => pr.comment("jo", "/approve not yet") },
  { name: "one that is withdrawn", counts: false, after: (pr) => pr.comment("jo", "/approve cancel") },
  { name: "one that is edited", counts: false, after: (pr, _, id) => pr.editComment("jo", id, "/approve\n\nYes.") },
  { name: "one that is deleted", counts: false, after: (pr, _, id) => pr.deleteComment("jo", id) },
  { name: "one before a push", counts: false, after: (pr) => pr.push({ "job.yaml": "b: 1\n" }) },
  {
    name: "one before a push that is undone",
    counts: false,
    after: async (pr) => (await pr.push({ "job.yaml": "b: 1\n" }), pr.push({ "job.yaml": "a: 1\n" })),
  },
  {
    name: "one before a rebase",
    counts: true,
    after: async (pr, jobs) => (await jobs.push({ "README.md": "News.\n" }), pr.rebase()),
  },
  {
    name: "one by an owner who has lost access",
    counts: false,
    after: async (pr, jobs) => (await jobs.removeCollaborator("jo"), pr.label("kim", "news")),
  },
  {
    name: "one by a pusher",
    counts: false,
    act: async (pr) => (await pr.push({ "job.yaml": "b: 1\n" }, { by: "jo" }), pr.comment("jo", "/approve")),
  },
  {
    name: "one by an owner of only a part",
    counts: false,
    act: async (pr) => (await pr.push({ "prod/job.yaml": "b: 1\n" }), pr.comment("jo", "/approve")),
  },
])("an /approve on a companion, without Prow: $name", async ({ counts, act, after }) => {
  const prod = { "prod/OWNERS": "options: { no_parent_owners: true }\napprovers: [pat]\n" };
  const jobs = await world.repo(`acme/jobs-${++count}`, { ...owners("jo", "kim"), ...prod });
  const companion = await jobs.open({ by: "kim", files: { "job.yaml": "a: 1\n" } });
  const leader = await (await infra(`leader-${count}`)).planned(undefined, { body: `Companion PR: ${companion.ref}` });
  const isApproved = async () => (await look(leader)).plan.includes(`${companion.ref} is approved`);

  const id = await (act ?? ((pr) => pr.comment("jo", "/approve")))(companion);
  if (after) {
    expect(await isApproved()).toBe(true);
    await after(companion, jobs, id);
  }
  expect(await isApproved()).toBe(counts);
});
