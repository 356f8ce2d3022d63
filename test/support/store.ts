import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { claimRun, laneHeads } from "../../src/adapters/store/claims.ts";
import { openStore } from "../../src/adapters/store/store.ts";
import { commands } from "../../src/commands/index.ts";

export const pull = (number, repo = "acme/infra") => ({ repo, number });

export async function tempFolder() {
  const folder = await mkdtemp(join(tmpdir(), "leadline-store-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

/** Closed when the test ends. Without a location it is a new SQLite database. */
export async function testStore(location?) {
  const store = await openStore(location ?? { dataDir: await tempFolder() });
  onTestFinished(() => store.close());
  return store;
}

export function commandRun(ref, name, commentId, by = "bob") {
  const ask = { by: { login: by, isBot: false }, commentId, at: Date.now() };
  const request = { kind: "command", command: { name, roots: [] }, ask, isAtlantis: false };
  const { effect, isAudited } = commands.find((spec) => spec.name === name);
  return { ref, idempotencyKey: `comment ${commentId}`, request, effect, isAudited };
}

export async function readyHeads(store, worker) {
  return (await laneHeads(store.db, worker, new Set())).filter(({ isReady, state }) => isReady && state === "queued");
}

/** The oldest run that this worker may take. */
export async function claimNext(store, worker) {
  const [head] = await readyHeads(store, worker);
  return head && store.write((tx) => claimRun(tx, head, worker));
}
