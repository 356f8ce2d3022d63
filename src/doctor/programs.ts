import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import semver from "semver";
import type { Environment } from "../core/config/environment.ts";
import type { OperatorConfig } from "../core/config/operator.ts";
import { type Diagnosis, failed, failedBy, ok } from "../core/diagnosis/diagnosis.ts";
import type { Engine } from "../core/model/root.ts";
import { md, series } from "../core/text/text.ts";
import type { Cloud } from "../ports/cloud.ts";
import { openRunner } from "../runner/client.ts";

/** The first whose `merge-tree` merges without a work tree. */
const minGitVersion = "2.38.0";

export async function examineGit(): Promise<Diagnosis> {
  const { stdout } = await execa("git", ["--version"], { reject: false });
  const version = semver.coerce(stdout);
  const fix = md`Install git ${minGitVersion} or later.`;
  if (!version) return failed("git", md`git was not found.`, fix);
  const text = md`git ${version.version}`;
  return semver.gte(version, minGitVersion)
    ? ok("git", md`${text} is there.`)
    : failed("git", md`${text} is too old.`, fix);
}

/** Runs each engine in the sandbox as `serve` does, but in a folder of its own. */
export async function examineSandbox(
  operator: OperatorConfig,
  env: Environment,
  clouds: readonly Cloud[],
): Promise<{ diagnosis: Diagnosis; engines?: Engine[] }> {
  await using cleanup = new AsyncDisposableStack();
  try {
    const dataDir = await mkdtemp(join(tmpdir(), "leadline-"));
    cleanup.defer(() => rm(dataDir, { recursive: true, force: true, maxRetries: 3 }));
    const runner = await openRunner({ dataDir, operator, env, clouds, log: () => undefined });
    await runner.close();
    const names = runner.engines.map(({ kind, version }) => `${kind} ${version}`);
    return { diagnosis: ok("sandbox", md`The sandbox runs ${series(names)}.`), engines: runner.engines };
  } catch (error) {
    return { diagnosis: failedBy("sandbox", error, md`${"docs/sandbox.md"} says what the sandbox needs.`) };
  }
}
