// A runner: a detached process that owns one sandbox and its proxy, and does one job in them.
import { on } from "node:events";
import { useOutboundProxy } from "../../adapters/outbound.ts";
import { clouds } from "../../clouds/index.ts";
import type { Answers, Failed, RunnerRequest, Setup } from "../messages.ts";
import { apply } from "./apply.ts";
import { findEngines } from "./engines.ts";
import { Cancelled, failureOf } from "./failures.ts";
import { locate } from "./locate.ts";
import { plan } from "./plan.ts";
import { checkPolicies } from "./policies.ts";
import { showText } from "./show-text.ts";
import { runStep } from "./step.ts";
import { startTask, type Task } from "./task.ts";
import { unlock } from "./unlock.ts";
import { type Warm, warmUp } from "./warm-up.ts";

const inbox = on(process, "message");
const receive = async <Message>(): Promise<Message> => ((await inbox.next()).value as [Message])[0];
const stopping = new AbortController();
let request: RunnerRequest | undefined;
let warm: Promise<Warm> | undefined;

function cancel(): void {
  if (request) stopping.abort(new Cancelled());
  // A bubblewrap that loses its parent while it starts leaves a process that waits for ever.
  else if (warm) void Promise.allSettled([warm]).then(() => process.exit());
  else process.exit();
}

process.on("SIGTERM", cancel).on("SIGINT", cancel);
process.on("disconnect", () => request?.kind === "apply" || cancel());
// An apply outlives the server, which holds the other end.
process.stderr.on("error", () => undefined);
if (!process.connected) process.exit();

const setup = await receive<Setup>();
// A cloud's library finds its default credentials there.
Object.assign(process.env, setup.env);
useOutboundProxy();
warm = warmUp(setup);
// The job reports why the sandbox did not start.
warm.catch(() => undefined);

request = await receive<RunnerRequest>();
// Dying of a stray error would take tofu along, and lose what its state does not yet hold.
if (request.kind === "apply") process.on("uncaughtException", (error) => console.error(error));
const task = startTask(setup, clouds, warm, stopping, request.kind);
const failed = (error: unknown): Failed => ({ state: "failed", failure: failureOf(error, setup) });
await answer(await perform(request, task).catch(failed));
await warm.then(({ sandbox }) => sandbox.close()).catch(() => undefined);
process.exit();

async function perform(given: RunnerRequest, starting: Promise<Task>): Promise<Answers[RunnerRequest["kind"]]> {
  switch (given.kind) {
    case "engines":
      return { state: "found", engines: await findEngines(await starting, given.paths) };
    case "plan":
      return plan(await starting, given);
    case "apply":
      await apply(setup, starting, given, () => answer({ state: "accepted" }));
      return { state: "accepted" };
    case "show":
      return showText(await starting, given);
    case "locate":
      return locate(await starting, given);
    case "unlock":
      return unlock(await starting, given);
    case "step":
      return runStep(await starting, given);
    case "policies":
      return checkPolicies(await starting, given);
  }
}

/** Resolves too when nobody listens any more. */
function answer(message: Answers[RunnerRequest["kind"]] | Failed): Promise<void> {
  return new Promise((resolve) => (process.connected ? process.send?.(message, () => resolve()) : resolve()));
}
