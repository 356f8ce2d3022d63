import { posix } from "node:path";
import { unknown } from "../hcl-file.ts";

/**
 * What an expression gives, as far as that can be told. `unknown` stands for any value, and in a string for any text.
 * A map with that key may have further keys. `undefined` is an error, which `try` catches.
 */
export type Value = string | number | boolean | null | undefined | Value[] | Map<string, Value>;

/** Stands for the folder that the repository is checked out to. */
export const top = "/leadline-checkout";

const maxTextLength = 8192;
const maxItems = 2000;
const maxAlternatives = 64;

export function isKnown(value: Value): value is string | number | boolean {
  return typeof value === "string" ? !value.includes(unknown) : typeof value === "number" || typeof value === "boolean";
}

export function textOf(value: Value): string {
  const text = typeof value === "object" || value === undefined ? unknown : String(value);
  return text.length > maxTextLength ? text.slice(0, maxTextLength) + unknown : text;
}

export function joined(parts: readonly Value[], glue: string): string {
  let text = "";
  for (const [index, part] of parts.entries()) {
    if (text.length <= maxTextLength) text += (index === 0 ? "" : glue) + textOf(part);
  }
  return textOf(text);
}

export function member(from: Value, key: Value): Value {
  if (from === undefined || from === null || key === undefined) return undefined;
  if (!isKnown(key)) return typeof from === "object" ? either([...from.values()]) : unknown;
  if (Array.isArray(from)) return itemOf(from, Number(key));
  if (!(from instanceof Map)) return unknown;
  return from.has(String(key)) ? from.get(String(key)) : from.get(unknown);
}

/** An unknown item may stand for any number of items, which moves those after it. */
function itemOf(list: readonly Value[], index: number): Value {
  const isOpen = list.length === 1 && !isKnown(list[0]) && index !== 0;
  return isOpen || list.slice(0, Math.min(index, maxItems)).includes(unknown) ? unknown : list[index];
}

/** One value that stands for each of these. Of strings, the start and the end that they share are kept. */
export function either(values: readonly Value[]): Value {
  const distinct = [...new Set(values)].filter((value) => value !== undefined);
  if (distinct.length <= 1) return distinct[0];
  if (distinct.length > maxAlternatives || !distinct.every((value) => typeof value === "string")) return unknown;
  const starts = distinct.map((text) => (text.split(unknown)[0] ?? "").split(""));
  const ends = distinct.map((text) => (text.split(unknown).at(-1) ?? "").split("").reverse());
  const start = shared(starts).join("");
  // A path that climbs further may leave the folder that they all start in.
  const climbs = distinct.some((text) => text.includes("..", start.lastIndexOf("/") + 1));
  return (climbs ? "" : start) + unknown + shared(ends).reverse().join("");
}

function shared([first = [], ...others]: readonly string[][]): string[] {
  const end = first.findIndex((letter, index) => others.some((other) => other[index] !== letter));
  return end < 0 ? first : first.slice(0, end);
}

export function fromJson(json: string): Value {
  const asMap = (_: string, value: unknown): unknown =>
    typeof value === "object" && value !== null && !Array.isArray(value) ? new Map(Object.entries(value)) : value;
  return JSON.parse(json, asMap) as Value;
}

export function merge(maps: readonly Value[]): Value {
  let merged = new Map<string, Value>();
  for (const map of maps.filter((each) => each !== null)) {
    // What cannot be told may replace any key so far.
    if (!(map instanceof Map) || map.has(unknown)) merged = new Map([[unknown, unknown]]);
    if (map instanceof Map) for (const [key, value] of map) merged.set(key, value);
  }
  return merged;
}

type Builtin = (values: Value[]) => Value;

function onText(compute: (...texts: string[]) => Value): Builtin {
  return (values) => (values.every(isKnown) ? compute(...values.map(String)) : unknown);
}

function format([pattern, ...values]: Value[]): Value {
  if (!isKnown(pattern) || String(pattern).includes("%[") || values.length > maxAlternatives) return unknown;
  const fill = (verb: string): string => {
    const text = textOf(values.shift());
    return /^%[sdv]$/.test(verb) ? text : unknown;
  };
  return textOf(String(pattern).replace(/%[^a-z%]{0,8}[a-z%]/g, (verb) => (verb === "%%" ? "%" : fill(verb))));
}

function concat(lists: Value[]): Value {
  const items = lists.flatMap((list) => (Array.isArray(list) ? list : [unknown]));
  return items.length > maxItems ? unknown : items;
}

function coalesce(values: Value[]): Value {
  const given = values.filter((value) => value !== null && value !== "");
  return either(given.slice(0, given.findIndex(isKnown) + 1 || undefined));
}

function choose([condition, yes, no]: Value[]): Value {
  if (typeof condition === "boolean") return condition ? yes : no;
  return Array.isArray(yes) && Array.isArray(no) ? concat([[unknown], yes, no]) : either([yes, no]);
}

/** A value that is not known may turn out to be an error. */
function firstValid(values: Value[]): Value {
  const isSure = (value: Value): boolean => isKnown(value) || typeof value === "object";
  return either(values.slice(0, values.findIndex(isSure) + 1 || undefined));
}

function lookup([map, key, fallback]: Value[]): Value {
  const found = member(map, key);
  return isKnown(key) && found !== undefined ? found : either([found, fallback]);
}

const same: Builtin = ([value]) => value;
const isRegex = (text: string): boolean => /^\/.*\/$/s.test(text);

/** These get their errors as arguments. Any other function fails if an argument does. */
export const forgiving = new Map<string, Builtin>(Object.entries({ try: firstValid, "?": choose, can: () => unknown }));

/** The functions that paths are usually made with. Any other gives `unknown`. */
export const builtins = new Map<string, Builtin>(
  Object.entries<Builtin>({
    "==": ([a, b]) => (isKnown(a) && isKnown(b) ? a === b : unknown),
    "!=": ([a, b]) => (isKnown(a) && isKnown(b) ? a !== b : unknown),
    "!": ([a]) => (typeof a === "boolean" ? !a : unknown),
    "&&": (all) => !all.includes(false) && (all.every((each) => each === true) || unknown),
    "||": (all) => all.includes(true) || (!all.every((each) => each === false) && unknown),
    basename: onText((path) => (path === top ? unknown : posix.basename(path))),
    coalesce,
    concat,
    contains: ([list, item]) =>
      Array.isArray(list) && list.every(isKnown) && isKnown(item) ? list.includes(item) : unknown,
    dirname: onText((path) => posix.dirname(posix.normalize(path))),
    format,
    join: ([glue, list]) => (Array.isArray(list) ? joined(list, textOf(glue)) : unknown),
    lookup,
    lower: onText((text) => text.toLowerCase()),
    merge,
    pathexpand: ([path]) => textOf(path).replace(/^~/, "/home"),
    replace: onText((text, old = "", replacement = "") =>
      isRegex(old) || text.length * replacement.length > 1e5 ? unknown : textOf(text.split(old).join(replacement)),
    ),
    split: onText((glue, text = "") => (text.includes(top) ? unknown : text.split(glue))),
    tolist: same,
    tomap: same,
    tostring: ([value]) => textOf(value),
    trimprefix: onText((text, start = "") => (text.startsWith(start) ? text.slice(start.length) : text)),
    trimspace: onText((text) => text.trim()),
    trimsuffix: onText((text, end = "") => (text.endsWith(end) ? text.slice(0, text.length - end.length) : text)),
    upper: onText((text) => text.toUpperCase()),
  }),
);
