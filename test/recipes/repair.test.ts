import { expect, test } from "vitest";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

/** Someone sets `vpc` to another value between each of the next applies and its verification. */
function meddle(name: string, times = 1) {
  const overwrite = () => world.cloud.moveState(name, "net", { vpc: "meddled" });
  return world.interceptCalls("runner watchApply", overwrite, { times });
}

async function failedApply(name: string, times = 1) {
  const pr = await (await infra(name)).planned();
  await pr.comment("alice", "/approve");
  meddle(name, times);
  return { pr, reply: await answer(pr, "apply", "/apply") };
}

test("a failed verification is followed by its repair plan, which needs an approval of its own", async () => {
  const { pr, reply } = await failedApply("repaired");
  expect(reply).toMatch(/not converged[^]*\*\*A repair plan follows\.\*\*/);
  expect(reply).not.toContain("/verify");
  const posted = await look(pr);
  expect(posted).toMatchObject({
    kinds: ["plan", "apply", "plan"],
    applyStatus: "failure: net: Applied, not converged",
  });
  expect(posted.plan).toMatch(/1 to change[^]*This is its repair plan[^]*Comment `\/apply --when-ready`/);
  expect(world.cloud.inputs("repaired", "net")).toEqual({ vpc: "meddled" });
  await answer(pr, "refusal", "/apply");

  await pr.comment("alice", "/approve");
  expect(await answer(pr, "apply", "/apply")).toContain("✅ Applied and verified");
  expect(await look(pr)).toMatchObject({
    kinds: ["plan", "apply", "plan", "refusal", "apply"],
    applyStatus: "success: Applied and verified",
  });
});

test("an approval from before the repair plan was posted does not cover it", async () => {
  const pr = await (await infra("early")).planned();
  await pr.comment("alice", "/approve");
  await world.settled();
  meddle("early");
  await pr.comment("bob", "/apply");
  let plans = 0;
  await world.workUntil((line) => line === "runner plan" && ++plans === 2);
  await pr.comment("alice", "/approve");
  expect((await look(pr)).kinds).toEqual(["plan", "apply", "plan"]);
  await answer(pr, "refusal", "/apply");
});

test("a repair that does not hold is followed by no other, even after /verify", async () => {
  const { pr } = await failedApply("endless", 2);
  await world.settled();
  await pr.comment("alice", "/approve");
  expect(await answer(pr, "apply", "/apply")).toContain("Applying again is unlikely to help");
  expect(await answer(pr, "verify", "/verify")).toContain("Applying again is unlikely to help");
  const { kinds, plan } = await look(pr);
  expect(kinds).toEqual(["plan", "apply", "plan", "apply", "verify"]);
  expect(plan).not.toContain("comment `/apply`");
});

test("a /verify that finds drift posts the repair plan too, also on a merged PR", async () => {
  const pr = await (await infra("later")).planned();
  await pr.comment("alice", "/approve");
  await answer(pr, "apply", "/apply");
  await pr.merge();
  world.cloud.moveState("later", "net", { vpc: "meddled" });
  expect(await answer(pr, "verify", "/verify")).toContain("A repair plan follows.");
  expect((await look(pr)).kinds).toEqual(["plan", "apply", "verify", "plan"]);
});

test("no repair plan is promised or posted on a PR that was closed during its apply", async () => {
  const pr = await (await infra("closed")).planned();
  await pr.comment("alice", "/approve");
  await world.settled();
  meddle("closed");
  await pr.comment("bob", "/apply");
  await world.workUntil((line) => line.startsWith("runner watchApply"));
  await pr.close();
  const { kinds, ours } = await look(pr);
  expect(kinds).toEqual(["plan", "apply", "notice"]);
  expect(ours[1].body).toContain("not converged");
  expect(ours[1].body).not.toContain("repair plan");
});
