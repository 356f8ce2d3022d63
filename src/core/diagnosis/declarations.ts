import { posix } from "node:path";
import type { Root } from "../model/root.ts";
import type { Discovery } from "../roots/discovery.ts";
import { isAutoVarFile, isHcl, isModuleFile } from "../paths/file-kinds.ts";

/** A resource, or with the type `module` a call. `literals` has the attributes that are plain strings. */
export type Declaration = { path: string; type: string; name: string; literals: Record<string, string> };

/** What a root's own files and its local modules say, without running tofu. */
export type RootSource = { root: Root; declarations: Declaration[]; texts: string[] };

/** The HCL among `filesByDir` that shapes this root's plan. */
export function sourceFiles(discovery: Discovery, root: Root, filesByDir: ReadonlyMap<string, string[]>): string[] {
  const files = (discovery.facts.get(root.name)?.inputs ?? []).flatMap(({ kind, path }) => {
    if (kind === "module") return filesByDir.get(path)?.filter(isModuleFile) ?? [];
    if (kind === "vars") return filesByDir.get(path)?.filter(isAutoVarFile) ?? [];
    return filesByDir.get(posix.dirname(path))?.filter((file) => file === path && isHcl(file)) ?? [];
  });
  return [...new Set(files)];
}

export function addressOf({ type, name }: Declaration): string {
  return `${type}.${name}`;
}

/** Whether a string in the root is this name, or has it after a `:` or `/`, or before a `@` or `/`. */
export function mentions({ texts }: RootSource, name: string): boolean {
  const pattern = new RegExp(`["/:]${RegExp.escape(name)}["/@]`);
  return texts.some((text) => pattern.test(text));
}
