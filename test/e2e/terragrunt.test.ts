import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { inputsInState, openApproved, planNow, statusOf } from "../support/applying.ts";
import { openBareTofu } from "../support/bare-tofu.ts";
import { owners } from "../support/hcl.ts";
import { writeTree } from "../support/runner.ts";
import "../support/tools/terragrunt.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld();
afterAll(world.close);

const env = "prod/europe-west1/ci";
const envFile = (range, proxy) => ({ [`${env}/env.hcl`]: `locals {\n  range = "${range}"\n  proxy = ${proxy}\n}\n` });

const unit = (name, rest = "") => ({
  [`${env}/${name}/terragrunt.hcl`]: `
    include "root" { path = find_in_parent_folders("root.hcl") }
    include "common" { path = "\${dirname(find_in_parent_folders("root.hcl"))}/_envcommon/${name}.hcl" }
    ${rest}`,
});

const common = (name, rest) => ({
  [`_envcommon/${name}.hcl`]: `
    locals { env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals }
    terraform { source = "\${dirname(find_in_parent_folders("root.hcl"))}/modules//${name}" }
    ${rest}`,
});

/** `pool` and `runners` depend on `network`, and `runners` on `pool` too. */
const live = {
  ...owners("alice"),
  "root.hcl": `
    locals {
      account = read_terragrunt_config(find_in_parent_folders("account.hcl")).locals
      region  = read_terragrunt_config(find_in_parent_folders("region.hcl")).locals
    }
    remote_state {
      backend  = "gcs"
      generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }
      config   = { bucket = "\${local.account.project}-state", prefix = path_relative_to_include() }
    }
    inputs = merge(local.account, local.region)`,
  "prod/account.hcl": 'locals { project = "live" }',
  "prod/europe-west1/region.hcl": 'locals { region = "europe-west1" }',
  ...envFile("10.0.0.0/16", "null"),

  ...unit("network"),
  ...common("network", "inputs = local.env"),
  "modules/network/main.tf": `
    variable "range" {}
    variable "proxy" { default = null }
    resource "terraform_data" "range" { input = var.range }
    output "name" { value = "net-\${replace(var.range, "/[./]/", "-")}" }
    output "proxy" { value = var.proxy }`,

  ...unit("pool"),
  ...common(
    "pool",
    `generate "provider" {
      path      = "provider.tf"
      if_exists = "overwrite_terragrunt"
      contents  = "provider \\"google\\" { project = \\"live\\" }"
    }
    dependency "network" { config_path = "../network" }
    inputs = { network = dependency.network.outputs.name, has-proxy = local.env.proxy != null }`,
  ),
  "modules/pool/main.tf": `
    variable "region" {}
    variable "network" {}
    # A shell would drop this one on its way to tofu.
    variable "has-proxy" { default = false }
    resource "google_container_node_pool" "proxied" {
      count      = var.has-proxy ? 1 : 0
      location   = var.region
      cluster    = "ci"
      name       = "proxied"
      node_count = 1
      node_config { labels = { network = var.network } }
    }
    resource "terraform_data" "network" { input = var.network }
    output "name" { value = "proxied" }`,

  ...unit("runners"),
  ...common(
    "runners",
    `dependency "pool" { config_path = "../pool" }
    dependency "network" {
      config_path                            = "../network"
      mock_outputs                           = { proxy = "mock-proxy" }
      mock_outputs_merge_strategy_with_state = "shallow"
    }
    inputs = {
      pool  = dependency.pool.outputs.name
      proxy = local.env.proxy == null ? "none" : dependency.network.outputs.proxy
    }`,
  ),
  "modules/runners/main.tf": `
    variable "pool" {}
    variable "proxy" {}
    resource "terraform_data" "runners" { input = "\${var.pool} through \${var.proxy}" }`,
};

const inputs = (name) => inputsInState(world, "live-state", `${env}/${name}`);

test("a change to a shared file goes through three dependent units, and no mock is applied", async () => {
  const { folder } = world.github.scene;
  const bare = await openBareTofu(world.google.url, folder);
  await bare.terragrunt(writeTree(mkdtempSync(join(folder, "live-")), live), "run", "--all", "apply");
  bare.close();

  const { pr, plan } = await openApproved(await world.repo("acme/live", live), envFile("10.1.0.0/16", '"squid"'));
  expect(plan.body).toMatch(/This is a preview, and is never applied.*mock-proxy/s);
  expect(await statusOf(pr, "leadline/plan")).toBe(
    `success: 1 to add, 1 to change, 0 to destroy in 2 roots; only a preview: ${env}/runners`,
  );

  // The pool was planned on the network's old name, so its approval does not hold for what it has become.
  const first = await pr.say("bob", "/apply");
  expect(first.body).toMatch(/pool`: Needs `\/approve`.*differs/);
  expect([inputs("network"), inputs("pool")]).toEqual([{ range: "10.1.0.0/16" }, { network: "net-10-0-0-0-16" }]);
  await world.settled();
  expect(await planNow(pr)).toMatch(/net-10-1-0-0-16.*proxied through squid/s);
  expect(inputs("runners")).toEqual({ runners: "proxied through none" });

  await pr.comment("alice", "/approve");
  const staged = await pr.say("bob", "/apply-pool proxied");
  expect(staged.body).toContain(`✅ Applied and verified \`${env}/pool\`: 1 added, 0 changed, 0 destroyed`);
  expect(staged.body).toContain("| `proxied` | RUNNING |");
  await world.settled();

  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified");
  expect([inputs("pool"), inputs("runners")]).toEqual([
    { network: "net-10-1-0-0-16" },
    { runners: "proxied through squid" },
  ]);
  expect(await statusOf(pr)).toBe("success: Applied and verified");
}, 400_000);
