import { md, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { takeReplacements } from "./addresses.ts";
import { type Arguments, readArguments, selectorsOf, splitWords } from "./arguments.ts";
import type { Command, RootSelector } from "../model/command.ts";
import { nearMiss } from "./near-miss.ts";
import { blocksFor } from "./state-blocks.ts";

const unsupported = new Map<string, Text>([
  ["import", md`Add an ${"import"} block, so that the import is planned and approved.`],
  ["state", md`Add a ${"removed"} or ${"moved"} block, so that the change is planned and approved.`],
  ["approve_policies", md`Change what the policy denies, or change the policy on the default branch.`],
  ["cancel", md`Comment ${"/cancel"}.`],
  ["version", md`Set the version in ${".opentofu-version"} or ${"required_version"}.`],
]);

/** Undefined for a line that only talks about Atlantis. Bad usage throws a UserError. */
export function atlantisCommand(line: string): Command | undefined {
  const [, typed = "help", ...rest] = splitWords(line);
  const name = typed.toLowerCase();
  if (["help", "-h", "--help"].includes(name)) return { name: "help" };
  if (name === "plan" || name === "apply" || name === "unlock") return command(name, line);

  const next = unsupported.get(name);
  if (next) {
    const reason = md`leadline does not run ${`atlantis ${name}`}.`;
    const refuse = (mistake: Text): UserError => new UserError(md`${reason} ${mistake}`, { next });
    throw new UserError(reason, { next: blocksFor(name, line, refuse) ?? next });
  }
  const meant =
    rest.every((word, index) => index > 0 || word.startsWith("-")) && nearMiss(name, ["plan", "apply", "unlock"]);
  if (!meant) return undefined;
  return {
    name: "hint",
    reason: md`There is no command ${`atlantis ${name}`}.`,
    next: md`Did you mean ${`atlantis ${meant}`}?`,
  };
}

function command(name: "plan" | "apply" | "unlock", line: string): Command {
  const usage = md`${`atlantis ${name}`} takes ${"-d DIR"} and ${"-w WORKSPACE"}, or ${"-p PROJECT"}.`;
  const refuse = (reason: Text): UserError => new UserError(reason, { next: usage });
  const [own = "", extra = ""] = line.split(/\s--(?:\s(.*)|$)/);
  const { replace, rest } = name === "plan" ? takeReplacements(extra, refuse) : { replace: [], rest: extra };
  if (rest !== "")
    throw refuse(md`leadline passes nothing after ${"--"} on to tofu, but a plan's ${"-replace=ADDRESS"}.`);
  const args = readArguments(splitWords(own).slice(2), refuse);
  const [flag] = args.flags;
  if (flag === "-h" || flag === "--help") return { name: "help" };
  if (flag) throw refuse(md`leadline does not support the option ${flag}.`);
  if (args.words[0]) throw refuse(md`${args.words[0]} is not an option.`);
  if (args.projects.length > 0 && (args.dirs.length > 0 || args.workspace)) {
    throw refuse(md`${"-p"} cannot go with ${"-d"} or ${"-w"}.`);
  }
  if (name === "unlock") return { name, roots: rootsOf(args), freesState: false };
  return { name, roots: rootsOf(args), ...(replace.length > 0 && { replace }) };
}

/** Given only one of the two, Atlantis takes the top directory or the default workspace, never all of them. */
function rootsOf(args: Arguments): RootSelector[] {
  if (args.dirs.length === 0 && args.workspace === undefined) return selectorsOf(args);
  return selectorsOf({
    ...args,
    dirs: args.dirs.length > 0 ? args.dirs : ["."],
    workspace: args.workspace ?? "default",
  });
}
