import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { fileEntry, linkEntry } from "../../adapters/sandbox/entries.ts";
import { programInside, systemPath } from "../../adapters/sandbox/host.ts";
import { type Entry, type Listed, listFiles } from "../../adapters/sandbox/inside/files.ts";
import { parseLockFile } from "../../adapters/tofu/lock-file.ts";
import { commonMounts, places, seen, showMounts } from "../../adapters/tofu/places.ts";
import { type Driven, unpackPlan } from "../../adapters/tofu/saved-plan.ts";
import { stepGrant } from "../../core/egress/grant.ts";
import type { StepOutcome } from "../../core/model/outcome.ts";
import { isWithin } from "../../core/paths/paths.ts";
import { masker } from "../../core/plan/mask.ts";
import type { Layout } from "../../core/roots/symlinks.ts";
import { planPaths } from "../../core/steps/ending.ts";
import { stepFileKind, stepTree } from "../../core/steps/files.ts";
import { workDirOf } from "../../core/steps/steps.ts";
import { refuseUnseenCode } from "../../core/steps/unseen.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { drivers } from "../../drivers/index.ts";
import type { RunnerStepRequest } from "../messages.ts";
import { failureOf, limitPassed, maskCalls } from "./failures.ts";
import { rootFolder, writeLockFile, writeModules } from "./init.ts";
import { linkProviders } from "./providers.ts";
import { enterGrant, openSession, type Session } from "./session.ts";
import type { Task } from "./task.ts";
import { copyListed } from "./tree.ts";

/** Of each end of the output. It is far more than is shown, so that no cut halves a secret in what is. */
const keptBytes = 128 * 1024;

/** tflint looks in `/proc` for itself, to start its bundled rules, and most containers give a step none. */
const tflintRules = {
  entry: { ...fileEntry("tflint-rules", "#!/bin/sh\nexec tflint --act-as-bundled-plugin\n"), mode: 0o755 },
  mount: { from: join(places.out, "tflint-rules"), to: "/home/sandbox/.tflint.d/plugins/tflint-ruleset-terraform" },
};

/** Runs one of the repository's steps. All that it sees is read-only, but for its own `/tmp` and home. */
export async function runStep(task: Task, request: RunnerStepRequest): Promise<StepOutcome> {
  await using session = await openSession(task, request);
  const { sandbox, setup, signal, target, proxy } = session;
  const { step, programs, planJson } = request;
  const mask = masker(setup.secrets);
  const output = openOutput();
  try {
    await loadFiles(session, request);
    const { dir, providers } = await initialise(session, request);
    await sandbox.call("write", places.out, [
      ...Object.entries(programs).map(([name, path]) => linkEntry(`bin/${name}`, programInside(path))),
      tflintRules.entry,
      ...(planJson === undefined ? [] : [fileEntry(basename(planPaths.SHOWFILE), planJson)]),
    ]);
    const tools = new Set(Object.values(programs).map((path) => dirname(dirname(programInside(path)))));
    const cwd = join(seen.repo, workDirOf(target.root));
    const grant = stepGrant(setup.operator, target.grantee, step.name, { providers, env: setup.env });
    const env = {
      ...(await enterGrant(session, grant)),
      ...request.variables,
      DIR: cwd,
      TOFU_DIR: join(seen.repo, dir),
      ...planPaths,
      TF_WORKSPACE: target.root.workspace,
      NO_COLOR: "1",
    };
    const earlierCalls = proxy.calls().length;
    signal.throwIfAborted();
    const { exitCode, passed } = await sandbox.run(
      {
        program: "env",
        args: [`PATH=/out/bin:${systemPath}`, "sh", "-ec", `exec 2>&1; ${step.run}`],
        cwd,
        mounts: [
          ...commonMounts,
          ...showMounts,
          tflintRules.mount,
          ...[...tools].map((tool) => ({ from: tool, to: tool })),
        ],
        env,
        hasNetwork: true,
        graceMs: 0,
      },
      (_, chunk) => output.add(chunk),
    );
    if (passed) throw limitPassed(setup, passed);
    signal.throwIfAborted();
    return {
      state: "exited",
      exitCode,
      output: output.text(),
      calls: maskCalls(proxy.calls().slice(earlierCalls), mask),
    };
  } catch (error) {
    return { state: "failed", failure: failureOf(error, setup), output: output.text() };
  }
}

async function loadFiles(session: Session, { standingDir, step }: RunnerStepRequest): Promise<void> {
  const { sandbox, target } = session;
  const dir = workDirOf(target.root);
  const [pull, standing] = [onDisk(target.treeDir, dir), onDisk(standingDir, dir)];
  const tree = stepTree({ ...step, dir }, pull, standing);
  refuseUnseenCode({ ...step, dir }, pull, standing, tree);
  const { fromPull, fromDefault, blanks } = tree;
  await copyListed(session, pull.base, pick(pull, fromPull));
  await copyListed(session, standing.base, pick(standing, fromDefault));
  const emptied = blanks.map((path) => fileEntry(path, ""));
  await sandbox.call("write", places.repo, emptied);
  if ((await sandbox.call("identify", join(places.repo, dir))) === undefined) {
    throw new UserError(md`${dir} is not a directory among the step's files.`, {
      next: md`Check the step's ${"files"}, and that no symbolic link stands in its place on the default branch.`,
    });
  }
}

/** Leaves the root as init did, less its backend, and with nothing that the plan's programs wrote. */
async function initialise(session: Session, request: RunnerStepRequest): Promise<{ dir: string; providers: string[] }> {
  const { target } = session;
  if (!request.saved) return { dir: workDirOf(target.root), providers: [] };
  const { lockFile, modules, driven } = unpackPlan(request.saved);
  const dir = driven ? await writeDrivenCode(session, driven, request.step) : target.root.dir;
  const there = { ...session, target: { ...target, root: { ...target.root, dir } } };
  const locked = parseLockFile(lockFile);
  await writeModules(there, modules);
  await linkProviders(there, rootFolder(there), locked);
  if (locked.length > 0) await writeLockFile(there, lockFile);
  return { dir, providers: locked.map(({ address }) => address) };
}

/**
 * What a driver put in its working folder. The pull request's code had a hand in that, so nothing outside the folder
 * is taken, nor what could pass for a step's own files, and a secret that was generated into it is masked.
 * It goes to the driver's usual folder. Gives the directory in which tofu would run.
 */
async function writeDrivenCode(session: Session, driven: Driven, step: RunnerStepRequest["step"]): Promise<string> {
  const { target, setup, sandbox } = session;
  const { dir, driver } = target.root;
  const [name = ""] = relative(dir, driven.dir).split("/");
  if (!driver || !/^\.[^.]/.test(name)) throw new Error(`${driven.dir} is no working folder of ${dir}`);
  const folder = join(dir, name);
  const { usualFolder } = await drivers[driver]();
  const moved = (path: string): string => join(dir, usualFolder, relative(folder, path));
  const kindOf = stepFileKind({ ...step, files: [], dir: driven.dir });
  const mask = masker([...setup.secrets, ...driven.secrets]);
  const entries = driven.written.flatMap((entry): Entry[] => {
    const path = relative(places.repo, join(places.files, entry.path));
    if (entry.kind === "folder" || !isWithin(path, folder)) return [];
    if (kindOf(path)) return kindOf(path) === "program" ? [fileEntry(moved(path), "")] : [];
    const text = Buffer.from(entry.data).toString();
    const masked = mask(text);
    return [{ ...entry, path: moved(path), data: masked === text ? entry.data : Buffer.from(masked) }];
  });
  await sandbox.call("write", places.repo, entries);
  return moved(driven.dir);
}

type Folder = Layout & { base: string; files: Listed[] };

/** Without the root's `.terraform`, which is init's to make. tofu would read a module in any other folder. */
function onDisk(tree: string, dir: string): Folder {
  const base = realpathSync(tree);
  const ofInit = join(dir, ".terraform");
  const files = listFiles(base).filter(({ path, kind }) => kind !== "folder" && !isWithin(path, ofInit));
  const links = files.filter(({ kind }) => kind === "link").map(({ path }) => path);
  return {
    base,
    files,
    entries: new Map(
      files.map(({ path, kind, sizeBytes }) => [path, { kind: kind === "link" ? "symlink" : "file", sizeBytes }]),
    ),
    links: new Map(links.map((path) => [path, readlinkSync(join(base, path))])),
  };
}

function pick({ files }: Folder, paths: readonly string[]): Listed[] {
  const wanted = new Set(paths);
  return files.filter(({ path }) => wanted.has(path));
}

function openOutput(): { add(chunk: Uint8Array): void; text(): string } {
  let kept = Buffer.alloc(0);
  let start: Buffer | undefined;
  return {
    add(chunk) {
      kept = Buffer.concat([kept, chunk]);
      if (kept.length <= 2 * keptBytes) return;
      start ??= kept.subarray(0, keptBytes);
      kept = kept.subarray(-keptBytes);
    },
    text: () => (start ? `${start.toString()}\n…\n` : "") + kept.toString(),
  };
}
