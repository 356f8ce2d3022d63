import { expect, test } from "vitest";
import { readRepoConfig } from "../../../src/adapters/repo-files/config.ts";
import { affectedRoots } from "../../../src/core/roots/affected.ts";
import { applyOrder } from "../../../src/core/roots/order.ts";
import { backend, calling, discover, memoryTree } from "../../support/memory-tree.ts";

const tree = { "a/x.tf": backend + calling("../m"), "b/x.tf": backend, "env/c/x.tf": "", "env/d/x.tf": backend };
const from = (yaml, files = {}, options = {}) =>
  discover({ ...tree, ...files, "atlantis.yaml": `version: 3\n${yaml}` }, options);
const withWorkflow = (workflow, files) =>
  from(`projects:\n- {dir: a, name: app, workspace: prod, workflow: w}\n- dir: b\nworkflows:\n  w: ${workflow}`, files);
const planning = (args) => `{plan: {steps: [init, {plan: {extra_args: ${args}}}]}}`;

test.each([
  { name: "only its projects", yaml: "projects: [{dir: ./a/}, {dir: env/c, name: 2024}]", want: ["a", "2024"] },
  { name: "backends when it lists none", yaml: "projects:", want: ["a", "b", "env/d"] },
  { name: "nothing when told so", yaml: "autodiscover: {mode: disabled}", want: [] },
  {
    name: "both when told so",
    yaml: "autodiscover: {mode: enabled, ignore_paths: [env/**]}\nprojects: [{dir: a, name: app}]",
    want: ["app", "b"],
  },
  { name: "a glob of directories", yaml: "projects: [{dir: env/*}]", want: ["env/c", "env/d"] },
  {
    name: "anchors",
    yaml: "projects:\n- &t {dir: a, workspace: dev}\n- {<<: *t, workspace: prod}",
    want: ["a:dev", "a:prod"],
  },
  {
    name: "the projects of the base branch",
    yaml: "projects:\n- {dir: a, name: app, branch: /^main$/, depends_on: [b]}\n- {dir: b, name: b, branch: /dev/}\n- {dir: b, name: app, branch: /dev/}",
    want: ["app"],
  },
])("takes $name", async ({ yaml, want }) => {
  const { roots, problems } = await from(yaml, {}, { baseBranch: "main" });
  expect([roots.map(({ name }) => name), problems]).toEqual([want, []]);
});

test("orders by group and by depends_on", async () => {
  const { roots } = await from(`projects:
- {dir: a, execution_order_group: 10}
- {dir: b, depends_on: [c]}
- {dir: env/c, name: c}
- {dir: env/d, execution_order_group: -1}`);
  expect(applyOrder(roots).map(({ name }) => name)).toEqual(["env/d", "c", "b", "a"]);
});

test("when_modified adds to what the HCL reads, and its exclusions hold", async () => {
  const discovery = await from(`projects:
- dir: a
  autoplan: {enabled: no, when_modified: ["*.tf", "../conf/**/*.yaml", ../scripts, "!skip.tf"]}`);
  const plans = ["a/x.tf", "conf/x.yaml", "scripts/deep/x.sh", "m/x.tf", "a/env/default.tfvars"];
  const changedPaths = [...plans, "a/skip.tf", "a/sub/x.tf", "conf/x.txt"];
  expect(affectedRoots({ before: discovery, after: discovery, changedPaths })).toMatchObject({
    affected: [{ paths: plans, autoplan: false }],
    unreached: ["a/skip.tf", "a/sub/x.tf"],
  });
});

test.each([
  { name: "no stages", workflow: "" },
  {
    name: "each spelling of -var-file",
    workflow: planning('[-var-file=a, --var-file, b, "-var-file c"]'),
    varFiles: ["a", "b", "c"],
  },
  {
    name: "the project's variables",
    workflow: planning('["-var-file=${WORKSPACE}/$PROJECT_NAME"]'),
    varFiles: ["prod/app"],
  },
  {
    name: "line breaks and brackets",
    workflow: planning('["-var-file [a\\n-var-file=b]\\n"]'),
    varFiles: ["[a", "b]"],
  },
  { name: "harmless arguments", workflow: planning("[-lock=false, -parallelism, 30, -no-color]") },
  {
    name: "the workspace's var file, last",
    workflow: planning("[-var-file=a]"),
    files: { "a/env/prod.tfvars": "" },
    varFiles: ["a", "env/prod.tfvars"],
  },
  {
    name: "backend config",
    workflow: `{plan: {steps: [{init: {extra_args: [-reconfigure, -backend-config=b.hcl, '-backend-config="key=a b"']}}, plan, show]}}`,
    backendConfig: ["b.hcl", "key=a b"],
  },
])("carries over a workflow with $name", async ({ workflow, files, varFiles = [], backendConfig = [] }) => {
  const { roots, facts } = await withWorkflow(workflow, files);
  expect(roots[0]).toMatchObject({ name: "app", workspace: "prod", varFiles, backendConfig });
  expect(facts.get("app").refusal).toBeUndefined();
});

test.each([
  { workflow: "{plan: {steps: [init, {run: make}, plan]}}", want: "its `run` step" },
  { workflow: "{apply: {steps: [apply, {run: {command: notify}}]}}", want: "its `run` step" },
  { workflow: "{plan: {steps: [{multienv: ./vars.sh}, init, plan]}}", want: "its `multienv` step" },
  { workflow: "{apply: {steps: []}}", want: "its `apply` stage, which does not have exactly one `apply` step" },
  { workflow: planning("[-target, x.y]"), want: "the argument `-target` to `plan`." },
  { workflow: planning("[-refresh=false]"), want: "the argument `-refresh=false` to `plan`" },
  { workflow: planning("[-var-file=$HOME/x]"), want: "a shell to work out `$HOME/x`" },
  { workflow: planning("[-var-file=$(ls)]"), want: "a shell to work out" },
  { workflow: planning("[-var-file=/etc/x]"), want: "the file `/etc/x` from outside the repository" },
])("refuses by name a project that needs $want", async ({ workflow, want }) => {
  const { facts } = await withWorkflow(workflow);
  expect(facts.get("app").refusal.plain).toContain(
    `\`app\` (\`atlantis.yaml\` line 3) is refused: its workflow \`w\` needs ${want}`,
  );
  expect(facts.get("b").refusal).toBeUndefined();
});

test("a Terragrunt project with a workflow from the server is refused when it changes", async () => {
  const discovery = await from("projects: [{dir: tg, workflow: constructor}]", { "tg/terragrunt.hcl": "" });
  const { affected } = affectedRoots({ before: discovery, after: discovery, changedPaths: ["tg/terragrunt.hcl"] });
  expect(affected[0].refusal.plain).toContain("needs a definition that only the Atlantis server has");
});

test.each([
  {
    yaml: "projects:\n- dir: a\n  workspce: x",
    want: "`atlantis.yaml` line 4: `projects[0].workspce` is not a known key. Did you mean `workspace`?",
  },
  { yaml: "projects: [{name: a}]", want: "`projects[0].dir` is missing." },
  { yaml: "projects: [{dir: ../a}]", want: "must be a path inside the repository" },
  { yaml: "projects: [{dir: a, branch: main}]", want: "must be a regular expression between slashes" },
  {
    yaml: "projects: [{dir: a, autoplan: {enabled: maybe}}]",
    want: "`projects[0].autoplan.enabled` cannot be `maybe`",
  },
  { yaml: "projects: [{dir: a}, {dir: a}]", want: "repeats the `dir` `a`" },
])("says: $want", async ({ yaml, want }) => {
  await expect(from(yaml)).rejects.toThrow(want);
});

test("notes what carries over, what has no effect and what is refused", async () => {
  const yaml =
    "version: 3\nautomerge: true\nparallel_apply: false\nprojects: [{dir: a, workspace: prod}, {dir: b, workflow: theirs}]";
  const { atlantis } = await readRepoConfig(memoryTree({ "atlantis.yaml": yaml }));
  const plain = (texts) => texts.map((text) => text.plain);
  expect(plain(atlantis.carried)).toEqual(["Planned as roots: 1 project.", "Workspaces: 1 project."]);
  expect(plain(atlantis.dropped)).toEqual(["`automerge` has no effect: set it in `.github/leadline.yml`."]);
  expect(plain(atlantis.refused)).toEqual([expect.stringContaining("The project `b`")]);
});
