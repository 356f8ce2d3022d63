// A root with a driver is set up by it once. From then on it is an ordinary root, in the folder that it was handed.
import { hash } from "node:crypto";
import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { type Entry, listFiles, readEntries } from "../../adapters/sandbox/inside/files.ts";
import { places, seen } from "../../adapters/tofu/places.ts";
import type { Driven } from "../../adapters/tofu/saved-plan.ts";
import { packagedVersion } from "../../adapters/tools/conda.ts";
import { mayRootSet } from "../../core/config/variables.ts";
import type { Diagnostic } from "../../core/model/outcome.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { drivers } from "../../drivers/index.ts";
import type { DriverJob, HandOver } from "../../ports/driver.ts";
import { signsIn } from "./fixed-env.ts";
import { loadRoot, localStateNames, readSources, requireFolder, tofuOwnNames } from "./init.ts";
import { offerProviders } from "./providers.ts";
import type { Session } from "./session.ts";
import { changesSince, collect } from "./tree.ts";
import { openWorkshop } from "./workshop.ts";

/** `handed` has a digest, by name, of each thing that the driver gave tofu and that the tree does not hold. */
export type OpenedRoot = {
  localState: Entry[];
  warnings: Diagnostic[];
  driven?: Driven;
  handed?: Record<string, string>;
};

/** Loads the root, and has its driver set it up, unless what it made `earlier` is to be used again. */
export async function openRoot(session: Session, purpose: DriverJob["purpose"], earlier?: Driven): Promise<OpenedRoot> {
  const { sandbox, target } = session;
  const { root, engine, terragrunt: path } = target;
  const committedState = await loadRoot(session);
  if (!root.driver) return { localState: committedState, warnings: [] };
  if (earlier) {
    await restoreDriven(session, earlier);
    return { localState: [], warnings: [], driven: earlier };
  }
  if (path === undefined) throw new Error(`no program was given for ${root.driver}`);

  const driver = await drivers[root.driver]();
  const before = await sandbox.call("list", places.files);
  await offerProviders(session, []);
  const stacks = [...new Set([root.stack ?? [], target.earlierStacks ?? []].flat())];
  const maySet = (name: string): boolean => mayRootSet(name) && !signsIn(session.clouds, name);
  const job = { root, stacks, engine, version: packagedVersion(path), purpose, maySet };
  const handOver = await driver.handOver(openWorkshop(session, { name: driver.name, path }), job);
  const { dir, codeDir, variableArgs, backendConfig, parallelism, env, isMocked, warnings } = handOver;
  await requireFolder(session, dir);
  await removeLeftovers(session, codeDir);
  await sandbox.call("remove", join(places.repo, dir), [...tofuOwnNames, ...localStateNames]);

  const settings = { dir, variableArgs, backendConfig, parallelism, env, secrets: [...session.hidden] };
  const driven = { ...settings, isMocked, ...(await changesSince(session, before)) };
  enterDriven(session, driven);
  const localState = committedState.map((entry) => ({ ...entry, path: movedPath(root.dir, dir, entry.path) }));
  return { localState, warnings, driven, handed: await digestsOf(session, handOver) };
}

/** Makes a loaded root what its driver had made of it, without the driver. */
export async function restoreDriven(session: Session, driven: Driven): Promise<void> {
  await session.sandbox.call("remove", places.files, driven.removed);
  await session.sandbox.call("write", places.files, driven.written);
  enterDriven(session, driven);
}

/** Where a path in the root's own folder is, once tofu runs in another. */
export function movedPath(rootDir: string, dir: string, path: string): string {
  const moved = join(dir, relative(join(places.repo, rootDir), join(places.repo, path)));
  if (!moved.startsWith("../")) return moved;
  throw new UserError(md`${path} is outside the code that tofu was given.`, { next: md`Apply the whole plan.` });
}

function enterDriven(session: Session, { dir, variableArgs, backendConfig, parallelism, env, secrets }: Driven): void {
  const { root } = session.target;
  const located = (file: string): string => join(seen.repo, root.dir, file);
  const ownConfig = root.backendConfig.map((setting) => (setting.includes("=") ? setting : located(setting)));
  const varFiles = root.varFiles.map(located);
  const working = {
    ...root,
    dir,
    varFiles,
    backendConfig: [...backendConfig, ...ownConfig],
    variableArgs,
    parallelism,
  };
  session.target = { ...session.target, root: working };
  session.handedEnv = env;
  for (const secret of secrets) session.hidden.add(secret);
}

/** What was set up for dependencies, and the `.git` of a fetched source, which differs every time. */
async function removeLeftovers({ sandbox }: Session, codeDir: string): Promise<void> {
  const [code, own] = [join(places.repo, codeDir), dirname(join(places.repo, codeDir))];
  const others = (await sandbox.call("names", dirname(own))).filter((name) => name !== basename(own));
  await sandbox.call("remove", dirname(own), others);
  const paths = (await sandbox.call("list", code)).map(({ path }) => path);
  await sandbox.call(
    "remove",
    code,
    paths.filter((path) => basename(path) === ".git"),
  );
}

async function digestsOf(session: Session, handOver: HandOver): Promise<Record<string, string>> {
  const { codeDir, variableArgs, backendConfig, env } = handOver;
  const code = join(places.repo, codeDir);
  const files = (await collect(session, code, await session.sandbox.call("list", code))).filter(
    ({ kind }) => kind !== "folder",
  );
  const committed = committedDigests(session.target.treeDir, files);
  const sources = await readSources(session, ["."]);
  const parts = [
    ...files.flatMap(({ path, data }) => {
      const [digest, name] = [hash("sha256", data), handOver.partOf(path, data)];
      return name === undefined || committed.has(digest) ? [] : [{ name, value: [path, digest] }];
    }),
    ...Object.entries(env).flatMap(([name, value]) => {
      const input = /^TF_VAR_(.*)/s.exec(name)?.[1];
      if (input === undefined) return [{ name: `variable ${name}`, value }];
      // Shared files give every unit inputs that most modules do not have.
      return sources.includes(input) ? [{ name: `input ${input}`, value }] : [];
    }),
    ...[...variableArgs, ...backendConfig.toSorted()].map((value) => ({ name: "arguments", value })),
  ];
  const byName = Map.groupBy(parts, ({ name }) => name);
  return Object.fromEntries([...byName].map(([name, values]) => [name, hash("sha256", JSON.stringify(values))]));
}

/** Of the tree's files that may be among these. Like a local module, they count only by what they plan. */
function committedDigests(treeDir: string, files: readonly Entry[]): Set<string> {
  const base = realpathSync(treeDir);
  const sizes = new Set(files.map(({ data }) => data.length));
  const alike = listFiles(base).filter(({ kind, sizeBytes }) => kind !== "folder" && sizes.has(sizeBytes));
  return new Set(readEntries(base, alike).map(({ data }) => hash("sha256", data)));
}
