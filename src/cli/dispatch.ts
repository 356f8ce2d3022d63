import { readFileSync } from "node:fs";
import { styleText } from "node:util";
import { nearest } from "../core/text/nearest.ts";
import { md, prose } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import type { ExitCode, Subcommand } from "./usage.ts";

export const subcommands: Record<string, { does: string; load: () => Promise<Subcommand> }> = {
  serve: { does: "Run the bot", load: () => import("./serve.ts") },
  demo: { does: "Play a story against stand-ins for GitHub and the clouds", load: () => import("./demo.ts") },
  summarize: { does: "Print the plan comment for `tofu show -json` output", load: () => import("./summarize.ts") },
  verify: { does: "Check the cloud against a plan that was applied by hand", load: () => import("./verify.ts") },
  owners: { does: "Say whether approvals cover paths", load: () => import("./owners.ts") },
  roots: { does: "List the roots, or those that changes affect", load: () => import("./roots.ts") },
  runs: { does: "List stored runs", load: () => import("./runs.ts") },
  doctor: { does: "Check an installation and a repository's config", load: () => import("./doctor.ts") },
};

export async function dispatch(args: string[]): Promise<ExitCode> {
  // A reader such as `head` may leave early. The command still ends in order, so its exit code stays true.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") return;
    console.error(`leadline: The output cannot be written: ${error.message}.`);
    process.exit(2);
  });
  process.stderr.on("error", () => undefined);
  try {
    return await runSubcommand(args);
  } catch (error) {
    const { message } = asUserError(error);
    console.error(`${styleText("red", "leadline:", { stream: process.stderr })} ${message}`);
    return 2;
  }
}

/** What the system refuses, such as a folder that cannot be written, is no bug of ours. All else is thrown on. */
function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  if (!(error instanceof Error && "syscall" in error)) throw error;
  return new UserError(md`${prose(error.message)}.`, { next: md`Correct that, then try again.` });
}

async function runSubcommand([name, ...args]: string[]): Promise<ExitCode> {
  if (name === undefined) {
    console.error(overview());
    return 2;
  }
  if (name === "--version" || name === "-v") return print(version());
  if (name === "help" && args[0]) return runSubcommand([args[0], "--help"]);
  if (name === "help" || isHelpFlag(name)) return print(overview());

  const entry = Object.hasOwn(subcommands, name) ? subcommands[name] : undefined;
  if (!entry) {
    const guess = nearest(name, Object.keys(subcommands));
    const next = guess ? md`Did you mean ${guess}?` : md`${"leadline --help"} lists the commands.`;
    throw new UserError(md`There is no command ${name}.`, { next });
  }
  const subcommand = await entry.load();
  const flags = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return flags.some(isHelpFlag) ? print(subcommand.help) : subcommand.run(args);
}

function isHelpFlag(arg: string): boolean {
  return arg === "--help" || arg === "-h";
}

function overview(): string {
  const rows = Object.entries(subcommands).map(([name, { does }]) => `  ${name.padEnd(11)}${does}`);
  const flags = "Every command has --help. `leadline --version` prints the version.";
  return ["Usage: leadline COMMAND [ARGUMENT…]", "", ...rows, "", flags].join("\n");
}

function version(): string {
  const manifest = readFileSync(new URL("../../package.json", import.meta.url), "utf8");
  return (JSON.parse(manifest) as { version: string }).version;
}

function print(text: string): ExitCode {
  console.log(text.trim());
  return 0;
}
