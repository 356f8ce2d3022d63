import type { RootSelector } from "../../core/model/command.ts";
import type { RootRecord } from "../../core/record/record.ts";
import type { Root } from "../../core/model/root.ts";
import { selectRoots } from "../../core/roots/select.ts";
import { md, series } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { PullContext } from "./context.ts";

/** The roots that a command names, among all that the repository has or the PR deletes. */
export function namedRoots(pr: PullContext, selectors: readonly RootSelector[]): Root[] {
  const all = [...pr.after.roots, ...pr.record.roots.map(({ root }) => root)];
  const named = selectRoots(selectors, [...new Map(all.map((root) => [root.name, root])).values()]);
  const { repairs } = pr.pull;
  if (repairs === undefined || named.every(({ name }) => name === repairs)) return named;
  throw new UserError(md`This issue repairs only ${repairs}.`, { next: md`Give the command without a root.` });
}

/** The same, where the PR must affect them. No selector means all that it affects. */
export function namedEntries(pr: PullContext, selectors: readonly RootSelector[]): RootRecord[] {
  const { roots } = pr.record;
  if (selectors.length === 0) return roots;
  const names = selectors.flatMap((selector) => {
    const named = namedRoots(pr, [selector]).map(({ name }) => name);
    if (roots.some(({ root }) => named.includes(root.name))) return named;
    const affected = roots.map(({ root }) => root.name);
    const next = affected.length > 0 ? md`It affects ${series(affected, { max: 10 })}.` : md`It affects no root.`;
    throw new UserError(md`This PR does not affect ${series(named, { max: 3 })}.`, { next });
  });
  return roots.filter(({ root }) => names.includes(root.name));
}
