import { randomUUID } from "node:crypto";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { loadOperatorConfig } from "../adapters/operator-config.ts";
import { clouds } from "../clouds/index.ts";
import type { Failure } from "../core/model/outcome.ts";
import type { Root } from "../core/model/root.ts";
import { failureText } from "../core/report/failure.ts";
import { openRunner } from "../runner/client.ts";
import type { RemoteRepo } from "./remote-repo.ts";
import { isolated } from "./serve-process.ts";
import type { StandIns } from "./stand-ins.ts";

export type ByHand = Partial<Root> & { branch?: string; signal?: AbortSignal };

/** Applies a root as a maintainer would have before the bot came: with real tofu, in the sandbox, unknown to `serve`. */
export async function applyByHand(
  standIns: Pick<StandIns, "env" | "folder">,
  repo: RemoteRepo,
  { branch, signal, dir = ".", ...settings }: ByHand,
): Promise<void> {
  const env = isolated(standIns.env);
  const dataDir = await mkdtemp(join(standIns.folder, "by-hand-"));
  const runner = await openRunner({
    dataDir,
    operator: await loadOperatorConfig(env, clouds),
    env,
    clouds,
    log: () => undefined,
  });
  try {
    const [engine] = runner.engines;
    if (!engine) throw new Error("The runner has no engine.");
    const root = {
      dir,
      name: dir,
      workspace: "default",
      varFiles: [],
      backendConfig: [],
      after: [],
      isOptIn: false,
      ...settings,
    };
    const grantee = { repo: repo.name, rootDir: dir, appOwner: repo.name.replace(/\/.*/, "") };
    const target = { treeDir: await repo.export(branch), root, engine, grantee };

    const plan = await runner.plan({ target }, { signal });
    if (plan.state !== "planned") throw failed("plan", plan);

    const attemptId = randomUUID();
    await runner.startApply(attemptId, { target, saved: plan.saved });
    // An apply outlives its watcher, so it is asked to stop and then watched to its end.
    const outcome = await runner.watchApply(attemptId, { signal }).catch(async () => {
      await runner.cancelApply(attemptId);
      return runner.watchApply(attemptId);
    });
    if (outcome.state !== "applied") throw failed("apply", outcome);
  } finally {
    await runner.close();
  }
}

function failed(step: string, { state, failure }: { state: string; failure?: Failure }): Error {
  const cause = failure ? `\n${failureText(failure, (text) => text).plain}` : "";
  return new Error(`The ${step} by hand ended as ${state}.${cause}`);
}
