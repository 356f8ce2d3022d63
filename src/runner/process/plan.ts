import { basename, join } from "node:path";
import { fileEntry } from "../../adapters/sandbox/entries.ts";
import type { Entry } from "../../adapters/sandbox/inside/files.ts";
import { backendsNamed } from "../../adapters/tofu/backend.ts";
import { planCommand, showCommand } from "../../adapters/tofu/commands.ts";
import { namesEncryption } from "../../adapters/tofu/encryption.ts";
import {
  type LockedProvider,
  type ProviderVersion,
  parseLockFile,
  renderLockFile,
} from "../../adapters/tofu/lock-file.ts";
import { downloadedModules, moduleFolders } from "../../adapters/tofu/modules.ts";
import { places, seen, showMounts } from "../../adapters/tofu/places.ts";
import { isInClear, packPlan, type PlanBundle, unpackPlan } from "../../adapters/tofu/saved-plan.ts";
import {
  isConfiguredOnce,
  seemsConfiguredTwice,
  sharable,
  sharingWrapper,
} from "../../adapters/tofu/shared-providers.ts";
import { mergeWarnings, openWarningLog } from "../../adapters/tofu/warnings.ts";
import type { StatePlace } from "../../core/model/outcome.ts";
import { masker } from "../../core/plan/mask.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Answers, RunnerPlanRequest } from "../messages.ts";
import type { PlanRequest } from "../../ports/runner.ts";
import { movedPath, type OpenedRoot, openRoot } from "./drive.ts";
import { Cancelled, failureOf, isTofuFailure, maskCalls, maskDiagnostics } from "./failures.ts";
import { ensureWorkspace, init, readSources, rootFolder, writeLockFile } from "./init.ts";
import { blameModules, collectModules } from "./modules.ts";
import type { Task } from "./task.ts";
import { linkProviders } from "./providers.ts";
import { openSession, type Session, sessionSecrets } from "./session.ts";
import { runTofu, type TofuStep } from "./tofu.ts";
import { changesSince, readFile } from "./tree.ts";
import { type InitResult, workingStep } from "./working-step.ts";

/** `shared` are the providers that run once for the whole plan. */
type Ready = { initResult: InitResult; shared: ProviderVersion[]; place: StatePlace } & Omit<OpenedRoot, "localState">;

export async function plan(task: Task, request: RunnerPlanRequest): Promise<Answers["plan"]> {
  await using session = await openSession(task, request);
  let location: string | undefined;
  let isSharing = false;
  try {
    const ready = await prepare(session, request).catch((error: unknown) => blameModules(session, error));
    const { initResult, shared, driven, handed } = ready;
    isSharing = shared.length > 0;
    location = ready.place.location;
    const { warnings, ...made } = await makePlan(session, ready, request);
    if (isSharing && !isConfiguredOnce(made.json, shared)) return { state: "unconfirmed" };
    const mask = masker(sessionSecrets(session));
    return {
      state: "planned",
      json: made.json,
      saved: packPlan({
        format: 1,
        ...initResult,
        ...made,
        driven,
        clusterEndpoints: session.proxy.clusterEndpoints(),
      }),
      lockFile: initResult.lockFile,
      providers: Object.fromEntries(
        parseLockFile(initResult.lockFile).map(({ address, version }) => [address, version]),
      ),
      modules: downloadedModules(initResult.modules),
      handed,
      isMocked: driven?.isMocked,
      stateLocation: location,
      statePlace: ready.place,
      stateStamp: session.proxy.stateStamp(),
      exposedTokens: [...session.proxy.secrets(), ...session.hidden],
      warnings: maskDiagnostics(warnings, mask),
      calls: maskCalls(session.proxy.calls(), mask),
    };
  } catch (error) {
    if (error instanceof Cancelled) return { state: "cancelled" };
    if (isSharing && isTofuFailure(error)) return { state: "unconfirmed" };
    const mask = masker(sessionSecrets(session));
    const calls = maskCalls(session.proxy.calls(), mask);
    return { state: "failed", failure: failureOf(error, task.setup, mask), stateLocation: location, calls };
  }
}

/** All that is reported of the backend, the providers and the modules is read here, before the plan's programs run. */
async function prepare(session: Session, request: RunnerPlanRequest): Promise<Ready> {
  const { sandbox } = session;
  const earlier = request.reuse && unpackPlan(request.reuse);
  // A stage is part of the earlier plan, and gets its very code and inputs. Any other plan reads its dependencies anew.
  const staged = request.targets && earlier?.driven;
  const { localState, ...opened } = await openRoot(session, request.allowsMocks ? "preview" : "plan", staged);
  await sandbox.call("write", places.repo, overrideEntries(session, request));

  const { backend, place, locked, warnings } = await init(
    session,
    parseLockFile(earlier?.lockFile ?? request.lockFile ?? ""),
    earlier?.modules,
  );
  if (!backend) await sandbox.call("write", places.repo, localState);
  await ensureWorkspace(session);
  const lockFile = renderLockFile(locked);
  await writeLockFile(session, lockFile);
  await linkProviders(session, rootFolder(session), locked);

  const modules = await collectModules(session);
  const sources = await readSources(session, [".", ...moduleFolders(modules)]);
  const backends = [...backendsNamed(sources), ...(backend ? [backend.type] : [])];
  const large = session.clouds.flatMap(({ providers }) => providers.large);
  return {
    initResult: { backend, backends, lockFile, modules, usesEncryption: namesEncryption(sources) },
    shared: request.isPlain || seemsConfiguredTwice(sources, large) ? [] : sharable(locked, large),
    place,
    ...opened,
    warnings: mergeWarnings(opened.warnings, warnings),
  };
}

async function makePlan(
  session: Session,
  { initResult, shared, warnings }: Ready,
  request: PlanRequest,
): Promise<Pick<PlanBundle, "planFile" | "json" | "written" | "removed"> & Pick<Ready, "warnings">> {
  const { sandbox, target } = session;
  const plain = await workingStep(session, initResult, "plan");
  const step = {
    ...plain,
    wrapper: sharingWrapper(shared, { ...target.root.env, ...plain.grant.variables, ...session.handedEnv }),
  };
  const identity = await sandbox.call("identify", join(rootFolder(session), ".terraform"));
  const before = await sandbox.call("list", places.files);
  const locked = parseLockFile(initResult.lockFile);
  const providers = locked.map(({ address }) => address);
  const patient = session.clouds.flatMap((cloud) => cloud.providers.patient);
  const args = planCommand(target.root, seen.planFile, { ...request, providers, patient });
  const log = openWarningLog();
  await runTofu(session, { ...step, args, onWarning: log.add });

  // No process of the plan is left, and `show` can write nothing, so these are the bytes that it shows.
  const planFile = await readFile(session, places.out, basename(seen.planFile));
  const isSameRoot = identity === (await sandbox.call("identify", join(rootFolder(session), ".terraform")));
  const isUnderOurKey = step.env?.TF_ENCRYPTION !== undefined;
  if (!isSameRoot || !planFile || !(isUnderOurKey || isInClear(planFile))) {
    throw new UserError(md`During the plan, this root's directory was moved, or its plan file replaced or encrypted.`, {
      next: md`Remove the program or the ${"plan"} encryption that does it. leadline encrypts saved plans itself.`,
    });
  }
  const { written, removed } = await changesSince(session, before);
  const json = await show(session, step, locked);
  const overrides = overrideEntries(session, request).map((entry) => ({
    ...entry,
    path: join(basename(places.repo), entry.path),
  }));
  return { planFile, json, written: [...overrides, ...written], removed, warnings: mergeWarnings(warnings, log.all()) };
}

/** init has just checked these read-only packages against their hashes, which takes long for a large one. */
async function show(session: Session, step: Omit<TofuStep, "args">, locked: LockedProvider[]): Promise<Buffer> {
  await writeLockFile(session, renderLockFile(locked.map((provider) => ({ ...provider, hashes: [] }))));
  const chunks: Uint8Array[] = [];
  const args = showCommand(session.target.engine, session.target.root, seen.planFile);
  await runTofu(session, { ...step, args, mounts: showMounts, onOutput: (chunk) => chunks.push(chunk) });
  return Buffer.concat(chunks);
}

function overrideEntries({ target: working }: Session, { target, overrides = {} }: PlanRequest): Entry[] {
  return Object.entries(overrides).map(([path, content]) =>
    fileEntry(movedPath(target.root.dir, working.root.dir, path), content),
  );
}
