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
