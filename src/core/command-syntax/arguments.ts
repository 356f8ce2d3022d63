import { z } from "zod";
import { type RootSelector, rootSelectorSchema } from "../model/command.ts";
import { md, type Text } from "../text/text.ts";
import type { UserError } from "../text/user-error.ts";

/** Makes an error whose next step is the command's usage. */
type Refuse = (reason: Text) => UserError;

/** A command's name, and the rest of its line. */
export type Typed = { name: string; rest: string; refuse: Refuse };

export const rootsSchema = z.object({ roots: z.array(rootSelectorSchema) });
export type Roots = z.infer<typeof rootsSchema>;

/** Each is absent unless it was asked for, as in the commands that earlier releases stored. */
export const applyFlagsSchema = z.object({ drains: z.boolean().optional(), waits: z.boolean().optional() });
export type ApplyFlags = z.infer<typeof applyFlagsSchema>;

export type Arguments = { words: string[]; dirs: string[]; projects: string[]; workspace?: string; flags: string[] };

const valueFlags = new Map<string, "dirs" | "projects" | "workspace">([
  ["-d", "dirs"],
  ["--dir", "dirs"],
  ["-p", "projects"],
  ["--project", "projects"],
  ["-w", "workspace"],
  ["--workspace", "workspace"],
]);

/** Parted by spaces or commas. Quotes and backticks hold a word together, as do the curly quotes of a phone. */
export function splitWords(text: string): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|`[^`]*`|“[^“”]*”|[^\s,])+/g) ?? [];
  return words.map((word) =>
    word
      .replace(/["'`“”]/g, "")
      .replace(/^[–—](?=\w\w)/, "--")
      .replace(/^[–—](?=\w)/, "-"),
  );
}

export function readRoots(typed: Typed): Roots {
  return { roots: readOptions(typed).roots };
}

export function readApplyOptions(typed: Typed): Arguments & Roots & { given: ApplyFlags } {
  const options = readOptions(typed, ["--drain", "--when-ready"]);
  const has = (flag: string): boolean => options.flags.includes(flag);
  return {
    ...options,
    given: { ...(has("--drain") && { drains: true }), ...(has("--when-ready") && { waits: true }) },
  };
}

export function readOptions({ name, rest, refuse }: Typed, knownFlags: readonly string[] = []): Arguments & Roots {
  const found = readArguments(splitWords(rest), refuse);
  const flag = found.flags.find((typed) => !knownFlags.includes(typed));
  if (flag) throw refuse(md`${`/${name}`} has no option ${flag}.`);
  const roots = selectorsOf(found);
  if (found.workspace !== undefined && roots.length === 0) throw refuse(md`A workspace needs a root to go with it.`);
  return { ...found, roots };
}

export function readArguments(typed: readonly string[], refuse: Refuse): Arguments {
  const found: Arguments = { words: [], dirs: [], projects: [], flags: [] };
  const rest = typed.values();
  for (const word of rest) {
    if (word === "") throw refuse(md`An argument is empty.`);
    if (!word.startsWith("-")) {
      found.words.push(word);
      continue;
    }
    const [name = "", attached] = word.split(/=(.*)/);
    const target = valueFlags.get(name.toLowerCase());
    if (!target) {
      found.flags.push(word.toLowerCase());
      continue;
    }
    const value = attached ?? rest.next().value;
    if (!value || value.startsWith("-")) throw refuse(md`${name} needs a value.`);
    if (target !== "workspace") found[target].push(value);
    else if (found.workspace === undefined) found.workspace = value;
    else throw refuse(md`${name} is given twice.`);
  }
  return found;
}

export function selectorsOf({ words, dirs, projects, workspace }: Arguments): RootSelector[] {
  const selectors = [...[...words, ...projects].map((name) => ({ name })), ...dirs.map((dir) => ({ dir }))];
  return workspace === undefined ? selectors : selectors.map((selector) => ({ ...selector, workspace }));
}
