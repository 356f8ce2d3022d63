import { expect, test } from "vitest";
import { dataResources } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const dayMs = 86_400_000;
const adding = (name: string, value = "one") => ({ [`net/${name}.tf`]: dataResources({ [name]: value }) });
const config = (yaml: string) => ({ ".github/leadline.yml": yaml });
const applies = async (pr) => (await look(pr)).ours.filter(({ kind }) => kind === "apply").map(({ body }) => body);
const verified = expect.stringContaining("Applied and verified");

async function waiting(name: string, rest = {}) {
  const repo = await infra(name);
  const pr = await repo.planned(adding("a"), rest);
  expect(await answer(pr, "notice", "/apply --when-ready")).toContain("### ⏳ `/apply --when-ready` waits");
  return { repo, pr };
}

async function afterChores(ms: number) {
  await world.settled();
  world.wait(ms);
  await world.server.lookAtWaitingPulls();
}

test("it is offered, waits through a restart and past the age of commands, and runs once on doubled webhooks", async ({
  onTestFinished,
}) => {
  onTestFinished(world.github.interceptWebhooks("acme/once", (_, post) => post().then(post)));
  const pr = await (await infra("once")).planned();
  const offer = "Comment `/apply --when-ready` to apply as soon as that is settled.";
  expect((await look(pr)).plan).toContain(offer);
  expect(await answer(pr, "refusal", "/apply")).toContain(offer);

  expect(await answer(pr, "notice", "/apply --when-ready")).toMatch(
    /Needs `\/approve`[^]*applies plan `\w{8}` as soon/,
  );
  const { plan, applyStatus } = await look(pr);
  expect(plan).toContain("`/apply --when-ready` by `bob` waits for the gates.");
  expect(plan).not.toContain(offer);
  expect(applyStatus).toBe("pending: An apply by bob is waiting: Needs /approve from alice (OWNERS).");

  await world.server.moveTo("spare");
  await afterChores(6 * dayMs);
  const uploads = world.cloud.uploads();
  await pr.comment("alice", "/approve");
  await pr.review("alice");
  expect(await applies(pr)).toEqual([verified]);
  await afterChores(2 * dayMs);
  expect(await look(pr)).toMatchObject({ kinds: ["plan", "refusal", "notice", "apply"] });
  expect(world.cloud.uploads() - uploads).toBe(1);
  const said = (await pr.statusHistory()).map(({ description }) => description);
  expect(said).toContain("An apply by bob is starting");
});

test("with every gate met it applies at once", async () => {
  const pr = await (await infra("at-once")).planned();
  await pr.comment("alice", "/approve");
  expect(await answer(pr, "apply", "/apply --when-ready")).toContain("Applied and verified");
});

test.for([
  { name: "plan", act: ({ pr }) => pr.push(adding("a", "two")), why: "the plan for `net` has changed, to" },
  { name: "base", act: ({ repo }) => repo.push(adding("b")), why: "the plan for `net` has changed, to" },
  { name: "diff", act: ({ pr }) => pr.push({ "README.md": "More.\n" }), why: "a push has changed the diff" },
  {
    name: "undone",
    act: ({ pr }) => pr.push({ "README.md": "More.\n" }).then(() => pr.push({ "README.md": null })),
    why: "a push has changed the diff",
  },
  { name: "week", act: () => afterChores(7 * dayMs), why: "7 days have passed" },
  { name: "close", act: ({ pr }) => pr.close().then(world.settled).then(pr.reopen), why: "this PR was closed" },
  { name: "waiver", act: ({ pr }) => pr.comment("alice", "/waive net by hand"), why: "`net` was waived" },
  { name: "cancel", act: ({ pr }) => pr.comment("alice", "/cancel"), why: "waits no more, and applied nothing." },
])("a wait ends with one notice: $name", async ({ name, act, why }) => {
  const { repo, pr } = await waiting(`ends-${name}`);
  await act({ repo, pr });
  const { notices, applyStatus } = await look(pr);
  expect(notices.filter((text) => text.includes("waits no more"))).toEqual([expect.stringContaining(why)]);
  expect(applyStatus).not.toContain("An apply by");
  await pr.comment("alice", "/approve");
  expect(await applies(pr)).toEqual([]);
});

test.for(["rebase", "merge"])("a %s that changes nothing keeps it", async (step) => {
  const { repo, pr } = await waiting(`kept-${step}`);
  await repo.push({ "README.md": "News.\n" });
  await pr[step]();
  await world.settled();
  await pr.comment("alice", "/approve");
  expect(await applies(pr)).toEqual([verified]);
});

test("it is for the plan and the diff that stood when it was typed, however late its webhook", async () => {
  const repo = await infra("late");
  for (const [files, says] of [
    [adding("a", "two"), "This was asked before the plan for `net` was posted."],
    [{ "README.md": "More.\n" }, "no longer stands, because a push has changed the diff."],
  ]) {
    const pr = await repo.planned(adding("a"));
    const release = world.github.holdWebhooks("acme/late issue_comment.created", { times: 1 });
    await pr.comment("bob", "/apply --when-ready");
    await pr.push(files);
    await world.settled();
    await pr.comment("alice", "/approve");
    await release();
    expect((await pr.next("refusal")).body).toContain(says);
    expect(await applies(pr)).toEqual([]);
  }
});

test("nor is it for a later plan that has failed since, and comes back", async () => {
  const repo = await infra("returns");
  const pr = await repo.planned(adding("a"));
  const release = world.github.holdWebhooks("acme/returns issue_comment.created", { times: 1 });
  await pr.comment("bob", "/apply --when-ready");
  await repo.push(adding("b")).then(world.settled);
  await pr.comment("alice", "/approve");
  await repo.push({ "net/c.tf": 'output "c" {\n  value = var.absent\n}\n' }).then(world.settled);
  world.github.holdWebhooks("acme/returns push");
  await repo.push({ "net/c.tf": null });
  await release();
  expect(await applies(pr)).toEqual([]);
  expect((await pr.next("refusal")).body).toContain("This was asked before the plan for `net` was posted.");
});

test("an asker who has lost their rights is refused when it would run", async () => {
  const repo = await infra("rights");
  await repo.addCollaborator("carol");
  const pr = await repo.planned();
  await answer(pr, "notice", "/apply --when-ready", "carol");
  await repo.removeCollaborator("carol");
  await pr.comment("alice", "/approve");
  expect((await pr.next("refusal")).body).toContain("`carol` is not trusted to run commands here");
  expect(await look(pr)).toMatchObject({ applyStatus: "pending: Ready: comment /apply" });
});

test.for([
  { name: "hold", act: "/hold", kinds: ["plan", "notice", "apply"] },
  { name: "cancel", act: "/cancel", kinds: ["plan", "notice", "notice", "notice"] },
])("a $name that comes just as it starts is heeded", async ({ name, act, kinds }) => {
  const { pr } = await waiting(`just-${name}`);
  await pr.comment("alice", "/approve");
  await world.workUntil((line) => line.includes("setStatus"));
  await pr.comment("alice", act);
  expect(await applies(pr)).toEqual([]);
  await pr.comment("alice", "/unhold");
  expect((await look(pr)).kinds).toEqual(kinds);
});

test("a dependency clears it, and so does a companion of which no webhook tells", async () => {
  const jobs = await infra("jobs");
  const [before, after] = [
    await jobs.open({ by: "bob", files: { a: "" } }),
    await jobs.open({ by: "bob", files: { b: "" } }),
  ];
  const { pr } = await waiting("linked", { body: `Depends-On: ${before.ref}\nCompanion PR: ${after.ref}` });
  await pr.comment("alice", "/approve");
  await before.merge();
  expect((await look(pr)).applyStatus).toContain(`is waiting: Companion ${after.ref} is not approved.`);

  world.github.holdWebhooks("acme/jobs");
  await after.review("alice");
  expect(await applies(pr)).toEqual([]);
  await afterChores(60_000);
  expect(await applies(pr)).toEqual([verified]);
});

test("looks grow rarer as a wait goes on, and end with it", async () => {
  const { pr } = await waiting("rarer");
  async function isLookedAt(ms: number) {
    const from = world.calls.length;
    await afterChores(ms).then(world.settled);
    return world.calls.slice(from).includes(`acme/rarer pull ${pr.number}`);
  }
  const looks = [await isLookedAt(60_000), await isLookedAt(dayMs), await isLookedAt(60_000)];
  expect([...looks, await isLookedAt(15 * 60_000)]).toEqual([true, true, false, true]);
  await answer(pr, "notice", "/cancel");
  expect(await isLookedAt(dayMs)).toBe(false);
});

test("many waits share the looks, and the newest keeps its own", async () => {
  const repo = await infra("many");
  const pulls = [];
  for (const name of "abc") {
    pulls.push(await repo.planned(adding(name)));
    await answer(pulls.at(-1), "notice", "/apply --when-ready");
  }
  const looks = [];
  for (const minutes of [1, 2.1, 3.1]) {
    const from = world.calls.length;
    await afterChores(minutes * 60_000).then(world.settled);
    const calls = world.calls.slice(from);
    looks.push(pulls.map(({ number }) => number).filter((number) => calls.includes(`acme/many pull ${number}`)));
  }
  expect(looks).toEqual([[3], [2, 3], [1, 2, 3]]);
  for (const pr of pulls) await pr.close();
});

test("it outwaits another PR's lock, but not for a plan that was made under it", async () => {
  const repo = await infra("locked");
  const [first, second] = [await repo.planned(adding("a")), await repo.planned(adding("b"))];
  await second.comment("alice", "/approve");
  await approveAndApply(first);
  expect(await answer(second, "notice", "/apply --when-ready")).toContain("The root lock on `net` is held by");

  const third = await repo.planned(adding("c"));
  expect((await look(third)).plan).not.toContain("--when-ready");
  expect(await answer(third, "refusal", "/apply")).not.toContain("--when-ready");
  expect(await answer(third, "refusal", "/apply --when-ready")).toContain("so it cannot be waited for");

  await first.merge();
  expect(await applies(second)).toEqual([verified]);
});

test("two that wait for one lock take turns", async () => {
  const repo = await infra("turns");
  const [first, ...others] = [
    await repo.planned(adding("a")),
    await repo.planned(adding("b")),
    await repo.planned(adding("c")),
  ];
  for (const pr of others) await pr.comment("alice", "/approve");
  await approveAndApply(first);
  for (const pr of others) await answer(pr, "notice", "/apply --when-ready");
  await first.merge();
  const counts = [(await applies(others[0])).length, (await applies(others[1])).length];
  expect(counts.toSorted((a, b) => a - b)).toEqual([0, 1]);
  await others[counts.indexOf(1)].merge();
  expect(await applies(others[counts.indexOf(0)])).toEqual([verified]);
});

test("a stale plan is made again first, and is not applied if it differs, though the approval would cover that", async () => {
  const repo = await infra("stale", { ...config("approval: { follow_ups: true }\n"), ...adding("a", "old") });
  await repo.applyByHand("net");
  const pr = await repo.planned(adding("a"));
  await answer(pr, "notice", "/apply --when-ready");
  world.cloud.moveState("stale", "net", { a: "hand" });
  world.wait(dayMs);
  await pr.comment("alice", "/approve follow-ups");
  expect((await pr.next("refusal")).body).toContain("no longer stands, because the plan for `net` has changed");
  expect(await applies(pr)).toEqual([]);
});

test.for([
  { name: "local state", files: { ...config("roots: [{dir: own}]\n"), "own/a.tf": dataResources({ a: "one" }) } },
  { name: "a broken config", files: { ...adding("a"), ...config("autoplan: maybe\n") } },
  { name: "a link to itself", files: adding("a"), body: "Depends-On: #1" },
])("$name is not waited for, nor is that offered", async ({ name, files, body }) => {
  const repo = await infra(name.replaceAll(" ", "-"));
  const pr = await repo.open({ by: "bob", files, body });
  await answer(pr, "refusal", "/apply");
  expect(JSON.stringify((await look(pr)).ours)).not.toContain("--when-ready");
  expect(await answer(pr, "refusal", "/apply --when-ready")).toContain("Nothing was applied, and nothing waits.");
});

test("a second one takes the place of the first, and a plain apply ends it", async () => {
  const { pr } = await waiting("twice");
  expect(await answer(pr, "notice", "/apply --when-ready", "alice")).toContain(
    "It takes the place of `/apply --when-ready` by `bob`.",
  );
  await pr.comment("alice", "/approve\n/apply");
  expect(await applies(pr)).toHaveLength(1);
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");
});

test("each root can wait by itself, and one command waits for all of its roots", async () => {
  const repo = await infra("roots", { "app/OWNERS": "approvers: [carol]\noptions: {no_parent_owners: true}\n" });
  await repo.push({ ...repo.root({}, "app"), ...config("roots: [{dir: app, after: [net]}]\n") });
  const both = (value) => ({ ...repo.root({ vpc: value }), ...repo.root({ site: value }, "app") });
  const pr = await repo.planned(both("one"));
  await answer(pr, "notice", "/apply --when-ready");
  await pr.comment("alice", "/approve");
  expect(await applies(pr)).toEqual([]);
  await pr.comment("carol", "/approve");
  expect(await applies(pr)).toEqual([expect.stringContaining("Applied and verified 2 roots")]);

  await pr.push(both("two"));
  expect(await answer(pr, "notice", "/apply app --when-ready")).toContain("`app` goes after `net`");
  expect(await answer(pr, "notice", "/apply net --when-ready")).not.toContain("takes the place");
  await pr.comment("carol", "/approve");
  await pr.comment("alice", "/approve");
  expect(await applies(pr)).toHaveLength(3);
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");
});

test.each(["when-ready", "drain"])("an option without its dashes is pointed out: %s", async (word) => {
  const pr = await (await infra(`dashless-${word}`)).planned();
  expect(await answer(pr, "refusal", `/apply ${word}`)).toContain(`If you meant the option, write \`--${word}\`.`);
});
