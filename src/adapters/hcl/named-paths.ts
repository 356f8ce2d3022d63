import type { Node } from "web-tree-sitter";
import { concatenate, type HclFile, type Template, unknown } from "../../core/roots/hcl-file.ts";
import { argumentsOf, itemsOf, partsOf, templatesOf } from "./templates.ts";

type NamedPaths = Pick<HclFile, "reads" | "listings" | "mentions">;

const readingFunction = String.raw`(?:core::)?(?:templatefile|file(?:exists|set|md5|(?:base64)?(?:sha\d+)?))`;
const readingKey = "source_dir|source_file";
/** These are read whole if they are local, but often name something else. */
const folderKey = "chart|context";
const commandKey = "command|program|interpreter";
const pathKey = String.raw`source|${folderKey}|dockerfile|scripts?|(?:\w{1,40}_)?(?:path|file|filename|dir|directory)`;

const startsRead = new RegExp(String.raw`${readingFunction}\s*\(`, "y");
const startsKey = new RegExp(String.raw`(${commandKey}|${pathKey})\s*=|[\w-]+\s*=\s*path\.`, "y");
const startsString = /"|<<|format\(|join\(/y;
const looksLikePath = /\bpath\.(module|root|cwd)|"\.\.?\//;
const hint = new RegExp(String.raw`${looksLikePath.source}|\b${startsRead.source}|\b(${commandKey}|${pathKey})\s*=`);

const nodeTypes = ["function_call", "attribute", "object_elem", "string_lit", "quoted_template", "heredoc_template"];

/** Adds the paths that anything under `top` names, but for the nodes that start at an offset in `skipped`. */
export function addNamedPaths(
  found: NamedPaths,
  top: Node,
  text: string,
  skipped: ReadonlySet<number> = new Set(),
): void {
  if (!hint.test(text)) return;
  let skipUntil = 0;
  // Each question to a node is a call into WebAssembly, so the text at its start sorts most of them out first.
  for (const node of top.descendantsOfType(nodeTypes)) {
    const { startIndex } = node;
    if (skipped.has(startIndex)) skipUntil = Math.max(skipUntil, node.endIndex);
    if (startIndex < skipUntil) continue;

    const key = matchAt(startsKey, text, startIndex);
    if (key) {
      const value = partsOf(node).at(-1);
      const values = (itemsOf(value) ?? [value]).flatMap((item) => templatesOf(item));
      addKeyedPaths(found, key[1] ?? "path", values);
    } else if (matchAt(startsRead, text, startIndex) && node.type === "function_call") {
      found.reads.push(...pathsReadBy(node));
      if (/file(set|exists)$/.test(node.firstNamedChild?.text ?? "")) found.listings.push(...pathsReadBy(node));
    } else if (matchAt(startsString, text, startIndex) && looksLikePath.test(text.slice(startIndex, node.endIndex))) {
      addKeyedPaths(found, "", templatesOf(node));
    }
  }
}

/** Adds the paths in the values of an argument. Its name says how much like a path they must look. */
export function addKeyedPaths(found: NamedPaths, key: string, values: readonly Template[]): void {
  const role = roles.find(({ keys }) => keys.test(key))?.name;
  for (const value of values) {
    if (role === "folder" && !value.includes(unknown)) found.reads.push(value);
    if (key === "source_dir") found.listings.push(value);
    if (role === "read") found.reads.push(value);
    else if (role === "path" || role === "folder" || /^(\.\.?\/|\$\{path\.)/.test(value)) found.mentions.push(value);
    for (const word of value.split(/[\s"'`;|&<>()=,@]+/)) {
      if (role === "command" ? /[./]/.test(word) : word.startsWith("${path.")) found.mentions.push(word);
    }
  }
}

const roles = [
  { name: "read", keys: new RegExp(`^(${readingKey})$`) },
  { name: "folder", keys: new RegExp(`^(${folderKey})$`) },
  { name: "command", keys: new RegExp(`^(${commandKey})$`) },
  { name: "path", keys: new RegExp(`^(${pathKey})$`) },
] as const;

function pathsReadBy(functionCall: Node): Template[] {
  const [path, pattern] = argumentsOf(functionCall);
  if (!functionCall.firstNamedChild?.text.endsWith("fileset")) return templatesOf(path);
  const names = templatesOf(pattern).map((glob) => glob.replace(/(?<!\$)[*?[{](.*[*?\]}])?/s, () => unknown));
  return concatenate([templatesOf(path), ["/"], names]);
}

function matchAt(sticky: RegExp, text: string, index: number): RegExpExecArray | null {
  sticky.lastIndex = index;
  return sticky.exec(text);
}
