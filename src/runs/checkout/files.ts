import { randomUUID } from "node:crypto";
import { chmod, copyFile, mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { checkSize } from "../../adapters/git/export-tree.ts";
import { pathOnDisk } from "../../adapters/git/paths.ts";
import { treeOnDisk } from "../../adapters/git/working-tree.ts";
import { ownerOf } from "../../core/model/pull.ts";
import type { Gap, LfsFile, Submodule, Tree, TreeEntry } from "../../core/model/tree.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { RecipeServices } from "../job.ts";
import type { RepoRules } from "../rules.ts";
import { fetchSubmodule, type Origin } from "./submodules.ts";

/** A tree's files on disk, until it is disposed of. Sandboxes copy from it and never write to it. */
export type Files = AsyncDisposable & {
  /**
   * A folder that also has the submodules and LFS files that `needs` picks. Those may need more, so it is asked again
   * with the tree that they make. Each caller gets only its own, whoever else shares these files.
   */
  folderWith(needs: Needs): Promise<string>;
};

export type Needs = (gaps: readonly string[], grown?: Tree) => Promise<string[]>;

type Open<Kind extends Gap = Gap> = Kind & { origin: Origin };

type Folder = { dir: string; entries: Map<string, TreeEntry>; gaps: Open[] };

const maxSubmodules = 100;

export function checkoutsFolder({ serverDir }: Pick<RecipeServices, "serverDir">): string {
  return join(serverDir.dir, "checkouts");
}

export async function exportFiles(
  services: RecipeServices,
  { mirror, repo, repository }: RepoRules,
  tree: string,
): Promise<Files> {
  const top = join(checkoutsFolder(services), randomUUID());
  const remove = (): Promise<void> => rm(top, { recursive: true, force: true });
  const origin: Origin = {
    ...repository,
    mirror,
    remote: async () => ({ cloneUrl: repository.cloneUrl, token: await repo.gitToken() }),
  };
  const shared = join(top, "shared");
  let gaps: Open[];
  try {
    await mkdir(shared, { recursive: true });
    gaps = (await mirror.exportTree(tree, shared)).map((gap) => ({ ...gap, origin }));
  } catch (error) {
    await remove();
    throw error;
  }

  async function folderWith(needs: Needs): Promise<string> {
    let wanted = gaps.length > 0 ? await needs(gaps.map(({ path }) => path)) : [];
    if (wanted.length === 0) return shared;
    const folder: Folder = { dir: join(top, randomUUID()), entries: new Map((await mirror.tree(tree)).entries), gaps };
    await execa("cp", ["--archive", "--link", shared, folder.dir]);
    let submoduleCount = 0;
    while (wanted.length > 0) {
      const paths = new Set(wanted);
      const due = folder.gaps.filter(({ path }) => paths.has(path));
      folder.gaps = folder.gaps.filter(({ path }) => !paths.has(path));
      for (const submodule of due.filter((gap) => gap.kind === "submodule")) {
        if (++submoduleCount > maxSubmodules) throw tooManySubmodules(submodule);
        await addSubmodule(
          folder,
          submodule,
          await fetchSubmodule(services, ownerOf(repository.name), submodule.origin, submodule),
        );
      }
      await addLfsFiles(
        folder,
        due.filter((gap) => gap.kind === "lfs"),
      );
      wanted = await needs(
        folder.gaps.map(({ path }) => path),
        treeOnDisk(folder.dir, folder.entries),
      );
    }
    return folder.dir;
  }
  return { folderWith, [Symbol.asyncDispose]: remove };
}

async function addSubmodule(folder: Folder, { path, commit }: Submodule, origin: Origin): Promise<void> {
  const { entries } = await origin.mirror.tree(commit);
  folder.entries.delete(path);
  grow(
    folder,
    [...entries].map(([inner, entry]) => [`${path}/${inner}`, entry]),
  );
  await rm(pathOnDisk(folder.dir, path), { recursive: true });
  const gaps = await origin.mirror.exportTree(commit, join(folder.dir, path));
  folder.gaps.push(...gaps.map((gap) => ({ ...gap, path: `${path}/${gap.path}`, origin })));
}

async function addLfsFiles(folder: Folder, files: readonly Open<LfsFile>[]): Promise<void> {
  grow(
    folder,
    files.map(({ path, sizeBytes }) => [path, { kind: "file", sizeBytes }]),
  );
  for (const [origin, own] of Map.groupBy(files, (file) => file.origin)) {
    const objects = await origin.mirror.fetchLfs(await origin.remote(), own);
    for (const { path, oid, isExecutable } of own) {
      const place = pathOnDisk(folder.dir, path);
      await rm(place);
      await copyFile(join(objects, oid), place);
      await chmod(place, isExecutable ? 0o755 : 0o644);
    }
  }
}

/** Throws before anything is written that would pass the limits of a tree. */
function grow({ entries }: Folder, added: readonly [string, TreeEntry][]): void {
  for (const [path, entry] of added) entries.set(path, entry);
  checkSize([...entries].map(([path, entry]) => ({ ...entry, path })));
}

function tooManySubmodules({ path }: Submodule): UserError {
  const next = md`Copy some of them into the repository.`;
  return new UserError(md`With ${path}, more than ${maxSubmodules} submodules are needed, the limit.`, { next });
}
