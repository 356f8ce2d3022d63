import { posix } from "node:path";
import type { StepConfig } from "../config/repo-schema.ts";
import { isForPeople, isHcl } from "../paths/file-kinds.ts";
import { isIncluded, pathRules } from "../paths/globs.ts";
import { inRepo, isWithin, upwardsFrom } from "../paths/paths.ts";
import { follow, type Layout } from "../roots/symlinks.ts";

/** What `run` and `files` mean depends on the directory that the step runs in. */
export type PlacedStep = Pick<StepConfig, "run" | "files"> & { dir: string };

/** Why a pull request has no say in a file. */
type Kind = "named" | "settings" | "program";

const script =
  /\.(sh|bash|zsh|ksh|env|inc|awk|jq|sed|mk|py|pyc|pth|rb|pl|pm|php|lua|[cm]?[jt]s|go|ps1|jar|so|node|wasm|rego)$/i;

/** Those that are not hidden files. */
const toolSettings =
  /^((tflint|tfsec|trivy|checkov|terrascan|conftest|infracost|kics|semgrep|taskfile)([._-].*)?\.(hcl|ya?ml|json|toml|config|tmpl)|package\.json)$/i;

/** The words of a command, for the programs and files that it names. */
export function wordsOf(run: string): string[] {
  return run.split(/[\s"'`=;&|<>(),:]+/).filter((word) => word !== "");
}

/** Where each word would lead if it were a path. */
function namedPaths({ run, dir }: PlacedStep): string[] {
  const quoted = [...run.matchAll(/"([^"]* [^"]*)"|'([^']* [^']*)'/g)].map((match) => match[1] ?? match[2] ?? "");
  return [...wordsOf(run.replace(/["']/g, "")), ...quoted].flatMap((word) => {
    const path = word.replace(/^\$\{?(DIR|PWD)\}?\//, "");
    return (path.startsWith("/repo/") ? inRepo(".", path.slice("/repo/".length)) : inRepo(dir, path)) ?? [];
  });
}

/** The folders of the scripts that `run` names, where they keep what they read. Those around the root hold its code. */
function scriptFolders(step: PlacedStep): string[] {
  const scripts = namedPaths(step).filter((path) => script.test(path));
  return scripts.map((path) => posix.dirname(path)).filter((dir) => !isWithin(step.dir, dir));
}

/** Tells by its name whether a file is one that a step gets from the default branch. */
export function stepFileKind(step: PlacedStep): (path: string) => Kind | undefined {
  const rules = pathRules(".", step.files);
  const named = new Set(namedPaths(step));
  const folders = scriptFolders(step);
  const isHidden = (path: string): boolean => posix.basename(path).startsWith(".") && !isWithin(step.dir, path);
  return (path) => {
    const isListed = isIncluded(rules, path);
    if (isListed !== undefined) return isListed ? "named" : undefined;
    if (isHcl(path)) return undefined;
    if (named.has(path)) return "named";
    const name = posix.basename(path);
    if (upwardsFrom(path).some(isHidden) || toolSettings.test(name)) return "settings";
    if (script.test(name)) return "program";
    if (folders.some((dir) => isWithin(path, dir))) return "named";
    return hasBareName(name) && !isForPeople(name) ? "program" : undefined;
  };
}

/** Whether a step needs this submodule or LFS file of the default branch's. */
export function needsGap(step: PlacedStep, gap: string): boolean {
  const kind = stepFileKind(step)(gap);
  const mayBeModule = kind === "program" && hasBareName(gap);
  const aimedAt = [...namedPaths(step), ...pathRules(".", step.files).map(({ base }) => base)];
  return (kind !== undefined && !mayBeModule) || aimedAt.some((path) => isWithin(path, gap));
}

/** The paths of a step's tree. `blanks` are empty files. Where a path lies under another, the default branch wins. */
export type StepTree = { fromPull: string[]; fromDefault: string[]; blanks: string[] };

/**
 * The pull request's files, but for those that decide how it is checked. A program that only the pull request has is
 * left empty rather than out, since its HCL may well read it, as a start-up script or a function's source.
 */
export function stepTree(step: PlacedStep, pull: Layout, standing: Layout): StepTree {
  const kindOf = stepFileKind(step);
  const kept = keptPaths(step, standing);
  const around = new Set([...kept].flatMap(upwardsFrom));
  const isDisplaced = (path: string): boolean => around.has(path) || upwardsFrom(path).some((up) => kept.has(up));
  const isFolderLink = folderLinkTest(pull);
  const kinds = Map.groupBy(
    [...pull.entries.keys()].filter((path) => !isDisplaced(path)),
    (path) => (kindOf(path) === "program" && hasBareName(path) && isFolderLink(path) ? undefined : kindOf(path)),
  );
  return { fromPull: kinds.get(undefined) ?? [], fromDefault: [...kept], blanks: kinds.get("program") ?? [] };
}

/** The default branch's step files, with what they link to and the links by which `run` gets to them. */
function keptPaths(step: PlacedStep, standing: Layout): Set<string> {
  const kindOf = stepFileKind(step);
  const isFolderLink = folderLinkTest(standing);
  // A submodule that was not fetched is a link that leads nowhere.
  const isFile = (path: string): boolean => !isFolderLink(path) && follow(standing, path).real !== undefined;
  const files = [...standing.entries.keys()].filter((path) => kindOf(path) && isFile(path));
  const holders = new Set(files.flatMap(upwardsFrom));
  const moduleHolders = new Set([...standing.entries.keys()].filter(isHcl).flatMap(upwardsFrom));
  // A link to a module is the pull request's to move, and one to a folder of scripts is not.
  const folderLinks = [...standing.links.keys()].filter((path) => {
    const { real = "" } = follow(standing, path);
    return isFolderLink(path) && holders.has(real) && !moduleHolders.has(real);
  });
  const folders = scriptFolders(step);
  const settingsLinks = [...standing.links.keys()].filter(
    (path) => isFolderLink(path) && (kindOf(path) === "settings" || folders.includes(path)),
  );
  const linkedFolders = settingsLinks.flatMap((path) => follow(standing, path).real ?? []);
  const inLinked = [...standing.entries.keys()].filter((path) => linkedFolders.some((dir) => isWithin(path, dir)));
  const reached = [...files, ...inLinked, ...namedPaths(step).filter(kindOf)].flatMap((path) => {
    const { real = "", via } = follow(standing, path);
    return standing.entries.has(real) && !isHcl(real) ? [...via, real] : [];
  });
  return new Set([...files, ...folderLinks, ...settingsLinks, ...reached]);
}

function folderLinkTest(layout: Layout): (path: string) => boolean {
  const folders = new Set([...layout.entries.keys()].flatMap((path) => upwardsFrom(path).slice(1)));
  return (path) => layout.links.has(path) && folders.has(follow(layout, path).real ?? "");
}

function hasBareName(path: string): boolean {
  return !posix.basename(path).includes(".");
}
