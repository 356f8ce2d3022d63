import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { clouds, operatorSchema } from "../../src/clouds/index.ts";
import { examineRepository } from "../../src/doctor/repository.ts";
import { fakeForge } from "../support/fakes/forge.ts";
import { openSite } from "../support/fakes/site.ts";
import { backend, calling, memoryTree } from "../support/memory-tree.ts";

const sound = { OWNERS: "approvers: [alice]", "gcp/main.tf": backend };
const engines = [{ kind: "tofu", version: "1.11.5", path: "/bin/tofu" }];
const operator = operatorSchema.parse({
  credentials: [
    { type: "gcp", repos: ["acme/infra"], roots: ["gcp"], plan_as: "planner@a.iam", apply_as: "applier@a.iam" },
  ],
});

/** One line for each diagnosis. A file that is set to null is left out. */
async function examine(edits, env = {}, github?) {
  const tree = memoryTree(
    Object.fromEntries(Object.entries({ ...sound, ...edits }).filter(([, text]) => text !== null)),
  );
  const doctors = await Promise.all(clouds.map((cloud) => cloud.doctor(env)));
  const found = await examineRepository({ tree, name: "acme/infra" }, { doctors, engines, operator, github });
  return found.map(({ state, topic, text, items, fix }) =>
    [state, topic, text.plain, ...items.map(({ plain }) => plain), fix?.plain].join(" "),
  );
}

function resource(type, body = "") {
  return `resource "${type}" "it" {\n${body}\n}\n`;
}

function inRoot(text) {
  return { "gcp/more.tf": text };
}

function config(yaml) {
  return { ".github/leadline.yml": yaml };
}

function dependabot(ecosystem) {
  return { ".github/dependabot.yml": `version: 2\nupdates:\n  - package-ecosystem: ${ecosystem}\n` };
}

async function troubles(edits, env?) {
  return (await examine(edits, env)).filter((line) => /^(failed|warning)/.test(line));
}

test.each([
  { name: "a plain repository", edits: {} },
  {
    name: "roots that were moved out of atlantis.yaml",
    edits: { "atlantis.yaml": "version: 3\nprojects: [{dir: gcp}]", ...config("roots: [{dir: gcp}]") },
  },
  { name: "a team in CODEOWNERS", edits: { OWNERS: null, CODEOWNERS: "* @acme/infra" } },
  { name: "a trusted Renovate", edits: { "renovate.json": "{}", ...config("trusted: {apps: [our-bumper]}") } },
  {
    name: "a trusted Dependabot",
    edits: { ...dependabot("terraform"), ...config('trusted: {apps: ["Dependabot[bot]"]}') },
  },
  {
    name: "Renovate for Go alone",
    edits: { ".github/renovate.json5": "// Ours\n{enabledManagers: ['gomod',], // no more\n}" },
  },
  { name: "Renovate switched off", edits: { ".renovaterc": '{"enabled": false}' } },
  { name: "Renovate's file in a sample", edits: { "docs/renovate.json": "{}" } },
  { name: "Renovate without autoplan", edits: { "renovate.json": "{}", ...config("autoplan: false") } },
  { name: "Dependabot for Go alone", edits: dependabot("gomod") },
  { name: "an IAM member", edits: inRoot(resource("google_project_iam_member")) },
  { name: "another bucket's policy", edits: inRoot(resource("google_storage_bucket_iam_policy", 'bucket = "logs"')) },
  { name: "a policy in a comment", edits: inRoot('# resource "google_project_iam_policy" "it" {}') },
  { name: "a policy that no root uses", edits: { "old/main.tf": resource("google_project_iam_policy") } },
  {
    name: "a policy that lists both identities",
    edits: inRoot(
      resource(
        "google_project_iam_binding",
        'members = ["serviceAccount:planner@a.iam", "serviceAccount:applier@a.iam"]',
      ),
    ),
  },
])("finds nothing wrong with $name", async ({ edits }) => {
  expect(await troubles(edits)).toEqual([]);
});

test.each([
  {
    name: "a wrong key",
    edits: { ".github/leadline.yml": "autoplna: true" },
    want: /^failed config .*Did you mean `autoplan`/,
  },
  { name: "a missing root", edits: { ".github/leadline.yml": "roots: [{dir: gpc}]" }, want: /^failed roots .*`gpc`/ },
  {
    name: "no Rego",
    edits: { ".github/leadline.yml": "policies: [rules]" },
    want: /^failed config There is no Rego in `rules`/,
  },
  {
    name: "an excluded Terragrunt unit and no root",
    edits: { "gcp/main.tf": "", "live/db/terragrunt.hcl": "skip = true" },
    want: /^warning roots Not planned: `live\/db`, since its Terragrunt config excludes it/,
  },
  {
    name: "a directory that atlantis.yaml leaves out",
    edits: { "atlantis.yaml": "version: 3\nprojects: [{dir: gcp}]", "dns/main.tf": backend },
    want: /^warning roots Not planned: `dns`.*List it under `projects` or `autodiscover.ignore_paths`.*`\/waive dns REASON`/,
  },
  {
    name: "a config that hides atlantis.yaml",
    edits: { "atlantis.yaml": "version: 3\nprojects: [{dir: gcp}]", ...config("pools: {drain: true}") },
    want: /^warning atlantis The projects in `atlantis.yaml`.*`.github\/leadline.yml`.*`atlantis_commands: true`/,
  },
  { name: "no root", edits: { "gcp/main.tf": "" }, want: /^warning roots There is no root/ },
  { name: "broken HCL", edits: inRoot("resource {{"), want: /^warning roots .*`gcp\/more.tf` does not parse/ },
  {
    name: "local state",
    edits: { ".github/leadline.yml": "roots: [{dir: lab}]", "lab/main.tf": "" },
    want: /^warning roots .*never applied: `lab`/,
  },
  {
    name: "Renovate, whose config cannot be read",
    edits: { "renovate.json5": "{ enabledManagers: [", ...config("trusted: {apps: [dependabot]}") },
    want: /^warning bots PRs by Renovate \(`renovate.json5`\) are not planned .*`trusted: { apps: \[dependabot, renovate\] }`/,
  },
  {
    name: "Dependabot",
    edits: dependabot("opentofu"),
    want: /^warning bots PRs by Dependabot .*`trusted: { apps: \[dependabot\] }` in `.github\/leadline.yml`\. /,
  },
  {
    name: "both bots beside Atlantis's file",
    edits: { ...dependabot("terraform"), "renovate.json": "{}", "atlantis.yaml": "version: 3\nprojects: [{dir: gcp}]" },
    want: /^warning bots .*\[renovate, dependabot\].*with `atlantis_commands: true` to keep/,
  },
  { name: "no owners", edits: { OWNERS: null }, want: /^failed owners Nobody can approve/ },
  {
    name: "a broken OWNERS beside no root",
    edits: { "docs/OWNERS": "approvers: [" },
    want: /^failed owners .*docs\/OWNERS/,
  },
  {
    name: "too few approvers",
    edits: { ".github/leadline.yml": "approval: {count: 2}" },
    want: /^failed owners .*Too few/,
  },
  {
    name: "no engine",
    edits: { "gcp/.opentofu-version": "1.6.2" },
    want: /^failed engines .*1\.6\.2.*under `engines`/,
  },
  { name: "no binding", edits: { "dns/main.tf": backend }, want: /^failed credentials .*the state of `dns`/ },
  {
    name: "a policy in a module",
    edits: { ...inRoot(calling("../iam")), "iam/main.tf": resource("google_project_iam_policy", 'project = "ci"') },
    want: /^warning iam .*`google_project_iam_policy.it` in `iam\/main.tf` sets every role on `ci` .*planner@a.iam.*applier@a.iam/,
  },
  {
    name: "a binding that lists one identity",
    edits: inRoot(
      resource("google_folder_iam_binding", 'role = "roles/viewer"\nmembers = ["serviceAccount:planner@a.iam"]'),
    ),
    want: /^warning iam .*sets `roles\/viewer` .*list `serviceAccount:applier@a.iam`\./,
  },
  {
    name: "the state bucket's policy, in JSON",
    edits: {
      "gcp/x.tf.json": JSON.stringify({
        resource: [{ google_storage_bucket_iam_policy: { it: { bucket: "state" } } }],
      }),
    },
    want: /^warning iam .*sets every role on `state`/,
  },
])("reports $name, once", async ({ edits, want }) => {
  expect(await troubles(edits)).toEqual([expect.stringMatching(want)]);
});

test.each([
  { name: "on", hasIssues: true, want: [/^ok drift/] },
  { name: "off", hasIssues: false, want: [/^failed drift .*`acme\/infra` has them switched off\. Switch on Issues/] },
  { name: "off, with no drift checks", hasIssues: false, yaml: "", want: [] },
])("issues that are $name", async ({ hasIssues, yaml = 'drift: {schedule: "0 6 * * *"}', want }) => {
  const site = openSite(async () => undefined);
  site.addRepo("acme/infra", { admin: "alice" }).hasIssues = hasIssues;
  const found = (await examine(config(yaml), {}, fakeForge(site))).filter((line) => /^\w+ drift/.test(line));
  expect(found).toEqual(want.map((pattern) => expect.stringMatching(pattern)));
});

test("a broken config hides nothing else", async () => {
  const found = await troubles({ ".github/leadline.yml": "[", OWNERS: null });
  expect(found).toEqual([expect.stringMatching(/^failed config/), expect.stringMatching(/^failed owners/)]);
});

test("lists what carries over from Atlantis, what does not, and what is refused", async () => {
  const file = `version: 3
automerge: true
projects: [{dir: gcp, name: ci}, {dir: gcp, name: odd, workspace: odd, workflow: server-side}]`;
  expect((await examine({ "atlantis.yaml": file })).filter((line) => /^\w+ (atlantis|roots)/.test(line))).toEqual([
    expect.stringMatching(/^ok atlantis .*Names: 1 project/),
    expect.stringMatching(/^warning atlantis .*`automerge` has no effect/),
    expect.stringMatching(/^failed atlantis .*`server-side`/),
    expect.stringMatching(/^ok roots 2 roots/),
    expect.stringMatching(/^ok atlantis In `.github\/leadline.yml`, this would do the same/),
  ]);
});

test.each([
  { name: "by name", hcl: resource("google_container_cluster", 'name = "prow"'), state: "warning" },
  {
    name: "by its pool",
    hcl: resource("google_container_node_pool", 'cluster = "projects/p/locations/l/clusters/prow"'),
    state: "warning",
  },
  {
    name: "by a variable",
    hcl: resource("google_container_cluster", "name = var.name"),
    vars: 'name = "prow"',
    state: "warning",
  },
  { name: "not another", hcl: resource("google_container_cluster", 'name = "ci"'), vars: 'team = "prow"', state: "ok" },
  {
    name: "not a longer name",
    hcl: resource("google_container_cluster", "name = var.name"),
    vars: 'name = "prow-2"',
    state: "ok",
  },
])("knows the cluster that it runs in: $name", async ({ hcl, vars = "", state }) => {
  const metadata = createServer(({ url, headers }, response) => {
    const isAsked = url.endsWith("/instance/attributes/cluster-name") && headers["metadata-flavor"] === "Google";
    response.writeHead(isAsked ? 200 : 403, { "metadata-flavor": "Google", connection: "close" }).end("prow");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void metadata.close());
  await once(metadata, "listening");

  const env = { GCE_METADATA_HOST: `127.0.0.1:${metadata.address().port}` };
  const found = await examine({ ...inRoot(hcl), "gcp/terraform.tfvars": vars }, env);
  expect(found.at(-1)).toMatch(new RegExp(`^${state} cluster .*\`prow\``));
});
