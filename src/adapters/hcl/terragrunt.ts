import type { Node } from "web-tree-sitter";
import { type Flaw, maxHclDepth, unknown } from "../../core/roots/hcl-file.ts";
import type { Block, Body, Expression, TerragruntFile } from "../../core/roots/terragrunt/syntax.ts";
import { isTooDeep } from "./native.ts";
import type { WithSyntax } from "./parser.ts";
import { argumentsOf, expressionsIn, partsOf, unescape } from "./templates.ts";

class TooDeep extends Error {}

/** Reads a file that may be Terragrunt's, in either of HCL's syntaxes. */
export function readTerragrunt(text: string, withSyntax: WithSyntax): TerragruntFile {
  const flawed = (flaw: Flaw, body?: Body): TerragruntFile => {
    const strings = text.replace(/\$\{[^{}]*\}/g, () => unknown).split(/["\n]/);
    return { attributes: [], blocks: [], ...body, flaw, strings: strings.filter((each) => each.startsWith(".")) };
  };
  if (text.startsWith("version https://git-lfs.")) return flawed("lfs");
  if (isTooDeep(text)) return flawed("depth");
  try {
    if (/^\s*\{/.test(text)) return fromJson(JSON.parse(text), "", withSyntax);
    const read = (top: Node): TerragruntFile => (top.hasError ? flawed("syntax", bodyOf(top)) : bodyOf(top));
    return withSyntax(text.replaceAll("\r\n", "\n"), read) ?? flawed("syntax");
  } catch (error) {
    if (error instanceof TooDeep) return flawed("depth");
    if (error instanceof SyntaxError) return flawed("syntax");
    throw error;
  }
}

function bodyOf(node: Node): Body {
  // Around a mistake, the parser puts what it did understand into an error node.
  const inside = (parent: Node): Node[] =>
    partsOf(parent).flatMap((part) => (part.type === "body" || part.type === "ERROR" ? inside(part) : part));
  const body: Body = { attributes: [], blocks: [] };
  for (const item of inside(node)) {
    const [name, next] = item.type === "attribute" || item.type === "block" ? partsOf(item) : [];
    if (!name) continue;
    const label = next?.type === "string_lit" || next?.type === "identifier" ? next.text.replaceAll('"', "") : "";
    if (item.type === "attribute") body.attributes.push([name.text, expressionOf(next, 0)]);
    else body.blocks.push({ type: name.text, label, ...bodyOf(item) });
  }
  return body;
}

const literal = (value: string | number | boolean | null): Expression => ({ is: "literal", value });
const opaque = (parts: Expression[]): Expression => ({ is: "call", name: "", parts });

function expressionOf(node: Node | undefined, depth: number): Expression {
  if (depth > maxHclDepth) throw new TooDeep();
  if (!node) return literal(unknown);
  const inner = (child: Node | undefined): Expression => expressionOf(child, depth + 1);
  switch (node.type) {
    case "expression":
    case "literal_value":
    case "template_expr":
    case "collection_value":
    case "operation":
    case "for_expr":
      return termsOf(partsOf(node), depth)[0] ?? literal(unknown);
    case "string_lit":
      return literal(unescape(node.text.slice(1, -1)));
    case "template_literal":
      return literal(node.text);
    case "numeric_lit":
      return literal(Number(node.text));
    case "bool_lit":
      return literal(node.text === "true");
    case "null_lit":
      return literal(null);
    case "variable_expr":
      return { is: "name", name: node.text };
    case "quoted_template":
    case "heredoc_template":
      return templateOf(node, inner);
    case "tuple":
      return { is: "list", parts: expressionsIn(node).map(inner) };
    case "object": {
      const pairs = partsOf(node)
        .filter(({ type }) => type === "object_elem")
        .map(expressionsIn);
      const keyOf = (key?: Node): Expression => (key && /^[\w-]+$/.test(key.text) ? literal(key.text) : inner(key));
      return { is: "object", entries: pairs.map(([key, value]) => [keyOf(key), inner(value)]) };
    }
    case "function_call": {
      const parts = argumentsOf(node).map(inner);
      const isSpread = partsOf(partsOf(node)[1]).at(-1)?.type === "ellipsis";
      return {
        is: "call",
        name: node.firstNamedChild?.text ?? "",
        parts: isSpread ? [...parts.slice(0, -1), opaque(parts.slice(-1))] : parts,
      };
    }
    case "conditional":
      return { is: "call", name: "?", parts: expressionsIn(node).map(inner) };
    case "unary_operation":
    case "binary_operation": {
      const operator = node.children.find((child) => !child.isNamed && !/[()]/.test(child.type));
      return { is: "call", name: operator?.type ?? "", parts: termsOf(partsOf(node), depth) };
    }
    case "for_tuple_expr":
    case "for_object_expr": {
      const [intro, condition] = ["for_intro", "for_cond"].map((type) =>
        partsOf(node).find((part) => part.type === type),
      );
      const names = partsOf(intro).flatMap((part) => (part.type === "identifier" ? part.text : []));
      const parts = [...expressionsIn(node), ...expressionsIn(condition)].map(inner);
      return { is: "for", names, over: inner(expressionsIn(intro)[0]), parts, isPlain: parts.length === 1 };
    }
    default:
      return opaque(partsOf(node).map(inner));
  }
}

/** The grammar puts `.name` and `[key]` beside the term that they follow. */
function termsOf(nodes: readonly Node[], depth: number): Expression[] {
  if (depth + nodes.length > maxHclDepth) throw new TooDeep();
  const terms: Expression[] = [];
  for (const node of nodes) {
    const from = ["get_attr", "index", "splat"].includes(node.type) ? terms.pop() : undefined;
    if (!from) terms.push(expressionOf(node, depth + nodes.length));
    else if (node.type === "splat") terms.push(opaque([from]));
    else {
      const [computed] = node.type === "index" ? expressionsIn(partsOf(node)[0]) : [];
      const key = computed ? expressionOf(computed, depth + 1) : literal(node.text.replace(/^\.\s*/, ""));
      terms.push({ is: "get", from, key });
    }
  }
  return terms;
}

/** The grammar leaves white space out of literals, so they are cut from the text between the interpolations. */
function templateOf(node: Node, inner: (child: Node | undefined) => Expression): Expression {
  const { text, startIndex } = node;
  const isHeredoc = node.type === "heredoc_template";
  const parts: Expression[] = [];
  let from = isHeredoc ? text.indexOf("\n") + 1 : 1;
  const addText = (to: number): void => {
    const written = text.slice(from, Math.max(from, to));
    if (written !== "") parts.push(literal(isHeredoc ? written : unescape(written)));
  };
  for (const child of node.namedChildren) {
    if (child.type !== "template_interpolation" && child.type !== "template_directive") continue;
    addText(child.startIndex - startIndex);
    parts.push(inner(child.type === "template_directive" ? child : expressionsIn(child)[0]));
    from = child.endIndex - startIndex;
  }
  addText(isHeredoc ? text.lastIndexOf("\n") : text.length - 1);
  return { is: "text", parts };
}

/** JSON does not show which members are blocks. These are, by the block that they are in. */
const jsonBlocks = new Map([
  ["", /^(locals|terraform|include|dependency|dependencies|remote_state|exclude|feature|generate)$/],
  ["terraform", /^(extra_arguments|\w+_hook)$/],
]);

function fromJson(json: unknown, within: string, withSyntax: WithSyntax): Body {
  const body: Body = { attributes: [], blocks: [] };
  for (const [type, content] of membersOf(json)) {
    const block = (label: string, inside: unknown): Block => ({ type, label, ...fromJson(inside, type, withSyntax) });
    const members = membersOf(content);
    const isBare =
      /^(locals|terraform|dependencies|remote_state|exclude)$/.test(type) || members.some(([key]) => key === "path");
    if (!jsonBlocks.get(within)?.test(type)) body.attributes.push([type, jsonExpression(content, withSyntax)]);
    else if (isBare) body.blocks.push(block("", content));
    else for (const [label, inside] of members) body.blocks.push(block(label, inside));
  }
  return body;
}

function membersOf(json: unknown): [string, unknown][] {
  if (Array.isArray(json)) return json.flatMap(membersOf);
  return typeof json === "object" && json !== null ? Object.entries(json) : [];
}

/** A JSON string is a template whose quotes are not escaped, as in a heredoc. */
function jsonExpression(json: unknown, withSyntax: WithSyntax, depth = 0): Expression {
  if (depth > maxHclDepth) throw new TooDeep();
  const inner = (item: unknown): Expression => jsonExpression(item, withSyntax, depth + 1);
  if (Array.isArray(json)) return { is: "list", parts: json.map(inner) };
  if (typeof json === "number" || typeof json === "boolean" || json === null) return literal(json);
  if (typeof json !== "string")
    return { is: "object", entries: membersOf(json).map(([key, item]) => [literal(key), inner(item)]) };
  if (!json.includes("${")) return literal(json);
  const parsed = withSyntax(`value = <<LEADLINE_END\n${json}\nLEADLINE_END\n`, (top) =>
    top.hasError ? undefined : bodyOf(top),
  );
  const [, expression] = parsed?.attributes[0] ?? [];
  if (!expression) throw new SyntaxError(json);
  return expression;
}
