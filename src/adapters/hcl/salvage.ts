import type { HclFile } from "../../core/roots/hcl-file.ts";

/**
 * Adds what plain patterns find in a file that does not parse. A root with a typo must stay a root and keep its
 * modules, so that tofu gets to report the typo.
 */
export function salvage(file: HclFile, text: string): HclFile {
  if (text.startsWith("version https://git-lfs.")) return { ...file, flaw: "lfs" };
  const code = text.replace(/^[ \t]*(#|\/\/).*/gm, "");
  const match = /(?:^|\{)[ \t]*(?:backend[ \t]+"?(\w+)|"backend"\s*:[\s[]*\{\s*"(\w+)"|cloud[ \t]*\{)/m.exec(code);
  const backend = match ? { type: match[1] ?? match[2] ?? "cloud", settings: {} } : undefined;

  const known = new Set(file.calls.flatMap(({ sources }) => sources));
  const calls = [...code.matchAll(/\bsource"?[ \t]*[=:][ \t]*"(\.\.?\/[^"$\n]*)"/g)]
    .map(([, source = ""]) => ({ name: source, sources: [source] }))
    .filter(({ name }) => !known.has(name));
  return { ...file, backend: file.backend ?? backend, calls: [...file.calls, ...calls], hasResources: true };
}
