import { expect, test } from "vitest";
import { statusOf } from "../support/applying.ts";
import { dataResources } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const adding = (name: string) => ({ [`net/${name}.tf`]: dataResources({ [name]: "one" }) });

test("another PR's root lock blocks until that PR merges, and a plan under it cannot be approved", async () => {
  const repo = await infra("merged");
  const first = await repo.planned(adding("a"));
  await approveAndApply(first);

  const second = await repo.planned(adding("b"));
  await second.comment("alice", "/approve");
  const locked = await look(second);
  expect(locked.plan).toMatch(/1 to destroy\n\n🔒 \*\*This plan may undo the work of acme\/merged#1/);
  expect(locked.notices).toEqual([expect.stringContaining("cannot be approved. The plan is made again")]);
  expect(await answer(second, "refusal", "/apply")).toContain(`The root lock on \`net\` is held by ${first.ref}.`);

  await first.merge();
  const { body } = await second.next("plan");
  expect(body).toContain("1 to add, 0 to change, 0 to destroy");
  expect(body).not.toContain("🔒");
  expect((await look(second)).applyStatus).toMatch(/^pending: Needs \/approve/);
  await approveAndApply(second);
});

test("a lock ends with a close whose webhook is lost, and the next plan warns of unmerged work", async () => {
  const repo = await infra("closed");
  const first = await repo.planned(adding("a"));
  await approveAndApply(first);
  await world.settled();
  world.github.holdWebhooks("acme/closed pull_request.closed");
  await first.close();

  const second = await repo.planned(adding("b"));
  await second.comment("alice", "/approve");
  expect(await look(second)).toMatchObject({
    plan: expect.stringContaining("**1 change undoes #1,** which was applied but never merged"),
    applyStatus: "pending: Ready: comment /apply",
  });
});

test("green is earned: /unlock returns a PR to pending, and a revert must be applied too", async () => {
  const repo = await infra("earned");
  const pr = await repo.planned(adding("a"));
  await approveAndApply(pr);
  await pr.push({ "README.md": "News.\n" });
  expect(await look(pr)).toMatchObject({ kinds: ["plan", "apply"], applyStatus: "success: Applied and verified" });

  expect(await answer(pr, "notice", "/unlock")).toContain("Released the root lock on `net`.");
  expect((await look(pr)).applyStatus).toMatch(/^pending/);
  await pr.comment("alice", "/approve");
  await answer(pr, "apply", "/apply");
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");

  await pr.push({ "net/a.tf": null, "README.md": null });
  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining("0 to add, 0 to change, 1 to destroy"),
    applyStatus: expect.stringMatching(/^pending: Needs \/approve/),
  });
});

test("a green PR is not green while a change to the base has it planned again", async () => {
  const repo = await infra("moving");
  const pr = await repo.planned({ "net/notes.tf": "# Nothing yet.\n" });
  expect((await look(pr)).applyStatus).toBe("success: Nothing to apply");

  await repo.push(adding("a"));
  await world.workUntil((call) => call === "runner plan");
  expect(await statusOf(pr)).toBe("pending: Needs a new plan");
  expect((await look(pr)).applyStatus).toMatch(/^pending: Needs \/approve/);
});

/** A second PR whose plan is posted, and then made again under the first one's lock. */
async function overtaken(name: string, beforeLock: (pr) => unknown = () => undefined) {
  const repo = await infra(name);
  const [first, second] = [await repo.planned(adding("a")), await repo.planned(adding("b"))];
  await beforeLock(second);
  await approveAndApply(first);
  expect(await answer(second, "plan", "/plan")).toContain("🔒");
  return { first, second };
}

test("an approval waits out another PR's lock, and holds when the plan returns", async () => {
  const { first, second } = await overtaken("returns", (pr) => pr.comment("alice", "/approve"));
  expect(await answer(second, "refusal", "/apply")).toContain("it waits for the root lock to end");
  await first.merge();
  expect((await second.next("plan")).body).toContain("1 to add, 0 to change, 0 to destroy");
  expect(await look(second)).toMatchObject({ notices: [], applyStatus: "pending: Ready: comment /apply" });
  expect(await answer(second, "apply", "/apply")).toContain("approved by `alice`");
});

test("a lock that ends while a plan is being made lapses no approval either", async () => {
  const { first, second } = await overtaken("midway", (pr) => pr.comment("alice", "/approve"));
  await second.comment("bob", "/plan");
  await world.workUntil((call) => call === "runner plan");
  await first.merge();
  expect((await look(second)).applyStatus).toBe("pending: Ready: comment /apply");
});

test("an approval does not stretch to undoing the work of a holder that is closed", async () => {
  const { first, second } = await overtaken("undone", (pr) => pr.comment("alice", "/approve"));
  await first.close();
  expect(await answer(second, "refusal", "/apply")).toMatch(
    /the plan has changed since.*`terraform_data.a` would now be/,
  );
});

test("an approval under the lock approves nothing, though the plan returns to one that was posted", async () => {
  const { first, second } = await overtaken("under");
  await second.comment("alice", "/approve");
  await first.merge();
  expect(await answer(second, "refusal", "/apply")).toContain("given while the plan was under another PR's root lock");
});

test("a PR that changes nothing says so under a lock, and is green when that ends", async () => {
  const repo = await infra("idle", adding("a"));
  await repo.applyByHand("net");
  const first = await repo.planned({ "net/a.tf": dataResources({ a: "two", b: "one" }) });
  await approveAndApply(first);

  const idle = await repo.planned({ "net/notes.tf": "# A remark.\n" });
  const seen = await look(idle);
  expect(seen).toMatchObject({
    planStatus: "success: No changes",
    applyStatus: expect.stringMatching(/^pending: This PR changes nothing in net/),
  });
  expect(seen.plan).toMatch(/Plan for `net`: no changes[^]*held by acme\/idle#1/);
  expect(seen.plan).not.toMatch(/destroy|\/approve|\/apply/);

  const rival = await repo.planned({ "net/a.tf": dataResources({ a: "three" }) });
  expect((await look(rival)).plan).toMatch(/1 to change, 1 to destroy\n\n🔒/);

  await first.merge();
  const freed = await look(idle);
  expect(freed).toMatchObject({ kinds: ["plan"], applyStatus: "success: Nothing to apply" });
  expect(freed.plan).not.toMatch(/no longer|held by/);
});
