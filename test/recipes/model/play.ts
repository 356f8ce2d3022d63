import { expect } from "vitest";
import { setUpTable } from "./table.ts";

// MODEL_GAMES and SEED widen the search beyond what each test run can afford.
export const count = Number(process.env.MODEL_GAMES ?? 300);
export const seed = Number(process.env.SEED ?? 1);

/** No game breaks a rule, and a tenth of them reach each of these outcomes. */
export async function playAll(set, outcomes) {
  const [tallies, failures] = [[], []];
  for (const game of set) {
    try {
      tallies.push(await play(game));
    } catch (error) {
      failures.push(await withFewestMoves(game, error));
    }
  }
  expect(failures.join("\n\n")).toBe("");
  for (const outcome of outcomes)
    expect(tallies.filter((tally) => tally[outcome] > 0).length, outcome).toBeGreaterThanOrEqual(set.length / 10);
}

async function play({ moves, merges, automerge }) {
  await using table = await setUpTable({ automerge });
  for (const move of [...moves, { act: "release", order: [] }]) await table.play(move);
  if (merges) await table.mergeHonestly();
  return table.tally;
}

/** Leaves out each move without which the game still fails. */
async function withFewestMoves({ moves, number, ...rest }, error) {
  for (let index = moves.length - 1; index >= 0; index--) {
    const fewer = moves.toSpliced(index, 1);
    await play({ ...rest, moves: fewer }).catch((still) => ([moves, error] = [fewer, still]));
  }
  return `Game ${number} of SEED=${seed}: ${error.message}`;
}
