import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { placeholder } from "./shell.ts";

/** A call of an engine, by itself or through Terragrunt. `engine` is its executable, if that is named. */
export type Invocation = { isTerragrunt: boolean; engine?: string; verb: string; args: string[] };

const engineName =
  /^(?:\/[\w./-]*\/)?(terraform|tofu|\0ATLANTIS_TERRAFORM_DISTRIBUTION\0)(?:(\d+\.\d+\.\d+)|\0ATLANTIS_TERRAFORM_VERSION\0)?$/;

/** What an executable's name says of the engine. Undefined if it is none. */
export function engineNamed(program: string): { kind?: "tofu" | "terraform"; version?: string } | undefined {
  const [, kind, version] = engineName.exec(program) ?? [];
  if (kind === undefined) return undefined;
  return { kind: kind === "tofu" || kind === "terraform" ? kind : undefined, version };
}

export function invocationOf([program = "", ...words]: readonly string[]): Invocation | undefined {
  if (/^(\/[\w./-]*\/)?terragrunt$/.test(program)) return throughTerragrunt(words);
  const [verb = "", ...args] = words;
  return engineNamed(program) && { isTerragrunt: false, engine: program, verb, args };
}

/** Terragrunt's flags for how it talks and caches. Before 1.0 each began with `--terragrunt-`. */
const harmlessFlags =
  /^(non-interactive|no-color|log-disable|tf-forward-stdout|forward-tf-stdout|source-update|provider-cache)$/;
const harmlessSettings = /^(log-level|log-format|log-custom-format|download-dir)$/;

function throughTerragrunt(words: string[]): Invocation {
  const rest: string[] = [];
  let engine: string | undefined;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, flag = "", attached] = /^--(?:terragrunt-)?([a-z-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const value = (): string => attached ?? words.shift() ?? "";
    if (word === "--") rest.push(...words.splice(0));
    else if (harmlessSettings.test(flag)) value();
    else if (/^tf-?path$/.test(flag)) engine = value();
    else if (flag === "working-dir" && [".", placeholder("DIR")].includes(value())) continue;
    else if (!harmlessFlags.test(flag)) rest.push(word);
  }
  if (rest.some((word) => /^(--all|(run|plan|apply)-all)$/.test(word))) {
    throw new UserError(md`Terragrunt to run many units as one project`, {
      next: md`Remove the project and set ${"autodiscover.mode: enabled"}, which makes each unit a root.`,
    });
  }
  const [verb = "", ...args] = rest[0] === "run" ? rest.slice(1) : rest;
  return { isTerragrunt: true, engine, verb, args };
}
