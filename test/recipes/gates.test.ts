import { expect, test } from "vitest";
import { dataRoot } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

const config = (yaml: string) => ({ ".github/leadline.yml": yaml });

test("a refusal lists every unmet gate, and each leaves the list once it is met", async () => {
  const repo = await infra("gates", {
    OWNERS: "approvers: [alice, carol]\nreviewers: [bob]\n",
    ...config("checklist: [Backup taken]"),
  });
  await repo.addCollaborator("carol");
  const pr = await repo.planned(undefined, { draft: true, body: "- [ ] Backup taken" });
  await pr.comment("mallory", "/hold");
  await pr.label("admin", "do-not-merge/hold");
  const objection = await pr.review("carol", "REQUEST_CHANGES", "No.");

  const gates = [
    { says: "Needs `/approve` from one of `alice`, `carol` (`OWNERS`)", meet: () => pr.comment("alice", "/approve") },
    { says: "Changes are requested by `carol`", meet: () => pr.dismiss(objection) },
    { says: "This PR is a draft", meet: () => pr.edit({ draft: false }) },
    { says: "on `/hold` by `mallory`", meet: () => pr.comment("bob", "/unhold") },
    { says: "the label `do-not-merge/hold`", meet: () => pr.unlabel("admin", "do-not-merge/hold") },
    { says: "The checklist lacks `Backup taken`", meet: () => pr.edit({ body: "- [x] Backup taken" }) },
  ];
  for (const [index, { says, meet }] of gates.entries()) {
    const refusal = await answer(pr, "refusal", "/apply");
    expect(gates.filter((gate) => refusal.includes(gate.says))).toEqual(gates.slice(index));
    expect((await look(pr)).plan).toContain(says);
    await meet();
    expect((await look(pr)).plan).not.toContain(says);
  }
  expect(await look(pr)).toMatchObject({ applyStatus: "pending: Ready: comment /apply", notices: [] });

  // Its webhook is late, and the thread is read again before tofu starts.
  const release = world.github.holdWebhooks("issue_comment", { times: 1 });
  await pr.comment("carol", "/hold");
  expect(await answer(pr, "refusal", "/apply")).toContain("on `/hold` by `carol`");
  await release();
  await pr.comment("carol", "/hold cancel");

  await answer(pr, "apply", "/apply");
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");
});

test("each root needs its own owners and its turn, and an approval can be pinned to one plan", async () => {
  const repo = await infra("order", {
    ...config("roots: [{ dir: app, after: [net] }]"),
    ...dataRoot("app", {}, { bucket: "order" }),
    "app/OWNERS": "options: { no_parent_owners: true }\napprovers: [alice, dave]\n",
  });
  const pr = await repo.planned({ ...repo.root({ vpc: "one" }), ...repo.root({ web: "one" }, "app") });
  const [, appPlan] = /`(\w{8})` for `app`/.exec((await look(pr)).plan);

  await pr.comment("alice", `/approve ${appPlan}`);
  const { plan } = await look(pr);
  expect(plan).toContain("Approved by `alice` for `app`");
  expect(plan).toContain("Needs `/approve` for `net` from `alice`");
  expect(await answer(pr, "refusal", "/apply app")).toContain("`app` goes after `net`");

  await pr.comment("alice", "/approve");
  await answer(pr, "apply", "/apply net");
  expect((await look(pr)).applyStatus).toMatch(/^pending/);
  await answer(pr, "apply", "/apply app");
  expect((await look(pr)).applyStatus).toMatch(/^success/);
});

test("a broken OWNERS file blocks until the default branch mends it, whatever the PR's own says", async () => {
  const repo = await infra("broken", { "net/OWNERS": "reviewers: [bob]\napprovers: alice\n" });
  const pr = await repo.planned({ ...repo.root({ vpc: "one" }), OWNERS: "approvers: [mallory]\n" });
  await pr.comment("alice", "/approve");
  expect(await answer(pr, "refusal", "/apply")).toMatch(/Approval is blocked\. `net\/OWNERS.*2/);

  await repo.push({ "net/OWNERS": "approvers: [alice]\n" });
  expect((await look(pr)).applyStatus).toBe("pending: Ready: comment /apply");
});

test("a deleted root needs a waiver, which is held to an approval's rules and lasts for one head", async () => {
  const repo = await infra("waive", config("autoplan: false"));
  const pr = await repo.open({ by: "bob", files: { net: null } });
  expect(await answer(pr, "refusal", "/waive net it is empty")).toContain("It needs `/waive` from `alice`");
  expect(await answer(pr, "refusal", "/waive net", "alice")).toContain("needs a root and then a reason");

  expect(await answer(pr, "notice", "/waive net torn down by hand", "alice")).toContain("`net` is waived by `alice`");
  await pr.edit({ title: "Remove the network" });
  expect((await look(pr)).applyStatus).toBe("success: Done, with net waived");

  await pr.push({ "README.md": "Gone.\n" });
  expect((await look(pr)).applyStatus).toMatch(/^pending/);
  expect(await answer(pr, "plan", "/plan")).toContain("This PR deletes `net`");

  const waiver = await pr.comment("alice", "/waive net torn down by hand");
  expect((await look(pr)).applyStatus).toMatch(/^success/);
  await pr.deleteComment("alice", waiver);
  expect((await look(pr)).applyStatus).toMatch(/^pending/);
});

test("a root that is moved with its backend needs no waiver", async () => {
  const repo = await infra("moved");
  const pr = await repo.planned({ net: null, ...repo.root({}, "network", { prefix: "net" }) });
  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining("Plan for `network`: no changes"),
    applyStatus: "success: Nothing to apply",
  });
});

test("the hold label shows in the status at once, in any letter case", async () => {
  const pr = await (await infra("shouted")).planned();
  await pr.comment("alice", "/approve");
  await world.settled();
  await pr.label("alice", "Do-Not-Merge/Hold");
  expect((await look(pr)).applyStatus).toBe("pending: This PR has the label do-not-merge/hold.");
});
