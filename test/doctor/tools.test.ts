import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { operatorSchema } from "../../src/clouds/index.ts";
import { examineRepository } from "../../src/doctor/repository.ts";
import { backend, memoryTree } from "../support/memory-tree.ts";

const unit = { "live/terragrunt.hcl": 'terraform {\n  source = "git::https://x.test/m"\n}\n' };

/** On a machine whose PATH and cache hold only `has`. Each of those would leave a file behind if it were run. */
async function examine(files, has, programs = []) {
  const home = mkdtempSync(join(tmpdir(), "leadline-test-"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  for (const path of has) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), `#!/bin/sh\n: > ${home}/ran`, { mode: 0o755 });
  }
  vi.stubEnv("PATH", join(home, "bin")).stubEnv("XDG_CACHE_HOME", home);
  const operator = operatorSchema.parse({ programs: programs.map((path) => join(home, path)) });
  const found = await examineRepository({ tree: memoryTree(files), name: undefined }, { operator });
  expect(readdirSync(home)).not.toContain("ran");
  return found
    .filter(({ topic }) => topic === "programs")
    .map(({ state, text, items }) => [state, text.plain, ...items.map(({ plain }) => plain)].join(" "));
}

test.each([
  { has: [], want: "failed Terragrunt, which runs 1 unit, is not installed." },
  { has: ["bin/terragrunt"], want: "ok Terragrunt, which runs 1 unit, is installed." },
  { has: ["bin/micromamba"], want: "ok Terragrunt, which runs 1 unit, is not installed yet. micromamba brings" },
])("with $has: $want", async ({ has, want }) => {
  expect(await examine(unit, has)).toEqual([expect.stringContaining(want)]);
});

test("says nothing of Terragrunt where there is no unit", async () => {
  expect(await examine({ "a/main.tf": backend }, [])).toEqual([]);
});

test("names the steps whose program is missing", async () => {
  const steps = [
    { name: "known", run: "cd x && tofu fmt -check | grep a; tflint; listed; ./own.sh; f() { :; }; f" },
    { name: "piped", run: 'echo "$(absent-a)" | absent-b' },
    { name: "inner", run: "sh -c 'absent-c x'" },
    { name: "untold", run: "PATH=/repo/bin absent-d" },
    { name: "gone", run: "unlinked" },
  ];
  const files = { "a/main.tf": backend, ".github/leadline.yml": JSON.stringify({ steps }) };
  expect(await examine(files, ["bin/micromamba", "opt/listed"], ["opt/listed", "opt/unlinked"])).toEqual([
    "warning Some steps cannot pass on this machine, which lacks a program: The step `piped` calls `absent-b` and `absent-a`. The step `inner` calls `absent-c`. The step `gone` calls `unlinked`.",
  ]);
});
