import { expect, test } from "vitest";
import { gamesOf } from "./moves.ts";
import { setUpTable } from "./table.ts";

// MODEL_GAMES and SEED widen the search beyond what each test run can afford.
const count = Number(process.env.MODEL_GAMES ?? 300);
const seed = Number(process.env.SEED ?? 1);

const games = gamesOf(seed, count);
const setCount = Math.ceil(count / 50);
const sets = Object.values(Object.groupBy(games, (_, index) => Math.floor((index * setCount) / count)));

test.for(sets.map((set) => ({ set, first: set[0].number, last: set.at(-1).number })))(
  "random games $first to $last keep the rules, and reach both applies and refusals",
  { timeout: 600_000 },
  async ({ set }) => {
    const [tallies, failures] = [[], []];
    for (const game of set) {
      try {
        tallies.push(await play(game));
      } catch (error) {
        failures.push(await withFewestMoves(game, error));
      }
    }
    expect(failures.join("\n\n")).toBe("");
    for (const outcome of ["applied", "refused"])
      expect(tallies.filter((tally) => tally[outcome] > 0).length, outcome).toBeGreaterThanOrEqual(set.length / 10);
  },
);

test("what is undone again behind late webhooks still voids the approval given in between", async () => {
  await using table = await setUpTable();
  for (const act of ["link", "approve", "link"]) await table.play({ act, webhook: "late" });
  await table.play({ act: "apply" });
  expect((await table.actors[0].pr.comments()).findLast(({ kind }) => kind === "refusal").body).toContain(
    "the links have changed",
  );
});

async function play({ moves, merges }) {
  await using table = await setUpTable();
  for (const move of [...moves, { act: "release", order: [] }]) await table.play(move);
  if (merges) await table.mergeHonestly();
  return table.tally;
}

/** Leaves out each move without which the game still fails. */
async function withFewestMoves({ moves, merges, number }, error) {
  for (let index = moves.length - 1; index >= 0; index--) {
    const fewer = moves.toSpliced(index, 1);
    await play({ moves: fewer, merges }).catch((still) => ([moves, error] = [fewer, still]));
  }
  return `Game ${number} of SEED=${seed}: ${error.message}`;
}
