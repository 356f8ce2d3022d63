import type { ListedRoot } from "../../config/repo-config.ts";
import { childOf, isWithin } from "../../paths/paths.ts";
import { type Survey, unitName } from "./survey.ts";
import type { Unit } from "./unit.ts";

export type WithUnit = ListedRoot & { unit?: Unit };

/** Ties the config's entries to units. One for a stack or a parent config stands for the units in that folder. */
export function withUnits(listed: readonly ListedRoot[], survey: Survey): WithUnit[] {
  const { units, pieces, stacks, files } = survey;
  const byName = new Map([...units.values()].map((unit) => [unitName(unit.dir), unit]));
  const unitAt = (dir: string): Unit | undefined => units.get(dir) ?? pieces.get(dir) ?? byName.get(dir);
  const ownEntries = new Set(listed.map(({ dir }) => unitAt(dir)));

  const unitsOf = (root: ListedRoot): Unit[] => {
    const unit = unitAt(root.dir);
    if (unit) return runsByItself(root, unit, survey) ? [] : [unit];
    const isGroup =
      root.driver === "terragrunt" ||
      stacks.some(({ dir }) => dir === root.dir) ||
      files.snapshot.entries.has(childOf(root.dir, "terragrunt.hcl"));
    if (!isGroup || files.snapshot.modules.has(root.dir)) return [];
    return [...units.values()].filter(
      (each) => isWithin(each.dir, root.dir) && !ownEntries.has(each) && !each.isExcluded,
    );
  };
  const tied = listed.map((root) => ({ root, members: unitsOf(root), isGroup: !unitAt(root.dir) }));

  const renamed = new Map<string | undefined, string[]>();
  for (const { root, members } of tied.filter((each) => each.isGroup && each.members.length > 0)) {
    for (const key of [root.name, root.dir])
      renamed.set(
        key,
        members.map(({ dir }) => dir),
      );
  }
  return tied.flatMap(({ root, members, isGroup }): WithUnit[] => {
    const after = root.after.flatMap((name) => renamed.get(name) ?? name);
    if (members.length === 0) return [{ ...root, after }];
    // Its globs stay relative to the directory that was listed.
    const fromTop = (glob: string): string => glob.replace(/^(!?)(?![!/])/, (sign) => `${sign}/${root.dir}/`);
    return members.map((unit) => ({
      ...asRoot(root, unit),
      after,
      name: isGroup ? undefined : root.name,
      watch: unit.dir === root.dir ? root.watch : root.watch.map(fromTop),
    }));
  });
}

export function asRoot(root: ListedRoot, unit: Unit): WithUnit {
  return { ...root, dir: unit.dir, driver: "terragrunt", ...(unit.stack !== undefined && { stack: unit.stack }), unit };
}

/** A directory is listed to have tofu run there, if tofu can find the state without Terragrunt. */
function runsByItself(root: ListedRoot, unit: Unit, { files }: Survey): boolean {
  const { dir, backendConfig, driver, refusal, terms } = root;
  const backend = files.snapshot.modules.get(dir)?.backend;
  if (!backend || driver || refusal || terms?.unlessUnit) return false;
  return backendConfig.length > 0 || Object.keys(backend.settings).length > 0 || !unit.backend;
}
