import { expect, test } from "vitest";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const docs = { "README.md": "News.\n" };

test("a rename lapses no approval through a link's spelling, and the companion still waits", async () => {
  const repo = await infra("before");
  const [short, long] = [await repo.open({ by: "bob", files: docs }), await repo.open({ by: "bob", files: { a: "" } })];
  for (const companion of [short, long]) await companion.review("alice");
  const pr = await repo.planned(undefined, { body: `Companion: #${short.number}, acme/before#${long.number}` });
  await pr.comment("alice", "/approve");
  await world.settled();

  await repo.rename("acme/after");
  expect(await answer(pr, "apply", "/apply")).toContain("approved by `alice`");
  for (const companion of [short, long]) {
    await companion.push({ b: String(companion.number) });
    expect((await look(companion)).applyStatus).toMatch(/^pending: Waits for acme\/after#3/);
  }
  await pr.merge();
  expect((await look(long)).applyStatus).toBe("success: No root is affected");
});

test("a command that was queued under the old name is carried out under the new one", async () => {
  const repo = await infra("queued");
  const pr = await repo.planned();
  await approveAndApply(pr);
  await pr.comment("bob", "/unlock");
  await repo.rename("acme/moved-on");
  expect((await look(pr)).notices).toEqual([expect.stringContaining("Released the root lock on `net`.")]);
});

test("a webhook that gives one repository's id under another's name moves nothing", async () => {
  const [victim, other] = [await infra("victim"), await world.repo("other/notes", docs)];
  let id;
  world.github.interceptWebhooks("acme/victim", (event, post) => ((id = event.repository.id), post()));
  const pr = await victim.planned();
  await pr.comment("alice", "/approve");

  const stop = world.github.interceptWebhooks("other/notes", (event, post) => ((event.repository.id = id), post()));
  const stranger = await other.open({ by: "admin", files: { a: "" } });
  expect((await look(stranger)).planStatus).toBeUndefined();
  stop();
  expect(await answer(pr, "apply", "/apply")).toContain("approved by `alice`");
});

/** Gives a PR with the same number, in a new repository under the old name. */
async function replace(repo) {
  await repo.rename(`${repo.name}-old`);
  const heir = await infra(repo.name.replace("acme/", ""));
  return heir.open({ by: "bob", files: heir.root({ vpc: "heir" }) });
}

test("a late command does not reach the repository that took the name", async () => {
  const repo = await infra("late");
  const first = await repo.planned();
  const release = world.github.holdWebhooks("issue_comment", { times: 1 });
  await first.comment("bob", "/apply");
  const pr = await replace(repo);
  await pr.next("plan");
  await pr.comment("alice", "/approve");
  await release();
  expect((await look(pr)).kinds).toEqual(["plan"]);
  expect(await answer(pr, "apply", "/apply")).toContain("approved by `alice`");
});

test("nor does a queued one, though no webhook has told of the newcomer", async () => {
  const repo = await infra("silent");
  const first = await repo.planned();
  await first.comment("bob", "/unlock");
  const stop = world.github.interceptWebhooks("", async () => undefined);
  const pr = await replace(repo);
  stop();
  const { ours } = await look(pr);
  expect(ours.filter(({ kind }) => kind !== "plan")).toEqual([]);
});

test("a plan that is under way is not stored with the repository that took the name", async () => {
  const repo = await infra("busy");
  await world.settled();
  await repo.open({ by: "bob", files: repo.root({ secret: "of the first" }) });
  await world.workUntil((call) => call === "runner plan");
  const { ours } = await look(await replace(repo));
  expect(ours.map(({ body }) => [body.includes("heir"), body.includes("of the first")])).toEqual([[true, false]]);
});

test("after a transfer, no webhook counts under the old owner's name", async () => {
  const repo = await infra("sold");
  const pr = await repo.planned();
  const release = world.github.holdWebhooks("issue_comment", { times: 1 });
  await pr.comment("bob", "/help");
  await repo.rename("buyer/sold");
  await pr.comment("bob", "Sold.");
  await release();
  expect((await look(pr)).kinds).toEqual(["plan"]);
});
