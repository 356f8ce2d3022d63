import { expect, test } from "vitest";
import { parsePlan } from "../../src/core/plan/parse.ts";
import { fakeCloud } from "../support/fakes/cloud.ts";
import { fakeRunner } from "../support/fakes/runner.ts";
import { folderWith } from "../support/git-origin.ts";
import { dataRoot, running } from "../support/hcl.ts";
import { describeRoot, eventually, explain, openBench } from "../support/runner.ts";

async function real(onTestFinished) {
  const bench = await openBench();
  onTestFinished(() => bench.close());
  const refuse = (call, answer) => (call.query.get("name").endsWith(".tfstate") ? { status: 403 } : answer());
  return { runner: bench.runner, refuseUpload: () => bench.google.intercept("POST storage", refuse) };
}

function fake() {
  const cloud = fakeCloud();
  return { runner: fakeRunner(cloud), refuseUpload: () => cloud.breakNextUpload("refused") };
}

const id = expect.stringMatching(/^[\da-f-]{36}$/);
const held = (input) => ({ id, input, output: input, triggers_replace: null });
const changeOf = (name, action, { before = null, after = null, afterUnknown = {}, ...rest }) => ({
  address: `terraform_data.${name}`,
  mode: "managed",
  type: "terraform_data",
  name,
  provider: "terraform.io/builtin/terraform",
  action,
  replacePaths: [],
  before,
  after,
  afterUnknown,
  beforeSensitive: before ? {} : false,
  afterSensitive: after ? {} : false,
  ...rest,
});
const creation = (name, input) =>
  changeOf(name, "create", { after: { input, triggers_replace: null }, afterUnknown: { id: true, output: true } });
const bare = { after: { input: null, output: null, triggers_replace: null }, afterUnknown: { id: true } };

const reader = `
  variable "word" {}
  data "terraform_remote_state" "net" {
    backend  = "gcs"
    config   = { bucket = "state", prefix = "net" }
    defaults = { absent = "none" }
  }
  resource "terraform_data" "read" {
    input = "\${data.terraform_remote_state.net.outputs.range} \${data.terraform_remote_state.net.outputs.absent}"
    provisioner "local-exec" { command = "echo \${var.word}" }
  }`;

test.for([
  { name: "the fake", open: fake },
  { name: "tofu in the sandbox", open: real },
])("$name keeps the contract of a runner", async ({ open }, { onTestFinished }) => {
  const { runner, refuseUpload } = await open(onTestFinished);
  const targetOf = (files, root = { dir: "net" }) => ({
    ...describeRoot(folderWith(files), root),
    engine: runner.engines[0],
  });
  async function plan(target) {
    const outcome = await runner.plan({ target });
    expect(explain(outcome)).toBe("planned");
    return { ...outcome, ...parsePlan(outcome.json), target };
  }
  async function apply(attemptId, { target, saved }) {
    await runner.startApply(attemptId, { target, saved });
    const outcome = await runner.watchApply(attemptId);
    const steps = outcome.resources.map(({ address, action, state }) => `${address} ${action} ${state}`);
    return { ...outcome, steps: steps.sort() };
  }

  const range = 'output "range" { value = "10.0.0.0/8" }\n';
  const first = await plan(targetOf(dataRoot("net", { a: "one", b: 2, c: "same" }, { extra: range })));
  const place = { location: "gs://state/net/default.tfstate", settings: {} };
  expect(first).toMatchObject({ stateLocation: place.location, statePlace: place, lockFile: "", warnings: [] });
  expect(first.changes).toEqual([creation("a", "one"), creation("b", 2), creation("c", "same")]);
  const part = await runner.plan({ target: first.target, targets: ["terraform_data.b"], overrides: {} });
  expect(parsePlan(part.json).changes).toEqual([creation("b", 2)]);
  expect(first.outputs).toMatchObject([{ name: "range", action: "create", before: null, after: "10.0.0.0/8" }]);
  expect(await runner.locateState(first.target)).toEqual({ state: "located", place });

  const steps = ["a", "b", "c"].map((name) => `terraform_data.${name} create done`);
  expect(await apply("first", first)).toMatchObject({ state: "applied", steps });
  expect(await apply("first", first)).toMatchObject({ state: "applied", steps });
  expect(await apply("again", first)).toMatchObject({ state: "stale", steps: [] });

  expect(await runner.keptStates()).toEqual([]);
  await eventually(() => expect(runner.runningApplies()).toEqual([]));

  const asked = await runner.plan({ target: first.target, replace: ["terraform_data.b", "terraform_data.absent"] });
  expect(parsePlan(asked.json).changes).toMatchObject([
    { name: "a", action: "no-op" },
    { name: "b", action: "replace", replacement: "destroy-first", reason: "replace_by_request" },
    { name: "c", action: "no-op" },
  ]);

  const extra = range + running("fails", "exit 1") + running("later", "true", { after: ["fails"] });
  const second = await plan(targetOf(dataRoot("net", { a: "two", c: "same" }, { extra })));
  expect(second.stateStamp).toEqual({ lineage: first.stateStamp.lineage, serial: first.stateStamp.serial + 1 });
  const update = { before: held("one"), after: { id, input: "two", triggers_replace: null } };
  expect(second.changes).toEqual([
    changeOf("a", "update", { ...update, afterUnknown: { output: true } }),
    changeOf("b", "delete", { before: held(2), reason: "delete_because_no_resource_config" }),
    changeOf("c", "no-op", { before: held("same"), after: held("same") }),
    changeOf("fails", "create", bare),
    changeOf("later", "create", bare),
  ]);
  expect(second.outputs).toMatchObject([{ name: "range", action: "no-op" }]);
  expect(second.prior.map(({ values }) => values)).toEqual([held("one"), held(2), held("same")]);
  expect(await apply("second", second)).toMatchObject({
    state: "failed",
    steps: ["terraform_data.a update done", "terraform_data.b delete done", "terraform_data.fails create failed"],
    failure: { kind: "command", command: "tofu apply", diagnostics: [{ summary: "local-exec provisioner error" }] },
  });
  expect((await plan(second.target)).changes).toMatchObject([
    { name: "a", action: "no-op", after: held("two") },
    { name: "c", action: "no-op" },
    { name: "fails", action: "replace", replacement: "destroy-first", reason: "replace_because_tainted" },
    { name: "later", action: "create" },
  ]);

  const files = { ...dataRoot("app", {}, { extra: reader }), "app/live.tfvars": 'word = "hello"' };
  const app = await plan(targetOf(files, { dir: "app", workspace: "live", varFiles: ["live.tfvars"] }));
  expect(app).toMatchObject({ stateLocation: "gs://state/app/live.tfstate", variables: { word: { value: "hello" } } });
  expect(app.changes).toEqual([creation("read", "10.0.0.0/8 none")]);
  expect(app.configuration.root_module.resources[0].provisioners).toEqual([
    { type: "local-exec", expressions: { command: { references: ["var.word"] } } },
  ]);

  refuseUpload();
  const { state, erroredStatePath: path } = await apply("unsaved", app);
  await runner.sweep([]);
  expect([state, await runner.keptStates()]).toEqual(["unsaved", [{ attemptId: "unsaved", path }]]);
  await runner.discard("unsaved");
  expect(await runner.keptStates()).toEqual([]);

  const broken = targetOf(dataRoot("net", {}, { extra: "locals { x = var.missing }" }));
  expect(await runner.plan({ target: broken })).toMatchObject({
    state: "failed",
    stateLocation: place.location,
    failure: { command: "tofu plan", diagnostics: [{ summary: "Reference to undeclared input variable" }] },
  });
});
