import type { VisibleLine } from "../markdown/page.ts";
import { visibleLines } from "../markdown/visible-lines.ts";
import type { Signal } from "../model/history.ts";
import { md, type Text } from "../text/text.ts";
import { splitWords } from "./arguments.ts";
import { nearMiss } from "./near-miss.ts";

/**
 * In the order written, so that a person's last word can win. What stops an apply is read leniently, and what lets
 * one go ahead only where it is exact and where Prow would read it too.
 */
export function parseSignals(body: string): Signal[] {
  if (!/\/(a|hold|un|remove-)/i.test(body)) return [];
  const signals = visibleLines(body)?.flatMap(signalsOf) ?? body.split(/[\r\n]/).map(signalOfUnread);
  return signals.filter((signal) => signal !== undefined);
}

function signalsOf(line: VisibleLine): (Signal | undefined)[] {
  // A line right under a quote is shown within it, but was typed as the writer's own.
  if (!/^\s*[*_]*\//.test(line.source) || !/^[*_]*\//.test(line.text)) return [];
  const misplaced = misplacement(line);
  if (!misplaced && isUnhold(line.text)) return [{ name: "unhold" }];
  const isMeantToUnhold = /^\/(unhold|remove-hold|hold[ \t]+cancel)(\s|$)/i.test(line.source);
  return [stopOf(line.source) ?? approvalOf(line, misplaced), isMeantToUnhold ? { name: "inexact-unhold" } : undefined];
}

/** Where the Markdown cannot be read, a stop counts wherever it stands, and nothing else does. */
function signalOfUnread(source: string): Signal | undefined {
  const tooLong = md`its comment is too long or too deeply nested to read`;
  return stopOf(source) ?? (/^\/approve\b/i.test(source) ? inexact("/approve", tooLong) : undefined);
}

function stopOf(source: string): Signal | undefined {
  const line = source.trim().replace(/^[*_]+/, "");
  if (/^\/(remove-approve|unapprove|approve.*cancel)/i.test(line)) return { name: "withdraw" };
  return /^\/hold(?![a-z\d/-])/i.test(line) && !isUnhold(line) ? { name: "hold" } : undefined;
}

function isUnhold(line: string): boolean {
  return /^\/(unhold|remove-hold|hold[ \t]+cancel)$/i.test(line);
}

function approvalOf({ text, source }: VisibleLine, misplaced: Text | undefined): Signal | undefined {
  const word = /^[*_]*\/([a-z-]+)(?![\w/])/i.exec(text)?.[1]?.toLowerCase();
  if (!word || !nearMiss(word, ["approve"])) return undefined;
  if (misplaced) return inexact(text, misplaced);
  if (!/^\/approve([ \t]|$)/i.test(source)) return inexact(text, md`it is not exactly ${"/approve"}`);

  const words = splitWords(text.toLowerCase())
    .slice(1)
    .filter((argument) => argument !== "no-issue");
  const planIds = words.filter((word) => word !== "follow-ups");
  const isExact = planIds.every((id) => /^[0-9a-f]{8,64}$/.test(id));
  if (isExact && planIds.length === words.length) return { name: "approve", planIds };
  if (planIds.length === words.length && /follow[ _-]?up/i.test(text)) {
    const next = md`Comment ${"/approve follow-ups"} if the config allows that, or ${"/approve"}.`;
    return { ...inexact(text, md`it is not exactly ${"/approve follow-ups"}`), next };
  }
  if (!isExact) return inexact(text, md`only plan ids, of 8 or more digits, may follow ${"/approve"}`);
  return { ...inexact(text, md`follow-ups need ${"approval.follow_ups"}, which is off here`), followUps: planIds };
}

function misplacement({ source, quote, isFolded, followsBareReturn }: VisibleLine): Text | undefined {
  if (quote !== "none") return md`it is part of a quote`;
  if (isFolded) return md`it is inside a fold`;
  return source.startsWith("/") && !followsBareReturn ? undefined : md`it does not start its line`;
}

function inexact(typed: string, why: Text): Signal & { name: "inexact-approve" } {
  return {
    name: "inexact-approve",
    reason: md`${typed.length > 80 ? `${typed.slice(0, 80)}…` : typed} is not an approval: ${why}.`,
    next: md`To approve, comment ${"/approve"} on a line of its own.`,
  };
}
