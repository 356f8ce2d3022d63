import { posix } from "node:path";
import { conftestArguments, parseVerdicts, silentRules } from "../../adapters/conftest/conftest.ts";
import { fileEntry, isUnder } from "../../adapters/sandbox/entries.ts";
import { places, seen, showMounts } from "../../adapters/tofu/places.ts";
import type { PolicyOutcome } from "../../core/model/outcome.ts";
import { md, series } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { PolicyRequest } from "../../ports/runner.ts";
import { type Captured, capture } from "./capture.ts";
import { StepFailed } from "./failures.ts";
import type { Task } from "./task.ts";
import { copyTree, readText } from "./tree.ts";

const next = md`Correct the policies, or ${"policies"} in ${".github/leadline.yml"}, on the default branch.`;

/** A policy that could not be judged, or that judges nothing, never passes. */
export async function checkPolicies(task: Task, request: PolicyRequest & { conftest: string }): Promise<PolicyOutcome> {
  const { treeDir, policyDirs, input, conftest } = request;
  await copyTree(task, treeDir);
  await task.sandbox.call("write", places.out, [fileEntry("input.json", input)]);
  await requireRules(task, policyDirs);

  const judge = (rego: "v0" | "v1"): Promise<Captured> => {
    const args = conftestArguments(policyDirs.map(folderInside), "/out/input.json", rego);
    return capture(task, { program: conftest, args, cwd: "/tmp", mounts: showMounts, env: {}, hasNetwork: false });
  };
  // Policies written for other tools are often still in Rego's older syntax.
  const current = await judge("v1");
  const { exitCode, stdout } = current.exitCode === 0 ? current : await judge("v0");
  const verdicts = exitCode === 0 ? parseVerdicts(stdout.toString()) : undefined;
  if (!verdicts) {
    const log = current.stderr.replaceAll(`${seen.repo}/`, "").trim();
    throw new StepFailed({ kind: "command", command: "conftest test", diagnostics: [], log, blocked: [] });
  }
  if (verdicts.ruleCount === 0) {
    throw new UserError(md`No policy in ${series(policyDirs)} has a ${"deny"}, ${"violation"} or ${"warn"} rule.`, {
      next,
    });
  }
  return { state: "checked", deny: verdicts.deny, warn: verdicts.warn };
}

async function requireRules(task: Task, policyDirs: readonly string[]): Promise<void> {
  const regoFiles = (await task.sandbox.call("list", places.repo))
    .map(({ path }) => path)
    .filter((path) => path.endsWith(".rego"));
  const filesIn = (dir: string): string[] => regoFiles.filter((path) => isUnder(folderInside(path), folderInside(dir)));
  const empty = policyDirs.filter((dir) => filesIn(dir).length === 0);
  if (empty.length > 0) throw new UserError(md`There is no ${".rego"} file in ${series(empty)}.`, { next });

  const sources = await Promise.all(policyDirs.flatMap(filesIn).map((path) => readText(task, places.repo, path)));
  const silent = silentRules(sources.join("\n"));
  if (silent.length > 0) {
    throw new UserError(md`conftest would ignore ${series(silent, { max: 5 })}, which must give a set of messages.`, {
      next: md`On the default branch, write it as ${'deny contains "why" if …'}.`,
    });
  }
}

function folderInside(dir: string): string {
  return posix.resolve(seen.repo, `./${dir}`);
}
