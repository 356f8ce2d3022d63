import type { Node } from "web-tree-sitter";
import { concatenate, type Template, unknown } from "../../core/roots/hcl-file.ts";

const maxDepth = 24;

/** The strings that an expression could be. */
export function templatesOf(node: Node | undefined, depth = 0): Template[] {
  if (!node || depth > maxDepth) return [unknown];
  const inner = (child: Node | undefined): Template[] => templatesOf(child, depth + 1);
  switch (node.type) {
    case "expression":
    case "literal_value":
    case "template_expr": {
      const [first, ...rest] = partsOf(node);
      if (first?.type === "variable_expr") return [reference(node.text)];
      return rest.length === 0 ? inner(first) : [unknown];
    }
    case "string_lit":
      return [unescape(node.text.slice(1, -1))];
    case "quoted_template":
    case "heredoc_template":
      return interpolate(node, inner);
    case "conditional":
      return partsOf(node).slice(1).flatMap(inner);
    case "function_call":
      return call(node, inner);
    default:
      return [unknown];
  }
}

export function partsOf(node: Node | undefined): Node[] {
  return node?.namedChildren.filter(({ type }) => type !== "comment") ?? [];
}

export function argumentsOf(functionCall: Node): Node[] {
  return expressionsIn(partsOf(functionCall).find(({ type }) => type === "function_arguments"));
}

/** The items of a list that is written out, or undefined for any other expression. */
export function itemsOf(expression: Node | undefined): Node[] | undefined {
  const [tuple] = partsOf(partsOf(expression)[0]);
  return tuple?.type === "tuple" ? expressionsIn(tuple) : undefined;
}

export function expressionsIn(node: Node | undefined): Node[] {
  return partsOf(node).filter(({ type }) => type === "expression");
}

function reference(text: string): Template {
  // Tofu runs in the root's directory.
  if (text === "path.cwd") return "${path.root}";
  return /^(path\.(module|root)|local\.[\w-]+)$/.test(text) ? `\${${text}}` : unknown;
}

/** The grammar leaves white space out of literals, so they are cut from the text between the interpolations. */
function interpolate(node: Node, inner: (child: Node | undefined) => Template[]): Template[] {
  const { text, startIndex } = node;
  const isHeredoc = node.type === "heredoc_template";
  const literal = (from: number, to: number): Template[] => [unescape(text.slice(from, Math.max(from, to)))];
  const parts: Template[][] = [];
  let from = isHeredoc ? text.indexOf("\n") + 1 : 1;
  for (const child of node.namedChildren) {
    if (child.type !== "template_interpolation" && child.type !== "template_directive") continue;
    parts.push(literal(from, child.startIndex - startIndex), inner(expressionsIn(child)[0]));
    from = child.endIndex - startIndex;
  }
  return concatenate([...parts, literal(from, text.length - 1 - (isHeredoc ? lastLineLength(text) : 0))]);
}

function lastLineLength(text: string): number {
  return text.length - text.lastIndexOf("\n") - 1;
}

export function unescape(literal: string): Template {
  const named: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
  return literal
    .replace(/\\(u[\da-fA-F]{4}|[nrt"\\])/g, (_, code: string) =>
      code.length > 1 ? String.fromCharCode(Number.parseInt(code.slice(1), 16)) : (named[code] ?? code),
    )
    .replace(/\$\$\{[^{}]*\}?/g, () => unknown);
}

function call(node: Node, inner: (child: Node | undefined) => Template[]): Template[] {
  const [first, ...rest] = argumentsOf(node);
  switch (node.firstNamedChild?.text) {
    case "abspath":
    case "pathexpand":
    case "tostring":
      return inner(first);
    case "dirname":
      return concatenate([inner(first), ["/.."]]);
    case "format": {
      const pieces = inner(first)[0]?.split(/%[^a-z%]*[a-z]/) ?? [];
      return concatenate(
        pieces.flatMap((piece, index) => (index === 0 ? [[piece]] : [inner(rest[index - 1]), [piece]])),
      );
    }
    case "join": {
      const separator = inner(first);
      const items = itemsOf(rest[0]);
      return items ? concatenate(items.flatMap((item) => [separator, inner(item)]).slice(1)) : [unknown];
    }
    default:
      return [unknown];
  }
}
