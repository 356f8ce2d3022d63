import { expect, onTestFinished, test } from "vitest";
import { evidence } from "../../../../src/core/report/apply/evidence.ts";
import { openGoogleRoot } from "../../../support/google-root.ts";
import { applyOf } from "../../../support/verification.ts";
import { expectationOf, judgeVerification, observeCloud } from "../../../support/clouds.ts";

const main = `
  terraform {
    backend "gcs" {
      bucket = "acme-state"
    }
  }
  provider "google" {
    project = "acme"
  }
  resource "google_container_cluster" "plain" {
    name               = "plain"
    location           = "europe-west1-b"
    initial_node_count = 2
  }
  resource "google_container_cluster" "ci" {
    name     = "ci"
    location = "europe-west1"
    node_pool {
      name       = "inline"
      node_count = 1
      node_config {
        machine_type = "e2-small"
      }
    }
  }
  resource "google_container_node_pool" "jobs" {
    name_prefix = "jobs-"
    cluster     = "older"
    location    = "europe-west1"
    autoscaling {
      total_max_node_count = 5
    }
    node_config {
      spot   = true
      labels = { team = "ci" }
      taint {
        key    = "dedicated"
        value  = "jobs"
        effect = "PREFER_NO_SCHEDULE"
      }
    }
  }`;

const taken = `
  resource "google_container_node_pool" "taken" {
    name     = "taken"
    cluster  = "plain"
    location = "europe-west1-b"
  }`;

test("the real provider's clusters and pools verify, and the import block for a stray pool works", async () => {
  const root = await openGoogleRoot();
  onTestFinished(() => root.close());
  const verify = async (plan, fresh, apply?) => {
    const expectation = expectationOf(plan, { apply });
    const observed = await observeCloud(expectation, root.google.access, { deadlineMs: 0 });
    return judgeVerification({ expectation, observed, drift: { state: "planned", plan: fresh }, apply });
  };
  await root.write({ "gcp/main.tf": main });
  const first = await root.plan();
  await root.apply(first);
  const pools = "container.googleapis.com/v1/projects/acme/locations/europe-west1-b/clusters/plain/nodePools";
  await root.google.rest("POST", pools, { nodePool: { name: "taken" } });
  await root.write({ "gcp/taken.tf": taken });
  const second = await root.plan();

  const clean = { ...second.plan, changes: second.plan.changes.filter(({ name }) => name !== "taken") };
  const verified = await verify(first.plan, clean);
  expect(verified.outcome, evidence(verified, 50).plain).toBe("verified");
  expect(verified.pools.map(({ name, zones }) => [name, zones.map(({ running }) => running)])).toEqual([
    [expect.stringMatching(/^jobs-\d+/), [0, 0, 0]],
    ["inline", [1, 1, 1]],
    ["default-pool", [2]],
    ["taken", [0]],
  ]);

  await expect(root.apply(second)).rejects.toThrow("already exists");
  const failure = applyOf("failed", [["google_container_node_pool.taken", "create", "failed"]]);
  const stray = evidence(await verify(second.plan, second.plan, failure), 50).markdown;
  await root.write({ "gcp/import.tf": /```hcl(.*)```/s.exec(stray)[1] });
  const adopted = (await root.plan()).plan.changes.find(({ name }) => name === "taken");
  expect(adopted).toMatchObject({ action: "no-op", importing: { id: expect.stringMatching(/nodePools\/taken$/) } });
});
