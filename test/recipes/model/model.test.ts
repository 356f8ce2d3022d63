import { expect, test } from "vitest";
import { gamesOf } from "./moves.ts";
import { count, playAll, seed } from "./play.ts";
import { setUpTable } from "./table.ts";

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

test("what is undone again behind late webhooks still voids the approval given in between", async () => {
  await using table = await setUpTable();
  for (const act of ["link", "approve", "link"]) await table.play({ act, webhook: "late" });
  await table.play({ act: "apply" });
  expect((await table.actors[0].pr.comments()).findLast(({ kind }) => kind === "refusal").body).toContain(
    "the links have changed",
  );
});
