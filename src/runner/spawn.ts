import { fork } from "node:child_process";
import { Socket } from "node:net";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cacheFolder } from "../adapters/tools/conda.ts";
import { processName } from "./liveness.ts";
import type { Answers, Failed, RunnerRequest, Setup } from "./messages.ts";

/** A runner, from the server's side. It starts its sandbox at once, and takes one job. */
export type RunnerProcess = {
  /** As `processName` gives it. */
  name: string | undefined;
  isWaiting(): boolean;
  ask<Kind extends RunnerRequest["kind"]>(request: RunnerRequest & { kind: Kind }): Promise<Answers[Kind] | Failed>;
  /** Cancels its job, or ends it if it has none. */
  interrupt(): void;
  /** Lets it outlive this process. */
  release(): void;
  ended: Promise<void>;
};

/** Node reads these as it starts, which is too early for the pipe. None of them is a secret. */
const startVariables = ["PATH", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "SSL_CERT_FILE", "SSL_CERT_DIR"];

export function spawnRunner(setup: Setup, onComplaint: (text: string) => void): RunnerProcess {
  const main = fileURLToPath(new URL(`process/main${extname(import.meta.url)}`, import.meta.url));
  const child = fork(main, {
    detached: true,
    execArgv: [],
    env: {
      ...Object.fromEntries(startVariables.map((name) => [name, setup.env[name]])),
      NODE_COMPILE_CACHE: join(cacheFolder(), "compiled"),
    },
    stdio: ["ignore", "ignore", "pipe", "ipc"],
    serialization: "advanced",
  });
  child.on("error", (error) => onComplaint(error.message));
  child.stderr?.setEncoding("utf8").on("data", onComplaint);
  const ended = new Promise<void>((resolve) => child.once("close", () => resolve()));
  // Sending fails only when the runner is gone, which `ended` reports.
  const send = (message: Setup | RunnerRequest): void => void child.send(message, () => undefined);
  send(setup);

  return {
    name: child.pid === undefined ? undefined : processName(child.pid),
    isWaiting: () => child.connected,
    ask: <Kind extends RunnerRequest["kind"]>(request: RunnerRequest & { kind: Kind }) =>
      new Promise<Answers[Kind] | Failed>((resolve) => {
        child.once("message", (answer: Answers[Kind] | Failed) => resolve(answer));
        void ended.then(() => {
          const message = `its runner ended early (${child.signalCode ?? `exit code ${child.exitCode}`})`;
          resolve({ state: "failed", failure: { kind: "internal", message } });
        });
        send(request);
      }),
    interrupt: () => void child.kill("SIGTERM"),
    release() {
      if (child.connected) child.disconnect();
      if (child.stderr instanceof Socket) child.stderr.unref();
      child.unref();
    },
    ended,
  };
}
