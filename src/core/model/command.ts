import { z } from "zod";
import { empty, md, type Text } from "../text/text.ts";
import { strings } from "../text/schema.ts";
import { personSchema } from "./pull.ts";

const workspace = z.string().optional();

/** `name` is a configured name or a directory; `dir` is only ever a directory. */
export const rootSelectorSchema = z.union([
  z.object({ name: z.string(), workspace }),
  z.object({ dir: z.string(), workspace }),
]);
export type RootSelector = z.infer<typeof rootSelectorSchema>;

/**
 * A command with its arguments, which its own file checks. No roots or pools means all of them. The name `invalid` is
 * for one of ours that is used wrongly, and `hint` for a word that only looks like one.
 */
export const commandSchema = z.looseObject({
  name: z.string(),
  roots: z.array(rootSelectorSchema).optional(),
  pools: strings.optional(),
  replace: strings.optional(),
  resets: z.boolean().optional(),
  drains: z.boolean().optional(),
  waits: z.boolean().optional(),
});
export type Command = z.infer<typeof commandSchema>;

/** `at` is by the forge's clock. */
export const askSchema = z.object({ by: personSchema, commentId: z.number(), at: z.number() });
export type Ask = z.infer<typeof askSchema>;

/** For a word that names no root or pool, and would be an option with its dashes. */
export function optionHint(word: string): Text {
  const isOption = ["drain", "when-ready", "replace", "reset", "state"].includes(word.toLowerCase());
  return isOption ? md`If you meant the option, write ${`--${word}`}.` : empty;
}
