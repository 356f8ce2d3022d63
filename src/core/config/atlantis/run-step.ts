import type { Command, Statement, SyntaxNode } from "unbash";
import { z } from "zod";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { fixed } from "./arguments.ts";
import { asCheck, isHarmlessRedirect, moreThanCheck, shownAs } from "./checks.ts";
import { invocationOf } from "./invocation.ts";
import { inBash, nodesIn, parseScript, placeholder, portable, spelled, untold, valueOf, wordsOf } from "./shell.ts";
import { addSetting, scopeOf, type Stage, takeCall } from "./stage.ts";

const runStep = z.preprocess(
  (body) => (typeof body === "string" ? { command: body } : body),
  z.strictObject({ command: z.string(), output: z.unknown().optional(), shell: z.enum(["sh", "bash"]).optional() }),
);

type Script = { source: string; shell?: "sh" | "bash" };

/** The options of `set` that decide whether a failure counts. */
type Options = { errexit?: boolean; pipefail?: boolean };

const maxChecks = 30;

/** Takes apart a `run` step: what leadline's own pipeline does anyway, what only prints, and what only checks. */
export function takeRunStep(stage: Stage, body: unknown): void {
  const { command: source, shell } = runStep.safeParse(body).data ?? {};
  const statements = source === undefined ? undefined : parseScript(source);
  if (source === undefined || !statements || statements.some(({ background }) => background)) {
    throw new UserError(md`its ${"run"} step, which is not plain ${"sh"}, or is too long`, {
      next: md`Make it a simple command.`,
    });
  }
  const commands = statements.flatMap(nodesIn).filter((node) => node.type === "Command");
  if (!commands.some((command) => isOfPipeline(stage, command))) {
    return takeCheck(stage, { source, shell }, statements, { blocks: true });
  }

  const { settings } = stage;
  let options: Options = {};
  for (const statement of statements) {
    const parts = partsOf(stage, statement);
    for (const part of parts) {
      const words = part.type === "Command" ? wordsOf(part, scopeOf(stage).variables) : [];
      if (words[0] === "set") options = afterSet(options, words);
      if (takePart(stage, part)) continue;
      const text = source.slice(part.pos, part.end);
      if (nodesIn(part).some((node) => changesShell(stage, node) && !(node === part && words[0] === "set")))
        throw moreThanCheck(text);
      const errexit = options.errexit === true && part === parts.at(-1);
      const blocks = statement === statements.at(-1) || errexit;
      // Its failure would skip what follows the `&&`, and the script would go on.
      if (!blocks && part !== parts.at(-1) && asCheck(source, [part], scopeOf(stage))) {
        throw new UserError(md`a condition on ${spelled(text)}`, { next: md`Give each command its own step.` });
      }
      takeCheck(stage, { source, shell }, [part], { ...options, errexit, blocks });
    }
  }
  stage.settings = settings;
}

function afterSet(before: Options, words: readonly string[]): Options {
  const options = { ...before };
  for (const [at, word] of words.entries()) {
    const named = /^[-+]\w*o$/.test(word) ? words[at + 1] : undefined;
    if (named === "errexit" || /^[-+]\w*e/.test(word)) options.errexit = word.startsWith("-");
    if (named === "pipefail") options.pipefail = word.startsWith("-");
  }
  return options;
}

/** Commands that run one after another. `select || new` is one way to select a workspace. */
function partsOf(stage: Stage, { command }: Statement): readonly Statement["command"][] {
  if (command.type !== "AndOr") return [command];
  if (command.operators.every((operator) => operator === "&&")) return command.commands;
  const calls = command.commands.map((each) => {
    const isPlain = each.type === "Command" && each.prefix.length === 0 && isSelfContained(stage, each);
    const call = isPlain ? invocationOf(wordsOf(each, scopeOf(stage).variables)) : undefined;
    return call?.verb === "workspace" ? call.args : [];
  });
  const selects = command.commands.filter((_, at) => calls[at]?.[0] === "select");
  const isChoice = calls.every(([action]) => /^(select|new)$/.test(action ?? ""));
  return isChoice && selects.length > 0 && new Set(calls.map((args) => args.at(-1))).size === 1 ? selects : [command];
}

/** What leaves the plan's text as it is, but for how it looks. */
const filter = /^(grep -[EFi]*v[EFie]* |tr |(tfmask|cat|sed (-[Ee] )*(s\/[^/;]*\/[^/;]*\/g?|\/[^/;]*\/d))$)/;

/** False if it is nothing that leadline's own pipeline does. */
function takePart(stage: Stage, part: Statement["command"]): boolean {
  const [command, ...filters] = part.type === "Pipeline" && part.prefixes.length === 0 ? part.commands : [part];
  const scope = scopeOf(stage);
  const isFiltered = filters.every(
    (each) =>
      each.type === "Command" && isSelfContained(stage, each) && filter.test(wordsOf(each, scope.variables).join(" ")),
  );
  if (command?.type !== "Command" || !isFiltered) return false;

  const [redirect, second] = command.redirects.filter((each) => !isHarmlessRedirect(each, scope.variables));
  const target = redirect?.type === "Redirect" && redirect.operator === ">" && !second ? redirect.target : undefined;
  const file = target ? valueOf(target, scope.variables).replace(/^\.\//, "") : untold;
  if (shownAs(command, scope) === "json" && !file.includes(untold)) {
    stage.jsonFiles.add(file);
    return true;
  }
  if (!isSelfContained(stage, command)) return false;

  const words = wordsOf(command, scope.variables);
  const call = invocationOf(words);
  if (shownAs(command, scope) || isHousekeeping(stage, words)) return true;
  if (words[0] === "export" && filters.length === 0) {
    assign(stage, command.args);
    return true;
  }
  if (call?.verb === "workspace") {
    const [, name] = /^select (?:-or-create(?:=true)? |-no-color )*([^\s-]\S*)$/.exec(call.args.join(" ")) ?? [];
    if (name !== undefined) stage.selected = fixed(name);
    return name !== undefined;
  }
  if (!call || (call.verb !== "init" && call.verb !== stage.name)) return false;
  const { settings } = stage;
  assign(stage, command.prefix);
  takeCall(stage, call);
  stage.settings = settings;
  return true;
}

/** Every plan starts in the project's directory of a fresh checkout. */
function isHousekeeping(stage: Stage, [program, ...args]: readonly string[]): boolean {
  if (program === "cd") return args.length === 1 && [".", placeholder("DIR")].includes(args[0] ?? "");
  const paths = args.filter((arg) => !/^-[rf]+$/.test(arg)).map((path) => path.replace(/^\.\/|\/$/g, ""));
  const isUnplanned = stage.name === "plan" && !stage.calls.some(({ verb }) => verb === "plan");
  const isFresh = isUnplanned && stage.calls.length === 0 && stage.selected === "default";
  const isOldPlan = (path: string): boolean => path === placeholder("PLANFILE") || /^([\w-]+\.)?tfplan$/.test(path);
  const isSpare = (path: string): boolean =>
    stage.jsonFiles.has(path) ||
    (isUnplanned && isOldPlan(path)) ||
    (isFresh && /^\.terra(form|grunt-cache)$/.test(path));
  return program === "rm" && paths.length > 0 && paths.every(isSpare);
}

function assign(stage: Stage, assignments: Command["prefix"] | Command["args"]): void {
  for (const node of assignments) {
    if (node.type === "Word") throw moreThanCheck(`export ${node.text}`);
    if (node.type !== "Assignment") continue;
    const { name, value: word, append, index } = node;
    const isPlain = word.type === "Word" && !append && !index;
    const value = isPlain ? valueOf(word, scopeOf(stage).variables, "assignment") : untold;
    addSetting(stage, { name, value });
  }
}

function takeCheck(
  stage: Stage,
  { source, shell }: Script,
  parts: readonly SyntaxNode[],
  { blocks, errexit, pipefail }: Options & { blocks: boolean },
): void {
  const check = asCheck(source, parts, scopeOf(stage));
  if (!check) return;
  if (stage.name === "apply") {
    throw new UserError(md`a check in its ${"apply"} stage`, { next: md`Move it to the ${"plan"} stage.` });
  }
  if (stage.checks.length >= maxChecks) {
    throw new UserError(md`more than ${maxChecks} checks`, { next: md`Put several in one ${"run"} step.` });
  }
  const isAfterPlan = stage.calls.some(({ verb }) => verb === "plan");
  const nodes = parts.flatMap(nodesIn);
  const isSequence = nodes.filter(({ type }) => type === "Statement").length > 1;
  const script = [
    ...(errexit && isSequence ? ["set -e"] : []),
    ...(pipefail && nodes.some(({ type }) => type === "Pipeline") ? ["set -o pipefail"] : []),
    check.run,
  ].join("\n");
  const wrapped = shell === "bash" ? inBash(script) : portable(script);
  // leadline's shell stops at the first failure, and Atlantis's does not.
  const run = wrapped === check.run && isSequence ? `set +e\n${wrapped}` : wrapped;
  stage.checks.push({ name: check.name, run, blocks, isAfterPlan, settings: stage.settings });
}

function isOfPipeline(stage: Stage, command: Command): boolean {
  const words = wordsOf(command, scopeOf(stage).variables);
  const { verb = "" } = invocationOf(words) ?? {};
  const isSaved = verb === "show" && command.redirects.length > 0;
  return isSaved || words[0] === "rm" || ["init", "plan", "apply", "workspace"].includes(verb);
}

/** Whether it could alter what the rest of the script does, which a step of its own could not. */
function changesShell(stage: Stage, node: SyntaxNode): boolean {
  if (node.type === "For") return true;
  if (node.type !== "Command") return false;
  const [program] = wordsOf(node, scopeOf(stage).variables);
  return program === undefined || ["cd", "exit", "export", "set"].includes(program);
}

/** It writes no file, and what it has a subshell work out is known. */
function isSelfContained(stage: Stage, command: Command): boolean {
  const { variables } = scopeOf(stage);
  const isTold = nodesIn(command).every(
    (node) => node.type !== "Word" || !/\$\(|`|[<>]\(/.test(node.text) || !valueOf(node, variables).includes(untold),
  );
  return isTold && command.redirects.every((redirect) => isHarmlessRedirect(redirect, variables));
}
