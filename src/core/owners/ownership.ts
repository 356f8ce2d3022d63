import { posix } from "node:path";
import type { Tree } from "../model/tree.ts";
import { isModuleFile } from "../paths/file-kinds.ts";
import { childOf, upwardsFrom } from "../paths/paths.ts";
import { md, type Text } from "../text/text.ts";
import { parseAliasesFile } from "./aliases-file.ts";
import type { CodeownersRule } from "./codeowners.ts";
import {
  aliasesPath,
  type Broken,
  hasOwnersFile,
  isOwnersPath,
  readCodeowners,
  readFiles,
  whySkipped,
} from "./files.ts";
import { type OwnersFile, parseOwnersFile } from "./owners-file.ts";

/** Names that stand for several logins: aliases, or teams. */
type Groups = ReadonlyMap<string, readonly string[]>;

type OwnersTree = {
  kind: "owners" | "none";
  files: ReadonlyMap<string, OwnersFile | Broken>;
  groups: Groups;
  /** Any name may be an alias, so what is wrong with their file concerns every path. */
  ofAliases: { problems: Text[]; warnings: Text[] };
};

type Codeowners = { kind: "codeowners"; file: string; rules: readonly CodeownersRule[]; groups: Groups };

/** Holds compiled patterns, so it is not for storing. `lackingAccess` are those known to have too little to count. */
export type Ownership = (OwnersTree | Codeowners) & { lackingAccess: ReadonlySet<string> };

export type Approvers = {
  /** Those of the nearest file first. */
  logins: string[];
  /** Those who are named too, and left out of `logins`. */
  lackingAccess: string[];
  /** The files that name them, nearest first. */
  sources: string[];
  /** Broken files that govern the path. With any, nobody can approve it and `logins` is empty. */
  problems: Text[];
  warnings: Text[];
};

/** A root's directory, and paths that include its own files: any others are ignored, so a whole tree's will do. */
export type RootFiles = { name: string; dir: string; files: Iterable<string> };

/** By OWNERS files, or by CODEOWNERS where there are none. */
export async function readOwnership(tree: Tree): Promise<Ownership> {
  const hasOwners = hasOwnersFile(tree);
  const codeowners = hasOwners ? undefined : await readCodeowners(tree);
  const lackingAccess = new Set<string>();
  if (codeowners) return { kind: "codeowners", ...codeowners, groups: new Map(), lackingAccess };

  const paths = [...tree.entries.keys()].filter(isOwnersPath);
  const [files, aliasFiles] = await Promise.all([
    readFiles(
      tree,
      paths.filter((path) => !whySkipped(tree, path)),
      parseOwnersFile,
    ),
    readFiles(tree, [aliasesPath], parseAliasesFile),
  ]);
  for (const path of paths) {
    const why = whySkipped(tree, path);
    if (why) files.set(path, { rules: [], stopsParents: false, warnings: [md`${path} is not read: ${why}.`] });
  }
  const kind = hasOwners ? "owners" : "none";
  const aliases = aliasFiles.get(aliasesPath) ?? { groups: new Map<string, string[]>(), warnings: [] };
  return "problem" in aliases
    ? { kind, files, groups: new Map(), lackingAccess, ofAliases: { problems: [aliases.problem], warnings: [] } }
    : { kind, files, groups: aliases.groups, lackingAccess, ofAliases: { problems: [], warnings: aliases.warnings } };
}

/**
 * The `org/team` entries of a CODEOWNERS file whose members are not known yet: those that own one of `paths`, or all.
 * Until `withTeams` expands them, they match no login.
 */
export function unknownTeams(ownership: Ownership, paths?: readonly string[]): string[] {
  if (ownership.kind !== "codeowners") return [];
  const { rules, groups } = ownership;
  const unknownOf = (some: readonly CodeownersRule[]): string[] =>
    [...new Set(some.flatMap((rule) => rule.owners))].filter((owner) => owner.includes("/") && !groups.has(owner));
  const all = unknownOf(rules);
  if (!paths || all.length === 0) return all;
  return unknownOf(paths.flatMap((path) => rules.findLast((rule) => rule.matches(path)) ?? []));
}

export function withTeams(ownership: Ownership, members: Groups): Ownership {
  if (ownership.kind !== "codeowners") return ownership;
  return { ...ownership, groups: new Map([...ownership.groups, ...members]) };
}

export function withoutPeople(ownership: Ownership, lackingAccess: readonly string[]): Ownership {
  return { ...ownership, lackingAccess: new Set([...ownership.lackingAccess, ...lackingAccess]) };
}

export function approversOf(ownership: Ownership, path: string): Approvers {
  return combine([ownership.kind === "codeowners" ? byCodeowners(ownership, path) : byOwners(ownership, path)]);
}

/** Whoever may approve one of the root's HCL files, since they can already change anything that it does. */
export function approversOfRoot(ownership: Ownership, dir: string, files: Iterable<string>): Approvers {
  return combine(pathsOfRoot(dir, files).map((path) => approversOf(ownership, path)));
}

/** Its module's files. Without any, the file of its Terragrunt unit, or of the stack that generates it. */
export function pathsOfRoot(dir: string, files: Iterable<string>): string[] {
  const all = [...files];
  const own = all.filter((path) => posix.dirname(path) === dir && isModuleFile(path));
  if (own.length > 0) return own;
  const declarations = [
    childOf(dir, "terragrunt.hcl.json"),
    childOf(dir, "terragrunt.hcl"),
    ...upwardsFrom(dir).map((above) => childOf(above, "terragrunt.stack.hcl")),
  ];
  return [declarations.find((path) => all.includes(path)) ?? childOf(dir, "main.tf")];
}

/** Everyone whom a file names as an approver or reviewer, with access or without. */
export function listedPeople(ownership: Ownership): Set<string> {
  return new Set(expand(listedNames(ownership), ownership.groups).filter((login) => login !== ""));
}

export function isListed(ownership: Ownership, login: string): boolean {
  return listedPeople(ownership).has(login.toLowerCase());
}

export function distinct(texts: readonly Text[]): Text[] {
  return [...new Map(texts.map((text) => [text.markdown, text])).values()];
}

function listedNames(ownership: Ownership): string[] {
  if (ownership.kind === "codeowners") return ownership.rules.flatMap((rule) => rule.owners);
  if (ownership.ofAliases.problems.length > 0) return [];
  const rules = [...ownership.files.values()].flatMap((file) => ("problem" in file ? [] : file.rules));
  return rules.flatMap((rule) => [...rule.approvers, ...rule.reviewers]);
}

/** Climbs from the path itself, since a file that replaces a folder belongs to that folder's owners. */
function byOwners(ownership: Ownership & OwnersTree, path: string): Approvers {
  const { files, ofAliases } = ownership;
  const found: Approvers = {
    logins: [],
    lackingAccess: [],
    sources: [],
    problems: [...ofAliases.problems],
    warnings: [...ofAliases.warnings],
  };
  for (const dir of upwardsFrom(path)) {
    const source = childOf(dir, "OWNERS");
    const file = files.get(source);
    if (!file) continue;
    if ("problem" in file) {
      found.problems.push(file.problem);
      continue;
    }
    const below = dir === "." ? path : path.slice(dir.length + 1) || ".";
    const names = file.rules.flatMap((rule) => (rule.pattern?.matcher(below).find() === false ? [] : rule.approvers));
    const { logins, lackingAccess } = peopleOf(names, ownership);
    found.logins = found.logins.concat(logins);
    found.lackingAccess = found.lackingAccess.concat(lackingAccess);
    found.warnings.push(...file.warnings);
    if (logins.length > 0) found.sources.push(source);
    if (!file.stopsParents || dir === ".") continue;
    if (found.logins.length > 0) break;
    const approver = found.lackingAccess.length > 0 ? md`approver who is a collaborator` : md`approver`;
    found.warnings.push(
      md`${source} sets ${"no_parent_owners"} but names no ${approver} for some paths. As in Prow, its parents' approvers count for those.`,
    );
  }
  return found;
}

function byCodeowners(ownership: Ownership & Codeowners, path: string): Approvers {
  const { file, rules, groups } = ownership;
  const { owners = [], problem, warning } = rules.findLast((rule) => rule.matches(path)) ?? {};
  const emptyTeams = owners
    .filter((owner) => groups.get(owner)?.length === 0)
    .map(
      (team) =>
        md`The team ${team} in ${file} has no members that leadline can see. Check its name, and that the App may read members.`,
    );
  return {
    ...peopleOf(owners, ownership),
    sources: [file],
    problems: problem ? [problem] : [],
    warnings: warning ? [warning, ...emptyTeams] : emptyTeams,
  };
}

function peopleOf(names: readonly string[], ownership: Ownership): Pick<Approvers, "logins" | "lackingAccess"> {
  const named = expand(names, ownership.groups);
  return {
    logins: named.filter((login) => !ownership.lackingAccess.has(login)),
    lackingAccess: named.filter((login) => ownership.lackingAccess.has(login)),
  };
}

/** One level only. An alias hides a login of the same name. */
function expand(names: readonly string[], groups: Groups): string[] {
  return [...new Set(names)].flatMap((name) => groups.get(name) ?? name);
}

function combine(parts: readonly Approvers[]): Approvers {
  const problems = distinct(parts.flatMap((part) => part.problems));
  const logins = problems.length > 0 ? [] : parts.flatMap((part) => part.logins).filter((login) => login !== "");
  return {
    logins: [...new Set(logins)],
    lackingAccess: [...new Set(parts.flatMap((part) => part.lackingAccess))],
    sources: [...new Set(parts.flatMap((part) => part.sources))],
    problems,
    warnings: distinct(parts.flatMap((part) => part.warnings)),
  };
}
