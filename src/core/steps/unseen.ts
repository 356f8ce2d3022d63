import { isHcl } from "../paths/file-kinds.ts";
import { upwardsFrom } from "../paths/paths.ts";
import { follow, type Layout, maxHops } from "../roots/symlinks.ts";
import { md } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { type PlacedStep, stepFileKind, type StepTree } from "./files.ts";

/** A step's tree is not the plan's. Throws if the pull request has put code where tofu reads it and the step would not. */
export function refuseUnseenCode(step: PlacedStep, pull: Layout, standing: Layout, tree: StepTree): void {
  const kindOf = stepFileKind(step);
  const isNewLink = (path: string): boolean => pull.links.get(path) !== standing.links.get(path);
  const seen = new Set([
    ...tree.fromPull,
    ...tree.fromDefault.filter((path) => pull.links.has(path) && !isNewLink(path)),
  ]);
  const isUnseen = (path: string): boolean => pull.entries.has(path) && !seen.has(path);
  const code = new Set([...pull.entries.keys()].filter((path) => isHcl(path) && !kindOf(path)));
  const holders = new Set([...code].flatMap(upwardsFrom));

  for (const path of pull.links.keys()) {
    const { real, via } = follow(pull, path);
    // A submodule that was not fetched is a loop.
    if (!via.some(isNewLink) || via.length > maxHops) continue;
    if (real === undefined || (holders.has(isHcl(path) ? path : real) && [...via, real].some(isUnseen))) {
      throw new UserError(md`The symbolic link ${path} would not show the step what it shows tofu.`, {
        next: md`Put the file itself there, or link to one of tofu's own files in the repository.`,
      });
    }
  }
  const displaced = code.values().find(isUnseen);
  if (displaced === undefined) return;
  throw new UserError(
    md`The step cannot see ${displaced}, since a file that it gets from the default branch is in the way.`,
    {
      next: md`Give it another path.`,
    },
  );
}
