import { fileEntry } from "../../adapters/sandbox/entries.ts";
import { backendOnly, stateFolder } from "../../adapters/tofu/backend.ts";
import { initCommand, unlockCommand } from "../../adapters/tofu/commands.ts";
import { cleanMounts, places, seen } from "../../adapters/tofu/places.ts";
import type { UnlockOutcome } from "../../core/model/outcome.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { RootOrder } from "../messages.ts";
import type { UnlockRequest } from "../../ports/runner.ts";
import { init, loadRoot } from "./init.ts";
import type { Job } from "./job.ts";
import { grantOf, openSession } from "./session.ts";
import { runTofu } from "./tofu.ts";

/** The backend frees the lock only if it still has this id. */
export async function unlock(job: Job, order: RootOrder & UnlockRequest): Promise<UnlockOutcome> {
  const { target, lockId } = order;
  await using session = await openSession(job, order);
  await loadRoot(session);
  const { backend } = await init(session);
  if (!backend) {
    throw new UserError(md`${target.root.name} has no backend in this commit.`, {
      next: md`Run ${"tofu force-unlock"} by hand, where its state lives.`,
    });
  }

  // Unlocking takes the apply's identity, so it runs on the backend's settings alone, without the pull request.
  await job.sandbox.call("write", places.clean, [fileEntry("main.tf.json", backendOnly(backend))]);
  const use = { providers: [], backends: [backend.type], state: stateFolder(backend) };
  const step = { cwd: seen.clean, mounts: cleanMounts, env: { TF_WORKSPACE: target.root.workspace } };
  const initArgs = initCommand(target.engine, { varFiles: [], backendConfig: [] });
  await runTofu(session, { ...step, args: initArgs, grant: grantOf(session, { ...use, phase: "init" }) });
  await runTofu(session, { ...step, args: unlockCommand(lockId), grant: grantOf(session, { ...use, phase: "apply" }) });
  return { state: "freed" };
}
