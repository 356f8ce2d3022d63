import { stripVTControlCharacters } from "node:util";

/** What tofu prints beside its events. Of a crash it keeps the start, and of anything else the end. */
export type PlainLog = { add(line: string): void; read(): { log: string; crash?: string } };

const maxLines = 200;
const maxCrashLines = 16;

export function openPlainLog(): PlainLog {
  let lines: string[] = [];
  let crash: string | undefined;

  return {
    add(printed) {
      const line = stripVTControlCharacters(printed);
      const cause = crash === undefined ? causeAt(line, lines) : undefined;
      if (cause) [crash, lines] = [cause, []];
      if (crash === undefined || lines.length < maxCrashLines) lines.push(line);
      if (lines.length > maxLines) lines.shift();
    },
    read: () => ({ log: withoutRepeats(lines).join("\n").trim(), crash }),
  };
}

/** Terragrunt prints an error of HCL's in full, and then again in a list of one line each. */
function withoutRepeats(lines: readonly string[]): string[] {
  const kept = lines.filter((line) => {
    const [, file, at, summary] = /^(?:\* )?(\S+):(\d+),[\d,-]+: ([^;]+); /.exec(line) ?? [];
    const isPlaced = file !== undefined && lines.some((other) => other.includes(`on ${file} line ${at}`));
    return !(isPlaced && lines.includes(`Error: ${summary}`));
  });
  const last = kept.findLastIndex((line) => line.trim() !== "");
  return /^(\d+ errors|error) occurred:$/.test(kept[last] ?? "") ? kept.slice(0, last) : kept;
}

/** Go names a crash's cause before its stack. tofu's own handler prints it bare, and names a provider that crashed. */
function causeAt(line: string, before: readonly string[]): string | undefined {
  if (!/^(panic: |fatal error: |goroutine \d+ .*\[.*\]:$)/.test(line)) return undefined;
  const last = before.findLast((earlier) => earlier.trim() !== "");
  if (line.startsWith("goroutine")) return last;
  const provider = /^Stack trace from the (\S+) plugin:$/.exec(last ?? "")?.[1];
  return provider ? `${provider}: ${line}` : line;
}
