import pTimeout from "p-timeout";
import type { EngineRelease, Release, Root } from "../../core/model/root.ts";
import type { Discovery } from "../../core/roots/discovery.ts";
import { type EngineChoice, pickEngine, pinnedTerragrunt } from "../../core/roots/engine.ts";
import type { Target } from "../../ports/runner.ts";
import type { RecipeServices } from "../job.ts";

/** `planned` made the saved plan that is to be used. The signal ends the wait for a download, which others may share. */
export type EngineOptions = { planned?: EngineRelease; signal?: AbortSignal };

/** Throws a UserError if no engine fits the root, or a download fails. */
export async function enginesFor(
  { runner, operator }: RecipeServices,
  discovery: Discovery,
  root: Root,
  { planned, signal }: EngineOptions,
): Promise<Pick<Target, "engine" | "terragrunt">> {
  const mayDownload = operator.engine_downloads;
  function download(release: Release): Promise<string> {
    signal?.throwIfAborted();
    return pTimeout(runner.download(release), { milliseconds: Infinity, signal });
  }

  // tofu applies only what its own version planned, and the replicas of one server can have different ones.
  const installed = runner.engines.find(({ kind, version }) => kind === planned?.kind && version === planned.version);
  const chosen: EngineChoice =
    installed ?? (mayDownload && planned ? planned : pickEngine(discovery, root, runner.engines, mayDownload));
  const engine = { ...chosen, path: chosen.path ?? (await download(chosen)) };

  const version = mayDownload ? pinnedTerragrunt(discovery, root) : undefined;
  return version ? { engine, terragrunt: await download({ kind: "terragrunt", version }) } : { engine };
}
