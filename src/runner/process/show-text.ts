import { showCommand } from "../../adapters/tofu/commands.ts";
import { seen, showMounts } from "../../adapters/tofu/places.ts";
import { unpackPlan } from "../../adapters/tofu/saved-plan.ts";
import type { ShowOutcome } from "../../core/model/outcome.ts";
import { masker } from "../../core/plan/mask.ts";
import type { ApplyRequest } from "../../ports/runner.ts";
import type { RootRequest } from "../messages.ts";
import { restore } from "./apply.ts";
import { failureOf } from "./failures.ts";
import { loadRoot } from "./init.ts";
import { openSession, sessionSecrets } from "./session.ts";
import type { Task } from "./task.ts";
import { runTofu } from "./tofu.ts";
import { workingStep } from "./working-step.ts";

/** More than any page shows. */
const maxBytes = 4_000_000;

/** tofu's own text of a saved plan. It starts the providers for their schemas, with no more rights than a plan has. */
export async function showText(task: Task, request: RootRequest & ApplyRequest): Promise<ShowOutcome> {
  const saved = unpackPlan(request.saved);
  await using session = await openSession(task, request);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  function onOutput(chunk: Uint8Array): void {
    bytes += chunk.length;
    if (bytes <= maxBytes) chunks.push(chunk);
  }
  try {
    await loadRoot(session);
    await restore(session, saved);
    const args = showCommand(request.target.engine, session.target.root, seen.planFile, "text");
    await runTofu(session, { ...(await workingStep(session, saved, "plan")), args, mounts: showMounts, onOutput });
  } catch (error) {
    return { state: "failed", failure: failureOf(error, task.setup, masker(sessionSecrets(session))) };
  }
  const text = Buffer.concat(chunks).toString();
  // Half a line could hold half a secret, which is no longer recognised.
  return { state: "shown", text: text.slice(0, text.lastIndexOf("\n") + 1), isCut: bytes > maxBytes };
}
