import { type Command, forEachChild, parse, type Statement, type SyntaxNode, type Word, type WordPart } from "unbash";

export type Variables = ReadonlyMap<string, string>;

const maxLength = 10_000;
const maxCommands = 100;
const maxExpansions = 200;
const maxLines = 30;
const maxNesting = 3;
/** Of a variable that is filled in. A script can name one many times. */
const maxFilledLength = 1000;

/** Stands in a value for a variable that only a run knows. No real argument can hold a null character. */
export function placeholder(name: string): string {
  return `\0${name}\0`;
}

export const untold = placeholder("?");

export function isFixed(value: string): boolean {
  return !value.includes("\0");
}

/** A value as a message shows it. */
export function spelled(value: string): string {
  return value
    .replaceAll(untold, "…")
    .replace(/\0(\w+)\0/g, "$$$1")
    .slice(0, 200);
}

export function quoted(value: string): string {
  return /^[\w./:@-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
}

/** Undefined unless all of it is valid shell, and small enough to be read for thousands of projects. */
export function parseScript(source: string): readonly Statement[] | undefined {
  if (source.length > maxLength || /[\0\r]/.test(source)) return undefined;
  if (source.split(/[$(]/).length > maxExpansions) return undefined;
  const script = parse(source);
  let commands = 0;
  // The library reads what is nested only when it is visited, each level anew.
  const isSound = (node: SyntaxNode, nesting: number): boolean => {
    if (nesting > maxNesting || (node.type === "Script" && node.errors?.length)) return false;
    if (node.type === "Command" && ++commands > maxCommands) return false;
    const inner = nesting + Number(/Expansion|Substitution|Glob/.test(node.type));
    let holds = true;
    forEachChild(node, (child) => void (holds &&= isSound(child, inner)));
    return holds;
  };
  return isSound(script, 0) ? script.commands : undefined;
}

/** Atlantis's `sh` takes much of bash's syntax. Debian's misreads it, and with `&>` would let a failing check pass. */
export function portable(source: string): string {
  const needsBash = (parseScript(source) ?? []).flatMap(nodesIn).some((node) => {
    if (node.type === "Redirect") return node.operator.startsWith("&");
    if (node.type === "Word") return node.text === "pipefail" || node.text === "==";
    if (node.type === "Pipeline") return node.operators.includes("|&");
    return /^(HereString|ProcessSubstitution|AnsiCQuoted|Replace|Slice|TestCommand)$/.test(node.type);
  });
  return needsBash ? inBash(source) : source;
}

export function inBash(source: string): string {
  return `bash -c ${quoted(source)}`;
}

/** The node and all that it holds, down into `$(…)`. */
export function nodesIn(top: SyntaxNode): SyntaxNode[] {
  const nodes = [top];
  // Grows while it is walked.
  for (const node of nodes) forEachChild(node, (child) => void nodes.push(child));
  return nodes;
}

/** The program and its arguments. */
export function wordsOf({ name, args }: Command, variables: Variables): string[] {
  return [...(name ? [name] : []), ...args].flatMap((word) => {
    if (word.type !== "Word") return [untold];
    const value = valueOf(word, variables);
    return value === "" && !/['"]/.test(word.text.replace(commentArguments, "")) ? [] : [value];
  });
}

/**
 * `bare` is how what has no quotes is read: as in a command, as on the right of `=`, or as in `extra_args`, where
 * brackets and braces are only text.
 */
export function valueOf(word: Word, variables: Variables, bare: "command" | "assignment" | "text" = "command"): string {
  const read = (part: WordPart, isQuoted = false): string => {
    const isKept = isQuoted || bare !== "command";
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
        return part.value;
      case "DoubleQuoted":
        return part.parts.map((inner) => read(inner, true)).join("");
      case "SimpleExpansion":
      case "ParameterExpansion": {
        const [, name] = /^\$\{?([A-Za-z_]\w*)\}?$/.exec(part.text) ?? [];
        const value = name === undefined ? untold : (variables.get(name) ?? placeholder(name));
        return value.length <= maxFilledLength && (isKept || !/[\s*?[]/.test(value)) ? value : untold;
      }
      case "CommandExpansion":
        return part.text.replace(commentArguments, "") === "" ? "" : untold;
      case "AnsiCQuoted":
        return bare === "text" ? part.value : untold;
      case "Glob":
      case "BraceExpansion":
        return isKept && /^[[{]([^$`'"\\*?]|\\")*$/.test(part.text) ? part.text.replaceAll("\\", "") : untold;
      default:
        return untold;
    }
  };
  const hasTilde = bare === "assignment" ? /(^|:)~/.test(word.text) : bare === "command" && word.text.startsWith("~");
  const value = word.parts?.map((part) => read(part)).join("") ?? word.value;
  return hasTilde || value.length > maxLength ? untold : value;
}

/** How Atlantis's manual passes on a comment's own arguments. No comment gives leadline's tofu any. */
const commentArguments =
  /\$\((?:printf '%s'|echo) "?\$COMMENT_ARGS"?(?: ?\| ?(?:sed 's\/,\/ \/g?'|tr -d '\\\\'|tr ',' ' '))+\)/g;

/** Arguments that a shell would put after a program's name, were a line break only a space. */
export function splitArguments(text: string, variables: Variables): string[] {
  if (text.split("\n").length > maxLines) return [untold];
  const source = `: ${text.replaceAll("\r", "").trimStart()}`;
  const [{ command } = {}] = parseScript(source) ?? [];
  if (command?.type !== "Command" || command.redirects.length > 0) return [untold];
  const words = command.args.map((word) => (word.type === "Word" ? valueOf(word, variables, "text") : untold));
  const rest = source.slice(command.end);
  if (rest.trim() === "") return words;
  return [...words, ...(/^\s*\n/.test(rest) ? splitArguments(rest, variables) : [untold])];
}

/** What a command prints, if it is one `echo`. */
export function echoed(source: string, variables: Variables): string | undefined {
  const [only, second] = parseScript(source) ?? [];
  const command = only?.command;
  if (second || command?.type !== "Command" || command.prefix.length + command.redirects.length > 0) return undefined;
  const [program, ...words] = wordsOf(command, variables);
  if (program !== "echo" || nodesIn(command).some((node) => node.type === "Script")) return undefined;
  const value = words.join(" ");
  // Shells disagree on echo's options and backslashes.
  return /^-[neE]+$/.test(words[0] ?? "") || value.includes("\\") || value.length > maxLength ? untold : value;
}
