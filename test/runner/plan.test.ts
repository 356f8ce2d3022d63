import { readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Bench, backend, explain, googleToken, openBench } from "../support/runner.ts";
import { googleMirror } from "../support/tools/programs.ts";

let bench: Bench;
beforeAll(async () => {
  // A socket's path may have only 107 bytes.
  bench = await openBench({ operator: { mirror: googleMirror }, dataName: "long-".repeat(30) });
});
afterAll(() => bench.close());

test("plans and applies with the Google provider, on another machine", async () => {
  const target = bench.target({
    "gcp/main.tf": `${backend("google")}
      resource "google_project_iam_policy" "ci" {
        project     = "acme-ci"
        policy_data = jsonencode({ bindings = [{ role = "roles/viewer", members = ["user:a@example.com"] }] })
      }`,
  });
  const planned = await bench.plan(target);
  expect(planned.providers).toEqual({ "registry.opentofu.org/hashicorp/google": "7.33.0" });
  expect(planned.stateLocation).toBe("gs://acme-state/google/default.tfstate");
  // Its provider came from a mirror, of which init warns.
  expect(planned.warnings).toEqual([]);
  expect(planned.lockFile).toMatch(/"h1:/);
  expect(readdirSync(join(target.treeDir, "gcp"))).toEqual(["main.tf"]);

  const outcome = await bench.apply(target, planned, await bench.open({ dataDir: join(bench.folder, "other") }));
  expect(explain(outcome)).toBe("applied");
  expect(outcome.resources).toMatchObject([
    { address: "google_project_iam_policy.ci", action: "create", state: "done", id: "acme-ci" },
  ]);
  expect(outcome.stateLockId).toBeUndefined();
  expect(outcome.calls).toContainEqual(
    expect.objectContaining({ path: "/v1/projects/acme-ci:setIamPolicy", isWrite: true }),
  );
  expect(new Set(bench.google.calls.map(({ token }) => token))).toEqual(new Set([googleToken]));
});

test("takes the workspace, var files, backend config, targets and overrides, and never locks an existing state", async () => {
  const target = bench.target(
    {
      "gcp/main.tf": `terraform {\n backend "gcs" {}\n}
        variable "size" {}
        resource "terraform_data" "a" { input = "\${terraform.workspace}-\${var.size}" }
        resource "terraform_data" "b" {}
        resource "terraform_data" "c" {}`,
      "gcp/prod.backend": 'bucket = "acme-state"',
      "vars/prod.tfvars": "size = 3",
    },
    { workspace: "prod", varFiles: ["../vars/prod.tfvars"], backendConfig: ["prod.backend", "prefix=/spaces/"] },
  );
  const overrides = { "gcp/stage_override.tf": 'resource "terraform_data" "b" { input = "narrowed" }' };
  const planned = await bench.plan(target, { targets: ["terraform_data.a", "terraform_data.b"], overrides });
  expect(planned.stateLocation).toBe("gs://acme-state/spaces/prod.tfstate");
  expect(planned.document.resource_changes.map(({ change }) => change.after.input)).toEqual(["prod-3", "narrowed"]);
  expect(planned.warnings).toEqual([]);
  expect(await bench.apply(target, planned)).toMatchObject({ state: "applied", warnings: [] });

  const again = await bench.plan(target);
  expect(again.document.resource_changes.map(({ change }) => change.actions[0])).toEqual(["no-op", "update", "create"]);
  expect(again.calls.filter(({ isWrite }) => isWrite)).toEqual([]);
});

test("does not take a pull request's files for tofu's own", async () => {
  const record = { version: 3, backend: { type: "gcs", config: { bucket: "forged", prefix: "x" }, hash: 1 } };
  const posing = "registry.opentofu.org/hashicorp/google/7.33.0/linux_amd64/terraform-provider-google";
  const planned = await bench.plan(
    bench.target({
      "gcp/main.tf": `${backend("honest")}\nresource "terraform_data" "a" {}`,
      "gcp/.terraform/terraform.tfstate": JSON.stringify(record),
      "gcp/.terraform/environment": "other",
      [`gcp/.terraform/providers/${posing}`]: "#!/bin/sh",
      [`gcp/terraform.d/plugins/${posing}`]: "#!/bin/sh",
      "gcp/.terraformrc": "not even valid {",
      "gcp/terraform.tfstate": JSON.stringify(stateWith("a")),
    }),
  );
  expect(planned.stateLocation).toBe("gs://acme-state/honest/default.tfstate");
  expect(planned.providers).toEqual({});
  expect(planned.document.resource_changes[0].change.actions).toEqual(["create"]);
});

test("plans a root without a backend against the state that it commits", async () => {
  const files = { "main.tf": 'resource "terraform_data" "a" {}', "terraform.tfstate": JSON.stringify(stateWith("a")) };
  const planned = await bench.plan(bench.target(files, { dir: "." }));
  expect(planned.stateLocation).toBeUndefined();
  expect(planned.document.resource_changes[0].change.actions).toEqual(["no-op"]);
});

test("plans and applies a root that encrypts its state and plans", async () => {
  const target = bench.target({
    "gcp/main.tf": `${backend("encrypted")}\nresource "terraform_data" "a" { input = "in-the-state" }`,
    "gcp/encryption.tf": `terraform {
      encryption {
        key_provider "pbkdf2" "key" {
          passphrase = "a passphrase of some length"
          iterations = 200000
        }
        method "aes_gcm" "aes" { keys = key_provider.pbkdf2.key }
        state { method = method.aes_gcm.aes }
        plan { method = method.aes_gcm.aes }
      }
    }`,
  });
  expect(explain(await bench.apply(target, await bench.plan(target)))).toBe("applied");
  const state = await bench.google.rest("GET", "storage.googleapis.com/acme-state/encrypted/default.tfstate");
  expect(Object.keys(state)).toContain("encrypted_data");
});

test("a plan that is stopped while it creates a new root's state leaves no lock", async () => {
  const cancelling = new AbortController();
  const { promise: hanging, resolve: stopHanging } = Promise.withResolvers();
  const stopIntercepting = bench.google.intercept("POST storage", (call, answer) => {
    if (!call.query.get("name")?.endsWith("stopped/default.tfstate")) return answer();
    cancelling.abort();
    return hanging.then(answer);
  });
  const target = bench.target({ "gcp/main.tf": backend("stopped") });
  expect(await bench.runner.plan({ target }, { signal: cancelling.signal })).toEqual({ state: "cancelled" });
  await expect(bench.google.rest("GET", "storage.googleapis.com/acme-state/stopped/default.tflock")).rejects.toThrow(
    /404/,
  );
  stopIntercepting();
  stopHanging();
});

test.each([
  {
    name: "an HCL error in a module",
    files: { "gcp/main.tf": 'module "m" { source = "../modules/m" }', "modules/m/main.tf": "\n\nlocals {\n" },
    want: /`modules\/m\/main.tf`, line 3: Unclosed configuration block\nThere is no closing brace/,
  },
  {
    name: "a variable with no value",
    files: { "gcp/main.tf": `${backend("unset")}variable "size" {}` },
    want: /`gcp\/main.tf`, line 7: No value for required variable.*Give the variable a default/s,
    stateLocation: "gs://acme-state/unset/default.tfstate",
  },
  {
    name: "a module on a host that is not allowed",
    files: { "gcp/main.tf": 'module "m" { source = "https://modules.invalid/m.zip" }' },
    want: /blocked:\n- `\w+ modules.invalid.*is not an allowed host.*`allow_hosts`/s,
  },
  {
    name: "a root behind a link",
    files: { gcp: { link: "real" }, "real/main.tf": "" },
    want: /`gcp` is not a directory of this commit/,
  },
])("explains $name", async ({ files, want, stateLocation }) => {
  const outcome = await bench.runner.plan({ target: bench.target(files) });
  expect(explain(outcome)).toMatch(want);
  expect(outcome.stateLocation).toBe(stateLocation);
});

test("finds where a state is without any of the root's modules and providers", async () => {
  const target = bench.target({
    "gcp/main.tf": `${backend("${local.prefix}")}
      variable "env" {}
      locals { prefix = "located/\${var.env}" }
      module "m" { source = "https://modules.invalid/m.zip" }
      resource "random_id" "a" {}`,
    "gcp/terraform.tfvars": 'env = "prod"',
  });
  expect(await bench.runner.locateState(target)).toEqual({
    state: "located",
    place: { location: "gs://acme-state/located/prod/default.tfstate", settings: {} },
  });
  const unset = bench.target({ "gcp/main.tf": `${backend("${var.env}")}variable "env" {}` });
  expect((await bench.runner.locateState(unset)).state).toBe("failed");
});

function stateWith(name) {
  const instance = { schema_version: 0, attributes: { id: "1", input: null, output: null, triggers_replace: null } };
  const provider = 'provider["terraform.io/builtin/terraform"]';
  const resources = [{ mode: "managed", type: "terraform_data", name, provider, instances: [instance] }];
  return { version: 4, terraform_version: "1.5.0", serial: 1, lineage: "committed", outputs: {}, resources };
}
