import { afterAll, expect, test } from "vitest";
import { openPlanned, statusOf } from "../support/applying.ts";
import { poolsOf } from "../support/blue-green.ts";
import { gcsBackend, owners } from "../support/hcl.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld({ strict: true });
afterAll(world.close);

const main = (diskType, team) => ({
  "gcp/main.tf": `
locals {
  project   = "fleet"
  disk_type = "${diskType}"
  labels    = { team = "${team}" }
}

provider "google" {
  project = local.project
}

module "jobs" {
  source    = "../modules/pool"
  disk_type = local.disk_type
}

resource "google_storage_bucket" "cache" {
  project  = "fleet"
  name     = "fleet-cache"
  location = "EU"
  labels   = local.labels
}`,
  "modules/pool/main.tf": `
variable "disk_type" {}

resource "google_container_node_pool" "jobs" {
  project    = "fleet"
  location   = "europe-west1"
  cluster    = "ci"
  name       = "jobs"
  node_count = 1
  node_config {
    machine_type = "n4-standard-2"
    disk_type    = var.disk_type
  }
}`,
});

test("an apply that fails on a bad value, its fix and one more tweak take one approval and four comments", async () => {
  const repo = await world.repo("acme/fleet", {
    ...owners("alice"),
    ".github/leadline.yml": "approval: { follow_ups: true }\n",
    "gcp/backend.tf": gcsBackend("gcp", "fleet"),
  });
  const { pr } = await openPlanned(repo, main("pd-ssd", "ci"));
  await pr.comment("alice", "/approve follow-ups");
  const failed = await pr.say("bob", "/apply");
  expect(failed.body).toMatch(/1 added, 0 changed, 0 destroyed[^]*pd-ssd disk type cannot be used/);

  await pr.push(main("hyperdisk-balanced", "ci"));
  await pr.next("plan");
  const fixed = await pr.say("bob", "/apply");
  expect(fixed.body).toMatch(
    /✅ Applied and verified[^]*It ran on a follow-up[^]*differs in `node_config\[0\].disk_type`/,
  );
  expect(poolsOf(world)).toContain("jobs");

  await pr.push(main("hyperdisk-balanced", "build"));
  await pr.next("plan");
  const tweaked = await pr.say("bob", "/apply");
  expect(tweaked.body).toMatch(/✅ Applied and verified[^]*It ran on a follow-up[^]*`labels.team`/);
  expect(world.google.cloud.buckets.get("fleet-cache").settings.labels.team).toBe("build");

  expect(await statusOf(pr)).toBe("success: Applied and verified");
  const said = (await pr.comments()).filter(({ kind }) => !kind).map(({ body }) => body);
  expect(said).toEqual(["/approve follow-ups", "/apply", "/apply", "/apply"]);
}, 400_000);
