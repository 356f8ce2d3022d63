import { expect, test } from "vitest";
import { heldLocks } from "../../src/adapters/store/locks.ts";
import { readRecord } from "../../src/adapters/store/pulls.ts";
import { listRuns } from "../../src/adapters/store/runs.ts";
import { runPage } from "../../src/server/run-page/page.ts";
import { checkForDrift } from "../support/drifted.ts";
import { dataResources, dataRoot, owners, running } from "../support/hcl.ts";
import { operatorOf } from "../support/operator.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const config = (repair: boolean) => ({ ".github/leadline.yml": `drift: { schedule: "0 6 * * *", repair: ${repair} }` });

/** `net` is to have `vpc = "code"`, and someone has made it `"hand"`. */
async function drifted(name: string, files = {}) {
  const repo = await infra(name, { ...config(true), ...dataRoot("net", { vpc: "code" }, { bucket: name }), ...files });
  await repo.applyByHand("net");
  world.cloud.moveState(name, "net", { vpc: "hand" });
  await checkForDrift(world, repo);
  const [issue] = repo.issues();
  const locks = async () =>
    (await heldLocks(world.server.store.db))
      .filter(({ holder }) => holder.repo === repo.name)
      .map(({ state }) => state);
  return { repo, issue, locks, inputs: () => world.cloud.inputs(name, "net") };
}

test("a drift issue is planned, approved and applied in place, and then closes", async () => {
  const { repo, issue, locks, inputs } = await drifted("in-place");
  const tip = await repo.push({ "README.md": "News.\n" });
  expect(issue.held.body).toContain("comment `/plan` here");
  expect(await answer(issue, "refusal", "/apply")).toContain("No plan for `net` has been asked for. Comment `/plan`.");
  expect(await answer(issue, "refusal", "/plan", "mallory")).toContain("is not trusted");

  const plan = await answer(issue, "plan", "/plan");
  expect(plan).toContain("0 to add, 1 to change");
  expect(plan).toContain(`of \`${tip.slice(0, 7)}\``);
  expect(await answer(issue, "refusal", "/apply")).toContain("Needs `/approve` from `alice`");
  await issue.comment("alice", "/approve");
  const report = await answer(issue, "apply", "/apply");
  expect(report).toContain("Applied and verified `net`");
  expect(report).toContain("This issue closes once a last check finds no drift.");

  expect(inputs()).toEqual({ vpc: "code" });
  expect(issue.held.state).toBe("closed");
  expect(await locks()).toEqual([]);
  expect(repo.allStatuses()).toEqual([]);
  expect((await look(issue)).notices).toEqual([]);
  expect(await answer(issue, "refusal", "/apply")).toContain("This issue is closed.");
  expect((await look(await repo.planned({ "net/b.tf": dataResources({ b: 1 }) }))).plan).not.toMatch(/never merged|🔒/);
});

test("whoever gives /plan cannot approve, and another's /plan leaves no earlier approval", async () => {
  const { issue, inputs } = await drifted("authors", owners("alice", "carol"));
  await answer(issue, "plan", "/plan", "alice");
  expect(await answer(issue, "notice", "/approve", "alice")).toContain("they asked for the plan");
  expect(await answer(issue, "notice", "/approve", "bob")).toContain("not an approver of this root");
  await answer(issue, "refusal", "/apply");

  await answer(issue, "plan", "/plan", "bob");
  expect(await answer(issue, "refusal", "/apply")).toContain("`bob` has asked for the plan since");
  await issue.comment("carol", "/approve");
  await answer(issue, "plan", "/plan", "carol");
  await answer(issue, "refusal", "/apply");
  expect(inputs()).toEqual({ vpc: "hand" });

  await issue.comment("alice", "/approve");
  await answer(issue, "plan", "/plan", "carol");
  await answer(issue, "refusal", "/plan", "mallory");
  expect(await answer(issue, "apply", "/apply")).toContain("approved by `alice`");
});

test("an apply can wait for its approval there, and neither follow-ups nor automerge reach an issue", async () => {
  const settings = "drift: { repair: true }\napproval: { follow_ups: true }\nautomerge: squash";
  const { issue, inputs } = await drifted("waiting", { ".github/leadline.yml": settings });
  await answer(issue, "plan", "/plan");
  await answer(issue, "notice", "/apply --when-ready");
  const notice = await answer(issue, "notice", "/approve follow-ups", "alice");
  expect(notice).toContain("an issue has no follow-ups");
  expect(notice).not.toContain("config");
  expect(inputs()).toEqual({ vpc: "hand" });
  await issue.comment("alice", "/approve");
  await world.settled();
  expect([inputs(), issue.held.state]).toEqual([{ vpc: "code" }, "closed"]);
});

test("only the root's own owners approve, and a hold holds", async () => {
  const { issue } = await drifted("own", { "net/OWNERS": "options: { no_parent_owners: true }\napprovers: [nina]\n" });
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  expect(await answer(issue, "refusal", "/apply")).toContain("Needs `/approve` from `nina`");
  await issue.comment("nina", "/approve");
  await issue.comment("dave", "/hold");
  expect(await answer(issue, "refusal", "/apply")).toContain("This issue is on `/hold` by `dave`");
  await issue.comment("nina", "/unhold");
  await answer(issue, "apply", "/apply");
});

test.each([
  { name: "elsewhere", files: { "README.md": "News.\n" }, kind: "apply", inputs: { vpc: "code" } },
  { name: "in-a-comment", files: { "net/note.tf": "# A note.\n" }, kind: "apply", inputs: { vpc: "code" } },
  { name: "in-the-root", files: { "net/b.tf": dataResources({ b: 1 }) }, kind: "refusal", inputs: { vpc: "hand" } },
])("when the default branch moves $name, unheard, the approval holds only for the same plan", async (row) => {
  const { repo, issue, inputs } = await drifted(`moved-${row.name}`);
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  await world.settled();
  world.github.holdWebhooks(`${repo.name} push`);
  await repo.push(row.files);
  await answer(issue, row.kind, "/apply");
  expect(inputs()).toEqual(row.inputs);
});

test("a PR's root lock bars the repair, and the issue closes when that PR has mended the root and merged", async () => {
  const { repo, issue } = await drifted("held");
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  const pr = await repo.planned({ "net/b.tf": dataResources({ b: 1 }) });
  await approveAndApply(pr);
  expect(await answer(issue, "refusal", "/apply")).toContain(`The root lock on \`net\` is held by ${pr.ref}.`);
  expect(issue.held.state).toBe("open");

  const release = world.github.holdWebhooks(`${repo.name} pull_request.closed`);
  await pr.merge();
  await world.settled();
  await release();
  await world.settled();
  expect(issue.held.state).toBe("closed");
});

test("under the lock of a PR that changed the same resource, the repair's plan is not shown as empty", async () => {
  const { repo, issue } = await drifted("same-resource");
  await approveAndApply(await repo.planned(repo.root({ vpc: "theirs" })));
  const plan = await answer(issue, "plan", "/plan");
  expect(plan).toContain("This plan may undo the work of");
  expect(plan).not.toContain("changes nothing");
});

test("the checklist is ticked in the issue's text, of which nothing else counts", async () => {
  const settings = "drift: { repair: true }\nchecklist: [Told the on-call]";
  const { issue, inputs } = await drifted("checklist", { ".github/leadline.yml": settings });
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  expect(await answer(issue, "refusal", "/apply")).toContain("Tick each in the issue description");
  issue.held.body += "\n\n- [x] Told the on-call\n\nDepends-On: #99";
  await answer(issue, "apply", "/apply");
  expect(inputs()).toEqual({ vpc: "code" });
});

test("steps are told the default branch's commit, and one that fails blocks", async () => {
  const steps = [
    { name: "head", run: "echo $HEAD_COMMIT" },
    { name: "lint", run: "! grep code main.tf" },
  ];
  const { repo, issue } = await drifted("steps");
  const tip = await repo.push({ ".github/leadline.yml": JSON.stringify({ drift: { repair: true }, steps }) });
  expect(await answer(issue, "plan", "/plan")).toContain(tip);
  await issue.comment("alice", "/approve");
  expect(await answer(issue, "refusal", "/apply")).toContain("The step `lint` failed.");
});

test("nothing there suggests a waiver, which an issue refuses", async () => {
  const { repo, issue } = await drifted("no-waiver");
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  const undo = () => world.cloud.moveState("no-waiver", "net", { vpc: "hand" });
  const arm = () => void world.interceptCalls("runner plan", undo, { times: 1 });
  world.interceptCalls("runner watchApply", arm, { times: 1 });
  expect(await answer(issue, "apply", "/apply")).toContain("to accept them, close this issue");
  expect((await look(issue)).plan).toContain("to accept them, close this issue");
  await answer(issue, "verify", "/verify");
  await answer(issue, "refusal", "/cancel net");
  await answer(issue, "refusal", "/unlock --state");
  await repo.push({ "net/broken.tf": "locals { x = var.missing }" });
  expect(await answer(issue, "refusal", "/apply")).toContain("Do what its error says, or close this issue");
  expect((await issue.comments()).map(({ body }) => body).join()).not.toMatch(/\/waive|[Tt]his PR/);

  const { db } = world.server.store;
  const runs = await listRuns(db, { repo: repo.name, number: 1, limit: 50 });
  const record = await readRecord(db, runs[0].ref);
  const pages = runs.map((run) => runPage({ run, record, github: "", nowMs: 0 }, new URLSearchParams()).body).join();
  expect(pages).toMatch(/Verification for.*planned again since/s);
  expect(pages).not.toMatch(/\/waive|[Tt]his PR|pull request/);
});

test("once checks are off, an issue that a person has closed is not opened anew", async () => {
  const { repo, issue } = await drifted("closed-off");
  issue.held.state = "closed";
  await repo.push({ ".github/leadline.yml": null });
  await world.settled();
  expect(repo.issues()).toHaveLength(1);
});

test("a sole owner who gives /plan is told how the repair can still be approved", async () => {
  const { issue } = await drifted("sole");
  expect(await answer(issue, "plan", "/plan", "alice")).toContain("If someone else comments `/plan`");
  expect(await answer(issue, "plan", "/plan", "bob")).not.toContain("If someone else");
  await approveAndApply(issue);
});

test("a repair whose server is lost is reported, never repeated, and holds PRs up only until then", async () => {
  const { repo, issue, locks } = await drifted("lost");
  const pr = await repo.planned({ "net/b.tf": dataResources({ b: 1 }) });
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  const uploads = world.cloud.uploads();
  world.loseServerInApply();
  await issue.comment("bob", "/apply");
  await world.server.work();
  await pr.comment("bob", "/plan");
  await world.server.work();
  expect((await pr.comments()).at(-1).body).toContain("It is repairing drift, and the lock ends with its verification");

  await operatorOf(world).giveUp();
  expect((await issue.next("apply")).body).toContain("Outcome unknown");
  expect([world.cloud.uploads() - uploads, await locks()]).toEqual([1, []]);
  expect((await look(pr)).plan).not.toContain("🔒");
  await world.server.moveTo("first");
});

test("a repair makes the plans of open PRs stale", async () => {
  const { repo, issue } = await drifted("others");
  const pr = await repo.planned({ "net/b.tf": dataResources({ b: 1 }) });
  expect((await look(pr)).plan).toContain("1 to add, 1 to change");
  await answer(issue, "plan", "/plan");
  await approveAndApply(issue);
  expect((await look(pr)).plan).toContain("1 to add, 0 to change");
});

test("a failed repair ends its lock and leaves the issue open", async () => {
  const { repo, issue, locks } = await drifted("failed");
  await repo.push({ "net/broken.tf": running("broken", "exit 1") });
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  expect(await answer(issue, "apply", "/apply")).toContain("❌");
  expect([issue.held.state, await locks()]).toEqual(["open", []]);

  await repo.push({ "net/broken.tf": null });
  expect((await look(issue)).plan).toContain("1 to destroy");
  await answer(issue, "refusal", "/apply");
  await approveAndApply(issue);
  expect(issue.held.state).toBe("closed");
});

test("a state that a repair could not save keeps the root locked until the operator has recovered it", async () => {
  const { issue, locks } = await drifted("unsaved");
  world.expectErrors(/tofu state push/);
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  world.cloud.breakNextUpload("refused");
  expect(await answer(issue, "apply", "/apply")).toContain("Do not apply again yet");
  expect(await locks()).toEqual(["unsaved"]);

  await operatorOf(world).recover();
  await world.settled();
  expect(await locks()).toEqual([]);
  await answer(issue, "plan", "/plan");
  expect(issue.held.state).toBe("closed");
});

test.each([
  { name: "closed", end: (_, issue) => (issue.held.state = "closed") },
  { name: "switched-off", end: (repo) => repo.push(config(false)) },
])("$name while its apply prepares, a repair applies nothing", async ({ name, end }) => {
  const { repo, issue, inputs, locks } = await drifted(name);
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  await world.settled();
  world.wait(11 * 60_000);
  world.interceptCalls("runner plan", () => end(repo, issue), { times: 1 });
  await answer(issue, "refusal", "/apply");
  expect([inputs(), await locks()]).toEqual([{ vpc: "hand" }, []]);
});

test("closed while tofu runs, a repair is still reported, and ends its lock", async () => {
  const { issue, locks } = await drifted("closed-late");
  await answer(issue, "plan", "/plan");
  world.interceptCalls("runner watchApply", () => (issue.held.state = "closed"), { times: 1 });
  await approveAndApply(issue);
  expect([await locks(), (await look(issue)).notices]).toEqual([[], []]);
});

test("every webhook may come twice", async () => {
  const { repo, issue, inputs } = await drifted("doubled");
  world.github.interceptWebhooks(`${repo.name} `, (_, post) => post().then(post));
  await answer(issue, "plan", "/plan");
  await approveAndApply(issue);
  const outsider = await repo.open({ by: "mallory", fork: true, files: repo.root({ vpc: "one" }) });
  await world.settled();
  await outsider.merge();
  expect([inputs(), (await look(outsider)).kinds]).toEqual([{ vpc: "code" }, ["notice", "notice"]]);
  expect((await look(issue)).kinds).toEqual(["plan", "apply"]);
});

test("without drift.repair, an issue says how else to do it, and plans nothing", async () => {
  const { issue } = await drifted("off", config(false));
  world.calls.length = 0;
  await issue.comment("alice", "/approve");
  for (const command of ["/plan", "/apply"]) {
    expect(await answer(issue, "refusal", command)).toContain("Comment `/plan net` on a PR instead, or set");
  }
  expect(world.calls.filter((line) => line.startsWith("runner"))).toEqual([]);
  expect((await look(issue)).kinds).toEqual(["refusal", "refusal"]);
});

test("only an issue that leadline stored counts, and only for its own root, whatever its text says", async () => {
  const { repo, issue } = await drifted("forged", dataRoot("dns", {}, { bucket: "forged" }));
  const copies = ["bob", "leadline[bot]"].map((by) => repo.openIssue(by, { title: "Drift", body: issue.held.body }));
  for (const copy of copies) await copy.comment("bob", "/plan");
  await world.settled();
  for (const copy of copies) expect(await copy.comments()).toMatchObject([{ by: "bob", reactions: [] }]);

  issue.held.body = "Depends-On: #99\n- [ ] A task";
  expect(await answer(issue, "refusal", "/plan dns")).toContain("This issue repairs only `net`.");
  expect(await answer(issue, "refusal", "/waive net by hand", "alice")).toContain("nothing to waive");
  await answer(issue, "plan", "/plan");
  await approveAndApply(issue);
  expect(issue.held.state).toBe("closed");
});

test("an issue from before they were stored is taken up by the next check", async () => {
  const { issue: model } = await drifted("model");
  const repo = await infra("older", { ...config(true), ...dataRoot("net", { vpc: "code" }, { bucket: "older" }) });
  const old = repo.openIssue("leadline[bot]", { title: "Drift in net", body: model.held.body });
  await checkForDrift(world, repo);
  expect(repo.issues()).toHaveLength(1);
  await answer(old, "plan", "/plan");
});

test.each([
  { name: "pushed", fix: (repo) => repo.push(repo.root({ vpc: "hand" })) },
  { name: "merged", fix: async (repo) => (await repo.planned(repo.root({ vpc: "hand" }))).merge() },
  { name: "removed", fix: (repo) => repo.push({ "net/backend.tf": null, "net/main.tf": null }) },
  { name: "unscheduled", fix: (repo) => repo.push({ ...repo.root({ vpc: "hand" }), ".github/leadline.yml": null }) },
])("an issue closes as soon as its fix is on the default branch: $name", async ({ name, fix }) => {
  const { repo, issue } = await drifted(`fix-${name}`, config(false));
  world.calls.length = 0;
  await repo.push({ "README.md": "News.\n" });
  await world.settled();
  expect(world.calls).not.toContain("runner plan");
  await fix(repo);
  await world.settled();
  expect(issue.held.state).toBe("closed");
});

test.each([
  {
    name: "abandoned",
    cause: async (repo) => {
      const pr = await repo.planned();
      await approveAndApply(pr);
      await pr.close();
    },
    says: "**1 change undoes #1,** which was applied but never merged",
  },
  {
    name: "unapplied",
    cause: async (repo) => (await repo.planned()).merge(),
    says: "**1 change is left from #1,** which merged unapplied",
  },
  {
    name: "unplanned",
    cause: async (repo) => (await repo.open({ by: "mallory", fork: true, files: repo.root({ vpc: "one" }) })).merge(),
    says: "**This was found when #1 merged unapplied.**",
  },
])("an issue names the PR behind it, also at the next check: $name", async ({ name, cause, says }) => {
  const repo = await infra(`cause-${name}`, { ".github/leadline.yml": "drift: { repair: true }" });
  await cause(repo);
  await world.settled();
  const [{ held }] = repo.issues();
  expect(held.body).toContain(says);
  await checkForDrift(world, repo);
  expect(held.body).toContain(says);
  expect(held.body.replace(says, "")).not.toMatch(/merged/);
});

test("a command is heard though it is the first word since the repository was renamed", async () => {
  const { repo, issue } = await drifted("renamed");
  await repo.rename("acme/renamed-since");
  expect(await answer(issue, "plan", "/plan")).toContain("1 to change");
});
