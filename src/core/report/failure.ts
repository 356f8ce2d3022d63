import { deniedCalls } from "../egress/call-log.ts";
import type { ProxyCall } from "../model/cloud.ts";
import type { Diagnostic, Failure, LimitSetting } from "../model/outcome.ts";
import type { Mask } from "../plan/mask.ts";
import { finding } from "../summary/finding.ts";
import type { Summary } from "../summary/schema.ts";
import { bullets, fence, lines, paragraphs } from "../text/blocks.ts";
import { counted, empty, join, md, own, prose, series, type Text } from "../text/text.ts";

type CommandFailure = Extract<Failure, { kind: "command" }>;

const maxShown = 5;
const maxDetailLength = 1200;

const limitWords: Record<LimitSetting, (value: number) => Text> = {
  plan_minutes: (value) => md`it ran for longer than ${counted(value, "minute")}`,
  apply_minutes: (value) => md`it ran for longer than ${counted(value, "minute")}`,
  memory_mb: (value) => md`it used more than ${value} MB of memory`,
  processes: (value) => md`it had more than ${value} processes and threads`,
  disk_mb: (value) => md`it needed more than ${value} MB of disk`,
  output_mb: (value) => md`it printed or left for the apply more than ${value} MB`,
};

/** tofu's errors have no codes, so they are known by their words. */
const advice: [pattern: RegExp, next: Text][] = [
  [
    /^No value for required variable/,
    md`Give the variable a default, or a value in a ${".auto.tfvars"} file or one of the root's ${"var_files"}. For a secret, ask the operator for an ${"env"} binding that sets its ${"TF_VAR_"} variable.`,
  ],
  [
    /^Value for undeclared variable/,
    md`Declare it and push, or stop passing it. A root's ${"vars"} and Atlantis's ${"extra_args"} count as they are on the default branch, so remove it there first. A unit may also pass it in ${"extra_arguments"}.`,
  ],
  [
    /match any of the checksums/,
    md`Add this server's package to the lock file with ${"tofu providers lock"}, against the operator's mirror if there is one, and push.`,
  ],
  [
    /^Error acquiring the state lock/,
    md`Wait for whoever holds the lock. If a dead run of leadline's left it, an approver can comment ${"/unlock --state"}. One that another tool left takes ${"tofu force-unlock"}.`,
  ],
  [
    /^No valid credential sources found/,
    md`The sandbox has no credentials for that cloud. Ask the operator for a binding under ${"credentials"} that covers this root, then comment ${"/plan"}.`,
  ],
  [
    /blocked this call: (the role \S+ cannot be assumed|the server may not act as|no \w+ credentials could be used)/,
    md`Ask the operator to mend that, then comment ${"/plan"}. ${"leadline doctor"} checks every identity.`,
  ],
  [
    /failed to get shared config profile/,
    md`The sandbox has no profiles. Remove ${"profile"} and push. To act as another role, name it in ${"assume_role"}.`,
  ],
  [
    /^invalid \w+ Region: *$/m,
    md`The sandbox does not get the server's region. Set ${"region"} in the provider's block, and push.`,
  ],
  [
    /dial (tcp|udp) .*(connection refused|network is unreachable)/,
    md`The sandbox blocks every connection that does not go through its proxy. If the root needs that address, ask the operator to add it to ${"allow_hosts"}.`,
  ],
  [/leadline could not reach/, md`Comment ${"/plan"} once that host answers again.`],
  [/^Saved plan (is stale|does not match)/, md`Comment ${"/plan"} to plan against the state as it is now.`],
];

/** The cloud's own refusals. The proxy's have another code. */
const deniedByCloud = /StatusCode: 40[03],.*\b(AccessDenied|UnauthorizedOperation|AuthorizationError|Forbidden)/;

/** What went wrong and where, then what to do. It takes at most some ten thousand characters. */
export function failureText(failure: Failure, mask: Mask): Text {
  switch (failure.kind) {
    case "command":
      return failure.crash ? crashText(failure, failure.crash, mask) : commandText(failure, mask);
    case "limit": {
      const { setting, value } = failure;
      return md`The run was stopped, because ${limitWords[setting](value)}. Make it smaller, or ask the operator to raise ${`limits.${setting}`}.`;
    }
    case "refused":
      return join([failure.reason, failure.next], " ");
    case "internal":
      return md`leadline could not finish the run: ${prose(cut(mask(failure.message), 500))}. Try again, and tell the operator if it happens twice.`;
  }
}

/** At an interrupt some providers drop what they are creating, and the cloud carries on. */
export const mayExistNote = md`What tofu was still creating may exist without being in the state: import it or delete it.`;

/** For an apply that began. What to do next depends on what it left, so a fault of leadline's own gets no "try again". */
export function applyFailureText(failure: Failure, mask: Mask): Text {
  if (failure.kind === "limit") return join([failureText(failure, mask), mayExistNote], " ");
  if (failure.kind !== "internal") return failureText(failure, mask);
  return md`The run broke off: ${prose(cut(mask(failure.message), 500))}.`;
}

/** For a plan that worked although calls were refused: its code may have carried on without their answers. */
export function blockedNotes(calls: readonly ProxyCall[], mask: Mask): Text[] {
  const blocked = calls.filter(({ refusal }) => refusal);
  return blocked.length > 0 ? [md`⚠️ ${blockedText(blocked, mask)}`] : [];
}

/** Opens the warnings of a plan that worked although a host denied some of its calls. */
export function withDeniedCalls(summary: Summary, calls: readonly ProxyCall[], mask: Mask): Summary {
  const denied = deniedCalls(calls).map((call) => callText(call, mask));
  if (denied.length === 0) return summary;
  const message = md`**This plan may be wrong: ${counted(denied.length, "call")} got a 403.** A provider can take that for "gone", and plan to create what exists. Ask the operator to give the plan's identity access to ${series(denied, { max: 3 })}, then comment ${"/plan"}.`;
  const dangers = summary.findings.filter(({ severity }) => severity === "danger").length;
  return { ...summary, findings: summary.findings.toSpliced(dangers, 0, finding("engine-warning", "", message)) };
}

function commandText(failure: CommandFailure, mask: Mask): Text {
  const { command, diagnostics, log, blocked } = failure;
  const errors = diagnostics.slice(0, maxShown).map((diagnostic) => diagnosticText(diagnostic, mask));
  const more = diagnostics.length - errors.length;
  return paragraphs([
    md`${command} failed.`,
    ...(errors.length > 0 ? errors : [fence(cut(mask(log), 2 * maxDetailLength))]),
    ...(more > 0 ? [md`There ${own(more === 1 ? "is" : "are")} ${counted(more, "more error")}.`] : []),
    ...(blocked.length > 0 ? [blockedText(blocked, mask)] : []),
    nextStep(failure),
  ]);
}

/** tofu's errors then only say that a provider did not answer. */
function crashText({ command, log }: CommandFailure, crash: string, mask: Mask): Text {
  if (/^(\S+: )?fatal error: .*(out of memory|cannot allocate memory)/.test(crash)) {
    return md`${command} ran out of memory, and crashed. Look for an expression that builds a huge value, such as a ${"setproduct"} or a nested ${"for"}, or ask the operator to raise ${"limits.memory_mb"}.`;
  }
  return paragraphs([
    md`${command} crashed: ${cut(mask(crash), 400)}`,
    fence(cut(mask(log), 2 * maxDetailLength)),
    md`That is a bug in tofu or in a provider. Comment ${"/plan"} to try again, or use another version.`,
  ]);
}

function diagnosticText({ summary, detail, file, line, address }: Diagnostic, mask: Mask): Text {
  const place = [
    ...(file === undefined ? [] : [md`${cut(mask(file), 200)}`, ...(line === undefined ? [] : [md`line ${line}`])]),
    ...(address === undefined ? [] : [md`in ${cut(mask(address), 200)}`]),
  ];
  // A reply of the proxy's own has no ids, and their labels would only be in the way.
  const title = prose(cut(mask(summary).replaceAll(/\b(Request|Host)ID: , /g, ""), 600));
  const heading = place.length > 0 ? md`${join(place, ", ")}: ${title}` : md`Error: ${title}`;
  return detail.trim() === "" ? heading : lines([heading, fence(cut(mask(detail).trim(), maxDetailLength))]);
}

function blockedText(blocked: readonly ProxyCall[], mask: Mask): Text {
  const byCause = Map.groupBy(blocked, ({ host, refusal }) => `${host} ${refusal?.reason}`);
  const items = [...byCause.values()].flatMap(([call]) => (call ? [refusalText(call, mask)] : []));
  const more = items.length > maxShown ? [md`and ${items.length - maxShown} more`] : [];
  return lines([md`The sandbox's proxy blocked:`, bullets([...items.slice(0, maxShown), ...more])]);
}

function callText({ method, host, path }: ProxyCall, mask: Mask): string {
  return cut(mask(`${method} ${host}${path}`), 200);
}

function refusalText(blocked: ProxyCall, mask: Mask): Text {
  const [call, { refusal }] = [callText(blocked, mask), blocked];
  const allowed = refusal?.setting ? [md`The operator's ${refusal.setting} would allow it.`] : [];
  return join([md`${call}, because ${prose(cut(mask(refusal?.reason ?? ""), 400))}.`, ...allowed], " ");
}

function nextStep({ command, diagnostics, log, blocked }: CommandFailure): Text {
  const messages = diagnostics.length > 0 ? diagnostics.map(({ summary, detail }) => `${summary}\n${detail}`) : [log];
  const known = advice.find(([pattern]) => messages.some((message) => pattern.test(message)));
  if (known) return known[1];

  const settings = [...new Set(blocked.flatMap(({ refusal }) => refusal?.setting ?? []))];
  if (settings.length > 0) {
    return md`If the root needs what was blocked, ask the operator to change ${series(settings, { max: maxShown })}, then comment ${"/plan"}.`;
  }
  if (messages.some((message) => deniedByCloud.test(message))) {
    const identity = own(/(apply|force-unlock)$/.test(command) ? "apply's" : "plan's");
    return md`The cloud denied that call. Ask the operator to give the ${identity} identity that access, then comment ${"/plan"}.`;
  }
  if (command.startsWith("conftest")) return md`Correct the policies on the default branch, then comment ${"/plan"}.`;
  if (command.endsWith("force-unlock"))
    return md`The lock may be gone, or be another's by now. Comment ${"/plan"} to go on.`;
  // The apply's comment ends with its next step.
  if (command.endsWith("apply")) return empty;
  return md`Correct it and push, or comment ${"/plan"} to try again.`;
}

function cut(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength / 3)} … ${text.slice((-2 * maxLength) / 3)}`;
}
