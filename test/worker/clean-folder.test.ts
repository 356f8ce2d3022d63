import { existsSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { addRun, updateRun } from "../../src/adapters/store/runs.ts";
import { cleanServerFolder } from "../../src/worker/chores/clean-folder.ts";
import { claimNext, commandRun, pull, tempFolder, testStore } from "../support/store.ts";

const ageInDays = { "checkouts/left/main.tf": 0, "mirrors/old.git/HEAD": 31, "mirrors/young.git/HEAD": 29 };

test.each([
  { name: "checkouts and old mirrors go", attempt: undefined, want: ["mirrors/young.git/HEAD"] },
  {
    name: "nothing goes under an apply that is starting",
    attempt: { id: "x", rootName: "a", planId: "p", approvers: [], startedAt: 0, serverDir: "here", endsBy: 1 },
    want: Object.keys(ageInDays),
  },
])("$name", async ({ attempt, want }) => {
  const [store, dir] = [await testStore(), await tempFolder()];
  for (const [path, days] of Object.entries(ageInDays)) {
    const at = new Date(Date.now() - days * 86_400_000);
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), "");
    utimesSync(join(dir, path), at, at);
  }
  await store.write((tx) => addRun(tx, commandRun(pull(1), "apply", 1)));
  const { id } = await claimNext(store, { id: "last", serverDir: "here" });
  await store.write((tx) => updateRun(tx, id, { attempt }));

  const spared = [];
  const runner = { sweep: async (ids) => spared.push(...ids) };
  await cleanServerFolder({ store, runner, serverDir: { id: "here", dir }, operator: { limits: { keep_days: 30 } } });
  expect(Object.keys(ageInDays).filter((path) => existsSync(join(dir, path)))).toEqual(want);
  expect(spared).toEqual(attempt ? ["x"] : []);
});
