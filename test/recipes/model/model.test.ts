import { expect, test } from "vitest";
import { gamesOf, waitingGamesOf } from "./moves.ts";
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
    await playAll(set, ["applied", "refused"]);
  },
);

test("random games with --when-ready and automerge keep the rules, and reach both", {
  timeout: 3_600_000,
}, async () => {
  await playAll(waitingGamesOf(seed, Math.ceil(count / 10)), ["waited", "merged"]);
});

test("what is undone again behind late webhooks still voids the approval given in between", async () => {
  await using table = await setUpTable();
  for (const act of ["link", "approve", "link"]) await table.play({ act, webhook: "late" });
  await table.play({ act: "apply" });
  expect((await table.actors[0].pr.comments()).findLast(({ kind }) => kind === "refusal").body).toContain(
    "the links have changed",
  );
});

async function playAll(set, outcomes) {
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
