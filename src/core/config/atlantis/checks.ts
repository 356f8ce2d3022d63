import type { Command, SyntaxNode } from "unbash";
import { md } from "../../text/text.ts";
import { UserError } from "../../text/user-error.ts";
import { invocationOf } from "./invocation.ts";
import { nodesIn, placeholder, spelled, valueOf, type Variables, wordsOf } from "./shell.ts";

/** Programs that judge the code or the plan and change neither, with what their arguments must then look like. */
const checkers = new Map([
  ["tflint", /^(?!.*--fix)/s],
  ["conftest", /^(test|verify)\b/],
  ["infracost", /^(breakdown|diff|output)\b/],
  ["checkov", /^(?!.*--create-)/s],
  ["tfsec", /^/],
  ["trivy", /^(-\S+ )*(config|conf|fs)\b/],
  ["terrascan", /^scan\b/],
  ["kics", /^scan\b/],
  ["opa", /^(eval|test|check)\b/],
  ["regula", /^run\b/],
  ["snyk", /^iac test\b/],
  ["terraform-docs", /--output-check/],
]);

/** How they are told to write a report. A later check that read it would find nothing, and might pass. */
const reportFlags = new Map([
  ["infracost", /^--out-file$/],
  ["checkov", /^--output-file-path$/],
  ["tfsec", /^(-O|--out)$/],
  ["trivy", /^(-o|--output)$/],
  ["kics", /^(-o|--output-path)$/],
  ["snyk", /-file-output$/],
]);

/** Variables that only those programs read. */
export const checkerVariables = /^(TFLINT|CONFTEST|INFRACOST|CKV|CHECKOV|TFSEC|TRIVY|TERRASCAN|KICS|SNYK)_\w+$/;

/** What a check is put together with. */
const glue = /^(cat|cd|cut|exit|false|grep|head|jq|ls|tail|test|\[|tr|wc)( |$)/;
const onlyTalks = /^((echo|printf|true|:)( |$)|(pwd|date|whoami|(ls|set)( [-+]\w+| pipefail| errexit| nounset)*)$)/;

/** `jsonFiles` are where the workflow has put the plan's JSON. */
export type Scope = { variables: Variables; planFile?: string; jsonFiles: ReadonlySet<string> };

/** A part of a `run` step as a step of leadline's, or undefined if it only prints. Throws if it may do more than check. */
export function asCheck(
  source: string,
  parts: readonly SyntaxNode[],
  scope: Scope,
): { name: string; run: string } | undefined {
  const nodes = parts.flatMap(nodesIn).sort((a, b) => a.pos - b.pos);
  const names: string[] = [];
  const edits: { pos: number; end: number; text: string }[] = [];
  // A step has neither the state nor the saved plan.
  let withheld: string | undefined;
  for (const node of nodes) {
    // Positions inside such backticks do not count from the start of the source.
    if (node.type === "Function" || (node.type === "Script" && node.source !== undefined)) throw moreThanCheck("sh");
    if (node.type === "ArithmeticCommand") throw moreThanCheck("((");
    if (node.type === "TestCommand") names.push("check");
    if (node.type === "Redirect" && !isHarmlessRedirect(node, scope.variables)) {
      throw new UserError(md`its ${"run"} step that writes ${node.target?.text ?? ""}`, {
        next: md`Print it instead, since a step can change no file.`,
      });
    }
    if (node.type === "Word") {
      const [, flag = "", file = ""] = /^(--?[\w-]+=)?(?:\.\/)?(.*)$/s.exec(valueOf(node, scope.variables)) ?? [];
      if (scope.jsonFiles.has(file)) edits.push({ pos: node.pos, end: node.end, text: `${flag}"$SHOWFILE"` });
    }
    if (node.type !== "Command") continue;
    const call = invocationOf(wordsOf(node, scope.variables));
    const shown = shownAs(node, scope);
    const whole = { pos: node.name?.pos ?? node.pos, end: node.args.at(-1)?.end ?? node.end };
    const ofTerragrunt = call?.isTerragrunt ? terragruntCheck([call.verb, ...call.args].join(" ")) : undefined;
    if (shown === "json") {
      edits.push({ ...whole, text: 'cat "$SHOWFILE"' });
    } else if (shown === "text" || call?.verb === "output") {
      withheld = call?.verb;
    } else if (ofTerragrunt) {
      names.push(/^terragrunt (hcl \w+)/.exec(ofTerragrunt)?.[1]?.replace(" ", "-") ?? "validate");
      edits.push({ ...whole, text: ofTerragrunt });
    } else {
      names.push(...checkName(node, scope));
      // A step finds the root's engine by its name, and no other.
      if (call?.engine && node.name && /[/\d]/.test(node.name.text))
        edits.push({ ...whole, end: node.name.end, text: "tofu" });
    }
  }
  if (names.length === 0) return undefined;
  if (withheld !== undefined) {
    throw new UserError(md`what ${withheld} prints, for a check`, { next: md`Check ${"$SHOWFILE"}, the plan's JSON.` });
  }

  let run = "";
  let at = parts[0]?.pos ?? 0;
  for (const { pos, end, text } of edits.sort((a, b) => a.pos - b.pos)) {
    if (pos >= at) [run, at] = [run + source.slice(at, pos) + text, end];
  }
  // A here-document lies beyond the end of its command.
  const hasDocument = nodes.some(({ type }) => type === "HereDoc");
  run += source.slice(at, hasDocument ? undefined : parts.at(-1)?.end);
  return { name: names.find((name) => name !== "check") ?? "check", run };
}

/** Whether a command shows the workflow's own plan, and how. */
export function shownAs(command: Command, { variables, planFile }: Scope): "json" | "text" | undefined {
  const call = invocationOf(wordsOf(command, variables));
  const args = call?.verb === "show" ? call.args.filter((arg) => arg !== "-no-color") : [];
  if (planFile === undefined || args.at(-1) !== planFile) return undefined;
  if (args.length === 1) return "text";
  return args.length === 2 && /^--?json$/.test(args[0] ?? "") ? "json" : undefined;
}

export function isHarmlessRedirect(redirect: Command["redirects"][number], variables: Variables): boolean {
  if (redirect.type !== "Redirect" || redirect.operator === "<") return true;
  const target = redirect.target ? valueOf(redirect.target, variables) : "";
  return redirect.operator === ">&" ? /^[12]$/.test(target) : /^\/dev\/(null|stdout|stderr)$/.test(target);
}

/** In the spelling since 1.0. A step cannot write Terragrunt's cache, so tofu validates the copy that was planned. */
function terragruntCheck(line: string): string | undefined {
  const plain = line.replaceAll("--terragrunt-", "--");
  if (/^validate( -no-color)?$/.test(plain)) return 'tofu -chdir="$TOFU_DIR" validate';
  if (/^hcl ?validate$/.test(plain)) return "terragrunt hcl validate";
  const [, flags = ""] = /^hcl ?(?:fmt|format)((?: --check| --diff)+)$/.exec(plain) ?? [];
  return flags.includes("--check") ? `terragrunt hcl fmt${flags}` : undefined;
}

/** Nothing for a command that only prints. */
function checkName(command: Command, scope: Scope): string[] {
  const words = wordsOf(command, scope.variables);
  const [program = "", ...args] = words;
  const line = words.join(" ");
  if (words.length === 0 || program === "export" || onlyTalks.test(line)) return [];

  const call = invocationOf(words);
  if (call && /^(-?-?version|-v)$/.test(call.verb)) return [];
  const planFile = scope.planFile ?? placeholder("PLANFILE");
  if (!call && args.some((arg) => arg === planFile || arg.endsWith(`=${planFile}`))) {
    throw new UserError(md`the saved plan for ${spelled(program)}`, {
      next: md`Give it ${"$SHOWFILE"}, the plan's JSON.`,
    });
  }
  if (call && !call.isTerragrunt) {
    const isCheck =
      call.verb === "validate" || (call.verb === "fmt" && args.some((arg) => /^--?check(=true)?$/.test(arg)));
    if (isCheck) return [call.verb];
  }
  const flag = args.map((arg) => arg.replace(/=.*/s, "")).find((arg) => reportFlags.get(program)?.test(arg));
  if (flag !== undefined) {
    throw new UserError(md`its ${"run"} step with ${`${program} ${spelled(flag)}`}, which writes a file`, {
      next: md`Print the report or pipe it on, since steps share no files.`,
    });
  }
  if (checkers.get(program)?.test(args.join(" "))) return [program];
  if (glue.test(line) && !program.includes(" ")) return ["check"];
  throw moreThanCheck(call || checkers.has(program) ? words.slice(0, 2).join(" ") : program);
}

export function moreThanCheck(command: string): UserError {
  return new UserError(md`its ${"run"} step with ${spelled(command)}`, {
    next: md`If that only checks, move it to ${"steps"} in ${".github/leadline.yml"}. If it makes files, commit them. Anything else belongs in CI.`,
  });
}
