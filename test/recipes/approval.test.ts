import { expect, test } from "vitest";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

const ready = "pending: Ready: comment /apply";
const unapproved = expect.stringMatching(/^pending: Needs \/approve/);

test("a rebase keeps an approval, and a push that changes the diff or the plan lapses it", async () => {
  const repo = await infra("pushes");
  const pr = await repo.planned();
  await pr.review("alice", "APPROVE", "/approve looks good");
  await repo.push({ "README.md": "News.\n" });
  const head = await pr.rebase();
  expect(await look(pr)).toMatchObject({
    kinds: ["plan"],
    plan: expect.stringContaining(head.slice(0, 7)),
    applyStatus: ready,
  });

  await pr.push(repo.root({ vpc: "one" }, "net", { extra: "# A remark.\n" }));
  expect(await look(pr)).toMatchObject({
    kinds: ["plan"],
    plan: expect.stringContaining("`alice` does not count: a push has changed the diff since, in `net/main.tf`."),
    applyStatus: unapproved,
  });

  await pr.comment("alice", "/approve");
  await pr.push(repo.root({ vpc: "two" }));
  const { ours } = await look(pr);
  expect(ours).toMatchObject([{ isCollapsed: true }, { kind: "plan", isCollapsed: false }]);
  expect(await answer(pr, "refusal", "/apply")).toMatch(
    /the plan has changed since.*`terraform_data.vpc` differs in `input`/,
  );
});

test("an approval is withdrawn in each documented way, and a withdrawal cannot be deleted", async () => {
  const pr = await (await infra("withdrawals")).planned();
  const comment = () => pr.comment("alice", "/approve");
  const ways = [
    [comment, () => pr.comment("alice", "/remove-approve")],
    [comment, (id) => pr.deleteComment("alice", id)],
    [comment, (id) => pr.editComment("admin", id, "/approve\n\nGladly.")],
    [() => pr.review("alice"), (id) => pr.dismiss(id)],
    [comment, async () => pr.deleteComment("admin", await pr.comment("alice", "/approve cancel"))],
  ];
  for (const [give, withdraw] of ways) {
    const id = await give();
    expect((await look(pr)).applyStatus).toBe(ready);
    await withdraw(id);
    expect((await look(pr)).applyStatus).toEqual(unapproved);
  }

  await pr.editComment("admin", await pr.comment("alice", "Looking."), "/approve");
  await pr.label("admin", "approved");
  expect(await answer(pr, "refusal", "/apply")).toContain("its comment was edited");
});

test("a comment that is edited into an approval in its first second approves nothing, though its webhook is late", async () => {
  const pr = await (await infra("quick")).planned();
  world.github.holdWebhooks("acme/quick issue_comment.created", { times: 1 });
  await world.inOneSecond(async () => pr.editComment("admin", await pr.comment("alice", "Looking."), "/approve"));
  expect(await answer(pr, "refusal", "/apply")).toContain("its comment was edited");
});

test("an approval that does not count is told why, once", async () => {
  const repo = await infra("void", { OWNERS: "approvers: [alice, bob, carol, erin, infra-admins]\n" });
  const release = world.github.holdWebhooks("acme/void");
  const pr = await repo.open({ by: "bob", files: repo.root({ vpc: "one" }) });
  await pr.push(repo.root({ vpc: "two" }), { by: "carol" });
  await pr.comment("alice", "/approve");
  await release();
  await pr.next("plan");
  for (const by of ["bob", "carol", "mallory", "infra-admins"]) await pr.comment(by, "/approve");
  await pr.comment("erin", "/approve 0123abcd");
  await pr.edit({ title: "Again" });

  const { notices, applyStatus } = await look(pr);
  expect(notices.toSorted()).toEqual([
    expect.stringContaining("`alice` does not count: it came before the plan was posted."),
    expect.stringContaining("`bob` does not count: they are the PR's author."),
    expect.stringContaining("`carol` does not count: they pushed a change to this PR."),
    expect.stringMatching(/`erin` does not count: it names `0123abcd`, and the plan is `\w{8}`/),
    expect.stringContaining("`infra-admins` does not count: the name reads like an alias"),
    expect.stringContaining("`mallory` does not count: they are not an approver"),
  ]);
  expect(applyStatus).toEqual(unapproved);
});

test("a plan comment that someone edits is posted again, and must be approved again", async () => {
  const pr = await (await infra("forged")).planned();
  await pr.editComment("admin", (await look(pr)).ours[0].id, "### Plan for `net`: no changes");
  expect((await pr.next("plan")).body).toContain("Someone edited the last plan comment");
  await pr.comment("alice", "/approve");
  const approved = await look(pr);
  expect(approved.applyStatus).toBe(ready);

  await pr.editComment("admin", approved.ours.at(-1).id, "Harmless.");
  expect(await answer(pr, "refusal", "/apply")).toContain("does not count: someone edited the plan comment.");
});

test("a PR that is retargeted to a branch that leadline leaves alone is not left ready", async () => {
  const repo = await infra("retarget");
  await repo.push({ "README.md": "Old.\n" }, { branch: "release", from: "main" });
  const pr = await repo.planned();
  await pr.comment("alice", "/approve");

  await pr.edit({ base: "release" });
  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining("now goes into `release`"),
    applyStatus: expect.stringMatching(/^pending: leadline leaves PRs into release alone/),
  });
  expect(await answer(pr, "refusal", "/apply")).toContain("leaves PRs into `release` alone");

  await pr.edit({ base: "main" });
  expect(await look(pr)).toMatchObject({
    applyStatus: unapproved,
    notices: [expect.stringContaining("the base branch has changed since")],
  });
});

test("a withdrawal that no webhook told of holds, though the plan that saw it was cut short", async () => {
  const repo = await infra("unheard");
  const pr = await repo.planned();
  await pr.comment("alice", "/approve");
  await world.settled();
  world.github.interceptWebhooks("acme/unheard", async () => undefined, { times: 1 });
  const withdrawal = await pr.comment("alice", "/approve cancel");

  await pr.comment("bob", "/plan");
  world.github.fail("runner plan", 503, { times: 1 });
  let hasFailed = false;
  await world.workUntil((call) => (hasFailed ||= call === "runner plan") && call.endsWith(" isInstalled"));
  world.github.interceptWebhooks("acme/unheard", async () => undefined, { times: 1 });
  await pr.deleteComment("admin", withdrawal);
  expect((await look(pr)).applyStatus).toEqual(unapproved);
});
