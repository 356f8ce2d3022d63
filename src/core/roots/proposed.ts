import type { RepoConfig } from "../config/repo-config.ts";
import type { Root } from "../model/root.ts";
import type { Discovery } from "./discovery.ts";
import { isGlob } from "../paths/globs.ts";
import type { Input } from "./reach.ts";
import type { UnplannableFacts } from "./unplannable.ts";

/** A PR's own config, without the globs that are not merged yet: one can be written to take for ever. */
export function withoutNewGlobs(proposed: RepoConfig, current: RepoConfig): RepoConfig {
  const knownDirs = new Set(current.roots.map(({ dir }) => dir));
  const roots = proposed.roots.filter(
    ({ dir }) => !proposed.atlantis || !isGlob(dir) || (current.atlantis && knownDirs.has(dir)),
  );
  return {
    ...proposed,
    ignore: proposed.ignore.filter((glob) => current.ignore.includes(glob)),
    roots: roots.map((root) => ({ ...root, watch: [] })),
  };
}

/** The base, and the PR's tree by the default branch's config and by its own. */
type Readings = { before: Discovery; current: Discovery; proposed: Discovery };

/**
 * A PR cannot write its own rules, so a root that only its config has cannot be planned. Nor can the root that this
 * one would replace, which would run in the wrong workspace or with the wrong values.
 */
export function withProposedRoots({ before, current, proposed }: Readings, configPaths: readonly string[]): Discovery {
  const keysOf = (discovery: Discovery): Set<string> => new Set(discovery.roots.map((root) => keyOf(root, discovery)));
  const [currentKeys, proposedKeys] = [keysOf(current), keysOf(proposed)];
  const plannedDirs = new Set(
    before.roots.filter(({ name }) => !before.facts.get(name)?.refusal).map(({ dir }) => dir),
  );
  const configInputs = configPaths.map((path): Input => ({ kind: "read", path }));

  const added = proposed.roots
    .filter((root) => !currentKeys.has(keyOf(root, proposed)))
    .map(({ name, dir }): UnplannableFacts => {
      const inputs = proposed.facts.get(name)?.inputs ?? [];
      // To list a directory that leadline did not plan only says how it is run, and so changes nothing by itself.
      return plannedDirs.has(dir)
        ? { name, dir, cause: "changed-entry", inputs: [...inputs, ...configInputs], watch: [] }
        : { name, dir, cause: "new-entry", inputs, watch: [] };
    });
  const addedDirs = new Set(added.map(({ dir }) => dir));
  const roots = current.roots.filter((root) => !addedDirs.has(root.dir) || proposedKeys.has(keyOf(root, current)));
  const names = new Set(roots.map(({ name }) => name));
  return {
    ...current,
    roots,
    facts: new Map([...current.facts].filter(([name]) => names.has(name))),
    unplannable: [
      ...current.unplannable.filter(({ dir, cause }) => cause !== "unlisted" || !addedDirs.has(dir)),
      ...added.map((one) => (names.has(one.name) ? { ...one, name: `${one.name}:new` } : one)),
    ],
  };
}

/** What decides a root's plan. Its name and its place in the order do not. */
function keyOf({ name, dir, workspace, varFiles, backendConfig, vars, env }: Root, { facts }: Discovery): string {
  const values = [vars, env].map((given = {}) => Object.entries(given).sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify([dir, workspace, varFiles, backendConfig, values, facts.get(name)?.refusal !== undefined]);
}
