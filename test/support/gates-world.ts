import { afterAll } from "vitest";
import { gateSteps } from "./gate-steps.ts";
import { startWorld } from "./world.ts";

/** A world with a real `serve` for one test file, and the steps that tests of gates share. */
export async function gatesWorld(options = {}) {
  const world = await startWorld(options);
  afterAll(world.close);
  return gateSteps(world);
}
