import { maxTreeMiB } from "../../adapters/git/export-tree.ts";
import { deniedToFetch, type Remote } from "../../adapters/git/fetch.ts";
import { GitError, TooLargeError } from "../../adapters/git/git-error.ts";
import type { Mirror } from "../../adapters/git/mirror.ts";
import { ForgeError } from "../../core/model/forge-error.ts";
import { ownerOf, type Repository } from "../../core/model/pull.ts";
import type { Submodule } from "../../core/model/tree.ts";
import { submoduleRepo } from "../../core/roots/submodule-url.ts";
import { md, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { RecipeServices } from "../job.ts";

/** A repository that files come from: the PR's own, or a submodule's. */
export type Origin = Pick<Repository, "name" | "cloneUrl" | "isPrivate"> & {
  mirror: Mirror;
  remote(): Promise<Remote>;
};

/** Fetches a submodule's commit. The App's token serves only `owner`, and only a private parent gets a private one. */
export async function fetchSubmodule(
  services: RecipeServices,
  owner: string,
  parent: Origin,
  submodule: Submodule,
): Promise<Origin> {
  const { path, url, commit } = submodule;
  const refuse = (why: Text, next: Text): UserError =>
    new UserError(md`The submodule ${path} cannot be fetched: ${why}`, { next });
  if (!path.isWellFormed()) throw refuse(md`its name is not UTF-8.`, md`Rename it.`);
  if (url === undefined) throw refuse(md`${".gitmodules"} gives no URL for it.`, md`Add one, or remove the submodule.`);
  const name = submoduleRepo(url, parent);
  if (name === undefined) {
    const why = md`its URL is not that of a repository on ${new URL(parent.cloneUrl).host}.`;
    throw refuse(why, md`Mirror it there, or copy its files into this repository.`);
  }

  // One answer for all of these, so that it does not tell which private repositories exist.
  const unreadable = refuse(
    md`${name} does not exist, has moved, or is private.`,
    md`A private submodule needs a private repository of the same owner around it, and the App installed on both.`,
  );
  const origin = await originOf(services, owner, name, new URL(parent.cloneUrl).origin);
  if (!origin || (origin.isPrivate && !parent.isPrivate)) throw unreadable;
  try {
    const shallow = { maxBytes: maxTreeMiB * 2 ** 20 };
    await origin.mirror.fetch({ ...(await origin.remote()), branches: [], commits: [commit], shallow });
  } catch (error) {
    if (error instanceof GitError && deniedToFetch.test(error.message)) throw unreadable;
    if (!(error instanceof TooLargeError)) throw error;
    throw refuse(md`it is larger than ${maxTreeMiB} MiB.`, md`Copy the files that are needed into this repository.`);
  }
  if (await origin.mirror.has(commit)) return origin;
  throw refuse(md`${name} does not have the commit ${commit.slice(0, 7)}.`, md`Push that commit there.`);
}

async function originOf(
  services: RecipeServices,
  owner: string,
  typed: string,
  host: string,
): Promise<Origin | undefined> {
  const { forge } = services;
  const known =
    ownerOf(typed) === owner ? await forge.repo(typed).info().catch(ifNotFound) : { name: typed, isPrivate: false };
  if (!known) return undefined;
  const { name, isPrivate } = known;
  const repo = forge.repo(name);
  const hasToken = ownerOf(name) === owner && (await repo.isInstalled());
  const cloneUrl = `${host}/${name}.git`;
  // What was fetched with a token never lies in a mirror that a stranger's fetch would read.
  const mirror = services.mirror(`${hasToken ? "own" : "public"} submodule ${name}`);
  return {
    name,
    cloneUrl,
    isPrivate,
    mirror,
    remote: async () => ({ cloneUrl, token: hasToken ? await repo.gitToken() : undefined }),
  };
}

function ifNotFound(error: unknown): undefined {
  if (!(error instanceof ForgeError && error.status === 404)) throw error;
}
