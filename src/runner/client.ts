import { statSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { openEngineCache } from "../adapters/engines/engine-cache.ts";
import { type Authority, authoritySource } from "../adapters/proxy/authority.ts";
import { namesIn } from "../adapters/sandbox/inside/files.ts";
import { hostAdvice } from "../adapters/sandbox/restrictions.ts";
import { createCache, pruneCache } from "../adapters/tofu/provider-cache.ts";
import { condaPrefix } from "../adapters/tools/conda.ts";
import { findProgram, pinnedPrograms } from "../adapters/tools/programs.ts";
import type { Environment } from "../core/config/environment.ts";
import { cloudsInUse, type OperatorConfig } from "../core/config/operator.ts";
import { secretsOf } from "../core/egress/grant.ts";
import type { Engine } from "../core/model/root.ts";
import { masker } from "../core/plan/mask.ts";
import { failureText } from "../core/report/failure.ts";
import { md, prose } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import type { Cloud } from "../ports/cloud.ts";
import type { ApplyRequest, Runner, Target } from "../ports/runner.ts";
import { writeRecord } from "./attempt-files.ts";
import {
  attemptFolder,
  cancelAttempt,
  claimAttempt,
  forgetAttempt,
  keptStates,
  runningAttempts,
  watchAttempt,
} from "./attempts.ts";
import { foldersIn } from "./folders.ts";
import { isAlive } from "./liveness.ts";
import type { Setup } from "./messages.ts";
import { planner } from "./planner.ts";
import { openPool, type Pool } from "./pool.ts";
import { withSecondTry } from "./retry.ts";
import { stepRunner } from "./step-runner.ts";

type RunnerOptions = {
  dataDir: string;
  operator: OperatorConfig;
  env: Environment;
  clouds: readonly Cloud[];
  log: (line: string) => void;
};

/** Throws a UserError unless every engine runs in the sandbox. There is no way to run without it. */
export async function openRunner(options: RunnerOptions): Promise<Runner> {
  const programs = existing(options.operator, "programs");
  const setup = await setupFor(options);
  const { attempts, compiled, downloads, providers, sockets } = foldersIn(setup.dataDir);
  for (const folder of [attempts, compiled, providers, sockets]) await mkdir(folder, { recursive: true, mode: 0o700 });
  await createCache(providers);
  const engineCache = await openEngineCache(downloads, options.operator);

  const mask = masker(setup.secrets);
  const takeAuthority = authoritySource(options.clouds.flatMap(({ apiDomain }) => apiDomain ?? []));
  const pool = openPool(setup, (text) => options.log(mask(text).trimEnd()));
  const engines = await findEngines(pool, setup.programs);
  const plan = planner(pool, takeAuthority);
  const folderOf = (attemptId: string): string => attemptFolder(attempts, attemptId);

  return {
    engines,
    async download(release) {
      const { terragrunt } = pinnedPrograms;
      const isOwn =
        release.kind === "terragrunt" && release.version === terragrunt.version && (await condaPrefix(terragrunt));
      const path = await (isOwn ? findProgram("terragrunt") : engineCache.pathOf(release));
      pool.admit([path]);
      return path;
    },
    plan: async (request, planning) => plan({ ...request, target: await equip(pool, request.target) }, planning),
    async showPlan(request) {
      const authority = await takeAuthority();
      return withSecondTry(pool, (runner) => runner.ask({ kind: "show", authority, ...request }));
    },
    async locateState(asked) {
      const [authority, target] = [await takeAuthority(), await equip(pool, asked)];
      return withSecondTry(pool, (runner) => runner.ask({ kind: "locate", authority, target }));
    },
    runningApplies: () => runningAttempts(attempts),
    startApply: async (attemptId, request) => startApply(pool, folderOf(attemptId), request, await takeAuthority()),
    watchApply: (attemptId, watching) => watchAttempt(folderOf(attemptId), watching),
    cancelApply: async (attemptId) => cancelAttempt(folderOf(attemptId)),
    forget: (attemptId) => forgetAttempt(folderOf(attemptId)),
    keptStates: async () => keptStates(attempts),
    discard: (attemptId) => rm(folderOf(attemptId), { recursive: true, force: true }),
    async sweep(keep) {
      const kept = new Set(keep.map(folderOf));
      const others = namesIn(attempts)
        .map((name) => join(attempts, name))
        .filter((folder) => !kept.has(folder));
      for (const folder of others) await forgetAttempt(folder);
      const abandoned = namesIn(sockets).filter((name) => !isAlive(name));
      for (const name of abandoned) await rm(join(sockets, name), { recursive: true, force: true });
      await pruneCache(providers);
    },
    async freeStateLock(request) {
      const [authority, target] = [await takeAuthority(), await equip(pool, request.target)];
      return withSecondTry(pool, (runner) => runner.ask({ kind: "unlock", authority, ...request, target }));
    },
    async checkPolicies(request) {
      const conftest = await findProgram("conftest");
      return withSecondTry(pool, (runner) => runner.ask({ kind: "policies", conftest, ...request }), {
        programs: [conftest],
      });
    },
    runStep: stepRunner(pool, takeAuthority, programs),
    close: () => pool.close().then(() => engineCache.close()),
  };
}

/** Terragrunt is looked for only once a unit needs it, so a server starts without it. */
async function equip(pool: Pool, target: Target): Promise<Target> {
  if (target.root.driver !== "terragrunt") return target;
  const terragrunt = target.terragrunt ?? (await findProgram("terragrunt").catch(explainMissing));
  pool.admit([terragrunt]);
  return { ...target, terragrunt };
}

function explainMissing(error: unknown): never {
  if (!(error instanceof UserError)) throw error;
  throw new UserError(md`This root needs Terragrunt, which the server lacks: ${error.reason}`, {
    next: md`Ask the operator to put ${"terragrunt"} on the server's PATH, or to install micromamba, which brings it. Then comment ${"/plan"}.`,
  });
}

async function startApply(pool: Pool, attemptDir: string, request: ApplyRequest, authority: Authority): Promise<void> {
  return pool.use(async (runner) => {
    try {
      if (!claimAttempt(attemptDir)) return runner.interrupt();
      writeRecord(attemptDir, "runner", { name: runner.name ?? "", startedAt: Date.now() });
    } catch (error) {
      runner.interrupt();
      throw error;
    }
    pool.disown(runner);
    await runner.ask({ kind: "apply", attemptDir, authority, ...request });
    runner.release();
  });
}

async function findEngines(pool: Pool, paths: string[]): Promise<Engine[]> {
  const answer = await pool.use((runner) => runner.ask({ kind: "engines", paths }), { fillsCompileCache: true });
  if (answer.state === "found") return answer.engines;
  await pool.close();
  const { failure } = answer;
  if (failure.kind === "refused") throw new UserError(failure.reason, { next: failure.next });
  const cause =
    failure.kind === "internal"
      ? md`${prose(failure.message.trim().replace(/\.$/, ""))}.`
      : failureText(failure, (text) => text);
  const needs = md`It needs Linux with user namespaces, and ${"prlimit"}.`;
  const advice = hostAdvice();
  throw new UserError(md`The sandbox does not work here: ${cause}`, {
    next: md`${advice ? md`${needs} ${advice}` : needs} ${"docs/sandbox.md"} has the settings for Docker, Kubernetes and Ubuntu.`,
  });
}

async function setupFor({ dataDir, operator, env, clouds }: RunnerOptions): Promise<Setup> {
  const engines = existing(operator, "engines");
  const [bwrap, tofu] = await Promise.all([findProgram("bwrap"), findProgram("tofu")]);
  const installation = fileURLToPath(new URL("../..", import.meta.url));
  const cloudFiles = cloudsInUse(operator, clouds).flatMap(({ variables }) => variables.paths);
  const namedFiles = ["PRIVATE_KEY_PATH", "LEADLINE_CONFIG", ...cloudFiles];
  const privatePaths = [dataDir, installation, ".", homedir(), ...namedFiles.flatMap((name) => env[name] || [])];
  return {
    dataDir: resolve(dataDir),
    operator,
    env: { ...env },
    secrets: secretsOf(operator, env, clouds),
    bwrap,
    programs: [...new Set([tofu, ...engines])],
    privatePaths: privatePaths.map((path) => resolve(path)),
  };
}

function existing(operator: OperatorConfig, key: "engines" | "programs"): string[] {
  const paths = operator[key].map((path) => resolve(path));
  const missing = paths.find((path) => !statSync(path, { throwIfNoEntry: false })?.isFile());
  if (missing === undefined) return paths;
  throw new UserError(md`There is no file ${missing}.`, { next: md`Correct ${key} in the operator's file.` });
}
