import { expect, test } from "vitest";
import { gateSteps } from "../../support/gate-steps.ts";
import { startRecipeWorld } from "../../support/recipe-world.ts";
import { waitingGamesOf } from "./moves.ts";
import { count, playAll, seed } from "./play.ts";

test("random games with --when-ready and automerge keep the rules, and reach both", {
  timeout: 3_600_000,
}, async () => {
  await playAll(waitingGamesOf(seed, Math.ceil(count / 10)), ["waited", "merged"]);
});

test("a waiting apply runs once, at whichever call a second server works beside the first and then takes it for dead", {
  timeout: 600_000,
}, async ({ onTestFinished }) => {
  const { world, infra, look, answer } = gateSteps(await startRecipeWorld());
  onTestFinished(() => world.close());
  const second = await world.server.replica("second");

  async function takeOver() {
    world.wait(60_000);
    await second.lookAtWaitingPulls();
    await second.work();
    await second.moveTo("second");
    await second.work();
  }

  let stalledAt;
  for (let atCall = 0; stalledAt !== "runner startApply"; atCall++) {
    const pr = await (await infra(`stall-${atCall}`)).planned();
    await answer(pr, "notice", "/apply --when-ready");
    const [from, uploads] = [world.calls.length, world.cloud.uploads()];
    let callsLeft = atCall;
    const end = world.interceptCalls("", (line) => {
      if (callsLeft-- > 0) return undefined;
      stalledAt = line.split(" ", 2).join(" ");
      end();
      return takeOver();
    });
    await pr.comment("alice", "/approve");
    const { kinds, applyStatus } = await look(pr);
    await world.server.beat();
    const starts = world.calls.slice(from).filter((line) => line.startsWith("runner startApply"));
    expect([starts.length, world.cloud.uploads() - uploads], `call ${atCall}, ${stalledAt}`).toEqual([1, 1]);
    expect([kinds.at(-1), applyStatus], stalledAt).toEqual(["apply", "success: Applied and verified"]);
  }
});
