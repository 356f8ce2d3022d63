import { expect, test } from "vitest";
import { projectsTouched } from "../../../../src/clouds/gcp/plan/projects.ts";
import { planOf, resourceChange } from "../../../support/plan-builder.ts";

const grant = (after, unknowns = {}) =>
  resourceChange("google_pubsub_topic_iam_member.a", "create", null, after, {
    change: { after_unknown: { project: true, ...unknowns } },
  });
const version = (before) => resourceChange("google_secret_manager_secret_version.a", "delete", before, null);
const account = resourceChange("google_service_account.a", "create", null, { project: "seen" });
const known = { type: "google_project", values: { number: "123", project_id: "acme" } };

test.each([
  { name: "the provider's project", changes: [grant({ topic: "t" })], projects: ["home"] },
  { name: "a path into another", changes: [grant({ topic: "projects/other/topics/t" })], projects: ["other"] },
  {
    name: "no project by a custom role",
    changes: [grant({ topic: "t", role: "projects/x/roles/r" })],
    projects: ["home"],
  },
  { name: "nothing by an unknown path", changes: [grant({}, { topic: true })], projects: [], unplaced: 1 },
  {
    name: "a computed project that a new resource shows",
    project: { references: ["var.project"] },
    changes: [grant({ topic: "t" }), account],
    projects: ["seen"],
  },
  {
    name: "nothing by another instance of the provider",
    project: { references: ["each.key"] },
    changes: [grant({ topic: "t" }), account],
    projects: ["seen"],
    unplaced: 1,
  },
  {
    name: "an id before a number",
    changes: [version({ id: "projects/9/secrets/s/versions/1", secret: "projects/acme/secrets/s" })],
    projects: ["acme"],
  },
  { name: "a number that the state knows", changes: [version({ project: "123" })], projects: ["acme"] },
])("places $name", ({ changes, project = { constant_value: "home" }, projects, unplaced = 0 }) => {
  const configuration = {
    provider_config: { google: { expressions: { project } } },
    root_module: { resources: changes.map(({ address }) => ({ address, provider_config_key: "google" })) },
  };
  const touched = projectsTouched(
    planOf(changes, { configuration, prior_state: { values: { root_module: { resources: [known] } } } }),
  );
  expect([touched.projects, touched.unplaced.length]).toEqual([projects, unplaced]);
});
