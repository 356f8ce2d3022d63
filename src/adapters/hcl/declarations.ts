import type { Node } from "web-tree-sitter";
import { z } from "zod";
import type { Declaration } from "../../core/diagnosis/declarations.ts";
import { parseJson } from "../../core/text/json.ts";
import { loadParser } from "./parser.ts";
import { partsOf, templatesOf } from "./templates.ts";

/** The resources and module calls in one module file. What does not parse declares nothing. */
export async function readDeclarations(path: string, text: string): Promise<Declaration[]> {
  const withSyntax = await loadParser();
  const found = path.endsWith(".json") ? inJson(text) : withSyntax(text, inNative);
  return (found ?? []).map(({ type, name, values }) => {
    const literals = values.filter(([, value]) => !value.includes("${"));
    return { path, type, name, literals: Object.fromEntries(literals) };
  });
}

type Found = { type: string; name: string; values: [attribute: string, template: string][] };

function inNative(top: Node): Found[] {
  return childrenOf(top, "block").flatMap((block) => {
    const words = partsOf(block).filter(({ type }) => type === "identifier" || type === "string_lit");
    const [kind, ...labels] = words.map(({ text }) => text.replaceAll('"', ""));
    const [type, name] = kind === "resource" ? labels : kind === "module" ? [kind, ...labels] : [];
    if (!type || !name) return [];
    const values = childrenOf(block, "attribute").flatMap((attribute): Found["values"] => {
      const [only, other] = templatesOf(partsOf(attribute).at(-1));
      return only === undefined || other !== undefined ? [] : [[attribute.firstNamedChild?.text ?? "", only]];
    });
    return [{ type, name, values }];
  });
}

function childrenOf(node: Node, type: "block" | "attribute"): Node[] {
  return partsOf(partsOf(node).find((part) => part.type === "body")).filter((part) => part.type === type);
}

function inJson(text: string): Found[] {
  const named = (type: string, blocks: unknown): Found[] =>
    entriesOf(blocks).map(([name, body]) => ({
      type,
      name,
      values: entriesOf(body).filter((entry): entry is [string, string] => typeof entry[1] === "string"),
    }));
  return entriesOf(parseJson(text, z.unknown())).flatMap(([kind, content]) => {
    if (kind === "module") return named(kind, content);
    return kind === "resource" ? entriesOf(content).flatMap(([type, blocks]) => named(type, blocks)) : [];
  });
}

function entriesOf(value: unknown): [string, unknown][] {
  const objects: unknown[] = Array.isArray(value) ? value : [value];
  return objects.flatMap((each) => (typeof each === "object" && each !== null ? Object.entries(each) : []));
}
