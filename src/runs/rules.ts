import type { Mirror, Tips } from "../adapters/git/mirror.ts";
import type { ForgeRepo } from "../ports/forge.ts";
import { readRepoConfig } from "../adapters/repo-files/config.ts";
import { defaultConfig, type RepoConfig } from "../core/config/repo-config.ts";
import type { Repository } from "../core/model/pull.ts";
import { type Ownership, readOwnership, unknownTeams, withTeams } from "../core/owners/ownership.ts";
import { join as joinText, md, type Text } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import type { RecipeServices } from "./job.ts";

/** A repository as its default branch rules it. No PR has a say in any of this. */
export type RepoRules = {
  repo: ForgeRepo;
  repository: Repository;
  mirror: Mirror;
  /** The default branch's tip. */
  commit: string;
  /** The defaults, while `configError` is set. */
  config: RepoConfig;
  configError?: Text;
  /** As the files have it. `accessNow` adds the members of the teams concerned, and leaves out those without access. */
  ownership: Ownership;
};

type Wanted = { branches?: string[]; pull?: number; commits?: string[] };

/** Fetches the default branch, and in the same go whatever else is wanted. */
export async function loadRules(
  services: RecipeServices,
  repository: Repository,
  wanted: Wanted = {},
): Promise<{ rules: RepoRules; tips: Tips }> {
  const repo = services.forge.repo(repository.name);
  const mirror = services.mirror(repository.name);
  const branches = [...new Set([repository.defaultBranch, ...(wanted.branches ?? [])])];
  const tips = await fetchInto({ repo, repository, mirror }, { ...wanted, branches });
  const commit = tips.branches.get(repository.defaultBranch);
  if (commit === undefined) {
    throw new UserError(md`${repository.name} has no branch ${repository.defaultBranch}.`, {
      next: md`Push it first.`,
    });
  }
  const tree = await mirror.tree(commit);
  const [config, ownership] = await Promise.all([readRepoConfig(tree).catch(asConfigError), readOwnership(tree)]);
  const downloadsEngines = services.operator.engine_downloads;
  const settings =
    "markdown" in config ? { config: defaultConfig, configError: config } : { config: { ...config, downloadsEngines } };
  return { rules: { repo, repository, mirror, commit, ownership, ...settings }, tips };
}

/** Of the teams that own one of `paths`, or of all. Each takes a call. */
export async function withTeamMembers(
  listed: Ownership,
  repo: ForgeRepo,
  paths?: readonly string[],
): Promise<Ownership> {
  const teams = unknownTeams(listed, paths).map(async (team) => [team, await repo.teamMembers(team)] as const);
  return withTeams(listed, new Map(await Promise.all(teams)));
}

export async function fetchInto(
  { repo, repository, mirror }: Pick<RepoRules, "repo" | "repository" | "mirror">,
  wanted: Wanted,
): Promise<Tips> {
  const token = (await repo.isInstalled()) ? await repo.gitToken() : undefined;
  return mirror.fetch({ cloneUrl: repository.cloneUrl, token, branches: [], ...wanted });
}

function asConfigError(error: unknown): Text {
  if (!(error instanceof UserError)) throw error;
  return joinText([error.reason, error.next, md`The config is read from the default branch, so mend it there.`], " ");
}
