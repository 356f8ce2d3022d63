import { discoverRoots } from "../adapters/repo-files/discover.ts";
import { parseLeadlineFile } from "../core/config/leadline-file.ts";
import type { RepoConfig } from "../core/config/repo-config.ts";
import { type Diagnosis, ok, skipped } from "../core/diagnosis/diagnosis.ts";
import type { Tree } from "../core/model/tree.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import { md } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { asLeadlineFile, differences } from "./judge/leadline-file.ts";

const file = ".github/leadline.yml";

/** Prints the config that would replace Atlantis's file, and reads it back to tell where the two would differ. */
export async function examineMove(tree: Tree, config: RepoConfig, discovery: Discovery): Promise<Diagnosis[]> {
  if (!config.atlantis || discovery.roots.length === 0) return [];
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
