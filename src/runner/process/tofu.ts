import { constants } from "node:os";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import type { Mount } from "../../adapters/sandbox/arguments.ts";
import { diagnosticOf, parseEvent, type TofuEvent } from "../../adapters/tofu/events.ts";
import { commonMounts } from "../../adapters/tofu/places.ts";
import { openPlainLog } from "../../adapters/tofu/plain-log.ts";
import type { SandboxGrant } from "../../core/egress/grant.ts";
import type { Diagnostic } from "../../core/model/outcome.ts";
import { limitPassed, StepFailed } from "./failures.ts";
import { enterGrant, type Session } from "./session.ts";

export type TofuStep = {
  /** Runs in tofu's place. */
  program?: { name: string; path: string };
  args: string[];
  wrapper?: string[];
  cwd: string;
  mounts: Mount[];
  grant: SandboxGrant;
  env?: Record<string, string>;
  /** Called when nothing is left to do but start tofu. */
  onStart?: () => void;
  onEvent?: (event: TofuEvent) => void;
  onWarning?: (warning: Diagnostic) => void;
  /** Takes the standard output, which is then not read as events. */
  onOutput?: (chunk: Uint8Array) => void;
};

/** `error` says why it failed or was stopped. tofu may have finished its work all the same, or have failed as it stopped. */
export type TofuEnd = { exitCode: number; error?: unknown; ownError?: StepFailed };

const maxDiagnostics = 50;
const killedCode = 128 + constants.signals.SIGKILL;

export async function runTofu(session: Session, step: TofuStep): Promise<void> {
  const { error } = await tryTofu(session, step);
  if (error) throw error;
}

export async function tryTofu(session: Session, step: TofuStep): Promise<TofuEnd> {
  const { sandbox, signal, proxy, target, graceMs } = session;
  const env = { ...(await enterGrant(session, step.grant)), ...step.env };
  const diagnostics = new Map<string, Diagnostic>();
  const plain = openPlainLog();
  // A driver's copy of a module is nowhere in the repository, so its files go by their names in the module.
  const shownDir = target.root.driver ? "." : target.root.dir;

  function readLine(line: string): void {
    const event = parseEvent(line);
    if (!event) plain.add(line);
    const diagnostic = event && diagnosticOf(event, "error", shownDir);
    if (diagnostic && diagnostics.size < maxDiagnostics) diagnostics.set(JSON.stringify(diagnostic), diagnostic);
    const warning = event && diagnosticOf(event, "warning", shownDir);
    if (warning) step.onWarning?.(warning);
    if (event) step.onEvent?.(event);
  }
  const streams = { stdout: lineReader(readLine), stderr: lineReader(readLine) };

  signal.throwIfAborted();
  step.onStart?.();
  const { args, wrapper, cwd, program = { name: target.engine.kind, path: target.engine.path } } = step;
  const { exitCode, passed } = await sandbox.run(
    {
      program: program.path,
      args,
      wrapper,
      cwd,
      mounts: [...commonMounts, ...step.mounts],
      env,
      hasNetwork: true,
      graceMs,
      mayOutgrow: step.grant.phase === "apply",
    },
    (stream, chunk) => (stream === "stdout" && step.onOutput ? step.onOutput(chunk) : streams[stream].write(chunk)),
  );
  await Promise.all([streams.stdout.end(), streams.stderr.end()]);

  const command = `${program.name} ${args[0]}`;
  const { log, crash } = plain.read();
  const ownError = new StepFailed({
    kind: "command",
    command,
    diagnostics: [...diagnostics.values()],
    crash,
    log: log || `It exited with code ${exitCode}.`,
    blocked: proxy.calls().filter((call) => call.refusal),
  });
  if (passed) return { exitCode, ownError, error: limitPassed(session.setup, passed) };
  if (signal.aborted) return { exitCode, ownError, error: signal.reason };
  if (exitCode === 0) return { exitCode };
  // No process in its sandbox can kill it, so the machine did, as when that runs out of memory.
  return { exitCode, error: exitCode === killedCode ? new Error(`${command} was killed`) : ownError };
}

function lineReader(onLine: (line: string) => void): { write(chunk: Uint8Array): void; end(): Promise<void> } {
  const input = new PassThrough();
  const lines = createInterface({ input, crlfDelay: Infinity }).on("line", onLine);
  return {
    write: (chunk) => void input.write(chunk),
    end: () =>
      new Promise((resolve) => {
        lines.once("close", resolve);
        input.end();
      }),
  };
}
