import { discoverRoots } from "../adapters/repo-files/discover.ts";
import { parseLeadlineFile } from "../core/config/leadline-file.ts";
import type { RepoConfig } from "../core/config/repo-config.ts";
import { type Diagnosis, ok, skipped, warning } from "../core/diagnosis/diagnosis.ts";
import type { Tree } from "../core/model/tree.ts";
import { compile } from "../core/paths/globs.ts";
import { childOf } from "../core/paths/paths.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import { md, series, type Text } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { asLeadlineFile, differences } from "./judge/leadline-file.ts";

const file = ".github/leadline.yml";

export async function examineMove(tree: Tree, config: RepoConfig, discovery: Discovery): Promise<Diagnosis[]> {
  if (!config.atlantis) return [];
  return [...(await examineDepartures(tree, config, discovery)), ...(await printFile(tree, config, discovery))];
}

/** Where leadline accepts the file, and may still do otherwise than Atlantis did. */
async function examineDepartures(tree: Tree, config: RepoConfig, { roots, facts }: Discovery): Promise<Diagnosis[]> {
  const ignored = config.atlantis?.ignorePaths ?? [];
  const ignore = config.ignore.filter((glob) => !ignored.includes(glob));
  const all = ignored.length > 0 ? (await discoverRoots(tree, { ...config, ignore })).roots : [];
  const [dirs, exact] = [new Set(roots.map(({ dir }) => dir)), ignored.map(compile)];
  const bare = roots.filter(
    ({ name, dir, driver }) => !driver && !facts.get(name)?.refusal && tree.entries.has(childOf(dir, "terragrunt.hcl")),
  );
  const departures: [{ name?: string; dir: string }[], what: Text, fix: Text][] = [
    [
      all.filter(({ dir }) => !dirs.has(dir) && !exact.some((matches) => matches(dir))),
      md`${"ignore_paths"} also covers the folders below those that it matches, unlike in Atlantis`,
      md`List them under ${"projects"}, or their changes pass with no plan.`,
    ],
    [
      bare,
      md`These have a ${"terragrunt.hcl"} and a backend of their own, and are planned without Terragrunt`,
      md`If the Atlantis server runs Terragrunt there, give them ${"workflow: terragrunt"}.`,
    ],
    [
      config.roots.filter(({ terms }) => terms?.fillsIn),
      md`Atlantis leaves ${"$PROJECT_NAME"} and ${"$REPO_REL_DIR"} empty in ${"extra_args"}, and leadline fills them in`,
      md`Look where their state is, and write the value out.`,
    ],
  ];
  return departures.flatMap(([some, what, fix]) => {
    const names = some.map(({ name, dir }) => name ?? dir);
    return names.length > 0 ? [warning("atlantis", md`${what}: ${series(names, { max: 8 })}.`, fix)] : [];
  });
}

/** Prints the config that would replace Atlantis's file, and reads it back to tell where the two would differ. */
async function printFile(tree: Tree, config: RepoConfig, discovery: Discovery): Promise<Diagnosis[]> {
  if (discovery.roots.length === 0) return [];
  const listing = asLeadlineFile(config, discovery);
  try {
    const printed = await discoverRoots(tree, parseLeadlineFile(Buffer.from(listing), file));
    const items = differences(config, discovery, printed);
    const same = md`In ${file}, this would do the same as Atlantis's file`;
    return [{ ...ok("atlantis", items.length > 0 ? md`${same}, but for these:` : md`${same}:`, items), listing }];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [skipped("atlantis", md`No ${file} can do the same: ${error.reason}`, md`Keep Atlantis's file.`)];
  }
}
