import { styleText } from "node:util";
import { configuredForge } from "../forges/index.ts";
import type { Forge } from "../ports/forge.ts";
import { during } from "./progress.ts";
import { useOutboundProxy } from "../adapters/outbound.ts";
import { clouds } from "../clouds/index.ts";
import { containerMb } from "../core/config/memory.ts";
import type { Environment } from "../core/config/environment.ts";
import { type Diagnosis, failedBy } from "../core/diagnosis/diagnosis.ts";
import { counted, md, visible } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { type Examination, examine, type Report } from "../doctor/doctor.ts";
import { looksLikeInfrastructure } from "../doctor/subject.ts";
import { addressOf, loadEnvironment, shareWithLibraries, storeLocation } from "../server/settings.ts";
import { type ExitCode, parseFlags, wantsJson } from "./usage.ts";

export const help = `
Usage: leadline doctor [--repo DIR | OWNER/NAME] [--format json]

Checks an installation: the App's key, permissions and events, git, the sandbox and its engines, the store, and
each binding's cloud access. It reads the same variables as \`leadline serve\`, changes nothing, and can run beside it.

With a repository, it also checks its config, OWNERS, roots, engines and programs. It lists what carries over from
Atlantis and prints the leadline.yml that would do the same. It tells which roles and APIs the resources need, which
AWS roles the binding must list, and which authoritative IAM must list leadline's identities. That needs no App and
no credentials.

  --repo DIR       A working tree (default: the current directory, if it holds infrastructure)
  OWNER/NAME       A repository's default branch, fetched as the App
  --format FORMAT  text, or json for {ok, checks: [{part, check, state, message, items, fix, listing?}]}

Exits with 0 if nothing failed, with or without warnings, and with 1 if something did.
`;

const indent = 23;
const colours = { ok: "green", skipped: "dim", warning: "yellow", failed: "red" } as const;

export async function run(args: string[]): Promise<ExitCode> {
  const flags = { repo: { type: "string" }, format: { type: "string" } } as const;
  const { values, positionals } = parseFlags(args, flags, { maxPositionals: 1 });
  const isJson = wantsJson(values.format);
  const subject = subjectOf(values.repo, positionals[0]);
  const env = loadEnvironment(process.env);
  useOutboundProxy(env);
  shareWithLibraries(env, clouds);

  const memoryMb = containerMb(process.constrainedMemory());
  const examination = { env, clouds, subject, memoryMb, location: storeLocation(env), ...readSettings(env) };
  const report = await during("Checking", examine(examination));
  const isWell = countOf(report, "failed") === 0;
  const output = isJson ? JSON.stringify({ ok: isWell, checks: asJson(report) }, null, 2) : asText(report, subject);
  // A call that was given up on would keep the process.
  process.stdout.write(`${output}\n`, () => setTimeout(() => process.exit(), 200).unref());
  return isWell ? 0 : 1;
}

function subjectOf(dir: string | undefined, name: string | undefined): Examination["subject"] {
  if (name === undefined) return dir !== undefined || looksLikeInfrastructure(".") ? { dir: dir ?? "." } : undefined;
  if (dir !== undefined) throw new UserError(md`Two repositories are named.`, { next: md`Leave out one.` });
  if (/^[\w-]+\/(?!\.\.?$)[\w.-]+$/.test(name)) return { name: name.toLowerCase() };
  throw new UserError(md`${name} is not a repository's name.`, {
    next: md`Write one such as ${"acme/infra"}, or name a folder with ${"--repo"}.`,
  });
}

function readSettings(env: Environment): { github: Forge | undefined; faults: Diagnosis[] } {
  const faults: Diagnosis[] = [];
  const attempt = <Value>(read: (from: Environment) => Value): Value | undefined => {
    try {
      return read(env);
    } catch (error) {
      return void faults.push(failedBy("settings", error, md`${"leadline serve --help"} lists the variables.`));
    }
  };
  attempt(addressOf);
  const app = attempt(configuredForge);
  return { faults, github: app?.open({ warn: (message) => console.error(message) }) };
}

function asJson(report: Report): object[] {
  return Object.entries(report).flatMap(([part, found]) =>
    found.map(({ topic, state, text, items, fix, listing }) => ({
      part,
      check: topic,
      state,
      message: text.plain,
      items: items.map(({ plain }) => plain),
      fix: fix?.plain ?? null,
      listing,
    })),
  );
}

function asText(report: Report, subject: Examination["subject"]): string {
  const section = (title: string, found: Diagnosis[]): string =>
    [styleText("bold", title), ...found.flatMap(asLines)].join("\n");
  const [failures, warnings] = [countOf(report, "failed"), countOf(report, "warning")];
  return [
    section("Installation", report.installation),
    subject
      ? section(`Repository ${visible("dir" in subject ? subject.dir : subject.name)}`, report.repository)
      : "No repository was checked. Name one with --repo DIR, or as OWNER/NAME.",
    md`${counted(failures, "failure")}, ${counted(warnings, "warning")}.`.plain,
  ].join("\n\n");
}

function asLines({ topic, state, text, items, fix, listing }: Diagnosis): string[] {
  const below = [
    ...items.map(({ plain }) => `- ${plain}`),
    ...(fix?.plain ? [`${state === "skipped" ? "Next" : "Fix"}: ${fix.plain}`] : []),
  ];
  const width = process.stdout.isTTY ? Math.max(process.stdout.columns - indent, 40) : Infinity;
  const [first, ...rest] = [text.plain, ...below]
    .flatMap((part) => part.split("\n"))
    .flatMap((line) => wrapped(line, width));
  const head = `  ${styleText(colours[state], state.padEnd(8))} ${topic.padEnd(12)}`;
  const copied = listing === undefined ? [] : ["", ...listing.split("\n").map(visible)];
  return [`${head}${first}`, ...rest.map((line) => `${" ".repeat(indent)}${line}`), ...copied];
}

/** Code stays on one line, so that it can be copied. */
export function wrapped(line: string, width: number): string[] {
  if (line.length <= width) return [line];
  const lines: string[] = [];
  for (const [word] of line.matchAll(/(?:`[^`]*`|\S)+/g)) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(word);
    else if (last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(`  ${word}`);
  }
  return lines;
}

function countOf({ installation, repository }: Report, wanted: Diagnosis["state"]): number {
  return [...installation, ...repository].filter(({ state }) => state === wanted).length;
}
