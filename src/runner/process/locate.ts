import { statePlace } from "../../adapters/tofu/backend.ts";
import { backendInitCommand } from "../../adapters/tofu/commands.ts";
import type { LocateOutcome } from "../../core/model/outcome.ts";
import type { RootRequest } from "../messages.ts";
import { openRoot } from "./drive.ts";
import { init, initStep, readBackendRecord } from "./init.ts";
import type { Task } from "./task.ts";
import { openSession } from "./session.ts";
import { tryTofu } from "./tofu.ts";

/** Has tofu work out where a root's state is, and nothing more. */
export async function locate(task: Task, request: RootRequest): Promise<LocateOutcome> {
  await using session = await openSession(task, request);
  await openRoot(session, "state");
  const { engine, root, grantee } = session.target;
  const { error } = await tryTofu(session, { ...(await initStep(session)), args: backendInitCommand(engine, root) });
  // tofu records the backend, and only then fails for want of a module or provider. terraform wants providers first.
  const record = await readBackendRecord(session);
  const place = error && record === "" ? (await init(session)).place : statePlace(record, root.workspace, grantee);
  return { state: "located", place };
}
