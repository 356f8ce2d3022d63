import type { Change } from "../plan/plan.ts";

export type Key = string | number | undefined;

/** One step of a module's address: `module.NAME[KEY]`, which `text` spells as tofu does. */
export type ModuleCall = { name: string; key: Key; text: string };

export function callsOf({ moduleAddress = "" }: Pick<Change, "moduleAddress">): ModuleCall[] {
  const steps = moduleAddress.matchAll(/module\.([^.[]+)(?:\[(?:(\d+)|"((?:[^"\\]|\\.)*)")\])?/g);
  return [...steps].map(([text, name = "", index, quoted]) => ({
    name,
    key: index === undefined ? quoted && unquote(quoted) : Number(index),
    text,
  }));
}

/** How many of their first calls two resources have in common, whatever their keys. */
export function sharedDepth(a: readonly ModuleCall[], b: readonly ModuleCall[]): number {
  const depth = a.findIndex((call, index) => call.name !== b[index]?.name);
  return depth === -1 ? a.length : depth;
}

function unquote(quoted: string): string {
  const named: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
  return quoted.replace(/\\(u[\da-f]{4}|U[\da-f]{8}|.)|\$\$\{|%%\{/g, (whole, escaped: string | undefined) => {
    if (escaped === undefined) return whole.slice(1);
    return escaped.length > 1
      ? String.fromCodePoint(Number.parseInt(escaped.slice(1), 16))
      : (named[escaped] ?? escaped);
  });
}
