import { storyFiles } from "../../src/demo/story.ts";
import { gcsBackend, owners } from "../../test/support/hcl.ts";

/** The dedicated-pool story. Each `copy` has projects and a state of its own. */
export async function story(copy = "") {
  const read = async (folder) =>
    Object.fromEntries(
      Object.entries(await storyFiles(`dedicated-pool/${folder}`)).map(([path, text]) => [
        path,
        text.replaceAll('"acme-', `"acme${copy}-`),
      ]),
    );
  return { base: await read("base"), change: await read("change"), roots: ["gcp"], says: /2 to add, 1 to change/ };
}

/** One root with four resources for each of 50 teams, whose pools share `clusters`. The PR changes one resource. */
export function manyResources({ clusters }) {
  const teams = Array.from({ length: 50 }, (_, n) => `team-${n}`);
  return {
    base: { ...owners("alice"), ...teamsRoot("gcp", teams, "old", clusters) },
    change: teamsRoot("gcp", teams, "new", clusters),
    roots: ["gcp"],
    says: /0 to add, 1 to change/,
  };
}

/** The same 200 resources, as the module of a Terragrunt unit with a dependency. The PR changes one input. */
export function largeUnit() {
  const teams = Array.from({ length: 50 }, (_, n) => `team-${n}`);
  const include = 'include "root" { path = find_in_parent_folders("root.hcl") }\n';
  const unit = (title) => ({
    "live/teams/terragrunt.hcl": `${include}terraform { source = "../../modules//teams" }
dependency "names" {
  config_path  = "../names"
  mock_outputs = { prefix = "mock" }
}
inputs = { title = "\${dependency.names.outputs.prefix}-${title}" }
`,
  });
  const base = {
    ...owners("alice"),
    "root.hcl": `remote_state {
  backend  = "gcs"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "acme-state", prefix = path_relative_to_include() }
}
`,
    "live/names/terragrunt.hcl": include,
    "live/names/main.tf": 'output "prefix" { value = "acme" }\n',
    "modules/teams/main.tf": teamsRoot("teams", teams, "${var.title}", 5)["teams/main.tf"],
    "modules/teams/variables.tf": 'variable "title" {}\n',
    ...unit("old"),
  };
  return { base, change: unit("new"), says: /0 to add, 1 to change/ };
}

/** 40 roots with four resources each. The PR changes one resource in each of 12. */
export function manyRoots() {
  const all = Array.from({ length: 40 }, (_, n) => `team-${n}`);
  const roots = all.slice(0, 12);
  const filesOf = (dirs, title) => Object.assign({}, ...dirs.map((dir) => teamsRoot(dir, [dir], title)));
  return {
    base: { ...owners("alice"), ...filesOf(all, "old") },
    change: filesOf(roots, "new"),
    roots,
    says: /12 to change|(1 to change[^]*){12}/,
  };
}

function teamsRoot(dir, teams, firstTitle, clusters = 1) {
  const resources = teams.map((team, n) => teamResources(team, n === 0 ? firstTitle : team, teams[n % clusters]));
  return { [`${dir}/backend.tf`]: gcsBackend(dir), [`${dir}/main.tf`]: resources.join("") };
}

function teamResources(team, title, clusterOwner) {
  return `
resource "google_service_account" "${team}" {
  project      = "acme-${team}"
  account_id   = "gke-nodes"
  display_name = "${title}"
}

resource "google_project_iam_member" "${team}" {
  project = "acme-${team}"
  role    = "roles/logging.logWriter"
  member  = google_service_account.${team}.member
}

resource "google_storage_bucket" "${team}" {
  project  = "acme-${team}"
  name     = "acme-${team}-artifacts"
  location = "EU"
}

resource "google_container_node_pool" "${team}" {
  project  = "acme-${clusterOwner}"
  location = "europe-west1-b"
  cluster  = "ci"
  name     = "${team}"

  node_config {
    machine_type    = "e2-standard-4"
    service_account = google_service_account.${team}.email
  }
}
`;
}
