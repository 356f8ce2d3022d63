import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { mkdir, rename, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { OperatorConfig } from "../../core/config/operator.ts";
import type { Release } from "../../core/model/root.ts";
import { exactVersion } from "../../core/roots/constraint.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";

export type EngineCache = {
  /** Its program, which is downloaded at most once. */
  pathOf(release: Release): Promise<string>;
  /** Ends the downloads that are under way. */
  close(): Promise<void>;
};

const maxKept = 50;
const partSuffix = ".part";

/** The folder is one server's alone. */
export async function openEngineCache(folder: string, operator: OperatorConfig): Promise<EngineCache> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const { path, unusedDays } of keptIn(folder)) {
    if (path.endsWith(partSuffix) || unusedDays > operator.limits.keep_days) remove(path);
  }
  const closing = new AbortController();
  const underWay = new Map<string, Promise<void>>();

  async function fill(home: string, release: Release): Promise<void> {
    makeRoom(folder);
    const part = `${home}${partSuffix}`;
    try {
      mkdirSync(join(part, "bin"), { recursive: true });
      const { downloadRelease } = await import("./download.ts");
      const mirror = operator.engine_mirrors?.[release.kind];
      await downloadRelease(release, programIn(part, release), { mirror, signal: closing.signal });
      await rename(part, home);
    } finally {
      remove(part);
    }
  }

  return {
    async pathOf(release) {
      if (!operator.engine_downloads) throw new Error("Engine downloads are off.");
      // It becomes part of a path and of an address.
      if (exactVersion(release.version) !== release.version) throw new Error("That is no exact version.");
      const home = join(folder, `${release.kind}-${release.version}`);
      if (!underWay.has(home) && !existsSync(home)) {
        underWay.set(
          home,
          fill(home, release).finally(() => underWay.delete(home)),
        );
      }
      await underWay.get(home);
      await utimes(home, new Date(), new Date());
      return programIn(home, release);
    },
    async close() {
      closing.abort(new Error("the server is stopping"));
      await Promise.allSettled(underWay.values());
    },
  };
}

/** It awaits nothing, so downloads that start together count each other. An engine of the last day may be in use. */
function makeRoom(folder: string): void {
  const kept = keptIn(folder);
  if (kept.length < maxKept) return;
  const [oldest] = kept.toSorted((a, b) => b.unusedDays - a.unusedDays);
  if (oldest && oldest.unusedDays > 1) return remove(oldest.path);
  throw new UserError(md`This server has used ${maxKept} downloaded engines within a day, the limit.`, {
    next: md`Pin a version that other roots use, or ask the operator to delete some from its ${"engines"} folder.`,
  });
}

function keptIn(folder: string): { path: string; unusedDays: number }[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name);
    const usedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    return usedAt === undefined ? [] : [{ path, unusedDays: (Date.now() - usedAt) / 86_400_000 }];
  });
}

function programIn(home: string, { kind }: Release): string {
  return join(home, "bin", kind);
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
