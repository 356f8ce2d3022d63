import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startEngineMirror } from "../support/engine-mirror.ts";
import { folderWith } from "../support/git-origin.ts";
import { backend, openBench, provisioner } from "../support/runner.ts";
import { tofu } from "../support/tools/programs.ts";

test("a real tofu from a mirror plans, another server fetches it to apply, and no sandbox can write to it", async () => {
  const [folder, release] = [folderWith(), { kind: "tofu", version: "1.11.5" }];
  copyFileSync(tofu, join(folder, "tofu"));
  const mirror = await startEngineMirror(release, folder, join(folderWith(), "key.asc"));
  onTestFinished(mirror.close);
  const bench = await openBench({ operator: mirror.config });
  onTestFinished(() => bench.close());

  // The step's own tool is the first on its PATH.
  const write = 'tool=$(command -v tofu) && ! chmod u+w "$tool" && ! touch "$tool" && ! rm -f "$tool"';
  const files = { "gcp/main.tf": backend("downloads") + provisioner("a", write) };
  const targetOn = async (runner) => bench.target(files, {}, { ...release, path: await runner.download(release) });
  const planned = await bench.plan(await targetOn(bench.runner));

  const replica = await bench.open({ dataDir: join(bench.folder, "replica") });
  const target = await targetOn(replica);
  expect(await bench.apply(target, planned, replica)).toMatchObject({ state: "applied" });
  expect(target.engine.path).toBe(join(bench.folder, "replica/engines/tofu-1.11.5/bin/tofu"));
  expect(readFileSync(target.engine.path).equals(readFileSync(tofu))).toBe(true);

  // One that is removed does not keep later sandboxes from starting. The first of these may have been waiting.
  rmSync(target.engine.path);
  for (let job = 0; job < 2; job++) expect((await replica.locateState(bench.target(files))).state).toBe("located");
});
