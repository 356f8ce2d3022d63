import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clouds } from "../../../src/clouds/index.ts";
import { readHistory } from "../../../src/adapters/store/history.ts";
import { loadKeys } from "../../../src/adapters/store/keys.ts";
import { heldLocks } from "../../../src/adapters/store/locks.ts";
import { revisionsShown } from "../../../src/adapters/store/receipts.ts";
import { readRecord } from "../../../src/adapters/store/pulls.ts";
import { listRuns } from "../../../src/adapters/store/runs.ts";
import { verificationSchema } from "../../../src/core/checks/verification.ts";
import { applyProgressSchema } from "../../../src/core/model/outcome.ts";
import { rootReportSchema } from "../../../src/core/summary/schema.ts";
import { parsePlan } from "../../../src/core/plan/parse.ts";
import { standingOf } from "../../../src/core/record/standing.ts";
import { readExpectation, readPlan } from "../../../src/runs/vault.ts";
import { pull, tempFolder, testStore } from "../../support/store.ts";
import { judgeVerification, nothingObserved } from "../../support/clouds.ts";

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
    return {
      ref,
      comment,
      entry: roots[0],
      standing: standingOf(roots[0], head),
      job: { store, keys, clouds, run: { ref } },
    };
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
  const expectation = await readExpectation(applied.job, applied.entry);
  const verification = judgeVerification({ expectation, observed: nothingObserved, drift: { state: "skipped" } });
  // Only an apply of leadline's own is promised a fresh plan, and has a record of its calls.
  expect(verification.results.map(({ check, state, text }) => [check, state, text.plain])).toEqual([
    ["drift", "unknown", "Drift not checked: no fresh plan was made."],
    ["reach", "passed", "The apply wrote only to its state bucket."],
  ]);
  expect(expectation.common.planned).toMatchObject({ add: 1, change: 0, destroy: 0 });
  expect(await heldLocks(store.db)).toMatchObject([{ holder: applied.ref, rootName: "applied", state: "held" }]);
  const runs = await listRuns(store.db, { ...applied.ref, limit: 1 });
  const [root] = runs[0].roots;
  expect(rootReportSchema.parse(root.report)).toEqual(root.report);
  expect(verificationSchema.parse(root.verification)).toEqual(root.verification);
  expect(applyProgressSchema.parse(root.timeline)).toEqual(root.timeline);
  expect(runs).toMatchObject([
    {
      request: { command: { name: "apply" }, ask: { by: { login: "bob" } } },
      roots: [{ planId: applied.entry.applied.planId, approvers: ["alice"], outcome: "verified" }],
    },
  ]);
});
