import { styleText } from "node:util";
import { during } from "../cli/progress.ts";
import { terminalLines, wrap } from "./terminal-markdown.ts";

/** The story goes to stdout. What it is waiting for shows on stderr, and only on a terminal. */
export type Transcript = {
  narrate(text: string): void;
  /** Something that was written on GitHub, under a line that says by whom and where. */
  post(header: string, markdown: string): void;
  during<Result>(activity: string, work: Promise<Result>): Promise<Result>;
};

const maxColumns = 100;

export function openTranscript(): Transcript {
  const width = Math.min(process.stdout.columns || maxColumns, maxColumns) - 2;
  const print = (lines: string[]): void => console.log(`${lines.join("\n")}\n`);
  const frame = (edge: string): string => styleText("gray", edge);
  return {
    narrate: (text) => print(wrap(text, width).map((line) => styleText("italic", line))),
    post(header, markdown) {
      const body = terminalLines(markdown, width).map((line) => `${frame("│")} ${line}`.trimEnd());
      print([`${frame("╭")} ${styleText("magenta", header)}`, ...body, frame("╰")]);
    },
    during,
  };
}
