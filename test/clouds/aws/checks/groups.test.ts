import { describe, expect, test } from "vitest";
import {
  account,
  created,
  destroyed,
  failure,
  kept,
  region,
  role,
  startReplies,
  taint,
  updated,
  verifyAws,
} from "../../../support/aws-replies.ts";
import { expectationOf, mergeExpectations, standingExpectation } from "../../../support/clouds.ts";
import { planOf, resourceChange } from "../../../support/plan-builder.ts";
import { applyOf } from "../../../support/verification.ts";

const quota = "Could not launch On-Demand Instances. VcpuLimitExceeded - Your current vCPU limit of 8 allows no more.";
const full = "We currently do not have sufficient m6i.large capacity in the Availability Zone you requested.";
const launches = (message) => [{ code: "AsgInstanceLaunchFailures", message }];
const write = (host, path = "/", target = `${account}/${region}`) => ({
  method: "POST",
  host,
  path,
  target,
  isWrite: true,
  status: 200,
});
const eks = (path = "") => write(`eks.${region}.amazonaws.com`, `/clusters/ci/node-groups${path}`);
const stateWrite = { ...write("state.s3.amazonaws.com", "/x", `111111111111/${region}`), isState: true };

test("a new group, a destroyed one and a sibling, read as the listed role's stand-in", async () => {
  const aws = await startReplies();
  aws.addGroup("green", { desired: 3 });
  aws.addGroup("system", { min: 1, max: 1, desired: 1 });
  const apply = applyOf("applied", [], { calls: [eks(), eks("/blue"), stateWrite] });
  const { outcome, text } = await aws.verify([created("green", { desired: 3 }), destroyed("blue"), kept("system")], {
    apply,
  });
  expect(outcome).toBe("verified");
  expect(text).toMatchInlineSnapshot(`
    "Pool      Status  Nodes      Range
    \`green\`   ACTIVE  3 (2 + 1)  1–4    New
    \`blue\`    Gone                      Destroyed
    \`system\`  ACTIVE  1 (1 + 0)         Not changed

    - Size, instance types, capacity type, taints, labels and role match the plan.
    - Kubernetes has 3 Ready nodes in \`green\`, with the pool's taints and labels, and none of a retired instance.
    - No drift: a fresh plan has no changes.
    - In AWS, the apply wrote only to account \`222222222222\` (\`eu-west-1\`) and its state."
  `);
  expect(new Set(aws.calls.filter(({ action }) => /^(eks|autoscaling)/.test(action)).map(({ as }) => as))).toEqual(
    new Set(["read"]),
  );
});

test.each([
  { name: "missing", live: null, outcome: "failed", says: "Pool `green` does not exist in cluster `ci`." },
  {
    name: "nodes that never joined",
    live: {
      status: "CREATE_FAILED",
      issues: [{ code: "NodeCreationFailure", message: "Instances failed to join the kubernetes cluster" }],
    },
    outcome: "failed",
    says: /is `CREATE_FAILED`\. Its instances did not join the cluster \(`NodeCreationFailure`\): Instances failed .*\. Check the node role's .* must replace it\./,
  },
  {
    name: "a quota",
    live: { status: "DEGRADED", running: 1, issues: launches(quota) },
    outcome: "failed",
    says: /An EC2 quota is used up .* Raise it in Service Quotas[^]*has 1 of 2 instances: 1 in `eu-west-1a` and 0 in `eu-west-1b`\./,
  },
  {
    name: "an issue that leadline does not know",
    live: { status: "DEGRADED", issues: [{ code: "Odd", message: "@all" }] },
    outcome: "failed",
    says: "AWS reports (`Odd`): @all.",
  },
  {
    name: "failed launches before EKS knows",
    live: { running: 0, failures: [full, full] },
    outcome: "failed",
    says: /0 in `eu-west-1b`\. EC2 has run out of these instance types: We .* Add types or zones/,
  },
  {
    name: "an old failure",
    live: { running: 1, failures: [undefined, quota] },
    outcome: "unverified",
    says: "has 1 of 2 instances after",
  },
  { name: "slow", live: { status: "CREATING", resources: null }, outcome: "unverified", says: "is still `CREATING`" },
  {
    name: "no Auto Scaling group",
    live: { resources: { autoScalingGroups: [] } },
    outcome: "unverified",
    says: "its Auto Scaling group was not found",
  },
  { name: "other limits", live: { max: 9 }, outcome: "failed", says: "its size is `1–9` instead of `1–4`" },
  {
    name: "other types",
    live: { instanceTypes: ["t3.medium"] },
    outcome: "failed",
    says: "its instance types lack `m6i.large`",
  },
  {
    name: "Spot",
    live: { capacityType: "SPOT" },
    outcome: "failed",
    says: "its capacity type is `SPOT` instead of `ON_DEMAND`",
  },
  { name: "no taint", live: { taints: null }, outcome: "failed", says: "its taints lack `dedicated=ci:NoSchedule`" },
  {
    name: "another role",
    live: { nodeRole: role("admin") },
    outcome: "failed",
    says: `its role is \`${role("admin")}\``,
  },
  {
    name: "an autoscaler shrank it",
    live: { desired: 1 },
    outcome: "verified",
    says: "is set to 1 node, and the plan gave it 2",
  },
  {
    name: "an autoscaler grows it",
    live: { desired: 4, running: 2 },
    outcome: "verified",
    says: "it has its minimum, and is growing",
  },
  {
    name: "its growth meets a quota",
    live: { desired: 4, running: 2, failures: [quota] },
    outcome: "warnings",
    says: "the autoscaler cannot add more. An EC2 quota",
  },
  {
    name: "DEGRADED by growth alone",
    live: { status: "DEGRADED", desired: 4, running: 2, issues: launches(full) },
    outcome: "warnings",
    says: "has its minimum, but is `DEGRADED`",
  },
  {
    name: "its growth fails for another cause",
    live: { desired: 4, running: 2, failures: ["The key pair is gone"] },
    outcome: "failed",
    says: "AWS reports: The key pair is gone.",
  },
])("a new group: $name", async ({ live, outcome, says }) => {
  const aws = await startReplies();
  if (live) aws.addGroup("green", live);
  const verification = await aws.verify([created("green")]);
  expect(verification.text).toMatch(says);
  expect(verification.outcome).toBe(outcome);
});

describe("settings", () => {
  const template = (version) => ({ launch_template: [{ id: "lt-1", version }], instance_types: [], disk_size: 0 });
  const versions = { version: "1.33", release_version: "1.33.0-1" };
  test.each([
    {
      name: "an old template version",
      change: updated("green", template("1"), template("3")),
      says: "its launch template version is `2` instead of `3`",
    },
    { name: "$Latest", change: created("green", template("$Latest")) },
    {
      name: "an upgrade that brings a new release",
      change: updated("green", versions, { ...versions, version: "1.34" }),
    },
    {
      name: "an upgrade that did not happen",
      change: updated("green", versions, { ...versions, version: "1.35" }),
      says: "its Kubernetes version is `1.34`",
    },
    {
      name: "a taint unknown until apply",
      change: created("green", { taint: [{ ...taint, value: null }] }, { after_unknown: { taint: [{ value: true }] } }),
    },
    {
      name: "a sensitive label",
      change: created("green", { labels: { team: "x" } }, { after_sensitive: { labels: true } }),
      says: "a sensitive value in its labels is not the same",
    },
  ])("$name", async ({ change, says }) => {
    const aws = await startReplies();
    aws.addGroup("green", {
      launchTemplate: { id: "lt-1", version: "2" },
      version: "1.34",
      releaseVersion: "1.34.1-7",
    });
    const { outcome, text } = await aws.verify([change]);
    expect({ outcome, text }).toEqual({
      outcome: says ? "failed" : "verified",
      text: expect.stringContaining(says ?? "match the plan"),
    });
  });
});

describe("nodes", () => {
  const unready = { status: { conditions: [{ type: "Ready", status: "False" }] } };
  test.each([
    { name: "one is not Ready", act: ({ nodes }) => Object.assign(nodes[0], unready), says: "1 node not Ready" },
    { name: "one did not join", act: ({ nodes }) => nodes.pop(), says: "runs 2 instances, but only 1 joined" },
    {
      name: "one lacks the taint",
      act: ({ nodes }) => (nodes[0].spec.taints = []),
      says: "`node-i-green0` lacks `dedicated=ci:NoSchedule`",
    },
    {
      name: "a destroyed group's lingers",
      act: (aws) => aws.addGroup("blue") && aws.groups.delete("blue"),
      says: "retired instances after 0 s: `node-i-blue0`",
    },
    {
      name: "one is being terminated",
      act: (aws) => {
        aws.addInstance("green", unready);
        aws.groups.get("green").scaling.Instances[2].LifecycleState = "Terminating:Wait";
      },
      outcome: "verified",
      says: "2 Ready nodes",
    },
    {
      name: "an autoscaler's is starting",
      act: (aws) => aws.addInstance("green", null),
      outcome: "warnings",
      says: "1 more instance beyond its minimum",
    },
    {
      name: "no access entry",
      act: ({ on }) => on("kube:nodes", () => [401, {}]),
      outcome: "verified",
      says: "not checked: its API endpoint answered 401",
    },
  ])("$name", async ({ act, outcome = "failed", says }) => {
    const aws = await startReplies();
    aws.addGroup("green");
    act(aws);
    expect(await aws.verify([created("green"), destroyed("blue")])).toMatchObject({
      outcome,
      text: expect.stringContaining(says),
    });
  });
});

test("it waits for a group that comes up, and for one that goes", async () => {
  const aws = await startReplies();
  const { nodegroup } = aws.addGroup("green", { status: "CREATING" });
  aws.addGroup("blue", { status: "DELETING", running: 0 });
  const onWait = () => aws.groups.delete("blue") && (nodegroup.status = "ACTIVE");
  expect(await aws.verify([created("green"), destroyed("blue")], { deadlineMs: 60_000, onWait })).toMatchObject({
    outcome: "verified",
    pools: [{ status: "ACTIVE" }, { status: "Gone" }],
  });
});

test("a group that could not be deleted fails, and a broken sibling only warns", async () => {
  const aws = await startReplies();
  aws.addGroup("blue", { status: "DELETE_FAILED" });
  aws.addGroup("other", { status: "DEGRADED" });
  const { results } = await aws.verify([destroyed("blue")]);
  expect(
    results.filter(({ state }) => /failed|warning/.test(state)).map(({ state, text }) => `${state} ${text.plain}`),
  ).toEqual([
    "warning Pool `other`, which this plan did not change, is `DEGRADED`.",
    "failed Pool `blue` was destroyed by the plan, but still exists, and is `DELETE_FAILED`.",
  ]);
});

describe("a name made from a prefix", () => {
  const [ours, theirs] = [1, 2].map((count) => `ci-2030010112000000000000000${count}`);
  const change = created("green", { node_group_name: null, node_group_name_prefix: "ci-" });
  const apply = applyOf("applied", [[change.address, "create", "done", `ci:${ours}`]]);
  test.each([
    {
      name: "is told by the apply",
      names: [theirs, ours],
      options: { apply, fresh: [kept("green", { node_group_name: ours })] },
      outcome: "verified",
    },
    {
      name: "is told by the fresh plan",
      names: [theirs, ours],
      options: { fresh: [kept("green", { node_group_name: ours })] },
      outcome: "verified",
    },
    {
      name: "is the one new group with that prefix",
      names: ["ci-by-hand", ours],
      options: { fresh: null },
      outcome: "verified",
    },
    { name: "is not guessed among two", names: [theirs, ours], options: { fresh: null }, outcome: "unverified" },
    { name: "is missed", names: [], options: { fresh: null }, outcome: "failed" },
  ])("$name", async ({ names, options, outcome }) => {
    const aws = await startReplies();
    for (const name of names) aws.addGroup(name, name === ours ? {} : { capacityType: "SPOT" });
    expect((await aws.verify([change], options)).outcome).toBe(outcome);
  });
});

test("a group that exists outside the state gets its import block", async () => {
  const aws = await startReplies();
  aws.addGroup("green");
  const apply = applyOf("failed", [["aws_eks_node_group.green", "create", "failed"]]);
  const { text } = await aws.verify([created("green")], { apply, fresh: [created("green")] });
  expect(text).toMatch(/to = aws_eks_node_group\.green\s+id = "ci:green"/);
});

test.each([
  {
    name: "the size alone",
    after: {},
    outcome: "warnings",
    says: "add `ignore_changes = [scaling_config[0].desired_size]`",
  },
  { name: "more than the size", after: { max: 5 }, outcome: "failed", says: "A fresh plan still has 1 change" },
])("a fresh plan that would set back $name", async ({ after, outcome, says }) => {
  const aws = await startReplies();
  aws.addGroup("green", { desired: 3 });
  const fresh = [updated("green", { desired: 3 }, after)];
  expect(await aws.verify([created("green")], { fresh })).toMatchObject({
    outcome,
    text: expect.stringContaining(says),
  });
});

test("stages are verified together, though only the later one tells the account", async () => {
  const aws = await startReplies({ plan_as: role("read"), roles: {} });
  aws.addGroup("green", { max: 9 });
  const stages = [[created("green", { node_role_arn: null }), created("red")], [updated("green", {}, { max: 9 })]];
  const expectation = stages.map((changes) => expectationOf(planOf(changes))).reduce((a, b) => mergeExpectations(a, b));
  const { pools, results } = await aws.verify([kept("green")], { expectation });
  expect(pools.map(({ name, status }) => `${name} ${status}`)).toEqual(["green ACTIVE", "red Missing"]);
  expect(results.filter(({ state }) => state === "failed").map(({ check }) => check)).toEqual(["status"]);
});

test("scheduled drift finds a DEGRADED group whose plan has no changes", async () => {
  const aws = await startReplies();
  aws.addGroup("blue", { status: "DEGRADED", issues: [{ code: "IamNodeRoleNotFound", message: "Gone" }] });
  const { outcome, text } = await aws.verify([], {
    expectation: standingExpectation(planOf([kept("blue")])),
    fresh: null,
  });
  expect({ outcome, text }).toEqual({
    outcome: "failed",
    text: expect.stringContaining("Something that it needs does not exist"),
  });
});

test.each([
  { status: "ACTIVE", outcome: "verified" },
  { status: "UPDATING", outcome: "unverified" },
  { status: "FAILED", outcome: "failed" },
])("a changed cluster that is $status", async ({ status, outcome }) => {
  const aws = await startReplies();
  aws.cluster.status = status;
  const values = { name: "ci", arn: `arn:aws:eks:${region}:${account}:cluster/ci` };
  const change = resourceChange("aws_eks_cluster.it", "update", values, { ...values, version: "1.34" });
  expect((await aws.verify([change])).outcome).toBe(outcome);
});

describe("what cannot be read is never taken for gone", () => {
  test.each([
    { name: "a role that is not listed", settings: { roles: {} }, says: "this root's binding lists no role there" },
    { name: "an account out of scope", settings: { accounts: ["111111111111"] }, says: "outside this root's scope" },
    { name: "a region out of scope", settings: { regions: ["us-*"] }, says: "outside this root's scope" },
    { name: "a region that is a host", values: { cluster_name: "ci" }, place: "x.example.com/", says: "not a region" },
    { name: "a name that is a path", values: { cluster_name: "../ci" }, says: "not a name that EKS allows" },
    {
      name: "a refusal",
      answer: failure(403, "AccessDeniedException", "Not you.\nx-amz-security-token:hush"),
      says: /403 AccessDeniedException: Not you\.\n/,
    },
    { name: "a bare 404", answer: [404, "<html>"], says: "AWS answered 404" },
    { name: "nonsense", answer: [200, "<html>"], says: "not understood" },
  ])("$name", async ({ settings, values, place = region, answer, says }) => {
    const aws = await startReplies(settings);
    if (answer) aws.on("eks:ListNodegroups", () => answer);
    const change = destroyed("blue", values);
    change.change.before.arn = change.change.before.arn.replace(region, place);
    const { outcome, text } = await aws.verify([change]);
    expect({ outcome, text }).toEqual({ outcome: "unverified", text: expect.stringMatching(says) });
    if (!answer) expect(aws.calls.filter(({ action }) => !action.startsWith("sts:"))).toEqual([]);
  });

  test.each([
    { name: "is clean", fresh: [], outcome: "verified" },
    { name: "still has the change", fresh: [destroyed("blue")], outcome: "failed" },
    { name: "was not made", fresh: null, outcome: "unverified" },
  ])("without a binding it says so, and goes by a fresh plan that $name", async ({ fresh, outcome }) => {
    const resources = [{ address: "aws_eks_node_group.blue", action: "delete", state: "done" }];
    const apply = { state: "applied", resources, calls: [], warnings: [], startedAt: 0, endedAt: 1 };
    expect(await verifyAws(undefined, [destroyed("blue")], { fresh, apply })).toMatchObject({
      outcome,
      text: expect.stringContaining(
        "not read from AWS by leadline itself: the operator gave this root no `aws` binding",
      ),
    });
  });

  test("without a binding, a scheduled check finds no drift in groups that it does not read", async () => {
    const expectation = standingExpectation(planOf([kept("blue")]));
    const { results } = await verifyAws(undefined, [], { expectation, fresh: null });
    expect(new Set(results.map(({ state }) => state))).toEqual(new Set(["skipped"]));
  });

  test("throttling is tried again", async () => {
    const aws = await startReplies();
    const replies = [failure(429, "TooManyRequestsException"), failure(400, "Throttling")];
    aws.on("eks:ListNodegroups", () => replies.shift());
    expect((await aws.verify([destroyed("blue")])).outcome).toBe("verified");
  });
});

test.each([
  {
    name: "another group",
    calls: [eks("/blue/update-config")],
    outcome: "failed",
    says: "wrote to pool `ci/blue`, which the plan does not change",
  },
  {
    name: "another account",
    calls: [write("sqs.amazonaws.com", "/", "333333333333/us-east-1")],
    outcome: "failed",
    says: "account `333333333333`, which the plan does not name",
  },
  {
    name: "IAM",
    calls: [write("iam.amazonaws.com", "/", `${account}/global`)],
    outcome: "warnings",
    says: "wrote to IAM in account",
  },
  {
    name: "a refused write",
    calls: [{ ...eks("/blue"), status: 403 }],
    outcome: "verified",
    says: "In AWS, the apply wrote only to account `222222222222` (`eu-west-1`).",
  },
])("reach: $name", async ({ calls, outcome, says }) => {
  const aws = await startReplies();
  aws.addGroup("green");
  const apply = applyOf("applied", [], { calls: [eks("/green/update-config"), ...calls] });
  const verification = await aws.verify([updated("green", { max: 3 }, {}), kept("blue")], { apply });
  expect(verification).toMatchObject({ outcome, text: expect.stringContaining(says) });
  expect(verification.text).not.toContain("Google");
});

test("where the plan tells neither account nor region, the apply's calls do", async () => {
  const aws = await startReplies();
  aws.addGroup("green");
  const changes = [created("green", { region: null, node_role_arn: null })];
  const fresh = [kept("green")];
  expect(
    (await aws.verify(changes, { fresh, apply: applyOf("applied", [], { calls: [eks(), stateWrite] }) })).outcome,
  ).toBe("verified");
  expect((await aws.verify(changes, { fresh })).text).toContain("the plan does not tell the region and cluster");
});
