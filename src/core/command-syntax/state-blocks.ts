import { fence, paragraphs } from "../text/blocks.ts";
import { md, type Text } from "../text/text.ts";
import { rawWord, readAddress, unquote } from "./addresses.ts";
import type { Typed } from "./arguments.ts";

/** What to paste in the place of `atlantis import …` or `atlantis state rm …`. Undefined if the line lacks a part. */
export function blocksFor(command: string, line: string, refuse: Typed["refuse"]): Text | undefined {
  const words = operandsOf(line);
  const push = md`Put this in the root and push, so that it is planned and approved`;
  if (command === "import") {
    const [address, id, extra] = words;
    if (address === undefined || id === undefined || extra !== undefined) return undefined;
    const block = `import {\n  to = ${readAddress(address, refuse)}\n  id = ${hclString(unquote(id))}\n}`;
    return paragraphs([md`${push}:`, fence(block, "hcl")]);
  }
  const [action, ...addresses] = words;
  if (command !== "state" || action !== "rm" || addresses.length === 0) return undefined;
  const blocks = addresses.map((word, index) => removal(readRemoved(word, refuse), index));
  return paragraphs([
    md`Take it out of the code. ${push}:`,
    fence(blocks.join("\n\n"), "hcl"),
    md`Before OpenTofu 1.10, leave out the ${"lifecycle"} line.`,
  ]);
}

/** The words after `atlantis COMMAND`, without Atlantis's options and whatever it would pass on to tofu. */
function operandsOf(line: string): string[] {
  const words = line.match(new RegExp(rawWord, "g"))?.slice(2) ?? [];
  const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const takesValue = (word = ""): boolean => /^(?:-[dpw]|--(?:dir|project|workspace))$/.test(word);
  return own.filter((word, index) => !word.startsWith("-") && !takesValue(own[index - 1]));
}

/** A whole module can be removed too. */
function readRemoved(word: string, refuse: Typed["refuse"]): string {
  return /^module\.[\w-]+(?:\.module\.[\w-]+)*$/.test(unquote(word)) ? unquote(word) : readAddress(word, refuse);
}

/** `removed` takes no instance key, so an instance is first moved to an address of its own. */
function removal(address: string, index: number): string {
  const removed = (from: string): string => `removed {\n  from = ${from}\n  lifecycle { destroy = false }\n}`;
  if (!address.includes("[")) return removed(address);
  const block = address.replace(/\[(?:\d+|"[^"]*")\]/g, "").split(".");
  const aside = `${block.slice(-2).join(".")}_released_${index + 1}`;
  return `moved {\n  from = ${address}\n  to   = ${aside}\n}\n\n${removed(aside)}`;
}

function hclString(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replace(/([$%])\{/g, "$1$1{")}"`;
}
