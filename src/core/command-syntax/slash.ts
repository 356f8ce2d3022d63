import type { Command } from "../model/command.ts";
import { nearest } from "../text/nearest.ts";
import { md, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import type { Typed } from "./arguments.ts";
import { nearMiss } from "./near-miss.ts";

/** How a command is typed. `parse` throws a UserError for bad usage. */
export type CommandWords<Args extends object = object> = { name: string; usage: string; parse(typed: Typed): Args };

/** Prow's command. It is no command of ours, but someone who means a plan by it is told so. */
export const okToTest = "ok-to-test";

/** Undefined for a line that is not for us. Bad usage throws a UserError. */
export function slashCommand(line: string, known: readonly CommandWords[]): Command | undefined {
  const [word, rest] = firstWord(line.slice(1));
  if (word === "leadline") return longForm(rest, known);
  if (word === okToTest && rest === "") return { name: okToTest };
  // `/help` is Prow's, and `/status` could be anybody's.
  const shortForms = known.filter(({ usage }) => !usage.startsWith("/leadline "));
  const words = shortForms.find(({ name }) => name === word);
  if (words) return command(words, rest);

  const bare = /^([\w-]+)[.,:;!?]*$/.exec(word)?.[1];
  const meant = bare && nearMiss(bare, [...shortForms.map(({ name }) => name), "leadline"]);
  if (!meant) return undefined;
  return { name: "hint", reason: md`There is no command ${`/${word}`}.`, next: md`Did you mean ${`/${meant}`}?` };
}

function longForm(line: string, known: readonly CommandWords[]): Command {
  const [typed, rest] = firstWord(line);
  const word = typed.replace(/^\//, "");
  if (["", "-h", "--help"].includes(word)) return { name: "help" };
  const words = known.find(({ name }) => name === word);
  if (words) return command(words, rest);
  const guess = nearest(
    word,
    known.map(({ name }) => name),
  );
  const next = guess ? md`Did you mean ${`/leadline ${guess}`}?` : md`${"/leadline help"} lists the commands.`;
  throw new UserError(md`leadline has no command ${word}.`, { next });
}

function command(words: CommandWords, rest: string): Command {
  if (/^(-h|--help)$/i.test(rest)) return { name: "help" };
  const { name, usage } = words;
  const refuse = (reason: Text): UserError => new UserError(reason, { next: md`Write ${usage} on a line of its own.` });
  return { name, ...words.parse({ name, rest, refuse }) };
}

function firstWord(line: string): [word: string, rest: string] {
  const [word = "", ...rest] = line.split(/\s+/);
  return [word.toLowerCase(), rest.join(" ")];
}
