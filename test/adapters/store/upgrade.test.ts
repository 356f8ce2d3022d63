import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readHistory } from "../../../src/adapters/store/history.ts";
import { loadKeys } from "../../../src/adapters/store/keys.ts";
import { heldLocks } from "../../../src/adapters/store/locks.ts";
import { revisionsShown } from "../../../src/adapters/store/receipts.ts";
import { readRecord } from "../../../src/adapters/store/pulls.ts";
import { listRuns } from "../../../src/adapters/store/runs.ts";
import { parsePlan } from "../../../src/core/plan/parse.ts";
import { standingOf } from "../../../src/core/record/standing.ts";
import { readExpectation, readPlan } from "../../../src/runs/vault.ts";
import { pull, tempFolder, testStore } from "../../support/store.ts";

/** Made by scripts/make-store-fixture.ts. */
const fixtures = join(import.meta.dirname, "../../fixtures/store");

test.each(readdirSync(fixtures))("a database of %s opens whole", async (format) => {
  const dataDir = await tempFolder();
  cpSync(join(fixtures, format), dataDir, { recursive: true });
  const store = await testStore({ dataDir });
  const keys = await loadKeys(store, dataDir, undefined);

  async function open(name) {
    const ref = pull(1, `acme/${name}`);
    const { roots, head, comment } = await readRecord(store.db, ref);
    return { ref, comment, entry: roots[0], standing: standingOf(roots[0], head), job: { store, keys, run: { ref } } };
  }

  const approved = await open("approved");
  expect(approved.standing).toBe("unapplied");
  expect(parsePlan((await readPlan(approved.job, approved.entry)).json).changes).toMatchObject([
    { address: "terraform_data.thing" },
  ]);
  expect(await readPlan(approved.job, approved.entry)).toMatchObject({ secrets: [], warnings: [] });
  expect((await readHistory(store.db, approved.ref)).originals).toMatchObject([{ by: "alice" }]);
  expect([...(await revisionsShown(store.db, approved.ref)).keys()]).toContain(approved.comment.revision);

  const applied = await open("applied");
  expect(applied.standing).toBe("verified");
  expect(await readExpectation(applied.job, applied.entry)).toBeDefined();
  expect(await heldLocks(store.db)).toMatchObject([{ holder: applied.ref, rootName: "applied", state: "held" }]);
  expect(await listRuns(store.db, { ...applied.ref, limit: 1 })).toMatchObject([
    {
      request: { command: { name: "apply" }, ask: { by: { login: "bob" } } },
      roots: [{ planId: applied.entry.applied.planId, approvers: ["alice"], outcome: "verified" }],
    },
  ]);
});
