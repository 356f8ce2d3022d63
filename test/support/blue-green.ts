import { gcsBackend, owners } from "./hcl.ts";

/** One node pool, with an account of its own that an authoritative policy names. */
export const fleet = (pool) => `
locals { pools = toset(["${pool}"]) }

resource "google_service_account" "nodes" {
  for_each   = local.pools
  project    = "fleet"
  account_id = "nodes-\${each.key}"
}

resource "google_container_node_pool" "pool" {
  for_each   = local.pools
  project    = "fleet"
  location   = "europe-west1"
  cluster    = "ci"
  name       = each.key
  node_count = 1
  node_config { service_account = google_service_account.nodes[each.key].email }
}

data "google_iam_policy" "this" {
  binding {
    role    = "roles/logging.logWriter"
    members = [for account in google_service_account.nodes : account.member]
  }
}

resource "google_project_iam_policy" "this" {
  project     = "fleet"
  policy_data = data.google_iam_policy.this.policy_data
}`;

/** `acme/fleet`, with the pool `blue` applied in the root `gcp`. */
export async function blueGreenRepo(world) {
  // The first account is imported, since the provider pauses for 10 s after it creates one.
  const account = await world.google.rest("POST", "iam.googleapis.com/v1/projects/fleet/serviceAccounts", {
    accountId: "nodes-blue",
  });
  const repo = await world.repo("acme/fleet", {
    ...owners("alice"),
    "gcp/backend.tf": gcsBackend("gcp", "fleet"),
    "gcp/main.tf": fleet("blue"),
    "gcp/other.tf": `import {\n to = google_service_account.nodes["blue"]\n id = "${account.name}"\n}`,
  });
  await repo.applyByHand("gcp");
  return repo;
}

export function poolsOf({ google }) {
  return [...google.cluster("projects/fleet/locations/europe-west1/clusters/ci").pools.keys()];
}
