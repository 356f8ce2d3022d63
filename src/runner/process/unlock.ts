import { fileEntry } from "../../adapters/sandbox/entries.ts";
import { backendOnly } from "../../adapters/tofu/backend.ts";
import { openRoot } from "./drive.ts";
import { initCommand, unlockCommand } from "../../adapters/tofu/commands.ts";
import { cleanMounts, places, seen } from "../../adapters/tofu/places.ts";
import type { UnlockOutcome } from "../../core/model/outcome.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { UnlockRequest } from "../../ports/runner.ts";
import type { RootRequest } from "../messages.ts";
import { init } from "./init.ts";
import { grantOf, openSession } from "./session.ts";
import type { Task } from "./task.ts";
import { runTofu } from "./tofu.ts";

/** The backend frees the lock only if it still has this id. */
export async function unlock(task: Task, request: RootRequest & UnlockRequest): Promise<UnlockOutcome> {
  const { target, lockId } = request;
  await using session = await openSession(task, request);
  await openRoot(session, "state");
  const { backend } = await init(session);
  if (!backend) {
    throw new UserError(md`${target.root.name} has no backend in this commit.`, {
      next: md`Run ${"tofu force-unlock"} by hand, where its state lives.`,
    });
  }

  // Unlocking takes the apply's identity, so it runs on the backend's settings alone, without the pull request.
  await task.sandbox.call("write", places.clean, [fileEntry("main.tf.json", backendOnly(backend))]);
  const use = { providers: [], backends: [backend.type], backend };
  const step = { cwd: seen.clean, mounts: cleanMounts, env: { TF_WORKSPACE: target.root.workspace } };
  const initArgs = initCommand(target.engine, { varFiles: [], backendConfig: [] });
  await runTofu(session, { ...step, args: initArgs, grant: grantOf(session, { ...use, phase: "init" }) });
  await runTofu(session, { ...step, args: unlockCommand(lockId), grant: grantOf(session, { ...use, phase: "apply" }) });
  return { state: "freed" };
}
