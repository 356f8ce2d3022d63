import { posix } from "node:path";
import type { RepoConfig } from "../../core/config/repo-config.ts";
import type { Tree } from "../../core/model/tree.ts";
import {
  isDownloaded,
  isModuleFile,
  isTerragruntUnit,
  isVarFile,
  lockFile,
  mayBeTerragrunt,
  terragruntVersionFile,
  toolVersionsFile,
  versionFiles,
} from "../../core/paths/file-kinds.ts";
import { emptyHclFile, maxHclBytes } from "../../core/roots/hcl-file.ts";
import type { Contents } from "../../core/roots/snapshot.ts";
import { follow, type Layout } from "../../core/roots/symlinks.ts";
import type { TerragruntFile } from "../../core/roots/terragrunt/syntax.ts";
import { decode } from "../../core/text/decode.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { readHcl, readTerragruntFile } from "../hcl/read-hcl.ts";
import { takingTurns } from "./turns.ts";

const maxTotalBytes = 64 * 1024 * 1024;
const maxLinkBytes = 4096;

/** Reads every file that bears on which roots there are and what reaches them. */
export async function readContents(tree: Tree, config: RepoConfig): Promise<Contents> {
  const layout = await readLayout(tree);
  const configured = config.roots.flatMap(({ varFiles, backendConfig }) => [...varFiles, ...backendConfig]);
  const names = new Set([lockFile, ...configured.map((path) => posix.basename(path))]);
  const isNeeded = (path: string): boolean =>
    isModuleFile(path) || isVarFile(path) || isVersionFile(path) || names.has(posix.basename(path));

  const paths = [...tree.entries.keys()].filter((path) => !isDownloaded(path));
  const forTofu = realFiles(layout, paths.filter(isNeeded));
  const forTerragrunt = realFiles(layout, paths.some(isTerragruntUnit) ? paths.filter(mayBeTerragrunt) : []);

  const sizeOf = (real: string): number => tree.entries.get(real)?.sizeBytes ?? 0;
  const wanted = [...new Set([...forTofu.keys(), ...forTerragrunt.keys()])];
  const readable = wanted.filter((real) => sizeOf(real) <= maxHclBytes);
  if (readable.reduce((sum, real) => sum + sizeOf(real), 0) > maxTotalBytes) {
    const next = md`Move generated or vendored modules out of it.`;
    throw new UserError(md`The repository holds more than ${maxTotalBytes / 2 ** 20} MiB of HCL, the limit.`, { next });
  }

  const tooLarge = wanted.filter((real) => sizeOf(real) > maxHclBytes);
  const hcl = new Map(tooLarge.map((real) => [real, emptyHclFile("size")]));
  const terragrunt = new Map<string, TerragruntFile>(
    tooLarge
      .filter((real) => forTerragrunt.has(real))
      .map((real) => [real, { attributes: [], blocks: [], flaw: "size" }]),
  );
  const texts = new Map<string, string>();
  for await (const [real, bytes] of takingTurns(await tree.read(readable))) {
    const name = forTofu.get(real);
    if (forTerragrunt.has(real)) terragrunt.set(real, await readTerragruntFile(bytes));
    if (name === undefined) continue;
    if (isVersionFile(name)) texts.set(real, decode(bytes));
    else hcl.set(real, await readHcl(name, bytes));
  }
  return { ...layout, hcl, terragrunt, texts };
}

/** Each file's name by its real path. A symlink's own name says what kind of file its target is. */
function realFiles(layout: Layout, paths: readonly string[]): Map<string, string> {
  const nameByReal = new Map<string, string>();
  for (const path of paths) {
    const real = (layout.links.has(path) ? follow(layout, path).real : path) ?? "";
    if (layout.entries.get(real)?.kind === "file" && !nameByReal.has(real)) nameByReal.set(real, path);
  }
  return nameByReal;
}

export async function readLayout(tree: Tree): Promise<Layout> {
  const links = [...tree.entries].filter(([, { kind, sizeBytes }]) => kind === "symlink" && sizeBytes <= maxLinkBytes);
  const targets = links.length === 0 ? [] : [...(await tree.read(links.map(([path]) => path)))];
  return { entries: tree.entries, links: new Map(targets.map(([path, bytes]) => [path, decode(bytes)])) };
}

function isVersionFile(path: string): boolean {
  return [...versionFiles.map(({ name }) => name), toolVersionsFile, terragruntVersionFile].includes(
    posix.basename(path),
  );
}
