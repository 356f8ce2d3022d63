import fc from "fast-check";
import { expect, test } from "vitest";
import { pendingAfter } from "../../../../src/core/stage/judge-stage.ts";
import { fixtureJson, planOf, resourceChange as change } from "../../../support/plan-builder.ts";
import { judgeStage, pickPools, planStage } from "../../../support/clouds.ts";

const fixture = (name) => planOf(fixtureJson(name).resource_changes, fixtureJson(name));
const plain = (texts) => texts.map((text) => text.plain);

const email = (name) => `${name}@p.iam.gserviceaccount.com`;
const sides = (action, values, edit = {}) => [
  action === "create" ? null : values,
  action === "delete" ? null : { ...values, ...edit },
];
const poolValues = (name, more) => ({
  name,
  project: "p",
  location: "l",
  cluster: "c",
  node_config: [{ service_account: email(name) }],
  ...more,
});
const pool = (name, action, more = {}, key = name) =>
  change(`google_container_node_pool.p["${key}"]`, action, ...sides(action, poolValues(name, more)));
const runsAs = (name) => ({ node_config: [{ service_account: email(name) }] });
const account = (name, action) =>
  change(`google_service_account.a["${name}"]`, action, ...sides(action, { email: email(name) }));
const grant = (name, action) => {
  const values = { project: "p", role: "roles/r", member: `serviceAccount:${email(name)}` };
  return change(`google_project_iam_member.m["${name}"]`, action, ...sides(action, values));
};
const policyValues = (names, rest) => {
  const bindings = [{ role: "roles/r", members: names.map((name) => `serviceAccount:${email(name)}`) }];
  return { project: "p", policy_data: JSON.stringify({ ...rest, bindings }) };
};
const policy = (before, after, rest) =>
  change("google_project_iam_policy.this", "update", policyValues(before), policyValues(after, rest));
const other = (name, more) => change(`terraform_data.${name}`, "update", { input: 1 }, { input: 2 }, more);
const cluster = (before, after) => {
  const values = (node_pool) => ({
    id: "projects/p/locations/l/clusters/c",
    name: "c",
    project: "p",
    location: "l",
    node_pool,
  });
  return change("google_container_cluster.c", "update", values(before), values(after));
};
const reads = (references) => ({
  configuration: {
    root_module: {
      resources: Object.entries(references).map(([address, to]) => ({
        address,
        expressions: { x: { references: to } },
      })),
    },
  },
});
const addresses = (changes) => changes.map(({ address }) => address);

test("the dedicated-pool story is one stage: the pool, its account, the policy and the moves", () => {
  expect(planStage(fixture("dedicated-pool"), ["credentialed-001"], "gcp")).toEqual({ kind: "whole" });
  expect(planStage(fixture("dedicated-pool"), [], "gcp")).toEqual({ kind: "whole" });
});

test("beside an unrelated change, the story's stage targets both ends of each move", () => {
  const json = fixtureJson("dedicated-pool");
  const full = planOf([], { ...json, resource_changes: [...json.resource_changes, other("x")] });
  const stage = planStage(full, ["credentialed-001"], "gcp");
  expect(stage).toMatchObject({ pending: ["terraform_data.x"], overrides: {} });
  expect(stage.targets.toSorted()).toEqual([
    'module.cluster_trusted.google_container_node_pool.pool["workers-001"]',
    "module.cluster_trusted.google_container_node_pool.workers",
    'module.cluster_untrusted.google_container_node_pool.pool["credentialed-001"]',
    'module.cluster_untrusted.google_container_node_pool.pool["workers-001"]',
    "module.cluster_untrusted.google_container_node_pool.workers",
    "module.cluster_untrusted.google_service_account.credentialed[0]",
    "module.iam_untrusted.google_project_iam_policy.this",
  ]);
  expect(judgeStage(stage, full, fixture("dedicated-pool"))).toEqual([]);
  expect(plain(judgeStage(stage, full, fixture("dedicated-pool-targeted")))).toEqual([
    "The narrower plan leaves out `module.iam_untrusted.google_project_iam_policy.this`.",
  ]);
});

const twins = [pool("a", "create"), pool("a", "create", { cluster: "d" }, "twin")];

test.each([
  { name: "a cluster and a pool", changes: twins, typed: "d/a", want: "twin" },
  {
    name: "a cluster's path",
    changes: [pool("a", "create", { cluster: "projects/p/locations/l/clusters/e" })],
    typed: "e/a",
    want: "a",
  },
  { name: "a prefix", changes: [pool(undefined, "create", { name_prefix: "ci-" }, "k")], typed: "ci-", want: "k" },
  {
    name: "a prefix of a named pool",
    changes: [pool("ci-2026", "delete", { name_prefix: "ci-" }, "k")],
    typed: "ci",
    want: "k",
  },
])("names: $name", ({ changes, typed, want }) => {
  expect(pickPools(planOf(changes), [typed]).map((found) => found.change.index)).toEqual([want]);
});

test.each([
  { changes: [other("x")], typed: [], want: "This plan changes no node pool. Comment `/apply` to apply it." },
  { changes: [pool("green", "create")], typed: ["gren"], want: "no pool named `gren`. Did you mean `green`?" },
  { changes: [pool("green", "create"), pool("workers", "no-op")], typed: ["workers"], want: "It changes `green`." },
  {
    changes: twins,
    typed: ["a"],
    want: "More than one cluster has a pool named `a`. Say which, as in `c/a` or `d/a`.",
  },
  {
    changes: [pool("a", "create"), pool("a", "create", { project: "q" }, "twin")],
    typed: ["c/a"],
    want: "`p/c/a` or `q/c/a`",
  },
  {
    changes: [pool("a", "create"), other("x", { previous_address: "terraform_data.y" })],
    typed: ["a"],
    want: "The change to `terraform_data.x` cannot be separated",
  },
  {
    changes: [cluster([], [{ name: "a" }, { name: "b" }])],
    typed: ["a"],
    want: "The change to `b` cannot be separated",
  },
])("refused: $want", ({ changes, typed, want }) => {
  expect(() => planStage(planOf(changes), typed, ".")).toThrow(want);
});

test.each([
  {
    name: "a new pool brings its account and roles",
    own: [pool("a", "create"), account("a", "create"), grant("a", "create")],
    rest: [pool("b", "delete"), account("b", "delete"), grant("b", "delete")],
  },
  {
    name: "an old pool takes its account and roles along",
    own: [pool("a", "delete"), account("a", "delete"), grant("a", "delete")],
    rest: [pool("b", "create"), account("b", "create"), grant("b", "create")],
  },
  {
    name: "an account that another pool uses stays",
    own: [pool("a", "delete")],
    rest: [pool("b", "delete", runsAs("a")), account("a", "delete"), grant("a", "delete")],
  },
  { name: "an inline pool brings its cluster", own: [cluster([], [{ name: "a" }])], rest: [other("x")] },
  {
    name: "dependencies come along, and dependents do not",
    own: [pool("a", "create"), other("near"), other("far")],
    rest: [other("user")],
    config: reads({
      "google_container_node_pool.p": ["terraform_data.near.output", "terraform_data.near"],
      "terraform_data.near": ["terraform_data.far"],
      "terraform_data.user": ["google_container_node_pool.p"],
    }),
  },
  {
    name: "a pool that it depends on brings its own account and roles",
    own: [
      pool("a", "create"),
      change("google_container_node_pool.first", "create", null, poolValues("b")),
      account("b", "create"),
      grant("b", "create"),
    ],
    rest: [other("x")],
    config: reads({ "google_container_node_pool.p": ["google_container_node_pool.first"] }),
  },
  {
    name: "an edit to something that the policy reads waits",
    own: [pool("a", "create"), policy([], ["a"])],
    rest: [other("x")],
    config: reads({ "google_project_iam_policy.this": ["terraform_data.x"] }),
  },
  {
    name: "an account with an unknown address brings its roles",
    own: [
      pool("a", "create", { node_config: [{}] }),
      change('google_service_account.a["a"]', "create", null, {}),
      change(
        'google_project_iam_member.m["a"]',
        "create",
        null,
        { role: "r" },
        { change: { after_unknown: { member: true } } },
      ),
    ],
    rest: [change('google_service_account.a["b"]', "create", null, {})],
    config: reads({
      "google_container_node_pool.p": ["google_service_account.a"],
      "google_project_iam_member.m": ["google_service_account.a"],
    }),
  },
])("stage: $name", ({ own, rest, config }) => {
  const full = planOf([...own, ...rest], config);
  const stage = planStage(full, ["a"], ".");
  expect(stage).toMatchObject({ included: addresses(own), pending: addresses(rest) });
  expect(judgeStage(stage, full, planOf(own, config))).toEqual([]);
});

const blueGreen = [
  pool("green", "create"),
  pool("blue", "delete"),
  account("green", "create"),
  account("blue", "delete"),
  policy(["owner", "blue"], ["owner", "green"]),
  other("x"),
];
const greenUp = [pool("green", "create"), account("green", "create")];
const between = policy(["owner", "blue"], ["owner", "blue", "green"]);
const unapprovedAccess = "`google_project_iam_policy.this` would change access in a way that was not approved.";

test.each([
  { name: "a policy in between", narrow: [...greenUp, between], want: [] },
  {
    name: "an unapproved member",
    narrow: [...greenUp, policy(["owner", "blue"], ["owner", "blue", "green", "eve"])],
    want: [unapprovedAccess],
  },
  {
    name: "a member who was to stay",
    narrow: [...greenUp, policy(["owner", "blue"], ["blue", "green"])],
    want: [unapprovedAccess],
  },
  {
    name: "a member added by hand since",
    narrow: [...greenUp, policy(["owner", "blue", "new"], ["owner", "blue", "green"])],
    want: [unapprovedAccess],
  },
  {
    name: "other audit settings",
    narrow: [...greenUp, policy(["owner", "blue"], ["owner", "blue", "green"], { auditConfigs: [{ service: "s" }] })],
    want: [unapprovedAccess],
  },
  {
    name: "the approved policy, too early",
    narrow: [...greenUp, blueGreen[4]],
    want: ["`google_project_iam_policy.this` would take `roles/r` from the account that `blue` still runs as."],
  },
  {
    name: "another value",
    narrow: [pool("green", "create", { location: "m" }), greenUp[1], between],
    want: ['`google_container_node_pool.p["green"]` differs from what was approved in `location`.'],
  },
  {
    name: "an approved but unrelated change",
    narrow: [...greenUp, between, other("x")],
    want: ["`terraform_data.x` does not belong to these pools, but would be updated along with them."],
  },
  {
    name: "a change that the full plan lacks",
    narrow: [...greenUp, between, other("y")],
    want: ["`terraform_data.y` would be updated, but that was not approved."],
  },
])("judge: $name", ({ narrow, want }) => {
  const full = planOf(blueGreen);
  expect(plain(judgeStage(planStage(full, ["green"], "."), full, planOf(narrow)))).toEqual(want);
});

test("a stage may not replace the cluster of a pool that it leaves running", () => {
  const replaced = cluster([], []);
  replaced.change.actions = ["delete", "create"];
  const own = [pool("a", "create"), replaced];
  const config = reads({ "google_container_node_pool.p": ["google_container_cluster.c"] });
  const full = planOf([...own, pool("b", "no-op"), other("x")], config);
  expect(plain(judgeStage(planStage(full, ["a"], "."), full, planOf(own)))).toEqual([
    "This stage would take away `google_container_cluster.c`, which `b` still uses.",
  ]);
});

test("what a new pool needs through a local comes along, unless it destroys something", () => {
  const gone = change("terraform_data.gone", "delete", {}, null);
  const full = planOf([pool("a", "create"), other("x"), gone], reads({ "google_container_node_pool.p": ["local.x"] }));
  const stage = planStage(full, ["a"], ".");
  const narrow = planOf([pool("a", "create"), other("x")]);
  expect(judgeStage(stage, full, narrow)).toEqual([]);
  expect(pendingAfter(stage, narrow)).toEqual(["terraform_data.gone"]);
  expect(judgeStage(stage, full, planOf([pool("a", "create"), gone]))).toHaveLength(1);
});

test("whatever a policy gains and loses, the one in between adds the new account and nothing else", () => {
  const names = fc.uniqueArray(fc.stringMatching(/^x[a-c"$%{}\\]{0,4}$/), { maxLength: 4 });
  fc.assert(
    fc.property(names, names, (olds, news) => {
      const before = ["blue", ...olds];
      const full = planOf([...blueGreen.slice(0, 4), policy(before, ["green", ...news])]);
      const stage = planStage(full, ["green"], ".");
      const { policy_data } = JSON.parse(stage.overrides["leadline-stage_override.tf.json"]).resource
        .google_project_iam_policy.this;
      const [written] = Object.values(JSON.parse(atob(/base64decode\("(.*?)"\)/.exec(policy_data)[1])));
      expect(JSON.parse(written)).toEqual(JSON.parse(policyValues([...before, "green"]).policy_data));
      expect(judgeStage(stage, full, planOf([...greenUp, policy(before, [...before, "green"])]))).toEqual([]);
    }),
  );
});
