import { posix } from "node:path";

/** `path` as seen from `dir`, from the top of the repository. Undefined if it lies outside. */
export function inRepo(dir: string, path: string): string | undefined {
  if (path.startsWith("/")) return undefined;
  const joined = posix.join(dir, path).replace(/\/$/, "");
  return joined === ".." || joined.startsWith("../") ? undefined : joined;
}

export function isWithin(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** The path itself, then each folder around it, up to `.`. */
export function upwardsFrom(path: string): string[] {
  const paths = [path];
  for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) paths.push(path.slice(0, end));
  return path === "." ? paths : [...paths, "."];
}

export function childOf(dir: string, name: string): string {
  return dir === "." ? name : `${dir}/${name}`;
}

export function append(index: Map<string, string[]>, key: string, path: string): void {
  const paths = index.get(key) ?? [];
  paths.push(path);
  index.set(key, paths);
}
