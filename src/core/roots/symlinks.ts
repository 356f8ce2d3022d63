import { posix } from "node:path";
import type { Tree } from "../model/tree.ts";
import { childOf } from "../paths/paths.ts";

/** A tree's paths, and the target of each of its symlinks. */
export type Layout = { entries: Tree["entries"]; links: ReadonlyMap<string, string> };

/** `real` is undefined if the way leaves the repository or loops. `via` has each symlink and submodule on it. */
type Followed = { real: string | undefined; via: string[] };

/** As on Linux. */
export const maxHops = 40;

export function follow({ entries, links }: Layout, path: string): Followed {
  const via: string[] = [];
  const remaining = path.split("/").reverse();
  let real = ".";
  for (let name = remaining.pop(); name !== undefined; name = remaining.pop()) {
    if (name === "" || name === ".") continue;
    if (name === ".." && real === ".") return { real: undefined, via };
    const next = name === ".." ? posix.dirname(real) : childOf(real, name);
    const target = links.get(next);
    if (target !== undefined || entries.get(next)?.kind === "submodule") via.push(next);
    if (target === undefined) real = next;
    else if (target.startsWith("/") || via.length > maxHops) return { real: undefined, via };
    else remaining.push(...target.split("/").reverse());
  }
  return { real, via };
}

/** Whether the way to this path enters a submodule whose files the tree does not hold. */
export function isInSubmodule(layout: Layout, path: string): boolean {
  return follow(layout, path).via.some((step) => layout.entries.get(step)?.kind === "submodule");
}
