import { isAbsolute, relative, resolve } from "node:path";
import { workingTree } from "../adapters/git/working-tree.ts";
import { readRepoConfig } from "../adapters/repo-files/config.ts";
import { discoverRoots } from "../adapters/repo-files/discover.ts";
import type { Root } from "../core/model/root.ts";
import type { Tree } from "../core/model/tree.ts";
import { explainUnplannable } from "../core/roots/explain-unplannable.ts";
import { affectedRoots, allUnplannable } from "../core/roots/affected.ts";
import { flawText } from "../core/roots/describe.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import { inRepo, isWithin } from "../core/paths/paths.ts";
import { empty, md, type Text, visible } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { type ExitCode, parseFlags, wantsJson } from "./usage.ts";

export const help = `
Usage: leadline roots [--repo DIR] [--format json] [PATH…]

Lists the roots in a working tree, or those that changes to the PATHs affect.
A PATH is relative to the top of the repository. It may be a folder, or a file that was deleted.

  --repo DIR       The top of the repository (default: the current directory)
  --format FORMAT  text, or json for {roots: [{dir, name, workspace, driver}], unreached: [PATH]}

Infrastructure that leadline cannot plan is named on stderr, and in JSON as unplannable: [{name, dir, cause}].

Example: git diff -z --name-only --no-renames main | xargs -0 -r leadline roots
`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parseFlags(args, { repo: { type: "string" }, format: { type: "string" } });
  const isJson = wantsJson(values.format);
  const repo = values.repo ?? ".";
  const tree = await workingTree(repo);
  const changedPaths = positionals.flatMap((path) => filesAt(tree, fromTop(repo, path)));

  const config = await readRepoConfig(tree);
  const discovery = await discoverRoots(tree, config);
  // Atlantis puts up with a project that is gone, so its file must keep working with one.
  const [problem] = config.atlantis ? [] : discovery.problems;
  if (problem) throw new UserError(problem, { next: empty });

  const isWhole = positionals.length === 0;
  const change = affectedRoots({ before: discovery, after: discovery, changedPaths });
  const roots = isWhole ? discovery.roots : change.affected.map(({ root }) => root);
  const reached = isWhole ? allUnplannable(discovery, tree) : change.unplannable;
  const unplannable = reached.map(({ name, dir, cause }) => ({ name, dir, cause }));
  const explained = explainUnplannable(unplannable, config, Infinity).map(({ reason, next }) => md`${reason} ${next}`);
  const unused = change.unreached.filter((path) => !change.unplannable.some(({ paths }) => paths.includes(path)));
  for (const warning of new Set([...warnings(discovery, roots, unused), ...explained].map(({ plain }) => plain)))
    console.error(warning);

  const json = {
    roots: roots.map((root) => asJson(root, discovery)),
    unreached: change.unreached,
    ...(unplannable.length > 0 && { unplannable }),
  };
  if (isJson) console.log(JSON.stringify(json, null, 2));
  else if (roots.length > 0) console.log(roots.map(asLine).join("\n"));
  else if (unplannable.length === 0)
    console.error(isWhole ? "No directory here has a backend block or a Terragrunt unit." : "No root is affected.");
  return 0;
}

function fromTop(repo: string, path: string): string {
  const inside = inRepo(".", isAbsolute(path) ? relative(resolve(repo), path) : path);
  if (path !== "" && inside !== undefined) return inside;
  throw new UserError(md`${path} is not a path in the repository.`, { next: md`Give it from the top of ${repo}.` });
}

function filesAt({ entries }: Tree, path: string): string[] {
  const files = entries.has(path) ? [] : [...entries.keys()].filter((file) => isWithin(file, path));
  return files.length > 0 ? files : [path];
}

function warnings(discovery: Discovery, roots: readonly Root[], unreached: readonly string[]): Text[] {
  return [
    ...discovery.problems,
    ...discovery.flaws.map(flawText),
    ...roots.flatMap(({ name }) => discovery.facts.get(name)?.refusal ?? []),
    ...unreached.map((path) => md`${path} reaches no root.`),
  ];
}

function asJson({ dir, name, workspace, driver }: Root, discovery: Discovery): object {
  return { dir, name, workspace, driver: driver ?? "tofu", refusal: discovery.facts.get(name)?.refusal?.plain };
}

function asLine({ dir, name, workspace, isOptIn, driver }: Root): string {
  const notes = [
    driver ?? false,
    name !== dir && `name ${name}`,
    workspace !== "default" && `workspace ${workspace}`,
    isOptIn && "opt-in",
  ];
  const shown = notes.filter((note) => note !== false);
  return visible(shown.length === 0 ? dir : `${dir}  (${shown.join(", ")})`);
}
