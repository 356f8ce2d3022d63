import { posix } from "node:path";
import { readDeclarations } from "../adapters/hcl/declarations.ts";
import { atlantisFiles, readRepoConfig } from "../adapters/repo-files/config.ts";
import { readLayout } from "../adapters/repo-files/contents.ts";
import { discoverRoots } from "../adapters/repo-files/discover.ts";
import { findProgram } from "../adapters/tools/programs.ts";
import type { OperatorConfig } from "../core/config/operator.ts";
import { defaultConfig, type RepoConfig } from "../core/config/repo-config.ts";
import { type Declaration, type RootSource, sourceFiles } from "../core/diagnosis/declarations.ts";
import { type Diagnosis, failed, failedBy, ok, skipped } from "../core/diagnosis/diagnosis.ts";
import type { Engine } from "../core/model/root.ts";
import type { Tree } from "../core/model/tree.ts";
import { checkOwnersEdits } from "../core/owners/edits.ts";
import { type Ownership, readOwnership } from "../core/owners/ownership.ts";
import { isDriftChecked, issuesOff } from "../core/report/drift.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import { follow } from "../core/roots/symlinks.ts";
import { isModuleFile, isVarFile } from "../core/paths/file-kinds.ts";
import { isWithin } from "../core/paths/paths.ts";
import { decode } from "../core/text/decode.ts";
import { md, series } from "../core/text/text.ts";
import type { CloudDoctor } from "../ports/cloud.ts";
import type { Forge, ForgeRepo } from "../ports/forge.ts";
import { examineMove } from "./atlantis.ts";
import { judgeConfig, judgeEngines, judgeOwners, judgeRoots } from "./judge/repository.ts";
import { examineOwnerAccess } from "./owner-access.ts";
import { examineTools } from "./tools.ts";
import { examineUpdaters } from "./updaters.ts";

/** What is known of the installation. Each part is missing where its own check did not pass. */
export type Installation = {
  operator?: OperatorConfig;
  engines?: Engine[];
  doctors?: CloudDoctor[];
  appOwner?: string;
  github?: Forge;
};

/** `name` is `owner/name`, where that is known. */
export type Examined = { tree: Tree; name: string | undefined };

type FilesByDir = ReadonlyMap<string, string[]>;

export async function examineRepository({ tree, name }: Examined, installation: Installation): Promise<Diagnosis[]> {
  const found: Diagnosis[] = [];
  const note = (error: unknown): undefined => void found.push(failedBy("config", error, md`Try again.`));
  // A broken config must not hide what else is wrong.
  const read = await readRepoConfig(tree).catch(note);
  const config = read ?? defaultConfig;
  const atlantisFile = atlantisFiles.find((file) => tree.entries.has(file));
  if (read) found.push(...judgeConfig(read, atlantisFile), ...(await examinePolicies(tree, read)));
  const discovery = await discoverRoots(tree, config).catch(note);
  if (!discovery) return found;

  const filesByDir = Map.groupBy(tree.entries.keys(), (path) => posix.dirname(path));
  const sources = await readSources(tree, discovery, filesByDir);
  const repo = name === undefined ? undefined : installation.github?.repo(name);
  const owners = await examineOwnerAccess(await readOwnership(tree), config, repo);
  return [
    ...found,
    ...judgeRoots(discovery, config, tree),
    ...(await examineOwners(tree, owners.ownership, discovery, filesByDir, config)),
    ...owners.found,
    ...judgeEngines(discovery, installation.engines, installation.operator?.engine_downloads),
    ...(await examineTools(config, discovery, installation.operator)),
    ...(await examineDrift(config, repo)),
    ...(read ? await examineUpdaters(tree, read) : []),
    ...(await examineAccess(name, discovery, sources, installation)),
    ...(await examineMove(tree, config, discovery)),
  ];
}

async function examinePolicies(tree: Tree, { policies }: RepoConfig): Promise<Diagnosis[]> {
  if (policies.length === 0) return [];
  const rego = [...tree.entries.keys()].filter((path) => path.endsWith(".rego"));
  const bare = policies.filter((folder) => !rego.some((path) => isWithin(path, folder)));
  if (bare.length > 0) {
    return [failed("config", md`There is no Rego in ${series(bare)}.`, md`Add it, or correct ${"policies"}.`)];
  }
  return findProgram("conftest").then(
    () => [],
    (error: unknown) => [failedBy("config", error, md`Install conftest.`)],
  );
}

async function examineDrift(config: RepoConfig, repo: ForgeRepo | undefined): Promise<Diagnosis[]> {
  if (!isDriftChecked(config)) return [];
  // Why the App cannot read the repository has been told.
  const repository = await repo?.info().catch(() => undefined);
  if (!repository)
    return [skipped("drift", md`Drift is reported in issues. It takes the App to see that they are on.`)];
  if (repository.hasIssues !== false) return [ok("drift", md`Issues are on, so drift can be reported.`)];
  const { reason, next } = issuesOff(repository.name);
  return [failed("drift", reason, next)];
}

async function examineOwners(
  tree: Tree,
  ownership: Ownership,
  discovery: Discovery,
  filesByDir: FilesByDir,
  { approval }: RepoConfig,
): Promise<Diagnosis[]> {
  const paths = [...tree.entries.keys()].filter((path) => posix.basename(path).includes("OWNERS"));
  const roots = discovery.roots.map(({ name, dir }) => ({ name, dir, files: filesByDir.get(dir) ?? [] }));
  const broken = await checkOwnersEdits(tree, paths);
  return judgeOwners(ownership, { paths, roots, broken, count: approval.count });
}

async function examineAccess(
  repo: string | undefined,
  discovery: Discovery,
  sources: readonly RootSource[],
  { operator, doctors = [], appOwner }: Installation,
): Promise<Diagnosis[]> {
  // Without bindings, the App's owner decides who gets the server's identity.
  const isKnown = repo !== undefined && operator && (appOwner !== undefined || operator.credentials);
  const bound = isKnown ? { operator, repo, appOwner: appOwner ?? "" } : undefined;
  const found = (await Promise.all(doctors.map((each) => each.examineRoots({ discovery, sources, bound })))).flat();
  if (repo !== undefined || appOwner === undefined) return found;
  const fix = md`Run ${"leadline doctor OWNER/NAME"}, or give the folder a git remote named ${"origin"}.`;
  return [skipped("credentials", md`Bindings go by the repository's name, which is not known.`, fix), ...found];
}

async function readSources(tree: Tree, discovery: Discovery, filesByDir: FilesByDir): Promise<RootSource[]> {
  const flawed = new Set(discovery.flaws.map(({ path }) => path));
  const wanted = discovery.roots.map((root) => ({
    root,
    paths: sourceFiles(discovery, root, filesByDir).filter((path) => !flawed.has(path)),
  }));
  // A file that roots share by a symlink belongs to the module that has the link.
  const layout = await readLayout(tree);
  const realOf = new Map(wanted.flatMap(({ paths }) => paths).map((path) => [path, follow(layout, path).real ?? ""]));
  const contents = await tree.read(
    [...new Set(realOf.values())].filter((real) => tree.entries.get(real)?.kind === "file"),
  );
  const files = new Map<string, { text: string; declarations: Declaration[] }>();
  for (const [path, real] of realOf) {
    const text = flawed.has(real) ? "" : decode(contents.get(real) ?? new Uint8Array());
    files.set(path, {
      text,
      declarations: isModuleFile(path) || isVarFile(path) ? await readDeclarations(path, text) : [],
    });
  }
  return wanted.map(({ root, paths }) => {
    const own = paths.flatMap((path) => files.get(path) ?? []);
    return { root, texts: own.map(({ text }) => text), declarations: own.flatMap(({ declarations }) => declarations) };
  });
}
