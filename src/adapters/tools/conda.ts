import { existsSync, readdirSync, realpathSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { execa } from "execa";
import { lock } from "proper-lockfile";
import which from "which";
import { md, prose } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";

/** With `isAlone`, the packages that it depends on are left out. */
export type CondaPackage = { name: string; version: string; isAlone?: boolean };

export function cacheFolder(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "leadline");
}

/** The folder that holds this conda-forge package, installed on first use. Undefined without micromamba. */
export async function condaPrefix({ name, version, isAlone }: CondaPackage): Promise<string | undefined> {
  const prefix = prefixOf({ name, version });
  const micromamba = await which("micromamba", { nothrow: true });
  if (!micromamba && !isFilled(prefix)) return undefined;

  await fillOnce(prefix, async () => {
    process.stderr.write(`Installing ${name} ${version} from conda-forge…\n`);
    const args = ["create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"];
    const result = await execa(
      micromamba ?? "micromamba",
      [...args, ...(isAlone ? ["--no-deps"] : []), `${name}=${version}`],
      {
        reject: false,
        all: true,
        stdin: "ignore",
      },
    );
    if (!result.failed) return;
    throw new UserError(md`micromamba could not install ${name}: ${prose(result.all.slice(-400))}`, {
      next: md`Check its access to conda-forge, then try again.`,
    });
  });
  return prefix;
}

export function isInstalled(pinned: CondaPackage): boolean {
  return isFilled(prefixOf(pinned));
}

function prefixOf({ name, version }: CondaPackage): string {
  return join(cacheFolder(), "tools", `${name}-${version}`);
}

/** The version of the conda package that this program came in, if it has the program's name. */
export function packagedVersion(program: string): string | undefined {
  const records = join(realpathSync(program), "../../conda-meta");
  const packages = (existsSync(records) ? readdirSync(records) : []).map((file) =>
    /^(.+)-([^-]+)-[^-]+\.json$/.exec(file),
  );
  return packages.find((match) => match?.[1] === basename(program))?.[2];
}

/** Fills a cache folder in place, since conda's folders cannot be moved. An interrupted fill starts again. */
export async function fillOnce(folder: string, fill: () => Promise<void>): Promise<void> {
  if (isFilled(folder)) return;
  await mkdir(join(folder, ".."), { recursive: true });
  const retries = { retries: 2400, factor: 1, minTimeout: 250 };
  const release = await lock(folder, { realpath: false, retries, stale: 60_000 });
  try {
    if (isFilled(folder)) return;
    await rm(folder, { recursive: true, force: true });
    await fill();
    await writeFile(`${folder}.done`, "");
  } finally {
    await release();
  }
}

function isFilled(folder: string): boolean {
  return existsSync(`${folder}.done`) && existsSync(folder);
}
