import type { Plan, Values } from "./plan.ts";
import { secretsOf } from "./secrets.ts";
import { spellings } from "./spellings.ts";
import { hasMark, isObject, type Json, marksAt, type Path } from "./value.ts";

/** Replaces every secret in a text. Mask before cutting or escaping, which would disguise a secret. */
export type Mask = (text: string) => string;

export const hidden = "(sensitive)";

const noMask: Mask = (text) => text;

/** From this length a secret is masked wherever it occurs; a shorter one only where it stands as a word. */
const headLength = 8;
/** Longer secrets are matched piece by piece, which bounds the work at each position of a text. */
const pieceLength = 128;

export function maskerFor(plan: Pick<Plan, "secrets">): Mask {
  return masker(plan.secrets);
}

/** Takes time in proportion to the text, however many secrets there are. Leaves out those too common to be one. */
export function masker(secrets: readonly string[]): Mask {
  return matcher(secrets.filter((secret) => !isCommon(secret)).flatMap(spellings));
}

/** The parts of a secret that a cloud repeats alone, such as the names in a path. Undefined for any other secret. */
export type SecretParts = (secret: string) => string[] | undefined;

/**
 * Masks more within one resource, where providers and summaries copy its secrets or take them apart: those too common
 * to mask everywhere, and the parts that a cloud knows of.
 */
export function maskerWithin(values: Values, mask: Mask, partsOf?: SecretParts): Mask {
  const local = secretsOf(values).flatMap((secret) => partsOf?.(secret) ?? (isCommon(secret) ? [secret] : []));
  if (local.length === 0) return mask;
  const maskLocal = matcher(local);
  return (text) => mask(text).split(hidden).map(maskLocal).join(hidden);
}

/** A copy that is safe to show: whatever is marked is `hidden`, and the rest is masked by value. */
export function maskValue(value: Json, marks: readonly (Json | undefined)[], mask: Mask): Json {
  if (value === null) return null;
  if (marks.includes(true)) return hidden;
  if (mask === noMask && !marks.some((tree) => hasMark(tree))) return value;
  const inner = (item: Json, step: string | number): Json =>
    maskValue(
      item,
      marks.map((tree) => marksAt(tree, step)),
      mask,
    );
  if (Array.isArray(value)) return value.map(inner);
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [maskKey(key, mask), inner(item, key)]));
  }
  if (typeof value === "string") return mask(value);
  return typeof value === "number" && mask(String(value)) !== String(value) ? hidden : value;
}

/** A short secret such as `node` must not rename `node_config`, but one that is a map's key must not show. */
export function maskKey(key: string, mask: Mask): string {
  const masked = mask(key);
  if (masked === key || masked === hidden || !/^[a-z_]+$/.test(key)) return masked;
  return key.length - masked.replaceAll(hidden, "").length < headLength ? key : masked;
}

/** The keys of a sensitive map are part of the secret. */
export function maskPath(path: Path, { beforeSensitive, afterSensitive }: Values, mask: Mask): Path {
  return path.map((step, depth) => {
    if (typeof step === "number") return step;
    const isInSecret = [beforeSensitive, afterSensitive].some(
      (tree) => marksAt(tree, ...path.slice(0, depth)) === true,
    );
    return isInSecret ? hidden : maskKey(step, mask);
  });
}

/** Only instance keys are computed. The rest of an address is source code, which the PR shows anyway. */
export function maskAddress(address: string, mask: Mask): string {
  return address.replace(/(?<=\[")(?:[^"\\]|\\.)*(?="\])/g, mask);
}

function isCommon(secret: string): boolean {
  const word = secret.trim();
  return word.length < 4 || /^(?:true|false|null|none|default|enabled|disabled|-?[\d.]{1,4})$/i.test(word);
}

function matcher(patterns: readonly string[]): Mask {
  const pieces = new Set(patterns.flatMap(piecesOf).filter((piece) => piece.trim() !== ""));
  if (pieces.size === 0) return noMask;
  const lengthsByHead = new Map<string, number[]>();
  const wordLengths = new Set<number>();
  for (const piece of pieces) {
    const head = piece.slice(0, headLength);
    const lengths = lengthsByHead.get(head) ?? [];
    if (piece.length < headLength) wordLengths.add(piece.length);
    else if (!lengths.includes(piece.length)) lengthsByHead.set(head, [...lengths, piece.length]);
  }

  return (text) =>
    hideMatches(text, (start) => {
      const heads = lengthsByHead.get(text.slice(start, start + headLength));
      const startsWord = wordLengths.size > 0 && isWordEdge(text, start);
      if (!heads && !startsWord) return 0;
      const words = startsWord ? [...wordLengths].filter((size) => isWordEdge(text, start + size)) : [];
      const fits = (size: number): boolean =>
        start + size <= text.length && pieces.has(text.slice(start, start + size));
      return Math.max(0, ...words.concat(heads ?? []).filter(fits));
    });
}

function piecesOf(pattern: string): string[] {
  if (pattern.length <= pieceLength) return [pattern];
  return Array.from({ length: Math.ceil(pattern.length / pieceLength) }, (_, index) => {
    const start = Math.min(index * pieceLength, pattern.length - pieceLength);
    return pattern.slice(start, start + pieceLength);
  });
}

/** Matches that overlap or touch become one, so that no end of either shows. */
function hideMatches(text: string, lengthAt: (start: number) => number): string {
  let result = "";
  let hiddenUntil = -1;
  for (let start = 0; start < text.length; start++) {
    const length = lengthAt(start);
    if (length === 0) continue;
    if (start > hiddenUntil) result += text.slice(Math.max(hiddenUntil, 0), start) + hidden;
    hiddenUntil = Math.max(hiddenUntil, start + length);
  }
  return result + text.slice(Math.max(hiddenUntil, 0));
}

function isWordEdge(text: string, index: number): boolean {
  const isInWord = /^[a-z\d]{2}$/i.test(text.charAt(index - 1) + text.charAt(index));
  // The last character of an escape such as \n or %20 is no letter of the word after it.
  return !isInWord || /(?:\\[nrt]|%[\dA-F]{2})$/.test(text.slice(Math.max(0, index - 3), index));
}
