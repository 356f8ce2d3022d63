import { md, type Text } from "./text.ts";

/** Cuts outside text to a length that a comment can afford. Mask first: half a secret is no longer recognised. */
export function clip(text: string, maxLength = 300): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength).toWellFormed()}…`;
}

/** The items of a list, with those past `max` counted in a last one. */
export function atMost(items: Text[], max: number): Text[] {
  return items.length > max ? [...items.slice(0, max), md`and ${items.length - max} more`] : items;
}
