import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { judgeExit } from "../../src/core/steps/ending.ts";
import { fakeCloud } from "../support/fakes/cloud.ts";
import { fakeRunner } from "../support/fakes/runner.ts";
import { backend, eventually, explain, longSleep, openBench, processesWith, writeTree } from "../support/runner.ts";
import { googleMirror } from "../support/tools/programs.ts";
import "../support/tools/terragrunt.ts";
import "../support/tools/tflint.ts";

const installed = writeTree(mkdtempSync(join(tmpdir(), "leadline-programs-")), { greet: "#!/bin/sh\necho hello" });
const repos = ["acme/infra"];
const operator = {
  mirror: googleMirror,
  programs: [join(installed, "greet")],
  credentials: [
    { type: "gcp", repos },
    { type: "env", repos, plan: { FOR_TOFU: "ONE" } },
    { type: "env", repos, steps: ["cost"] },
    { type: "env", repos, steps: ["cost"], plan: { FOR_COST: "TWO" } },
  ],
};
const bench = await openBench({ operator, env: { ONE: "first-secret", TWO: "second-secret" } });
afterAll(async () => {
  await bench.close();
  rmSync(installed, { recursive: true });
});

const files = { "gcp/main.tf": "# one\n# two\n" };

function requestFor(run, { name = "check", pull = files, standing = files, root = {}, ...rest } = {}) {
  const { treeDir: standingDir } = bench.target(standing);
  return { target: bench.target(pull, root), standingDir, step: { name, run, files: [] }, variables: {}, ...rest };
}

const step = (...asked) => bench.runner.runStep(requestFor(...asked));

test.each([
  { run: "! grep two main.tf", exitCode: 1, state: "failed", output: /^# two\n$/ },
  { run: "! grep delete $SHOWFILE", planJson: "{}", exitCode: 0, state: "passed", output: /^$/ },
  { run: "! grep delete $SHOWFILE", exitCode: 0, state: "unfinished", output: /No such file/ },
  { run: "no-such-linter", exitCode: 127, state: "unfinished", output: /no-such-linter.*not found/ },
])("the fake ends `$run` as the sandbox does", async ({ run, planJson, exitCode, state, output }) => {
  for (const runner of [bench.runner, fakeRunner(fakeCloud())]) {
    const outcome = await runner.runStep(requestFor(run, { planJson }));
    expect(outcome).toEqual({ state: "exited", exitCode, output: expect.stringMatching(output), calls: [] });
    expect(judgeExit(exitCode, outcome.output).state).toBe(state);
  }
});

test("a step has the default branch's scripts, the operator's programs and its own binding, and writes only to /tmp", async () => {
  const script = `#!/bin/sh
    greet; cat .lint.yml; wc -c < start.sh; cat data.json .terragrunt-cache/module.tf
    for file in main.tf new.tf /repo/new "$SHOWFILE" /out/bin/tofu /tmp/own; do touch "$file" 2>/dev/null && echo "wrote $file"; done
    echo "$TEAM \${FOR_COST-none} \${FOR_TOFU-none}"; terraform version | head -c 8`;
  const standing = { ...files, "gcp/check.sh": script, "gcp/.lint.yml": "strict\n" };
  const pull = {
    ...files,
    "gcp/check.sh": "#!/bin/sh",
    "gcp/start.sh": "echo up",
    "gcp/data.json": "[]\n",
    "gcp/.terragrunt-cache/module.tf": "# seen\n",
  };
  const asked = { pull, standing, root: { env: { TEAM: "shop" } }, planJson: "{}" };
  const { output } = await step("./check.sh", { ...asked, name: "cost" });
  expect(output).toBe("hello\nstrict\n0\n[]\n# seen\nwrote /tmp/own\nshop second-secret none\nOpenTofu");
  expect((await step("./check.sh", asked)).output).toContain("shop none none");
});

test("a bare tflint has its recommended rules, whatever settings the PR puts beside the root", async () => {
  const pull = { "gcp/main.tf": 'variable "unused" {}\n', "gcp/.tflint.hcl": "config { disabled_by_default = true }" };
  const outcome = await step("tflint", { pull });
  expect(outcome).toMatchObject({ exitCode: 2, output: expect.stringContaining("terraform_unused_declarations") });
});

test("code that is linked to under a script's name is not passed unread", async () => {
  const request = requestFor("tofu fmt -check", { pull: { ...files, "gcp/more.sh": "locals {\n      a=1\n}\n" } });
  symlinkSync("more.sh", join(request.target.treeDir, "gcp/more.tf"));
  expect(explain(await bench.runner.runStep(request))).toContain("`gcp/more.tf` would not show the step");
});

test("validate needs no init, and a step sees nothing that the plan wrote and reaches no cloud", async () => {
  const pull = {
    "gcp/main.tf": `${backend("steps")}
      terraform {
        required_providers { google = { source = "hashicorp/google" } }
      }
      module "inner" { source = "./inner" }`,
    "gcp/inner/main.tf": "",
  };
  const { saved } = await bench.plan(bench.target(pull));
  const state = "https://storage.googleapis.com/storage/v1/b/acme-state/o";
  const run = `tofu validate -no-color; ls -A .terraform; test ! -e "$PLANFILE"; curl -so /dev/null ${state}`;
  const valid = await step(run, { pull, saved });
  expect(valid.output).toMatch(/^Success! The configuration is valid.\s+modules\nproviders\n$/);
  expect(valid.calls).toMatchObject([{ host: "storage.googleapis.com", refusal: expect.anything() }]);
});

test("a unit's step has Terragrunt's code without its secrets, and nothing else that the unit's commands wrote", async () => {
  const standing = { "gcp/check.sh": "echo checked" };
  const pull = {
    ...standing,
    "module/main.tf": 'variable "size" {}\noutput "all" { value = "${var.size} ${local.team}" }',
    "gcp/terragrunt.hcl": `
      terraform { source = "../module" }
      locals { rewritten = run_cmd("sh", "-c", "echo true > check.sh") }
      generate "locals" {
        path      = "locals.tf"
        if_exists = "overwrite"
        contents  = "locals {\\n team = \\"\${get_env("TEAM")}\\"\\n key = \\"\${get_env("FOR_TOFU")}\\"\\n}\\n"
      }
      inputs = { size = "small" }`,
  };
  const root = { driver: "terragrunt", vars: { size: "large" }, env: { TEAM: "shop" } };
  const { saved, document } = await bench.plan(bench.target(pull, root));
  expect(document.output_changes.all.after).toBe("large shop");
  const run = 'sh check.sh; grep key "$TOFU_DIR/locals.tf"; tofu -chdir="$TOFU_DIR" validate -no-color';
  const { output } = await step(run, { pull, standing, root, saved });
  expect(output).toMatch(/^checked\n +key += "\(sensitive\)"\nSuccess/);
});

test("Terragrunt's own checks pass over the code that it fetched and generated", async () => {
  const pull = {
    "module/main.tf": "",
    "module/job.hcl": "untidy    =   true\n",
    "gcp/terragrunt.hcl": 'terraform {\n  source = "../module"\n}\n',
  };
  const root = { driver: "terragrunt" };
  const { saved } = await bench.plan(bench.target(pull, root));
  const run = 'terragrunt hcl fmt --check; terragrunt hcl validate; cat "$TOFU_DIR/job.hcl"';
  expect(await step(run, { pull, root, saved })).toMatchObject({ exitCode: 0, output: pull["module/job.hcl"] });
});

test("a stack's unit is checked from the stack's directory", async () => {
  const pull = {
    "gcp/terragrunt.stack.hcl": 'unit "db" {\n  source = "../unit"\n  path   = "db"\n}',
    "unit/terragrunt.hcl": "",
    "unit/main.tf": 'output "one" { value = 1 }',
  };
  const root = { driver: "terragrunt", stack: "gcp", dir: "gcp/.terragrunt-stack/db" };
  const { saved } = await bench.plan(bench.target(pull, root));
  const { output } = await step('pwd; cat "$TOFU_DIR/main.tf"', { pull, root, saved });
  expect(output).toBe(`/repo/gcp\n${pull["unit/main.tf"]}`);
});

test("a flood of output keeps its two ends, and a step that is out of time or cancelled has no verdict", async () => {
  const { output } = await step("echo first; seq 300000; echo last");
  expect(output).toMatch(/^first\n1\n.*\n…\n.*\n300000\nlast\n$/s);
  expect(output.length).toBeLessThan(400_000);

  const limits = { ...bench.options.operator.limits, plan_minutes: 0.02 };
  const hasty = await bench.open({ operator: { ...bench.options.operator, limits } });
  expect(explain(await hasty.runStep(requestFor(`trap 'exit 0' INT; ${longSleep()}`)))).toContain(
    "limits.plan_minutes",
  );

  const [sleep, cancel] = [longSleep(), new AbortController()];
  const running = bench.runner.runStep(requestFor(sleep), { signal: cancel.signal });
  await eventually(() => expect(processesWith(sleep)).not.toEqual([]));
  cancel.abort(new Error("cancelled"));
  await expect(running).rejects.toThrow("cancelled");
});

test.each(["FOR_TOFU", "FOR_COST", "CLOUDSDK_AUTH_ACCESS_TOKEN", "AWS_SECRET_ACCESS_KEY"])(
  "a root's env cannot set %s",
  async (name) => {
    const outcome = await bench.runner.plan({ target: bench.target(files, { env: { [name]: "mine" } }) });
    expect(explain(outcome)).toContain(`sets \`${name}\`, which is the operator's to set.`);
  },
);
