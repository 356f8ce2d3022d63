import { existsSync, globSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMirror } from "../adapters/git/mirror.ts";
import { gitIn } from "../adapters/git/run-git.ts";
import { workingTree } from "../adapters/git/working-tree.ts";
import type { Forge } from "../ports/forge.ts";
import { md } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { fetchInto } from "../runs/rules.ts";
import type { Examined } from "./repository.ts";

/** Looks only near the top, and below it only in a git repository, since this may be someone's home folder. */
export function looksLikeInfrastructure(dir: string): boolean {
  const hcl = "*.{tf,tofu,tf.json,tofu.json}";
  const atTop = [".github/leadline.{yml,yaml}", "atlantis.yaml", ".atlantis.yaml", hcl];
  const below = [`*/${hcl}`, `*/*/${hcl}`, `{terraform,tofu,infra,infrastructure}/**/${hcl}`];
  return globSync(existsSync(join(dir, ".git")) ? [...atTop, ...below] : atTop, { cwd: dir }).length > 0;
}

/** A working tree, named by its `origin`. */
export async function inFolder(dir: string): Promise<Examined> {
  const tree = await workingTree(dir);
  const git = gitIn(["-C", dir], { "safe.directory": "*" });
  const origin = await git(["config", "--get", "remote.origin.url"]).catch(() => undefined);
  const url = origin?.stdout.toString().trim().toLowerCase() ?? "";
  // A path on this machine says nothing of the repository's owner.
  const isRemote = /^(?:https?:\/\/|ssh:\/\/|[^/]+:[^/])/.test(url);
  return { tree, name: isRemote ? /([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(url)?.[1] : undefined };
}

/** The default branch, fetched as the App. The tree can be read until `cleanup` runs. */
export async function onGitHub(github: Forge, name: string, cleanup: AsyncDisposableStack): Promise<Examined> {
  const repo = github.repo(name);
  const repository = await repo.info();
  const folder = await mkdtemp(join(tmpdir(), "leadline-"));
  cleanup.defer(() => rm(folder, { recursive: true, force: true }));
  const mirror = openMirror(folder, name);
  const { branches } = await fetchInto({ repo, repository, mirror }, { branches: [repository.defaultBranch] });
  const tip = branches.get(repository.defaultBranch);
  if (tip !== undefined) return { tree: await mirror.tree(tip), name: repository.name };
  throw new UserError(md`${name} has no branch ${repository.defaultBranch}.`, { next: md`Push it first.` });
}
