import type { Node } from "web-tree-sitter";
import { emptyHclFile, type HclFile, maxHclDepth } from "../../core/roots/hcl-file.ts";
import { definitionOf } from "./definitions.ts";
import { addNamedPaths } from "./named-paths.ts";
import type { WithSyntax } from "./parser.ts";
import { salvage } from "./salvage.ts";
import { partsOf, templatesOf } from "./templates.ts";
import { transformedReferences } from "./transformed.ts";

type Block = { type: string; label: string; body: Node | undefined };

/** Reads a file in HCL's own syntax. */
export function readNative(text: string, withSyntax: WithSyntax): HclFile {
  if (isTooDeep(text)) return salvage(emptyHclFile("depth"), text);
  const file = withSyntax(text, (top) => readTop(top, text)) ?? emptyHclFile("syntax");
  return file.flaw ? salvage(file, text) : file;
}

function readTop(top: Node, text: string): HclFile {
  const file = emptyHclFile(top.hasError ? "syntax" : undefined);
  const body = partsOf(top).find(({ type }) => type === "body");
  // A module's source is a call, and no path that is read whole.
  const sourceOffsets = new Set<number>();
  for (const block of blocksIn(body)) {
    if (block.type === "terraform") readTerraformBlock(file, block);
    if (block.type === "language") readLanguageBlock(file, block);
    if (["resource", "data", "module"].includes(block.type)) file.hasResources = true;
    if (block.body && ["terraform", "provider"].includes(block.type)) {
      const name = block.type === "provider" ? `provider.${block.label}` : block.type;
      file.definitions.push(definitionOf(name, block.body, text));
    }
    if (!["module", "locals", "provider"].includes(block.type)) continue;

    const attributes = attributesIn(block.body);
    const version = attributes.get("version");
    if (block.type === "locals") {
      for (const [name, attribute] of attributes) {
        file.locals.push([name, templatesOf(valueOf(attribute))]);
        file.definitions.push(definitionOf(`local.${name}`, attribute, text));
      }
    } else if (block.type === "module") {
      const source = attributes.get("source");
      if (source) sourceOffsets.add(source.startIndex);
      const sources = source ? templatesOf(valueOf(source)) : [];
      file.calls.push({ name: block.label, sources, version: version && spelling(version) });
      if (!sources.some((each) => each.startsWith("."))) file.mentions.push(...fileNamesIn(block.body));
    } else if (version) {
      file.providers[block.label] = spelling(version);
    }
  }
  file.settings = Object.fromEntries(settingsIn(body));
  addNamedPaths(file, top, text, sourceOffsets);
  if (!file.flaw) file.transformed = transformedReferences(top, text);
  return file;
}

/** A downloaded module is not read, so any argument that looks like a file's name may be one that it opens. */
function fileNamesIn(body: Node | undefined): string[] {
  const strings = body?.descendantsOfType(["string_lit", "quoted_template"]).flatMap((node) => templatesOf(node));
  return strings?.filter((value) => /^[^\s:]+\.[a-z]\w*$/i.test(value)) ?? [];
}

function readLanguageBlock(file: HclFile, { body }: Block): void {
  const blocks = blocksIn(body).filter(({ type }) => type === "compatible_with");
  const asked = blocks.flatMap((block) => attributesIn(block.body).get("opentofu") ?? []);
  (file.compatibleWith ??= []).push(...asked.map(spelling));
}

function readTerraformBlock(file: HclFile, { body }: Block): void {
  const required = attributesIn(body).get("required_version");
  if (required) file.requiredVersions.push(spelling(required));

  const backend = blocksIn(body).find(({ type }) => type === "backend" || type === "cloud");
  if (!backend) return;
  const nested = blocksIn(backend.body).flatMap((block) => settingsIn(block.body, `${block.type}.`));
  const settings = Object.fromEntries([...settingsIn(backend.body), ...nested]);
  file.backend = { type: backend.type === "cloud" ? "cloud" : backend.label, settings };
}

function blocksIn(body: Node | undefined): Block[] {
  const blocks = partsOf(body).filter(({ type }) => type === "block");
  return blocks.map((block) => {
    const parts = block.namedChildren;
    const [type, label] = parts.filter((part) => part.type === "identifier" || part.type === "string_lit");
    return {
      type: type?.text ?? "",
      label: label?.text.replaceAll('"', "") ?? "",
      body: parts.find((part) => part.type === "body"),
    };
  });
}

function attributesIn(body: Node | undefined): Map<string, Node> {
  const attributes = partsOf(body).filter(({ type }) => type === "attribute");
  return new Map(attributes.map((attribute) => [attribute.firstNamedChild?.text ?? "", attribute]));
}

function settingsIn(body: Node | undefined, prefix = ""): [string, string][] {
  return [...attributesIn(body)].map(([name, attribute]) => [prefix + name, spelling(attribute)]);
}

function valueOf(attribute: Node): Node | undefined {
  return partsOf(attribute).at(-1);
}

/** An attribute's value as it is written, without its quotes. */
function spelling(attribute: Node): string {
  return (valueOf(attribute)?.text ?? "").replace(/^"(.*)"$/s, "$1");
}

/** Counts brackets in strings and comments too. They mostly pair up, and real files stay far below the limit. */
export function isTooDeep(text: string): boolean {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[[\]{}()]/g)) {
    depth = "[{(".includes(bracket) ? depth + 1 : Math.max(0, depth - 1);
    if (depth > maxHclDepth) return true;
  }
  return false;
}
