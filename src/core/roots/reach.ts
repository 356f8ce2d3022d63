import type { Root } from "../model/root.ts";
import { isAutoVarFile, isData, isModuleFile, lockFile } from "../paths/file-kinds.ts";
import { type Template, unknown } from "./hcl-file.ts";
import type { ModuleTree } from "./module-tree.ts";
import { childOf, inRepo, isWithin } from "../paths/paths.ts";
import { hclAt, type Snapshot } from "./snapshot.ts";
import { follow, isInSubmodule } from "./symlinks.ts";

/** A place where a change can alter a root's plan. */
export type Input =
  /** That file, or everything in that folder. */
  | { kind: "read"; path: string }
  /** The module files directly in that directory. */
  | { kind: "module"; path: string }
  /** The var files that tofu loads from that directory unasked. */
  | { kind: "vars"; path: string }
  /** That file, or whatever in that folder could be data, or has the known `ending` of a computed path. */
  | { kind: "guess"; path: string; ending: string }
  /** The files under that folder whose paths end so. */
  | { kind: "ending"; path: string; ending: string }
  /** The data and `.hcl` files directly in that directory. */
  | { kind: "data"; path: string }
  /** Those under that folder, if they reach nothing else. */
  | { kind: "spare"; path: string };

type Settings = Pick<Root, "dir" | "varFiles" | "backendConfig">;

type Scope = { rootDir: string; moduleDir: string };

/** `files` are further paths that count, from the top of the repository. */
export function inputsOf(snapshot: Snapshot, root: Settings, tree: ModuleTree, files: readonly string[]): Input[] {
  const rootDir = tree.modules[0]?.dir ?? root.dir;
  const varFiles = [
    ...(snapshot.filesByDir.get(rootDir) ?? []).filter(isAutoVarFile),
    ...fromDir(rootDir, root.varFiles),
  ];
  const settings = [...varFiles, ...backendFiles(rootDir, root), childOf(rootDir, lockFile), ...files];

  const top = { rootDir, moduleDir: rootDir };
  const scoped = tree.modules.map((module) => ({ module, scope: { rootDir, moduleDir: module.dir } }));
  const hasBlindRead = tree.modules.some(({ reads }) => reads.some((path) => path.startsWith(unknown)));
  const mentioned = (paths: readonly Template[], scope: Scope): Input[] =>
    paths.flatMap((path) => mentionInputs(path, scope, hasBlindRead));

  // A module that is not read yet may open any file of the root's.
  const isPartlyUnread =
    tree.dirs.some((dir) => isInSubmodule(snapshot, dir)) ||
    tree.modules.some(({ flaws }) => flaws.some(({ flaw }) => flaw === "lfs"));

  // A listing of a folder that cannot be told may be of any submodule, and would take a missing one for empty.
  const hasBlindListing = tree.modules.some(({ listings }) => listings.some((path) => path.startsWith(unknown)));

  return throughLinks(snapshot, [
    ...(hasBlindListing ? snapshot.submodules.map((path) => ({ kind: "read", path }) as const) : []),
    ...(isPartlyUnread ? readInputs(unknown, top) : []),
    { kind: "vars", path: rootDir },
    ...tree.dirs.map((path) => ({ kind: "module", path }) as const),
    ...settings.map((path) => ({ kind: "read", path }) as const),
    ...varFiles.flatMap((path) => mentioned(hclAt(snapshot, path)?.mentions ?? [], top)),
    ...scoped.flatMap(({ module, scope }) => module.reads.flatMap((path) => readInputs(path, scope))),
    ...scoped.flatMap(({ module, scope }) => mentioned(module.mentions, scope)),
  ]);
}

export function backendFiles(rootDir: string, { backendConfig }: Settings): string[] {
  return fromDir(
    rootDir,
    backendConfig.filter((value) => !value.includes("=")),
  );
}

function fromDir(dir: string, paths: readonly string[]): string[] {
  return paths.flatMap((path) => inRepo(dir, path) ?? []);
}

function readInputs(template: Template, scope: Scope): Input[] {
  if (template.startsWith(unknown)) {
    const ending = endingOf(template);
    return [scope.rootDir, scope.moduleDir].map((path) => ({ kind: "guess", path, ending }));
  }
  // A relative path starts where tofu runs, even in a module.
  const path = knownPart(template, scope, scope.rootDir);
  if (path === undefined) return [];
  const isVague = template.includes(unknown) && surrounds(path, scope);
  return [isVague ? { kind: "guess", path, ending: endingOf(template) } : { kind: "read", path }];
}

function mentionInputs(template: Template, scope: Scope, hasBlindRead: boolean): Input[] {
  const isComputed = template.includes(unknown);
  if (isComputed && !template.slice(0, template.indexOf(unknown)).includes("/")) return [];
  // Whoever is handed a relative path may start it from either place.
  return [scope.rootDir, scope.moduleDir].flatMap((start): Input[] => {
    const path = knownPart(template, scope, start);
    if (path === undefined) return [];
    // A bare `path.module` or `..` is mostly a working directory, unless some read starts from a value like it.
    if (!isComputed && !hasBlindRead && surrounds(path, scope)) return [];
    return [{ kind: "guess", path, ending: isComputed ? endingOf(template) : "" }];
  });
}

/** The path, or if it is computed the deepest folder that is certain. */
function knownPart(template: Template, scope: Scope, relativeTo: string): string | undefined {
  // `${path.root}/${path.module}/x` is a way to write `${path.module}/x`.
  const [prefix = "", anchor] = /^(?:\$\{path\.root\}\/)?\$\{path\.(module|root)\}/.exec(template) ?? [];
  const start = anchor === undefined ? relativeTo : anchor === "module" ? scope.moduleDir : scope.rootDir;
  const rest = (anchor ? "./" : "") + template.slice(prefix.length);
  const computedAt = rest.indexOf("${");
  return inRepo(start, computedAt < 0 ? rest : rest.slice(0, rest.lastIndexOf("/", computedAt) + 1));
}

function endingOf(template: Template): string {
  return template.slice(template.lastIndexOf("}") + 1);
}

function surrounds(folder: string, { rootDir, moduleDir }: Scope): boolean {
  return isWithin(rootDir, folder) || isWithin(moduleDir, folder);
}

/** Moves each input to where it really is, and adds the symlinks on the way there and those that lead out of it. */
export function throughLinks(snapshot: Snapshot, inputs: readonly Input[]): Input[] {
  const keyOf = (input: Input): string => `${input.kind} ${"ending" in input ? input.ending : ""} ${input.path}`;
  const found = new Map<string, Input>();
  const pending = [...inputs];
  for (let input = pending.pop(); input; input = pending.pop()) {
    const { real, via } = follow(snapshot, input.path);
    for (const path of via) found.set(`link ${path}`, { kind: "read", path });
    const moved = { ...input, path: real ?? input.path };
    if (real === undefined || found.has(keyOf(moved))) continue;
    found.set(keyOf(moved), moved);

    if (input.kind === "module") {
      const files = snapshot.filesByDir.get(real) ?? [];
      for (const path of files)
        if (snapshot.links.has(path) && isModuleFile(path)) pending.push({ kind: "read", path });
    } else if (input.kind === "data") {
      const files = snapshot.filesByDir.get(real) ?? [];
      for (const path of files) if (snapshot.links.has(path) && isData(path)) pending.push({ kind: "read", path });
    } else if (input.kind !== "vars" && input.kind !== "spare") {
      for (const path of snapshot.linksByFolder.get(real) ?? []) pending.push({ ...input, path });
    }
  }
  return [...found.values()];
}
