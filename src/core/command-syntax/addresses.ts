import { z } from "zod";
import { strings } from "../text/schema.ts";
import { md } from "../text/text.ts";
import { readOptions, rootsSchema, type Typed } from "./arguments.ts";

/** The options are absent unless asked for, as in the commands that earlier releases stored. */
export const planOptionsSchema = rootsSchema.extend({ replace: strings.optional(), resets: z.boolean().optional() });
export type PlanOptions = z.infer<typeof planOptionsSchema>;

const maxAddresses = 20;

/** A word that keeps its quotes, since those in an instance's key are part of an address. */
export const rawWord = /(?:"[^"]*"|“[^“”]*”|\S)+/;

const replaceOption = new RegExp(`(?<=^|\\s)(?:--?|[–—])replace(?:=|\\s+|$)(${rawWord.source})?`, "gi");

const name = /[\p{L}_][\p{L}\p{N}_-]*/u.source;
const key = /(?:\[(?:\d+|"(?:(?![$%]\{)[^"\\\p{C}])*")\])?/u.source;
const resourceAddress = new RegExp(
  `^(?:module\\.${name}${key}\\.)*(?!(?:data|module)\\.)${name}\\.${name}${key}$`,
  "u",
);

export function readPlanOptions(typed: Typed): PlanOptions {
  const { replace, rest } = takeReplacements(typed.rest, typed.refuse);
  const { roots, flags } = readOptions({ ...typed, rest }, ["--reset"]);
  return { roots, ...(replace.length > 0 && { replace }), ...(flags.includes("--reset") && { resets: true }) };
}

/** Each `--replace ADDRESS`, or tofu's `-replace=ADDRESS`, and the line without them. */
export function takeReplacements(line: string, refuse: Typed["refuse"]): { replace: string[]; rest: string } {
  const replace = [...line.matchAll(replaceOption)].map(([, word]) => {
    if (word === undefined || word.startsWith("-")) throw refuse(md`${"--replace"} needs a resource's address.`);
    return readAddress(word, refuse);
  });
  if (replace.length > maxAddresses) throw refuse(md`One command can replace at most ${maxAddresses} resources.`);
  return { replace, rest: line.replace(replaceOption, "").trim() };
}

/** Of one managed resource or instance, however a shell or a phone would have it quoted. */
export function readAddress(word: string, refuse: Typed["refuse"]): string {
  const address = unquote(word).replace(/\\"|[“”]/g, '"');
  if (address.length <= 500 && resourceAddress.test(address)) return address;
  const quoted = address.length <= 100 ? address.replace(/\[(?!\d+\])['‘]?([^"'‘’\]]+)['’]?\]/g, '["$1"]') : "";
  if (resourceAddress.test(quoted)) throw refuse(md`A key needs double quotes: ${quoted}.`);
  const examples = md`${"TYPE.NAME"} or ${'module.NAME.TYPE.NAME["KEY"]'}`;
  throw refuse(md`${address.slice(0, 100)} is not a resource's address, such as ${examples}.`);
}

export function unquote(word: string): string {
  return word.replace(/^["'`“‘](.*)["'`”’]$/, "$1");
}
