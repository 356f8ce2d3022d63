import { expect, test } from "vitest";
import { barToAutomerge } from "../../src/core/record/automerge.ts";
import { dataResources } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const adding = (name: string, value = "one") => ({ [`net/${name}.tf`]: dataResources({ [name]: value }) });
const permissions = ["contents: write", "merge_queues: write"];

async function merging(name: string, settings = {}, files = { ".github/leadline.yml": "automerge: squash\n" }) {
  const repo = await infra(name, files);
  await repo.setMerging({ permissions, required: ["leadline/apply"], ...settings });
  const calls = () => world.calls.filter((line) => line.startsWith(`${repo.name} merge `)).length;
  return { ...repo, calls };
}

/** An applied PR, and what lets the check that it waits for pass. */
async function awaitingCheck(name: string) {
  const repo = await merging(name, { required: ["leadline/apply", "ci"] });
  const pr = await repo.planned(adding("a"));
  await approveAndApply(pr);
  return { repo, pr, pass: async () => repo.passCheck(await pr.head(), "ci").then(afterChores) };
}

async function afterChores() {
  await world.settled();
  world.wait(15 * 60_000);
  await world.server.lookAtWaitingPulls();
}

async function stateOf(pr) {
  await world.settled();
  return pr.state();
}

test("it merges once its own statuses have arrived, which ends the lock", async () => {
  const steps = 'steps: [{ name: lint, run: "! grep ugly main.tf" }]';
  const repo = await merging("merges", {}, { ".github/leadline.yml": `automerge: rebase\n${steps}\n` });
  const pr = await repo.planned(adding("a"));
  await pr.comment("alice", "/approve");
  await world.settled();
  world.github.fail("acme/merges setStatus", 502, { times: 3 });
  expect(await answer(pr, "apply", "/apply")).toContain("`automerge` merges this PR next");
  expect([await stateOf(pr), repo.calls()]).toEqual(["merged", 1]);
  expect((await look(pr)).kinds).toEqual(["plan", "apply"]);
  await approveAndApply(await repo.planned(adding("b")));
});

test("a required check that passes later is noticed, and the wait is told once", async () => {
  const { pr, pass } = await awaitingCheck("check");
  await afterChores();
  expect((await look(pr)).notices).toEqual([
    expect.stringMatching(/as soon as GitHub allows it.*Required status check/),
  ]);
  expect(await answer(pr, "notice", "/cancel")).toBe("`automerge` goes on: comment `/hold` to stop it.");
  await pass();
  expect(await stateOf(pr)).toBe("merged");
});

test.for([
  { name: "hold", act: (pr) => pr.comment("carol", "/hold"), undo: (pr) => pr.comment("bob", "/unhold") },
  { name: "withdrawal", act: (pr) => pr.comment("alice", "/approve cancel"), undo: (pr) => pr.review("alice") },
  { name: "objection", act: (pr) => pr.review("alice", "REQUEST_CHANGES"), undo: (pr) => pr.review("alice") },
  { name: "unlock", act: (pr) => pr.comment("bob", "/unlock"), undo: (pr) => pr.comment("bob", "/apply") },
  { name: "rebase", act: (pr) => pr.push({}), undo: (pr) => pr.comment("bob", "/verify") },
])("every gate is judged again: $name", async ({ name, act, undo }) => {
  const { pr, pass } = await awaitingCheck(name);
  await act(pr);
  await pass();
  expect(await stateOf(pr)).toBe("open");
  await undo(pr);
  expect(await stateOf(pr)).toBe("merged");
});

test("a hold whose webhook is lost stops it just before the call, and a push in that moment fails the call", async () => {
  const held = await awaitingCheck("just-held");
  await held.pass();
  let reads = 0;
  await world.workUntil((line) => line === "acme/just-held pull 1" && ++reads === 2);
  world.github.holdWebhooks("acme/just-held");
  await held.pr.comment("carol", "/hold");
  expect(await stateOf(held.pr)).toBe("open");

  const { pr, repo } = await awaitingCheck("just-pushed");
  await repo.setMerging({ required: [] });
  await afterChores();
  world.interceptCalls("acme/just-pushed merge", () => pr.push({ "README.md": "Unseen.\n" }), { times: 1 });
  expect(await stateOf(pr)).toBe("open");
  expect((await look(pr)).plan).toContain("this is not the commit that was verified");
  await answer(pr, "verify", "/verify");
  expect(await stateOf(pr)).toBe("open");
  expect((await look(pr)).plan).toMatch(/a push has changed the diff[^]*merges it as soon as that is settled/);
});

test("it never merges without an apply, or after a waiver", async () => {
  const repo = await merging("never");
  await repo.push(repo.root({}, "app"));
  const idle = [
    await repo.open({ by: "bob", files: { "README.md": "" } }),
    await repo.planned({ "net/a.tf": "# A.\n" }),
  ];
  for (const pr of idle) await pr.comment("alice", "/approve");
  const waived = await repo.planned({ ...adding("b"), ...repo.root({ site: "one" }, "app") });
  await waived.comment("alice", "/waive app by hand");
  await approveAndApply(waived);
  await afterChores();
  for (const pr of [...idle, waived]) expect((await look(pr)).applyStatus).toMatch(/^success/);
  expect((await look(waived)).plan).toContain("`automerge` leaves it alone, because there was a waiver of `app`");
  expect(repo.calls()).toBe(0);
});

test("a warning in any root's verification is left for a person to read", () => {
  const entry = (name, outcome) => ({ root: { name }, waivers: [], applied: { head: "abc", outcome } });
  const bar = (outcome) => barToAutomerge({ head: "abc", roots: [entry("net", "verified"), entry("app", outcome)] });
  expect(bar("verified")).toBeUndefined();
  expect(bar("warnings")?.markdown).toBe("`app` was applied with warnings");
});

test("a follow-up is never merged, be it applied or pushed afterwards, and an approval that allows one is enough", async () => {
  const files = { ".github/leadline.yml": "automerge: merge\napproval: { follow_ups: true }\n" };
  const tweak = (pr) => pr.push(adding("a", "two")).then(world.settled);
  const annotate = (pr) => pr.push({ "net/a.tf": `# Why.\n${dataResources({ a: "one" })}` });
  const none = async () => undefined;
  for (const { name, before = none, after = none, state } of [
    { name: "unused", state: "merged" },
    { name: "applied", before: tweak, after: (pr) => pr.comment("alice", "/approve"), state: "open" },
    { name: "pushed", after: (pr) => annotate(pr).then(() => answer(pr, "verify", "/verify")), state: "open" },
  ]) {
    const repo = await merging(`follow-up-${name}`, { required: ["ci"] }, files);
    const pr = await repo.planned(adding("a"));
    await pr.comment("alice", "/approve follow-ups");
    await before(pr);
    expect(await answer(pr, "apply", "/apply")).toContain("Applied and verified");
    await after(pr);
    await repo.passCheck(await pr.head(), "ci").then(afterChores);
    expect(await stateOf(pr), name).toBe(state);
  }
});

test("a push to a root that has nothing to apply needs a new approval, though the apply did not", async () => {
  const repo = await merging("unseen");
  await repo.push(repo.root({}, "app"));
  const pr = await repo.planned(adding("a"));
  await pr.comment("alice", "/approve");
  await pr.push({ "app/later.tf": "# Nobody has read this.\n" });
  expect(await answer(pr, "apply", "/apply")).toContain("Applied and verified");
  expect(await stateOf(pr)).toBe("open");
  expect((await look(pr)).plan).toContain("a push has changed the diff since, in `app/later.tf`");
  await pr.comment("alice", "/approve");
  expect(await stateOf(pr)).toBe("merged");
});

test.for([
  { name: "off", files: {} },
  { name: "atlantis", files: { "atlantis.yaml": "version: 3\nautomerge: true\nprojects: [{dir: net}]\n" } },
])("only the default branch's own key turns it on: $name", async ({ name, files }) => {
  const repo = await merging(name, {}, files);
  const pr = await repo.planned({ ...adding("a"), ".github/leadline.yml": "automerge: merge\n" });
  await approveAndApply(pr);
  expect([await stateOf(pr), repo.calls()]).toEqual(["open", 0]);
});

test("without the permission it says so once, and merges when that is given", async () => {
  const repo = await merging("forbidden", { permissions: [] });
  const pr = await repo.planned();
  await approveAndApply(pr);
  await afterChores();
  expect((await look(pr)).notices).toEqual([expect.stringContaining("needs the permission `contents: write`")]);
  await repo.setMerging({ permissions });
  await afterChores();
  expect(await stateOf(pr)).toBe("merged");
});

test("it joins a merge queue once, and stays out when it is taken out", async () => {
  const repo = await merging("queue", { hasQueue: true });
  const pr = await repo.planned();
  await approveAndApply(pr);
  expect((await look(pr)).plan).toContain("`automerge` has put it in the merge queue");
  await pr.dequeue();
  await pr.label("admin", "later");
  await afterChores();
  expect([await stateOf(pr), repo.calls()]).toEqual(["open", 1]);
});
