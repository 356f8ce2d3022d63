import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { clouds, operatorSchema } from "../../src/clouds/index.ts";
import { fingerprint } from "../../src/core/fingerprint/fingerprint.ts";
import { explainMismatch } from "../../src/core/fingerprint/mismatch.ts";
import { parsePlan } from "../../src/core/plan/parse.ts";
import { startRegistry } from "../support/registry.ts";
import { explain, openBench, writeTree } from "../support/runner.ts";
import { zipFolder } from "../support/zip.ts";
import "../support/tools/programs.ts";
import "../support/tools/terragrunt.ts";

const folder = writeTree(mkdtempSync(join(tmpdir(), "leadline-")), {
  "module/main.tf": 'output "from" { value = "tfr" }',
});
const registry = await startRegistry(zipFolder(join(folder, "module")));
writeTree(folder, { "ca.pem": registry.caPem });
const bench = await openBench({
  operator: { allow_hosts: [registry.host] },
  env: { NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") },
});
afterAll(async () => {
  await bench.close();
  registry.close();
  rmSync(folder, { recursive: true });
});

const rootFile = (prefix, rest = "") => `
  remote_state {
    backend  = "gcs"
    generate = { path = "backend.tf", if_exists = "overwrite" }
    config   = { bucket = "acme-state", prefix = "${prefix}/\${path_relative_to_include()}" }
  }
  ${rest}`;
const unitFile = (rest, terraform = "") => `
  include "root" { path = find_in_parent_folders("root.hcl") }
  terraform {
    source = "\${get_repo_root()}/modules//echo"
    ${terraform}
  }
  ${rest}`;
const echo = `
  variable "word" { default = "unset" }
  resource "terraform_data" "echo" { input = var.word }
  output "word" { value = var.word }`;

const unit = (files, dir = "app", root = {}) =>
  bench.target({ "modules/echo/main.tf": echo, ...files }, { dir, driver: "terragrunt", ...root });
const inputOf = ({ document }) => document.resource_changes[0].change.after.input;
const printOf = (planned) => fingerprint(clouds, parsePlan(planned.json), planned, Buffer.alloc(32));
const writes = () =>
  bench.google.calls.filter(({ method }) => method !== "GET").map(({ path, query }) => `${path} ${query}`);

test("inputs, generated files and extra arguments reach the plan, its id and the apply", async () => {
  const files = (size, label) => ({
    "root.hcl": rootFile(
      "whole",
      `terragrunt_version_constraint = ">= \${"0.50"}"
      generate "job" {
        path      = "job.hcl"
        if_exists = "overwrite"
        contents  = "${label}"
      }
      generate "label" {
        path      = "label.tf"
        if_exists = "overwrite"
        contents  = "locals { label = \\"${label}\\" }"
      }`,
    ),
    "modules/echo/main.tf": `
      variable "tags" { type = map(list(string)) }
      variable "api-size" { type = number }
      variable "absent" { default = "default" }
      variable "region" {}
      variable "zone" {}
      resource "terraform_data" "echo" {
        input = [var.tags, var.absent, var.region, var.zone, file("made")]
        provisioner "local-exec" { command = "test $TEAM = shop && test -e made" }
      }`,
    "app/eu.tfvars": 'region = "eu"\nzone = "overruled"',
    "app/terragrunt.hcl": unitFile(
      `inputs = { tags = { a = ["b"] }, api-size = ${size}, absent = null, unused = timestamp() }`,
      `extra_arguments "all" {
        commands  = get_terraform_commands_that_need_vars()
        arguments = ["-lock-timeout=5m", "-var-file", "\${get_terragrunt_dir()}/eu.tfvars", "-var", "zone=b"]
        env_vars  = { TEAM = "shop" }
      }
      after_hook "off" {
        commands = ["apply"]
        execute  = ["false"]
        if       = false
      }
      before_hook "make" {
        commands = ["plan", "apply"]
        execute  = ["sh", "-c", "printf hooked >made && tofu validate"]
      }`,
    ),
  });
  const planned = await bench.plan(unit(files(1, "old")));
  expect(inputOf(planned)).toEqual([{ a: ["b"] }, null, "eu", "b", "hooked"]);
  expect(planned.stateLocation).toBe("gs://acme-state/whole/app/default.tfstate");
  expect(planned.warnings.map(({ summary }) => summary)).toEqual([
    'The before_hook "make" ran before the plan, and will not run again before the apply',
  ]);

  const changed = await bench.plan(unit(files(2, "new")));
  expect(explainMismatch(printOf(planned), printOf(changed)).map(({ plain }) => plain)).toEqual([
    "What Terragrunt gives tofu differs in `generated file job.hcl`, `generated file label.tf` and `input api-size`.",
  ]);

  const text = await bench.runner.showPlan({ target: unit(files(1, "old")), saved: planned.saved });
  expect(text.text).toContain("terraform_data.echo will be created");
  expect(explain(await bench.apply(unit(files(1, "old")), planned))).toBe("applied");
});

test("a mock is found however it comes in, and its plan is never applied", async () => {
  const files = (dependency, key) => ({
    "root.hcl": rootFile("mocks"),
    "net/terragrunt.hcl": unitFile('inputs = { word = "real" }'),
    "net/secret.tf": 'output "password" {\n value = "hunter2-of-net"\n sensitive = true\n}',
    "shared.hcl": `dependency "net" {\n config_path = "/repo/net"\n mock_outputs = { word = "mock", new = "mock" }\n ${dependency}\n}`,
    "app/terragrunt.hcl": unitFile(
      `inputs = { word = read_terragrunt_config("../shared.hcl").dependency.net.outputs.${key} }`,
    ),
  });
  const preview = (dependency, key) => bench.plan(unit(files(dependency, key)), { allowsMocks: true });
  const shallow = 'mock_outputs_merge_strategy_with_state = "shallow"';

  const before = writes().length;
  const early = await preview("", "word");
  expect([inputOf(early), early.isMocked]).toEqual(["mock", true]);
  expect(early.calls.filter(({ refusal }) => refusal)).toEqual([]);
  expect(
    writes()
      .slice(before)
      .filter((call) => !call.includes("app")),
  ).toEqual([]);
  expect(await bench.apply(unit(files("", "word")), early)).toMatchObject({ state: "unstarted" });
  expect(explain(await bench.runner.plan({ target: unit(files("", "word")) }))).toContain("detected no outputs");

  const net = unit(files("", "word"), "net");
  expect(explain(await bench.apply(net, await bench.plan(net)))).toBe("applied");

  const real = await preview(shallow, "word");
  expect([inputOf(real), real.isMocked, real.exposedTokens]).toEqual(["real", false, ["hunter2-of-net"]]);
  for (const mocked of [await preview(shallow, "new"), await preview("skip_outputs = true", "word")]) {
    expect([inputOf(mocked), mocked.isMocked]).toEqual(["mock", true]);
  }
});

test("a unit of a stack is planned, with a backend that Terragrunt fills in", async () => {
  const target = unit(
    {
      "root.hcl": rootFile("stack").replace(/generate = .*/, ""),
      "modules/echo/backend.tf": 'terraform {\n backend "gcs" {}\n}',
      "units/echo/terragrunt.hcl": unitFile("inputs = { word = values.word }"),
      "prod/terragrunt.stack.hcl":
        'unit "a" {\n source = "../units/echo"\n path = "a"\n values = { word = "stacked" }\n}',
    },
    "prod/.terragrunt-stack/a",
    { stack: "prod" },
  );
  const overrides = { "prod/.terragrunt-stack/a/stage_override.tf": 'output "word" { value = "held" }' };
  const planned = await bench.plan(target, { overrides });
  expect([inputOf(planned), planned.document.output_changes.word.after]).toEqual(["stacked", "held"]);
  expect(await bench.runner.locateState(target)).toMatchObject({
    place: { location: "gs://acme-state/stack/prod/.terragrunt-stack/a/default.tfstate" },
  });
  expect(explain(await bench.apply(target, planned))).toBe("applied");
});

test("a mock that a stack hands to its unit makes a preview", async () => {
  const files = {
    "root.hcl": rootFile("handed"),
    "net/terragrunt.hcl": unitFile(""),
    "shared.hcl": 'dependency "net" {\n config_path = "/repo/net"\n mock_outputs = { word = "mock" }\n}',
    "units/echo/terragrunt.hcl": unitFile(`dependency "own" {
      config_path  = "/repo/net"
      skip_outputs = true
      mock_outputs = {}
    }
    inputs = { word = values.word }`),
    "prod/terragrunt.stack.hcl": `unit "a" {
      source = "../units/echo"
      path   = "a"
      values = { word = read_terragrunt_config("/repo/shared.hcl").dependency.net.outputs.word }
    }`,
  };
  const planned = await bench.plan(unit(files, "prod/.terragrunt-stack/a", { stack: "prod" }), { allowsMocks: true });
  expect([inputOf(planned), planned.isMocked]).toEqual(["mock", true]);
});

test("two dependencies that differ only in a file of backend settings each give their own outputs", async () => {
  const dependency = (name) => ({
    [`${name}/terragrunt.hcl`]: `terraform {
      extra_arguments "state" {
        commands  = ["init"]
        arguments = ["-backend-config=state.conf"]
      }
    }`,
    [`${name}/main.tf`]: 'terraform {\n backend "local" {}\n}',
    [`${name}/state.conf`]: `path = "/repo/${name}.state"`,
    [`${name}.state`]: JSON.stringify({ version: 4, outputs: { word: { value: name, type: "string" } } }),
  });
  const files = {
    "root.hcl": "",
    ...dependency("a"),
    ...dependency("b"),
    // `b` is read first, and so not at the same moment as `a`.
    "b.hcl": 'dependency "b" { config_path = "/repo/b" }',
    "app/terragrunt.hcl": unitFile(`
      locals { b = read_terragrunt_config("../b.hcl").dependency.b.outputs.word }
      dependency "a" { config_path = "../a" }
      inputs = { word = [dependency.a.outputs.word, local.b] }`),
  };
  expect(inputOf(await bench.plan(unit(files)))).toBe('["a","b"]');
});

test("a source comes from a registry", async () => {
  const config = `terraform { source = "tfr://${registry.host}/acme/echo/google?version=2.4.0" }`;
  const planned = await bench.plan(unit({ "app/terragrunt.hcl": config }));
  expect([planned.document.output_changes.from.after, Object.keys(planned.handed)]).toEqual([
    "tfr",
    ["fetched or generated code"],
  ]);
});

test("a dependency's state is read with the dependent's binding, and a refusal is not taken for a lack of outputs", async () => {
  const credentials = [
    { type: "gcp", repos: ["acme/infra"], roots: ["app"], buckets: ["acme-state"] },
    { type: "gcp", repos: ["acme/infra"] },
  ];
  const runner = await bench.open({ operator: operatorSchema.parse({ credentials }) });
  const target = unit({
    "root.hcl": rootFile("bound"),
    "net/terragrunt.hcl": rootFile("bound").replace("acme-state", "acme-other"),
    "app/terragrunt.hcl": unitFile('dependency "net" {\n config_path = "../net"\n mock_outputs = { a = 1 }\n}'),
  });
  expect(explain(await runner.plan({ target, allowsMocks: true }))).toMatch(/proxy blocked.*acme-other.*`buckets`/s);
});

test("a server without Terragrunt says what to do", async () => {
  vi.stubEnv("PATH", folder).stubEnv("XDG_CACHE_HOME", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(bench.runner.plan({ target: unit({}) })).rejects.toThrow("Ask the operator to put `terragrunt` on");
});

test.each([
  {
    name: "-destroy",
    terraform: 'extra_arguments "x" {\n commands = ["plan"]\n arguments = ["-destroy"]\n}',
    want: "Terragrunt adds `-destroy` to tofu's plan",
  },
  {
    name: "a cloud's config, which can name a program",
    terraform: 'extra_arguments "x" {\n commands = ["init"]\n env_vars = { AWS_CONFIG_FILE = "own" }\n}',
    want: "Terragrunt sets `AWS_CONFIG_FILE` for tofu",
  },
  {
    name: "a hook after whatever runs",
    terraform: 'after_hook "notify" {\n commands = [get_terraform_command()]\n execute = ["true"]\n}',
    want: "leadline cannot run the `after_hook` `notify` for apply",
  },
  {
    name: "a hook that fails",
    terraform: 'before_hook "lint" {\n commands = ["plan"]\n execute = ["sh", "-c", "echo untidy; exit 3"]\n}',
    want: "untidy",
  },
  {
    name: "another version",
    rest: 'terragrunt_version_constraint = "< 1.0"',
    want: "This unit wants Terragrunt `< 1.0`, and the server's is `1.0.6`.",
  },
  {
    name: "an excluded unit",
    rest: 'exclude {\n if = true\n no_run = true\n actions = ["plan"]\n}',
    want: "Terragrunt ended without calling for one init and one plan of `app`.",
  },
  {
    name: "a typo, told once",
    rest: "inputs = { a = local.b }",
    want: /failed\.\s+Error: (?!.*(occurred|,\d+-\d+: ))/s,
  },
  { name: "a syntax error", rest: "inputs = {", want: /`terragrunt run` failed.*terragrunt.hcl/s },
])("refused: $name", async ({ rest = "", terraform, want }) => {
  const target = unit({ "root.hcl": rootFile("refused"), "app/terragrunt.hcl": unitFile(rest, terraform) });
  expect(explain(await bench.runner.plan({ target }))).toMatch(want);
});
