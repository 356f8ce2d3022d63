import { randomUUID } from "node:crypto";
import { glob, mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unfinishedRuns } from "../../adapters/store/claims.ts";
import { checkoutsFolder } from "../../runs/checkout/files.ts";
import type { Services } from "../../runs/job.ts";

/** Clears this server's folder of what ended runs left. Call it only while it has no run in hand. */
export async function cleanServerFolder(services: Services): Promise<void> {
  const { store, runner, serverDir } = services;
  const attempts = (await unfinishedRuns(store.db)).flatMap(({ attempt }) => attempt ?? []);
  await runner.sweep(attempts.map(({ id }) => id));
  // An apply that the last server had just started may still be reading its checkout.
  if (attempts.some((attempt) => attempt.serverDir === serverDir.id && !attempt.outcome)) return;
  await retireMirrors(services);
  await rm(checkoutsFolder(services), { recursive: true, force: true });
}

/** A mirror is a cache that only grows. An old one goes whole, with all its garbage, and is fetched anew if wanted. */
async function retireMirrors(services: Services): Promise<void> {
  const before = Date.now() - services.operator.limits.keep_days * 86_400_000;
  const mirrors = join(services.serverDir.dir, "mirrors");
  for await (const head of glob("*.git/HEAD", { cwd: mirrors })) {
    if ((await stat(join(mirrors, head))).mtimeMs > before) continue;
    // Moved first, so that a crash leaves no half of a repository in use.
    await mkdir(checkoutsFolder(services), { recursive: true });
    await rename(join(mirrors, dirname(head)), join(checkoutsFolder(services), randomUUID()));
  }
}
