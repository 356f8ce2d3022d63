import { readConfigEdits, readRepoConfig } from "../../src/adapters/repo-files/config.ts";
import { discoverRoots } from "../../src/adapters/repo-files/discover.ts";
import { reconcileRoots } from "../../src/core/record/reconcile.ts";
import { withProposedRoots } from "../../src/core/roots/proposed.ts";
import { memoryTree } from "./memory-tree.ts";

/** What a PR with these edits must plan or waive, as `NAME` for a root and `NAME: CAUSE` for anything else. */
export async function entriesOf(base, edits) {
  const [config, tree, changedPaths] = [
    await readRepoConfig(memoryTree(base)),
    memoryTree({ ...base, ...edits }),
    Object.keys(edits),
  ];
  const options = { baseBranch: "main" };
  const before = await discoverRoots(memoryTree(base), config, options);
  const current = await discoverRoots(tree, config, options);
  const { proposed, paths } = await readConfigEdits(tree, changedPaths, config, options);
  const after = proposed ? withProposedRoots({ before, current, proposed }, paths) : current;
  return reconcileRoots([], { head: "", before, after, changedPaths, ticked: [] }).map(
    ({ root, unplannable, isDeleted }) =>
      [root.name, ...(isDeleted ? ["deleted"] : unplannable ? [unplannable] : [])].join(": "),
  );
}
