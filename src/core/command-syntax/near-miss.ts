import { distance } from "fastest-levenshtein";

/** Words in their own right that are one letter from a command of ours, and may be another bot's. */
const otherWords = new Set(["play", "unblock"]);

/** Far stricter than a suggestion after an error: this is said unasked, and other bots share the slash. */
export function nearMiss(typed: string, names: readonly string[]): string | undefined {
  const word = typed.replace(/[-_]all$/, "").replace(/^apply.*pools?$/, "apply-pool");
  if (otherWords.has(word)) return undefined;
  const letters = (text: string): string => text.split("").sort().join("");
  return names.find((name) => {
    if (word[0] !== name[0] || Math.abs(word.length - name.length) > 2) return false;
    const edits = distance(word, name);
    return edits <= 1 || (edits === 2 && (name.length >= 8 || letters(word) === letters(name)));
  });
}
