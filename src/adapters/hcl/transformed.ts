import type { Node } from "web-tree-sitter";
import { transformedKey, unlistedKey } from "../../core/roots/hcl-file.ts";

/** `"serviceAccount:${…}"` still stands for what is in it. */
const plainTemplate = /"(?:[a-zA-Z]+:)?\$\{([\w.[\]"-]+)\}"/g;
const computes = /[(?+%]|\$\{| [-*/] |\bfor\s/;
const plainIndex = /^(?:\.\d+|\[(?:\d+|"[^"]*"|each\.key|count\.index)\])$/;

/** As `HclFile.transformed`. It errs towards listing too much. */
export function transformedReferences(top: Node, text: string): string[] {
  const textOf = ({ startIndex, endIndex }: Node): string => text.slice(startIndex, endIndex);
  const found = top.descendantsOfType("attribute").flatMap((attribute) => {
    const written = textOf(attribute);
    if (!written.includes(".")) return [];
    const isComputed =
      computes.test(written.replace(plainTemplate, "$1")) ||
      attribute.descendantsOfType(["operation", "index"]).some((node) => !plainIndex.test(textOf(node)));
    if (!isComputed) return [];
    // Spaces and comments may stand between the steps of a reference, so it is read from the identifiers.
    const nodes = attribute.descendantsOfType(["variable_expr", "identifier"]);
    const words = nodes.map(textOf);
    return nodes.flatMap(({ type }, at) => {
      if (type !== "variable_expr") return [];
      const steps = words.slice(at + 1, at + (words[at] === "data" ? 4 : 3));
      return transformedKey(words[0] ?? "", steps.join("."));
    });
  });
  const unlisted = top.descendantsOfType("block").flatMap(({ namedChildren }) => {
    const [type, label = ""] = namedChildren
      .filter((node) => node.type !== "comment")
      .slice(0, 2)
      .map(textOf);
    if (type === "provisioner" || type === "ephemeral") return unlistedKey(type);
    return type === "dynamic" ? unlistedKey(type, label.replaceAll('"', "")) : [];
  });
  return [...new Set([...found, ...unlisted])];
}
