import { z } from "zod";
import { loadParser, type WithSyntax } from "../../adapters/hcl/parser.ts";
import { parseJson } from "../../core/text/json.ts";

/** An attribute at the top of a config, or in its blocks of one type. */
export type Attribute = { block?: string; name: string };

/** Those of the files that have this attribute, as they would be without it. Every line keeps its number. */
export async function without(files: ReadonlyMap<string, string>, attribute: Attribute): Promise<Map<string, string>> {
  const edited = new Map<string, string>();
  for (const [path, text] of files) {
    if (!new RegExp(`\\b${attribute.name}\\b`).test(text)) continue;
    const result = path.endsWith(".json") ? inJson(text, attribute) : inHcl(path, text, attribute, await loadParser());
    if (result !== text) edited.set(path, result);
  }
  return edited;
}

function inHcl(path: string, text: string, { block, name }: Attribute, withSyntax: WithSyntax): string {
  const spans = withSyntax(text, (top) => {
    if (top.hasError) return undefined;
    return top
      .descendantsOfType("attribute")
      .filter((node) => {
        const owner = node.parent?.parent;
        const type = owner?.type === "block" ? owner.firstNamedChild?.text : undefined;
        return node.firstNamedChild?.text === name && type === block;
      })
      .map(({ startIndex, endIndex }) => ({ startIndex, endIndex }));
  });
  // Terragrunt may read what this parser cannot. It then fails on the unknown name, and so cannot use the value.
  if (!spans) return path.endsWith(".hcl") ? text.replaceAll(new RegExp(`\\b${name}\\b`, "g"), `${name}_`) : text;
  return spans.reduce(
    (rest, { startIndex, endIndex }) =>
      rest.slice(0, startIndex) + rest.slice(startIndex, endIndex).replace(/[^\n]/g, " ") + rest.slice(endIndex),
    text,
  );
}

function inJson(text: string, { block, name }: Attribute): string {
  const config = parseJson(text, z.record(z.string(), z.unknown()));
  if (!config || !((block ?? name) in config)) return text;
  const strip = (value: unknown): unknown =>
    JSON.parse(JSON.stringify(value, (key, inner: unknown) => (key === name ? undefined : inner)));
  return JSON.stringify(block ? { ...config, [block]: strip(config[block]) } : { ...config, [name]: undefined });
}
