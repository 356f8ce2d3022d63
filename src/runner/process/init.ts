import { join } from "node:path";
import { fileEntry, folderEntry, isUnder } from "../../adapters/sandbox/entries.ts";
import type { Entry } from "../../adapters/sandbox/inside/files.ts";
import { type Backend, backendsNamed, parseBackend, stateLocation, statePlace } from "../../adapters/tofu/backend.ts";
import { initCommand, workspaceCommand } from "../../adapters/tofu/commands.ts";
import { namesEncryption } from "../../adapters/tofu/encryption.ts";
import { type LockedProvider, lockFileName, parseLockFile, renderLockFile } from "../../adapters/tofu/lock-file.ts";
import { initMounts, places, seen } from "../../adapters/tofu/places.ts";
import { openWarningLog } from "../../adapters/tofu/warnings.ts";
import type { Diagnostic, StatePlace } from "../../core/model/outcome.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { offerProviders } from "./providers.ts";
import { encryptionOf, grantOf, type Session } from "./session.ts";
import { runTofu, type TofuEnd, type TofuStep, tryTofu } from "./tofu.ts";
import { copyTree, readText } from "./tree.ts";

type Initialised = {
  backend: Backend | undefined;
  place: StatePlace;
  locked: LockedProvider[];
  warnings: Diagnostic[];
};

/** What tofu would take for its own records if a pull request committed it. */
export const tofuOwnNames = [".terraform", "terraform.d", "errored.tfstate", ".terraform.tfstate.lock.info"];
export const localStateNames = ["terraform.tfstate", "terraform.tfstate.backup", "terraform.tfstate.d"];

export function rootFolder({ target }: Session): string {
  return join(places.repo, target.root.dir);
}

export function modulesFolder(session: Session): string {
  return join(rootFolder(session), ".terraform/modules");
}

/** Copies the tree in, less tofu's own files. Returns the committed local state, which only a root without a backend gets. */
export async function loadRoot(session: Session): Promise<Entry[]> {
  const { treeDir, root } = session.target;
  const isAmong = (names: string[], path: string): boolean => names.some((name) => isUnder(path, join(root.dir, name)));
  const heldBack = await copyTree(session, treeDir, (path) => isAmong([...tofuOwnNames, ...localStateNames], path));
  await requireFolder(session, root.stack ?? root.dir);
  return heldBack.filter(({ path }) => isAmong(localStateNames, path));
}

export async function requireFolder({ sandbox }: Session, dir: string): Promise<void> {
  const folder = join(places.repo, dir);
  if (isUnder(folder, places.repo) && (await sandbox.call("identify", folder)) !== undefined) return;
  throw new UserError(md`${dir} is not a directory of this commit.`, {
    next: md`A root must be a directory itself, and not be reached through a symbolic link.`,
  });
}

/** Runs init, with `earlier` providers for those that the root's lock file does not name, and an earlier init's `modules`. */
export async function init(
  session: Session,
  earlier: readonly LockedProvider[] = [],
  modules: readonly Entry[] = [],
): Promise<Initialised> {
  const { engine, root } = session.target;
  const committedText = await readText(session, places.repo, join(root.dir, lockFileName));
  const committed = parseLockFile(committedText);
  const kept = earlier.filter(({ address }) => !committed.some((provider) => provider.address === address));
  const offered = renderLockFile(await offerProviders(session, [...committed, ...kept]));
  // Left as it is where possible, so that tofu reports its faults by the lines that its author sees.
  await writeLockFile(session, offered === renderLockFile(committed) ? committedText : offered);
  // Only now, since a provider takes room while it is fetched.
  await writeModules(session, modules);

  const log = openWarningLog();
  await runTofu(session, { ...(await initStep(session)), args: initCommand(engine, root), onWarning: log.add });
  const record = await readBackendRecord(session);
  return {
    backend: parseBackend(record),
    place: statePlace(record, root.workspace, session.target.grantee),
    locked: parseLockFile(await readText(session, rootFolder(session), lockFileName)),
    warnings: log.all(),
  };
}

/** Empty until init has set up a backend. */
export function readBackendRecord(session: Session): Promise<string> {
  return readText(session, rootFolder(session), ".terraform/terraform.tfstate");
}

/** Creating one locks only its own new state, for as long as it takes to write it empty. */
export async function ensureWorkspace(session: Session): Promise<void> {
  const { engine, root } = session.target;
  if (root.workspace === "default") return;
  const step = await initStep(session, parseBackend(await readBackendRecord(session)));
  const run = (action: "select" | "new"): Promise<TofuEnd> =>
    tryTofu(session, { ...step, args: workspaceCommand(engine, root, action) });
  if (!(await run("select")).error) return;
  const created = await run("new");
  // Another run may have made it in the meantime.
  if (created.error && (await run("select")).error) throw created.error;
}

export async function writeLockFile(session: Session, text: string): Promise<void> {
  await session.sandbox.call("write", rootFolder(session), [fileEntry(lockFileName, text)]);
}

export async function writeModules(session: Session, modules: readonly Entry[]): Promise<void> {
  await session.sandbox.call("write", rootFolder(session), [
    folderEntry(".terraform"),
    folderEntry(".terraform/modules"),
  ]);
  await session.sandbox.call("write", modulesFolder(session), modules);
}

/** The text of the configuration files in these folders, which are relative to the root. */
export async function readSources(session: Session, folders: readonly string[]): Promise<string> {
  const texts: string[] = [];
  for (const folder of new Set(folders.map((each) => join(session.target.root.dir, each)))) {
    const names = await session.sandbox.call("names", join(places.repo, folder));
    const files = names.filter((name) => /\.(tf|tofu)(\.json)?$/.test(name)).map((name) => join(folder, name));
    texts.push(...(await Promise.all(files.map((path) => readText(session, places.repo, path)))));
  }
  return texts.join("\n");
}

export async function initStep(session: Session, backend?: Backend): Promise<Omit<TofuStep, "args">> {
  const sources = await readSources(session, ["."]);
  const { root, grantee } = session.target;
  const state = backend && { backend, stateLocation: stateLocation(backend, root.workspace, grantee) };
  const grant = grantOf(session, { phase: "init", providers: [], backends: backendsNamed(sources), ...state });
  const env = await encryptionOf(grant, namesEncryption(sources));
  return { cwd: join(seen.repo, root.dir), mounts: initMounts, grant, env };
}
