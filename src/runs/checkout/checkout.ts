import { rediscoverRoot } from "../../adapters/repo-files/discover.ts";
import type { Disclosure } from "../../core/config/operator.ts";
import type { GitToken, Grantee } from "../../core/egress/grant.ts";
import type { Root } from "../../core/model/root.ts";
import { declaredVersions } from "../../core/roots/discovery.ts";
import { rootFinder } from "../../core/roots/reached.ts";
import type { BoundCloud } from "../../ports/cloud.ts";
import type { Target } from "../../ports/runner.ts";
import type { RecipeServices } from "../job.ts";
import type { RepoRules } from "../rules.ts";
import { type EngineOptions, enginesFor } from "./engines.ts";
import { exportFiles, type Files } from "./files.ts";
import type { Source } from "../pull/context.ts";

export type Checkout = Files & { source: Source };

export async function checkOut(services: RecipeServices, source: Source): Promise<Checkout> {
  return { ...(await exportFiles(services, source.rules, source.tree)), source };
}

/** Fetches the submodules and LFS files that the root reaches. Throws a UserError if that fails, or no engine fits. */
export async function targetOf(
  services: RecipeServices,
  checkout: Checkout,
  root: Root,
  options: EngineOptions = {},
): Promise<Target> {
  const { rules, after } = checkout.source;
  let discovery = after;
  const treeDir = await checkout.folderWith(async (gaps, grown) => {
    if (grown) discovery = await rediscoverRoot(grown, rules.config, discovery, root);
    const rootsAt = rootFinder(discovery);
    return gaps.filter((path) => rootsAt(path).some(({ name }) => name === root.name));
  });
  const engines = await enginesFor(services, discovery, root, options);
  // A driver may fetch code that calls modules which no file here names.
  const downloadsModules =
    root.driver !== undefined || Object.keys(declaredVersions(discovery, root).modules).length > 0;
  const gitToken = downloadsModules ? await moduleToken(rules) : undefined;
  const earlierStacks = discovery.roots.flatMap(({ name, stack }) => (root.after.includes(name) ? (stack ?? []) : []));
  return { treeDir, root, ...engines, earlierStacks, grantee: await granteeOf(services, rules, root), gitToken };
}

/** `applyAs` is for the writes of an approved apply alone. */
export type RootCloud = BoundCloud & { applyAs: unknown; disclosure: Disclosure };

export async function cloudsOf(services: RecipeServices, rules: RepoRules, root: Root): Promise<RootCloud[]> {
  const { clouds, operator, env } = services;
  const grantee = await granteeOf(services, rules, root);
  return clouds.map((cloud) => {
    const readAs = cloud.access(operator, grantee, env);
    const chosen = readAs === undefined ? undefined : cloud.clusters.disclosure(readAs);
    const disclosure = chosen ?? (rules.repository.isPrivate ? "names" : "counts");
    return { ...cloud, readAs, applyAs: cloud.access(operator, grantee, env, "apply"), disclosure };
  });
}

export async function granteeOf({ forge }: RecipeServices, { repository }: RepoRules, root: Root): Promise<Grantee> {
  return { repo: repository.name, rootDir: root.dir, appOwner: (await forge.app()).owner };
}

async function moduleToken({ repo, repository }: RepoRules): Promise<GitToken> {
  const [owner = ""] = repository.name.split("/");
  return {
    origin: new URL(repository.cloneUrl).origin,
    owner,
    token: await repo.gitToken({ wholeInstallation: true }),
  };
}
