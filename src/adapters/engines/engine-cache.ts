import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, stat, utimes } from "node:fs/promises";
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

/** The folder is one server's alone. A running server's sandboxes mount its programs, so it is cleaned only here. */
export async function openEngineCache(folder: string, operator: OperatorConfig): Promise<EngineCache> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const name of await readdir(folder)) {
    const unusedDays = (Date.now() - (await stat(join(folder, name))).mtimeMs) / 86_400_000;
    if (name.endsWith(partSuffix) || unusedDays > operator.limits.keep_days) await remove(join(folder, name));
  }
  const closing = new AbortController();
  const underWay = new Map<string, Promise<void>>();

  async function fill(home: string, release: Release): Promise<void> {
    if ((await readdir(folder)).length >= maxKept) {
      throw new UserError(md`This server holds ${maxKept} downloaded engines, the limit.`, {
        next: md`Pin a version that other roots use, or ask the operator to remove some.`,
      });
    }
    const { downloadRelease } = await import("./download.ts");
    const part = `${home}${partSuffix}`;
    try {
      await mkdir(join(part, "bin"), { recursive: true });
      const mirror = operator.engine_mirrors?.[release.kind];
      await downloadRelease(release, programIn(part, release), { mirror, signal: closing.signal });
      await rename(part, home);
    } finally {
      await remove(part);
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

function programIn(home: string, { kind }: Release): string {
  return join(home, "bin", kind);
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
