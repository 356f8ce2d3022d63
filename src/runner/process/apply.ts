import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import pRetry from "p-retry";
import { z } from "zod";
import { fileEntry } from "../../adapters/sandbox/entries.ts";
import { hasCode } from "../../adapters/sandbox/inside/files.ts";
import { StepUnstarted } from "../../adapters/sandbox/sandbox.ts";
import { applyCommand } from "../../adapters/tofu/commands.ts";
import { clearPlanSetting } from "../../adapters/tofu/encryption.ts";
import { plannedVariables } from "../../adapters/tofu/environment.ts";
import { isStalePlan } from "../../adapters/tofu/events.ts";
import { parseLockFile } from "../../adapters/tofu/lock-file.ts";
import { places, seen } from "../../adapters/tofu/places.ts";
import { isInClear, type PlanBundle, unpackPlan } from "../../adapters/tofu/saved-plan.ts";
import { openWarningLog } from "../../adapters/tofu/warnings.ts";
import type { ApplyOutcome } from "../../core/model/outcome.ts";
import { type Mask, masker } from "../../core/plan/mask.ts";
import { parsePlan } from "../../core/plan/parse.ts";
import { parseJson } from "../../core/text/json.ts";
import { writeDurably, writeRecord } from "../attempt-files.ts";
import { dropUpload, erroredStateName, keepLastUpload, uploadKeeper } from "../kept-state.ts";
import type { RunnerApplyRequest, Setup } from "../messages.ts";
import { restoreDriven } from "./drive.ts";
import { Cancelled, failureOf, maskDiagnostics } from "./failures.ts";
import { init, loadRoot, rootFolder, writeLockFile, writeModules } from "./init.ts";
import { type JournalWriter, openJournal } from "./journal.ts";
import { linkProviders } from "./providers.ts";
import { openSession, type Session, sessionSecrets } from "./session.ts";
import type { Task } from "./task.ts";
import { tryTofu } from "./tofu.ts";
import { streamFile } from "./tree.ts";
import { workingStep } from "./working-step.ts";

type Ending = Pick<ApplyOutcome, "failure" | "warnings"> &
  ({ state: Exclude<ApplyOutcome["state"], "unsaved"> } | { state: "unsaved"; erroredStatePath: string });

/** However it goes, it ends by writing an outcome. `accept` tells the server that the tree is no longer needed. */
export async function apply(
  setup: Setup,
  starting: Promise<Task>,
  request: RunnerApplyRequest,
  accept: () => Promise<void>,
): Promise<void> {
  const journal = openJournal(request.attemptDir);
  let ending: Ending | { error: unknown };
  try {
    const saved = unpackPlan(request.saved);
    if (saved.driven?.isMocked) throw new Error("a plan that holds mock outputs is never applied");
    await using session = await openSession(await starting, request, {
      clusterEndpoints: saved.clusterEndpoints,
      onStateLock: journal.noteStateLock,
      keepUpload: uploadKeeper(request.attemptDir),
    });
    await loadRoot(session);
    await accept();
    await restore(session, saved);
    ending = await runApply(session, saved, journal, request.attemptDir);
  } catch (error) {
    ending = { error };
  }

  const { hasBegun, updatedAt: endedAt, ...known } = journal.end();
  if ("error" in ending) {
    const state = hasBegun && !(ending.error instanceof StepUnstarted) ? "lost" : "unstarted";
    ending =
      ending.error instanceof Cancelled ? { state: "cancelled" } : { state, failure: failureOf(ending.error, setup) };
  }
  const outcome: ApplyOutcome = { ...known, endedAt, ...ending };
  await persistently(() => writeRecord(request.attemptDir, "outcome", withUpload(outcome, request.attemptDir)));
}

/** Unless tofu has said where its state is, an upload without an answer may be all that is left of it. */
function withUpload(outcome: ApplyOutcome, attemptDir: string): ApplyOutcome {
  if (outcome.state === "applied" || outcome.state === "unsaved") dropUpload(attemptDir);
  const upload = keepLastUpload(attemptDir);
  return upload ? { ...outcome, state: "lost", upload } : outcome;
}

/** Makes the sandbox what it was when the plan ended. A saved plan names its backend, so init is seldom needed. */
export async function restore(session: Session, saved: PlanBundle): Promise<void> {
  if (saved.driven) await restoreDriven(session, saved.driven);
  const locked = parseLockFile(saved.lockFile);
  const unlinked = await linkProviders(session, rootFolder(session), locked);
  await writeModules(session, saved.modules);
  if (unlinked.length > 0) {
    await init(session, locked);
    await linkProviders(session, rootFolder(session), locked);
  }
  await session.sandbox.call("remove", places.files, saved.removed);
  await session.sandbox.call("write", places.files, saved.written);
  await session.sandbox.call("remove", rootFolder(session), [erroredStateName]);
  await writeLockFile(session, saved.lockFile);
  await session.sandbox.call("write", places.out, [fileEntry(basename(seen.planFile), saved.planFile)]);
}

async function runApply(
  session: Session,
  saved: PlanBundle,
  journal: JournalWriter,
  attemptDir: string,
): Promise<Ending> {
  const { engine, root } = session.target;
  const { secrets } = parsePlan(saved.json);
  // An exposed token is known only once the grant is in force.
  const currentMask = (): Mask => masker([...secrets, ...sessionSecrets(session)]);
  let dumpedState: unknown;
  const log = openWarningLog();
  const step = await workingStep(session, saved, "apply");
  const { variables } = step.grant;
  const wasSavedInClear = step.env?.TF_ENCRYPTION !== undefined && isInClear(saved.planFile);
  const encryption = wasSavedInClear && { TF_ENCRYPTION: variables.TF_ENCRYPTION || clearPlanSetting };
  const { exitCode, error, ownError } = await tryTofu(session, {
    ...step,
    env: { ...step.env, ...encryption, ...plannedVariables(saved.json, variables) },
    args: applyCommand(engine, root, seen.planFile),
    onStart: () => journal.begin(() => session.proxy.calls(), currentMask()),
    onWarning: log.add,
    onEvent(event) {
      dumpedState ??= event.state;
      journal.noteEvent(event);
    },
  });
  const warnings = maskDiagnostics(log.all(), currentMask());
  if (exitCode === 0) return { state: "applied", warnings };

  const failure = error instanceof Cancelled ? undefined : failureOf(error, session.setup, currentMask());
  const erroredState = dumpedState ? JSON.stringify(dumpedState) : await readErroredState(session);
  // A tofu that died while it wrote that file has left half of it.
  if (erroredState !== undefined && (exitCode === 1 || parseJson(erroredState.toString(), z.object({})))) {
    await persistently(() => writeDurably(attemptDir, erroredStateName, erroredState));
    // Why it could not save matters more than why it was stopped.
    const cause = ownError ? failureOf(ownError, session.setup, currentMask()) : failure;
    return { state: "unsaved", erroredStatePath: join(attemptDir, erroredStateName), failure: cause, warnings };
  }
  // A tofu that was killed, or crashed, may have made things that its state does not hold.
  if (exitCode !== 1) return { state: "lost", failure, warnings };
  if (!failure) return { state: "cancelled", warnings };
  return {
    state: failure.kind === "command" && isStalePlan(failure.diagnostics) ? "stale" : "failed",
    failure,
    warnings,
  };
}

async function readErroredState(session: Session): Promise<Buffer | undefined> {
  const listed = await session.sandbox.call("list", rootFolder(session));
  const file = listed.find(({ path, kind }) => path === erroredStateName && kind === "file");
  // A sparse file can claim any size.
  if (!file || file.sizeBytes > session.setup.operator.limits.disk_mb * 2 ** 20) return undefined;
  return buffer(streamFile(session, rootFolder(session), file));
}

/** These exist nowhere else, so a full disk is waited out for as long as the runner may live. */
function persistently(write: () => void): Promise<void> {
  const shouldRetry = ({ error }: { error: Error }): boolean => hasCode(error, "ENOSPC", "EDQUOT");
  return pRetry(write, { retries: Infinity, maxTimeout: 5000, shouldRetry });
}
