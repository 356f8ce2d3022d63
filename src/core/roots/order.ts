import type { Root } from "../model/root.ts";
import { nearest } from "../text/nearest.ts";
import { join, md, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import type { Located } from "./locate.ts";
import { inRepo } from "../paths/paths.ts";

/** Each root follows those in its `after`. Otherwise they keep their order. */
export function applyOrder<T extends Pick<Root, "name" | "after">>(roots: readonly T[]): T[] {
  const byName = new Map(roots.map((root) => [root.name, root]));
  const entered = new Set<T>();
  const ordered: T[] = [];
  const visit = (root: T | undefined): void => {
    if (!root || entered.has(root)) return;
    entered.add(root);
    for (const name of root.after) visit(byName.get(name));
    ordered.push(root);
  };
  roots.forEach(visit);
  return ordered;
}

type Predecessors = { names: Set<string>; problem?: Text };

const maxChain = 1000;
const maxPairs = 2_000_000;
/** Each guess looks at every root. */
const maxGuesses = 10;

/**
 * For each root, all that are applied before it, directly or not, so that the order holds when a PR leaves out
 * the roots in between.
 */
export function findPredecessors(roots: readonly Located[]): Map<Located, Predecessors> {
  const directlyBefore = orderReader(roots);
  const results = new Map<Located, Predecessors>();
  const trail = new Map<Located, Predecessors>();
  let pairs = 0;

  function visit(root: Located): Predecessors {
    const known = results.get(root);
    if (known) return known;
    const { earlier, problem } = directlyBefore(root);
    const result: Predecessors = { names: new Set(), problem };
    results.set(root, result);
    trail.set(root, result);
    if (trail.size > maxChain || pairs > maxPairs) {
      throw new UserError(md`The config orders too many roots.`, { next: md`Keep only the steps that matter.` });
    }
    for (const other of earlier) {
      if (trail.has(other)) {
        if (!result.problem) markCycle([...trail], other);
      } else if (!result.names.has(other.name)) {
        for (const name of [other.name, ...visit(other).names]) result.names.add(name);
      }
    }
    trail.delete(root);
    pairs += result.names.size;
    return result;
  }

  for (const root of roots) visit(root);
  return results;
}

/** Gives the roots that the config puts directly before one. */
function orderReader(roots: readonly Located[]): (root: Located) => { earlier: Located[]; problem?: Text } {
  const byName = Map.groupBy(roots, ({ name }) => name);
  const byDir = Map.groupBy(roots, ({ dir }) => dir);
  const byGroup = [...Map.groupBy(roots, ({ orderGroup = 0 }) => orderGroup)];
  const find = (name: string): Located[] | undefined => byName.get(name) ?? byDir.get(inRepo(".", name) ?? "");
  let guesses = 0;

  return (root) => {
    const lists = [...new Set(root.after.map(find))].filter((list) => list !== undefined);
    const earlier = [
      // A root's own directory stands for the other roots in it.
      ...lists.flatMap((list) => list.filter((other) => other !== root || list.length === 1)),
      ...byGroup.flatMap(([group, members]) => (group < (root.orderGroup ?? 0) ? members : [])),
    ];
    const missing = root.after.find((name) => !find(name));
    if (missing === undefined) return { earlier };
    const guess = guesses++ < maxGuesses ? nearest(missing, [...byName.keys()]) : undefined;
    const next = guess ? md`Did you mean ${guess}?` : md`Correct it or remove it.`;
    return { earlier, problem: md`${root.afterPlace ?? root.place} names ${missing}, which is not a root. ${next}` };
  };
}

function markCycle(trail: readonly [Located, Predecessors][], first: Located): void {
  const members = trail.slice(trail.findIndex(([root]) => root === first));
  const names = [...members.slice(0, 20).map(([{ name }]) => name), first.name];
  const problem = md`${first.afterPlace ?? first.place} makes a cycle: ${join(names, " after ")}. Remove one of these steps.`;
  for (const [, result] of members) result.problem ??= problem;
}
