import { expect, test } from "vitest";
import { md } from "../../../src/core/text/text.ts";
import {
  applyOf,
  change,
  created,
  destroyed,
  green,
  kept,
  planOf,
  startScene,
  updated,
} from "../../support/verification.ts";
import { expectationOf } from "../../support/clouds.ts";

const pool = created("green").address;
const bucket = change("google_storage_bucket.logs", "create", null, { name: "logs", project: "acme" });
const quota = (value) => ({ config: { kubelet_config: [{ cpu_cfs_quota: value }] } });
const output = { output_changes: { url: { actions: ["update"], before: "a", after: "b" } } };
const planned = (changes, more?) => ({ state: "planned", plan: planOf(changes, more) });

test.each([
  {
    name: "a perpetual diff",
    drift: planned([updated("green", quota(false), quota(null))]),
    want: "Applied, not converged",
    says: "would change `node_config.0.kubelet_config.0.cpu_cfs_quota`",
  },
  {
    name: "a tainted object",
    drift: planned([{ ...change(bucket.address, "delete,create", {}, {}), action_reason: "replace_because_tainted" }]),
    want: "Applied, not converged",
    says: "is tainted, and would be replaced",
  },
  {
    name: "a sensitive map",
    drift: planned([
      change(bucket.address, "update", { labels: {} }, { labels: { x: "1" } }, { after_sensitive: { labels: true } }),
    ]),
    want: "Applied, not converged",
    says: "would change `labels`",
  },
  { name: "an output", drift: planned([], output), want: "Applied, not converged", says: "output `url` would change" },
  {
    name: "only what is pending, and an output",
    drift: planned([destroyed("blue")], output),
    pending: [destroyed("blue").address],
    want: "Applied and verified",
    says: "has only the 1 change still to be applied",
  },
  {
    name: "more than what is pending",
    drift: planned([destroyed("blue"), bucket]),
    pending: [destroyed("blue").address],
    want: "Applied, not converged",
    says: "has 1 change:\n  - `google_storage_bucket.logs` would be created",
  },
  {
    name: "only refreshed values",
    drift: planned([], { resource_drift: [updated("green", { node_count: 0 }, { node_count: 7 })] }),
    want: "Applied and verified",
    says: "No drift",
  },
  {
    name: "a failure",
    drift: { state: "failed", reason: md`Its runner died.` },
    want: "Applied, not verified",
    says: "the fresh plan failed.\n\n  Its runner died.",
  },
])("the fresh plan has $name", async ({ drift, pending, want, says }) => {
  const { verify } = await startScene();

  const { headline, text } = await verify([bucket], { drift, pending });

  expect(text).toContain(says);
  expect(headline).toBe(want);
});

const write = (target, more = {}) => ({
  method: "POST",
  host: "x.googleapis.com",
  path: "/",
  isWrite: true,
  status: 200,
  target,
  ...more,
});
const peering = change("google_compute_network_peering.hub", "create", null, {
  peer_network: "projects/hub/global/networks/n",
});

test.each([
  {
    name: "the plan's project",
    calls: [write("projects/acme"), write("buckets/state", { isState: true })],
    want: "verified",
    says: "wrote only to `acme` and its state bucket.",
  },
  { name: "a bucket", calls: [write("buckets/logs")], want: "verified", says: "wrote only to bucket `logs`." },
  {
    name: "another project",
    calls: [write("projects/acme"), write("projects/prod")],
    want: "failed",
    says: "wrote to project `prod`, which the plan does not name",
  },
  {
    name: "another project, with no answer",
    calls: [write("projects/prod", { status: undefined })],
    want: "failed",
    says: "`prod`",
  },
  {
    name: "a project that a change names",
    calls: [write("projects/hub")],
    want: "verified",
    says: "wrote only to `hub`.",
  },
  {
    name: "nothing, being refused or only reading",
    calls: [
      write("projects/prod", { refusal: { reason: "No." } }),
      write("projects/prod", { status: 403 }),
      write("projects/prod", { isWrite: false }),
    ],
    want: "verified",
    says: "wrote nothing with leadline's cloud identities",
  },
])("the apply wrote to $name", async ({ calls, want, says }) => {
  const { check } = await startScene();
  const expectation = expectationOf(planOf([bucket, peering]), { apply: applyOf("applied", [], { calls }) });

  const { outcome, text } = await check(expectation, { fresh: [] });

  expect(text).toContain(says);
  expect(outcome).toBe(want);
});

test("after a stockout: the pool, the cause, each zone, and what was and was not done", async () => {
  const { google, addPool, verify } = await startScene();
  for (const name of ["green", "blue"]) await addPool(name);
  google.breakPool(green, { running: 1 });
  const apply = applyOf("failed", [
    [bucket.address, "create", "done"],
    [pool, "create", "failed"],
  ]);
  const left = [created("green"), destroyed("blue")];

  const verification = await verify([bucket, ...left], { apply, fresh: left });

  expect(verification).toMatchObject({ outcome: "partial", apply: { counts: { add: 1, change: 0, destroy: 0 } } });
  expect(verification.text).toMatchInlineSnapshot(`
    "**Done:**
    - \`google_storage_bucket.logs\`

    **Not done:**
    - \`google_container_node_pool.green\`: failed
    - \`google_container_node_pool.blue\`: not begun

    | Pool | Status | Nodes | Range |  |
    |---|---|---|---|---|
    | \`green\` | RUNNING_WITH_ERROR | 1 of 3 (1 + 0 + 0) | 3–12 | Its change was not finished |
    | \`blue\` | RUNNING | 3 (1 + 1 + 1) | 3–12 | Its change was not finished |

    - ❌ Pool \`green\` is \`RUNNING_WITH_ERROR\`. A stockout, so try later or in another zone (\`GCE_STOCKOUT\`): The zone does not have enough resources available to fulfill the request.
    - ❌ Pool \`green\` exists, but is not in the state, so no apply can create it. Unless it is somebody else's, delete it, or adopt it by adding this to the root:

      \`\`\`hcl
      import {
        to = google_container_node_pool.green
        id = "projects/acme/locations/europe-west1/clusters/ci/nodePools/green"
      }
      \`\`\`
    - ❌ Pool \`green\` has 1 of 3 instances: 1 of 1 in \`europe-west1-b\`, 0 of 1 in \`europe-west1-c\` and 0 of 1 in \`europe-west1-d\`.
    - No drift: a fresh plan has only the 2 changes still to be applied.
    - The apply wrote nothing to Google.
    - Kubernetes nodes of \`ci\` not checked: it has no endpoint that is open to leadline."
  `);
});

test("a pool that was never made is not missed, and later the fresh plan decides", async () => {
  const { addPool, check } = await startScene();
  const apply = applyOf("cancelled");
  const expectation = expectationOf(planOf([created("green")]), { apply });

  const straightAfter = await check(expectation, { apply, fresh: [created("green")] });
  expect(straightAfter.headline).toBe("Cancelled part-way");
  expect(straightAfter.results.filter(({ state }) => state === "failed")).toEqual([]);
  expect((await check(expectation, { fresh: [created("green")] })).outcome).toBe("partial");
  expect((await check(expectation, { fresh: [] })).outcome).toBe("verified");

  await addPool("green");
  expect((await check(expectation, { fresh: [kept("green")] })).outcome).toBe("verified");
});

test("half a replacement is not done", async () => {
  const { verify } = await startScene();
  const replaced = change(bucket.address, "delete,create", {}, {});
  const apply = applyOf("cancelled", [[bucket.address, "delete", "done"]]);

  expect(await verify([replaced], { apply, fresh: [bucket] })).toMatchObject({
    undone: [{ address: bucket.address, state: "interrupted" }],
    apply: { done: [], counts: { add: 0, destroy: 1 } },
  });
});

test("without a fresh plan, tofu's 'already exists' still brings the import block", async () => {
  const { addPool, verify } = await startScene();
  await addPool("green");
  const diagnostics = [{ summary: `resource - ${green} - already exists`, detail: "", address: pool }];
  const apply = applyOf("failed", [[pool, "create", "failed"]], { failure: { kind: "command", diagnostics } });

  const { text } = await verify([created("green")], { apply, drift: { state: "failed", reason: md`No.` } });

  expect(text).toContain(`  import {\n    to = ${pool}\n    id = "${green}"\n  }`);
});

test("an apply of leadline's own is never green without a fresh plan", async () => {
  const { verify } = await startScene();

  expect((await verify([bucket], { apply: applyOf("applied"), drift: { state: "skipped" } })).outcome).toBe(
    "unverified",
  );
});
