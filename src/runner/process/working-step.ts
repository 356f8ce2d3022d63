import { join, relative } from "node:path";
import { folderEntry } from "../../adapters/sandbox/entries.ts";
import { layout } from "../../adapters/sandbox/inside/layout.ts";
import { stateFolder } from "../../adapters/tofu/backend.ts";
import { parseLockFile } from "../../adapters/tofu/lock-file.ts";
import { places, seen, workingMounts } from "../../adapters/tofu/places.ts";
import type { SavedPlan } from "../../adapters/tofu/saved-plan.ts";
import { writeModules } from "./init.ts";
import { encryptionOf, grantOf, type Session } from "./session.ts";
import type { TofuStep } from "./tofu.ts";

/** What init found. */
export type Prepared = Pick<SavedPlan, "backend" | "backends" | "lockFile" | "modules" | "usesEncryption">;

/** How `plan` or `apply` runs in an initialised root. */
export async function workingStep(
  session: Session,
  prepared: Prepared,
  phase: "plan" | "apply",
): Promise<Omit<TofuStep, "args">> {
  const { root } = session.target;
  // Each is about to be mounted, so it must be a folder, and no link to somewhere else.
  await session.sandbox.call(
    "write",
    layout.work,
    [places.tmp, places.out].map((path) => folderEntry(relative(layout.work, path))),
  );
  await writeModules(session, []);

  const providers = parseLockFile(prepared.lockFile).map(({ address }) => address);
  const grant = grantOf(session, {
    phase,
    providers,
    backends: prepared.backends,
    state: stateFolder(prepared.backend),
  });
  return {
    cwd: join(seen.repo, root.dir),
    mounts: workingMounts(root.dir, phase),
    grant,
    env: { ...(await encryptionOf(grant, prepared.usesEncryption)), TF_WORKSPACE: root.workspace },
  };
}
