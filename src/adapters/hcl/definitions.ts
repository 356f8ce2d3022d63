import type { Node } from "web-tree-sitter";
import type { Definition } from "../../core/roots/hcl-file.ts";

export function definitionOf(name: string, node: Node, source: string): Definition {
  const textOf = ({ startIndex, endIndex }: Node): string => source.slice(startIndex, endIndex);
  // Spaces and comments may stand between the steps of a reference, so it is read from the identifiers.
  const nodes = node.descendantsOfType(["variable_expr", "identifier"]);
  const references = nodes.flatMap(({ type }, at) =>
    type === "variable_expr"
      ? nodes
          .slice(at + 1, at + 3)
          .map(textOf)
          .join(".")
      : [],
  );
  return { name, text: textOf(node), references: [...new Set(references)] };
}
