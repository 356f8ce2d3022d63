import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startEngineMirror } from "../support/engine-mirror.ts";
import { folderWith } from "../support/git-origin.ts";
import { backend, openBench, provisioner } from "../support/runner.ts";
import { tofu } from "../support/tools/programs.ts";

test("a real tofu from a mirror plans and applies, no sandbox can write to it, and it can be removed", async () => {
  const [folder, release] = [folderWith(), { kind: "tofu", version: "1.11.5" }];
  copyFileSync(tofu, join(folder, "tofu"));
  const mirror = await startEngineMirror(release, folder, join(folderWith(), "key.asc"));
  onTestFinished(mirror.close);
  const bench = await openBench({ operator: mirror.config });
  onTestFinished(() => bench.close());

  // The step's own tool is the first on its PATH.
  const write = 'tool=$(command -v tofu) && ! chmod u+w "$tool" && ! touch "$tool" && ! rm -f "$tool"';
  const files = { "gcp/main.tf": backend("downloads") + provisioner("a", write) };
  const target = bench.target(files, {}, { ...release, path: await bench.runner.download(release) });
  expect(target.engine.path).toMatch(/\/engines\/tofu-1.11.5\/bin\/tofu$/);
  expect(await bench.apply(target, await bench.plan(target))).toMatchObject({ state: "applied" });

  // The first job may get a sandbox that was already waiting.
  rmSync(target.engine.path);
  for (let job = 0; job < 2; job++) expect((await bench.runner.locateState(bench.target(files))).state).toBe("located");
});
