import { hash } from "node:crypto";

export const noCommit = "0".repeat(40);

/**
 * Commits and trees of text files, shared by all repositories. It merges whole files, so two edits of one file
 * conflict even where git would join them.
 */
export function openHistory() {
  const trees = new Map();
  const commits = new Map();

  const filesOf = (id) => trees.get(commits.get(id)?.tree ?? id);
  const parentsOf = (commit) => commits.get(commit).parents;

  function addTree(files) {
    const sorted = [...files].sort(([a], [b]) => (a < b ? -1 : 1));
    const id = hash("sha1", JSON.stringify(sorted));
    trees.set(id, new Map(sorted));
    return id;
  }

  function addCommit(tree, parents) {
    const id = hash("sha1", `commit ${commits.size}`);
    const lineage = new Set([...parents.flatMap((parent) => [...lineageOf(parent)]), id]);
    commits.set(id, { tree, parents, lineage });
    return id;
  }

  /** The commit and its ancestors, each after its parents. */
  function lineageOf(commit) {
    return commits.get(commit).lineage;
  }

  /** Null deletes a file or a folder. */
  function commit(parent, changes) {
    const files = new Map<string, string>(parent ? filesOf(parent) : []);
    for (const [path, content] of Object.entries(changes)) {
      for (const known of files.keys()) if (`${known}/`.startsWith(`${path}/`)) files.delete(known);
      if (typeof content === "string") files.set(path, content);
      else if (content !== null) throw new Error(`${path} is not text, which is all that the fake history holds.`);
    }
    return addCommit(addTree(files), parent ? [parent] : []);
  }

  function changedPaths(a, b) {
    const [before, after] = [filesOf(a), filesOf(b)];
    const paths = new Set<string>([...before.keys(), ...after.keys()]);
    return [...paths].filter((path) => before.get(path) !== after.get(path)).sort();
  }

  const mergeBase = (a, b) => [...lineageOf(a)].findLast((commit) => lineageOf(b).has(commit));
  const between = (base, head) => [...lineageOf(head)].filter((commit) => !lineageOf(base).has(commit));

  function merge(base, head, since = mergeBase(base, head)) {
    const [files, theirs] = [new Map(filesOf(base)), filesOf(head)];
    const [moved, paths] = [changedPaths(since, base), changedPaths(since, head)];
    const conflicts = paths.filter((path) => moved.includes(path) && files.get(path) !== theirs.get(path));
    if (conflicts.length > 0) return { conflicts };
    for (const path of paths) {
      if (theirs.has(path)) files.set(path, theirs.get(path));
      else files.delete(path);
    }
    return { tree: addTree(files) };
  }

  function cleanly({ tree, conflicts }) {
    if (conflicts) throw new Error(`There is a conflict in ${conflicts.join(", ")}.`);
    return tree;
  }

  return {
    filesOf,
    parentsOf,
    lineageOf,
    commit,
    changedPaths,
    mergeBase,
    between,
    merge,
    isCommit: (id) => commits.has(id),
    commitMerge: (base, head) => addCommit(cleanly(merge(base, head)), [base, head]),
    rebase: (base, head) =>
      between(base, head).reduce((tip, own) => addCommit(cleanly(merge(tip, own, parentsOf(own)[0])), [tip]), base),
  };
}
