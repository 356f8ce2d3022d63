import { afterAll, beforeAll, expect, test } from "vitest";
import { uncovered } from "../../../../src/core/fingerprint/coverage.ts";
import { writes } from "../../../../src/core/plan/plan.ts";
import { errorReply } from "../../../../src/demo/google/api.ts";
import { openGoogleRoot } from "../../../support/google-root.ts";
import { fingerprint, judgeStage, planStage } from "../../../support/clouds.ts";

let root;
let approved;
let full;

const print = (planned) => fingerprint(planned.plan, planned, new Uint8Array(32));
const plain = (texts) => texts.map((text) => text.plain);
const member = (name, project) => `serviceAccount:nodes-${name}@${project}.iam.gserviceaccount.com`;
const bindings = (project) => root.google.cloud.policies.get(`projects/${project}`).bindings;
const writers = (project) => bindings(project).find(({ role }) => role === "roles/logging.logWriter").members;
const written = ({ plan }) => plan.changes.filter(writes).map(({ address }) => address);
const pools = () =>
  [...root.google.cloud.clusters.values()]
    .flatMap(({ name, pools }) => [...pools.keys()].map((pool) => `${name}/${pool.replace(/-.*/, "")}`))
    .sort();

async function safeStage(names) {
  const stage = planStage(full.plan, names, "gcp");
  const narrow = await root.plan({ reuse: full.saved, targets: stage.targets, overrides: stage.overrides });
  expect(plain(judgeStage(stage, full.plan, narrow.plan))).toEqual([]);
  return { narrow, pending: stage.pending };
}

beforeAll(async () => {
  root = await openGoogleRoot();
  await root.copy("test/fixtures/roots/blue-green");
  // The first accounts are imported, since the provider pauses for 10 s after it creates one.
  const accounts = [
    ["ci", "blue", 'module.ci.google_service_account.nodes["blue"]'],
    ["web", "blue", 'module.web.google_service_account.nodes["blue"]'],
    ["batch", "old", 'module.batch["old"].google_service_account.this'],
  ];
  const imports = accounts.map(async ([project, name, address]) => {
    const url = `iam.googleapis.com/v1/projects/${project}/serviceAccounts`;
    const account = await root.google.rest("POST", url, { accountId: `nodes-${name}` });
    return `import {\n to = ${address}\n id = "${account.name}"\n}\n`;
  });
  const follower = (name) => `resource "terraform_data" "${name}" { depends_on = [terraform_data.unrelated] }\n`;
  await root.write({ "gcp/history.tf": (await Promise.all(imports)).join("") + follower("first") });
  await root.apply(await root.plan());

  await root.write({
    "gcp/terraform.tfvars": "changed = true",
    "gcp/history.tf": `${follower("second")}moved {\n from = terraform_data.first\n to = terraform_data.second\n}`,
  });
  full = await root.plan();
  approved = print(full);

  // Google refuses a policy that names an account before it exists.
  root.google.delay(/^POST .*\/serviceAccounts$/, 500);
  root.google.intercept(":setIamPolicy", (call, answer) => {
    const emails = String(call.body).match(/(?<=serviceAccount:)[^"]+/g) ?? [];
    const hasMissing = emails.some((email) => !email.match(/-(blue|old)@/) && !root.google.cloud.accounts.has(email));
    return hasMissing ? errorReply(400, "Service account does not exist.") : answer();
  });
});

afterAll(() => root.close());

test("targeting the new pool and the policy would take the old pool's account and access, and is refused", async () => {
  const stage = planStage(full.plan, ["web/green"], "gcp");
  const targets = stage.targets.filter((target) => !target.includes("google_service_account"));
  const narrow = await root.plan({ reuse: full.saved, targets });
  expect(plain(judgeStage(stage, full.plan, narrow.plan))).toEqual([
    '`module.web.google_service_account.nodes["blue"]` does not belong to these pools, but would be destroyed along with them.',
    "`module.web.google_project_iam_policy.this` would take `roles/logging.logWriter` from the account that `blue` still runs as.",
    'This stage would take away `module.web.google_service_account.nodes["blue"]`, which `blue` still uses.',
  ]);
});

test("a stage separates pools of for_each modules, shared bindings and conditional policies", async () => {
  const viewers = structuredClone(bindings("ci").find(({ role }) => role === "roles/viewer"));
  expect(viewers.condition.title).toMatch(/\$\{template\}/);

  const first = await safeStage(["ci/green", "new"]);
  await root.apply(first.narrow);
  full = await root.plan();
  expect(plain(uncovered(approved, print(full)))).toEqual([]);
  expect(first.pending).toEqual(written(full));
  expect(pools()).toEqual(["batch/new", "batch/old", "ci/blue", "ci/green", "web/blue"]);
  expect(writers("ci")).toEqual([member("blue", "ci"), member("green", "ci")]);
  expect(bindings("ci")).toContainEqual(viewers);
  expect(writers("batch")).toEqual([member("new", "batch"), member("old", "batch")]);

  const second = await safeStage(["ci/blue", "old"]);
  expect(written(second.narrow).toSorted()).toEqual([
    'module.batch["old"].google_container_node_pool.this',
    'module.batch["old"].google_service_account.this',
    'module.batch_access.google_project_iam_binding.this["roles/logging.logWriter"]',
    'module.ci.google_container_node_pool.pool["blue"]',
    "module.ci.google_project_iam_policy.this",
    'module.ci.google_service_account.nodes["blue"]',
  ]);
});
