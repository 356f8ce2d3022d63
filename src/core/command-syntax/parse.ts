import type { VisibleLine } from "../markdown/page.ts";
import { visibleLines } from "../markdown/visible-lines.ts";
import { md, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { atlantisCommand } from "./atlantis.ts";
import type { Command } from "../model/command.ts";
import { type CommandWords, okToTest, slashCommand } from "./slash.ts";

export const maxCommands = 10;
const maxLineLength = 4000;

/** The commands that a reader of this comment sees, in order and each once. */
export function parseCommands(
  body: string,
  known: readonly CommandWords[],
  { atlantis = false }: { atlantis?: boolean } = {},
): Command[] {
  // Atlantis takes a comment that is one code span, since its own comments show commands that way.
  const comment = (atlantis && /^`(atlantis [^`\n]*)`$/i.exec(body.trim())?.[1]) || body;
  const read = (line: string): Command[] => {
    const command = readLine(line, known, atlantis);
    return command ? [command] : [];
  };
  const isForUs = (line: string): boolean => read(line.replace(/[<\\&].*/, "").trim()).length > 0;
  if (!comment.split(/[\r\n]/).some(isForUs)) return [];

  const lines = visibleLines(comment);
  if (!lines)
    return [
      invalid(md`This comment is too long or too deeply nested to read.`, md`Put the command in a comment of its own.`),
    ];
  const found = [...new Set(lines.filter(couldBeCommand).map((line) => line.text))].flatMap(read);
  const commands = [...new Map(found.map((command) => [JSON.stringify(command), command])).values()];
  if (commands.length <= maxCommands) return withoutNeedlessHint(commands);
  return [
    invalid(
      md`This comment has more than ${maxCommands} commands, so none was run.`,
      md`Name several roots in one command.`,
    ),
  ];
}

function withoutNeedlessHint(commands: Command[]): Command[] {
  return commands.some(({ name }) => name === "plan") ? commands.filter(({ name }) => name !== okToTest) : commands;
}

/** Not a bullet's text, or a line set in under one: those describe a command and do not give it. */
function couldBeCommand({ source, quote, isFolded, listDepth }: VisibleLine): boolean {
  return quote === "none" && !isFolded && (listDepth > 0 ? /^[/a]/i : /^ {0,3}[/a]/i).test(source);
}

function readLine(line: string, known: readonly CommandWords[], atlantis: boolean): Command | undefined {
  const isAtlantis = atlantis && /^atlantis(\s|$)/i.test(line);
  if (!isAtlantis && !line.startsWith("/")) return undefined;
  try {
    const start = line.slice(0, maxLineLength);
    const command = isAtlantis ? atlantisCommand(start) : slashCommand(start, known);
    if (!command || line.length <= maxLineLength) return command;
    return invalid(md`This command is longer than ${maxLineLength} characters.`, md`Shorten it.`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return invalid(error.reason, error.next);
  }
}

function invalid(reason: Text, next: Text): Command {
  return { name: "invalid", reason, next };
}
