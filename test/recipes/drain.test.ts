import { afterEach, expect, test } from "vitest";
import { heldLocks } from "../../src/adapters/store/locks.ts";
import { Denied } from "../../src/core/drain/denied.ts";
import { statusOf } from "../support/applying.ts";
import { poolLabel } from "../support/clusters.ts";
import { poolCloud } from "../support/fakes/pool-cloud.ts";
import { gateSteps } from "../support/gate-steps.ts";
import { dataResources, dataRoot } from "../support/hcl.ts";
import { startRecipeWorld } from "../support/recipe-world.ts";

let world;
afterEach(() => world.close());

const minutes = (count) => count * 60_000;
const root = (pools, rest = {}) =>
  dataRoot("net", { ...Object.fromEntries(pools.map((name) => [`pool_${name}`, name])), ...rest }, { bucket: "shop" });

/** An approved PR that leaves the pools `to` of `from`. `web` has a pod on each node of `blue`. */
async function start({
  from = ["blue", "green"],
  to = ["green"],
  files = {},
  config = {},
  workloads = "names",
  web = {},
} = {}) {
  const [calls, rules] = [[], []];
  async function before(line) {
    calls.push(line);
    const rule = rules.find(({ pattern, times }) => times > 0 && pattern.test(line));
    return rule && rule.times-- ? rule.handle() : undefined;
  }
  const existing = () => Object.keys(world.cloud.inputs("shop", "net"));
  const { cloud, cluster, autoscaling, sync } = poolCloud({ existing, before, settings: { workloads } });
  world = await startRecipeWorld({ clouds: [cloud], config });
  const steps = gateSteps(world);
  const repo = await steps.infra("shop", { ...root(from), ...files });
  await repo.applyByHand("net");
  sync();
  for (const node of ["blue-1", "blue-2"]) cluster.addPod("web", node, web);
  const pr = await repo.planned(root(to));
  await pr.comment("alice", "/approve");

  const on = (pattern, handle, times = 1) => void rules.push({ pattern, handle, times });
  const cordoned = () => [...cluster.nodes].flatMap(([name, { spec }]) => (spec.unschedulable ? [name] : []));
  return {
    ...steps,
    repo,
    pr,
    cluster,
    autoscaling,
    cordoned,
    existing,
    /** `handle` runs before the next call that matches, and may reply or throw in its place. */
    on,
    /** Runs once the nodes are cordoned. */
    midway: (act) => on(/evict/, () => Promise.resolve(act()).then(() => undefined)),
    writes: () => calls.filter((line) => !line.includes(" list ")),
    drain: (kind = "apply", command = "/apply --drain") => steps.answer(pr, kind, command),
    expectUndone: async () => {
      await world.settled();
      expect(existing()).toContain("pool_blue");
      expect(cordoned()).toEqual([]);
      expect([...cluster.nodes.values()].flatMap(({ metadata }) => Object.keys(metadata.labels))).not.toContain(
        "leadline/cordoned-by",
      );
      expect(autoscaling.get("blue")).toEqual({ max: 5 });
      expect(await statusOf(pr)).not.toMatch(/Draining|success/);
    },
  };
}

test.each([
  { name: "a pool that has pods goes", given: {}, command: "/apply --drain" },
  { name: "a new pool takes over its pods", given: { from: ["blue"] }, command: "/apply --drain" },
  {
    name: "pools.drain is set",
    given: { files: { ".github/leadline.yml": "pools: { drain: true }\n" } },
    command: "/apply",
  },
  { name: "an empty pool goes", given: { to: ["blue"] }, command: "/apply" },
  { name: "the last pool goes", given: { from: ["blue"], to: [] }, command: "/apply" },
  { name: "a pool is only added", given: { from: ["blue"], to: ["blue", "green"] }, command: "/apply" },
  { name: "a pool goes unseen", given: { workloads: "off" }, command: "/apply" },
  { name: "a new pool takes over unseen", given: { from: ["blue"], workloads: "off" }, command: "/apply-pool green" },
])("where $name, the plan ends in $command", async ({ given, command }) => {
  const { look, pr } = await start(given);
  const { plan, applyStatus } = await look(pr);
  expect(plan.split("\n").at(-1)).toContain(`Ready: comment \`${command}\`.`);
  expect(applyStatus).toBe(`pending: Ready: comment ${command}`);
});

test("beside a budget that would block the drain, the plan says what must come first", async () => {
  const { look, pr, cluster } = await start();
  cluster.addBudget("keep", "web", 2);
  await pr.say("bob", "/plan");
  const { plan, applyStatus } = await look(pr);
  expect(plan.split("\n").at(-1)).toContain(
    "Ready: comment `/apply --drain` once no disruption budget blocks the drain.",
  );
  expect(applyStatus).toContain("once no disruption budget");
});

test("after a stage, the rest is still advised with --drain", async () => {
  const { drain, look, pr } = await start({ from: ["blue"] });
  expect(await drain("apply", "/apply-pool green")).toContain("Comment `/apply net --drain` for the rest.");
  expect((await look(pr)).applyStatus).toBe("pending: Ready: comment /apply --drain");
});

test.each(["/apply-pool green", "/apply --drain"])("a step that fails on the whole plan holds %s", async (command) => {
  const yaml = 'steps: [{ name: keep, run: "! grep pool_blue $SHOWFILE", when: after-plan }]';
  const { drain, existing, writes } = await start({ from: ["blue"], files: { ".github/leadline.yml": yaml } });
  expect(await drain("refusal", command)).toContain("The step `keep` failed.");
  expect([existing(), writes()]).toEqual([["pool_blue"], []]);
});

test("one command applies the successor, drains as the apply identity, and then destroys", async () => {
  const { drain, writes, cluster, existing, on, pr } = await start({ from: ["blue"] });
  cluster.addPod("logs", "blue-1", { kind: "daemon" });
  cluster.addBudget("web", "web", 1);
  let atFirst;
  on(/autoscale/, async () => void (atFirst = [existing(), (await heldLocks(world.server.store.db)).length]));

  const reply = await drain();
  expect(atFirst).toEqual([["pool_blue", "pool_green"], 1]);
  expect(writes()).toEqual(
    ["autoscale blue off", "patch blue-1", "patch blue-2", "evict web-1", "evict web-2"].map((it) => `apply ${it}`),
  );
  expect(reply).toContain("### ✅ Applied and verified `net`: 1 added, 0 changed, 1 destroyed");
  expect(reply).toContain("Drained `blue` first: 2 nodes cordoned and 2 pods evicted.");
  expect(reply).toContain("- 1 moved workload is Ready.");
  expect(existing()).toEqual(["pool_green"]);
  expect(await statusOf(pr)).toMatch(/^success/);
});

test("/apply-pool --when-ready keeps its pools and its drain, and goes through both stages", async () => {
  const { drain, existing, pr } = await start({ from: ["blue", "red"] });
  await pr.comment("alice", "/hold");
  await drain("notice", "/apply-pool green blue --drain --when-ready");
  await pr.comment("alice", "/unhold");
  expect((await pr.next("apply")).body).toContain("Drained `blue` first");
  expect(existing()).toEqual(["pool_red", "pool_green"]);
});

test("--when-ready stops after the first stage if the rest has changed, though an approval covers that", async () => {
  const { drain, existing, midway, pr, repo } = await start({ from: ["blue"] });
  await pr.comment("alice", "/hold");
  await drain("notice", "/apply --drain --when-ready");
  const atNext = (call, act) => void world.interceptCalls(call, act, { times: 1 });
  midway(async () => {
    await repo.push({ "net/more.tf": dataResources({ more: "one" }) });
    atNext("runner plan", () => atNext("acme/shop pull", () => pr.comment("alice", "/approve")));
  });
  await pr.comment("alice", "/unhold");
  expect((await pr.next("apply")).body).toContain("no longer stands, because the plan for `net` has changed");
  expect(existing()).toEqual(["pool_blue", "pool_green"]);
});

test("/apply-pool drains only what it names, and leaves the rest pending", async () => {
  const { drain, writes, existing } = await start({ from: ["blue", "red"] });
  const reply = await drain("apply", "/apply-pool green blue --drain");
  expect(existing()).toEqual(["pool_red", "pool_green"]);
  expect(writes().join()).not.toContain("red");
  expect(reply).toMatch(/1 added, 0 changed, 1 destroyed[^]*Comment `\/apply net --drain` for the rest/);
});

test.each([
  { name: "pools.drain", files: { ".github/leadline.yml": "pools: { drain: true }" }, command: "/apply", drains: true },
  { name: "no flag", command: "/apply", drains: false },
  { name: "--drain with no pool to destroy", from: ["blue"], to: ["blue", "green"], drains: false },
])("whether it drains: $name", async ({ command, drains, ...setting }) => {
  const { drain, writes } = await start(setting);
  expect(await drain("apply", command)).toContain("Applied and verified");
  expect(writes().length > 0).toBe(drains);
});

test("it waits for jobs and bare pods, and cordons a node that appears meanwhile", async () => {
  const { drain, writes, cluster, midway, on } = await start();
  cluster.addPod("report", "blue-1", { kind: "job", name: "report" });
  cluster.addPod("debug", "blue-2", { kind: "bare", name: "debug" });
  midway(() => cluster.addNode("blue-3", { [poolLabel]: "blue" }));
  on(/patch blue-3/, () => ["report", "debug"].forEach((name) => (cluster.pods.get(name).status.phase = "Succeeded")));

  expect(await drain()).toContain("3 nodes cordoned and 2 pods evicted.");
  expect(writes().join()).not.toMatch(/report|debug/);
});

test.each([
  { workloads: "names", names: [": `default/keep`", ": `default/one` and `default/two`", ": `default/report`"] },
  { workloads: "counts", names: ["", "", ""] },
])("at the deadline it undoes just its own changes, and tells what blocked in $workloads", async (row) => {
  const { drain, cluster, cordoned, autoscaling, midway, existing } = await start(row);
  cluster.nodes.get("blue-2").spec.unschedulable = true;
  cluster.addBudget("keep", "web", 2);
  cluster.addPod("db", "blue-1");
  for (const name of ["one", "two"]) cluster.addBudget(name, "db", 0);
  cluster.addPod("report", "blue-1", { kind: "job" });
  midway(() => world.wait(minutes(30)));

  expect(await drain()).toBe(
    [
      "### ⛔ `/apply --drain` stopped, and destroyed no pool in `net`",
      "The drain is not done after 30 min, which is all that `evict_minutes` allows.",
      "The drain of `blue`: 1 node cordoned and 0 pods evicted. Still there:",
      `- 2 pods held by a disruption budget${row.names[0]}\n- 1 pod under two budgets, which allows no eviction${row.names[1]}\n- 1 pod of jobs that have not finished${row.names[2]}`,
      "The drain is undone: 1 node uncordoned, and autoscaling is on again for `blue`. Evicted pods stay where they went.",
      "Clear what is in its way, or wait for it to end. To go on, comment `/apply --drain` again.",
    ].join("\n\n"),
  );
  expect([cordoned(), autoscaling.get("blue"), existing().length]).toEqual([["blue-2"], { max: 5 }, 2]);
  expect(await heldLocks(world.server.store.db)).toEqual([]);
});

test.each([
  { name: "/cancel", act: ({ pr }) => pr.comment("alice", "/cancel"), says: "It was cancelled." },
  { name: "/hold", act: ({ pr }) => pr.comment("alice", "/hold"), says: "This PR is on `/hold` by `alice`." },
  { name: "a push", act: ({ pr }) => pr.push(root(["green"], { more: "x" })), says: "has no plan for `net`" },
  { name: "closing the PR", act: ({ pr }) => pr.close(), says: "The PR has changed since this was asked." },
  {
    name: "a runner that cannot start",
    act: () => {
      world.expectErrors(/No room/);
      world.interceptCalls("runner startApply", () => Promise.reject(new Error("No room.")));
    },
    says: "its runner ended before tofu started",
  },
])("$name during a drain has it undone, and nothing destroyed", async ({ act, says }) => {
  const scene = await start();
  scene.midway(() => act(scene));
  await scene.pr.comment("bob", "/apply --drain");
  await scene.expectUndone();
  const { ours } = await scene.look(scene.pr);
  const last = ours.findLast(({ kind }) => kind === "apply" || kind === "error").body;
  expect(last).toContain(says);
  expect(last).toContain("The drain is undone: 2 nodes uncordoned");
});

test.each([
  { name: "/hold", act: ({ pr }) => pr.comment("alice", "/hold"), says: "on `/hold` by `alice`" },
  { name: "a withdrawal", act: ({ pr }) => pr.comment("alice", "/approve cancel"), says: "`/approve`" },
  { name: "a push", act: ({ pr }) => pr.push(root(["green"], { more: "x" })), says: "has no plan for `net`" },
  {
    name: "a /hold whose webhook is lost",
    async act({ pr }) {
      world.github.interceptWebhooks(/./, () => undefined, { times: 1 });
      await pr.comment("alice", "/hold");
      world.wait(minutes(2));
    },
    says: "on `/hold` by `alice`",
  },
])("$name stops the evictions that are left", async ({ act, says }) => {
  const scene = await start();
  scene.on(/evict web-2/, () => Promise.resolve(act(scene)).then(() => ({ status: 429, message: "" })));
  expect(await scene.drain()).toContain(says);
  expect([...scene.cluster.pods.keys()]).toContain("web-2");
  await scene.expectUndone();
});

test("a drain that waits asks GitHub nothing without cause, and outlasts a failed look at the PR", async () => {
  const { drain, on } = await start();
  const asked = [];
  on(
    /evict web-2/,
    () => {
      asked.push(world.calls.filter((line) => / pull \d/.test(line)).length);
      if (asked.length === 2) world.github.fail(/ pull \d/, 502, { times: 1 });
      if (asked.length === 2) world.wait(minutes(2));
      return asked.length < 3 ? { status: 429, message: "" } : undefined;
    },
    3,
  );
  const reply = await drain();
  expect(reply).toContain("Drained `blue` first: 2 nodes cordoned and 2 pods evicted.");
  expect(asked.map((count) => count - asked[0])).toEqual([0, 0, 1]);
});

test("a cordon that someone makes just before leadline's stays theirs", async () => {
  const { drain, cluster, cordoned, on, midway } = await start();
  cluster.addBudget("keep", "web", 2);
  on(/patch blue-2/, () => void (cluster.nodes.get("blue-2").spec.unschedulable = true));
  midway(() => world.wait(minutes(30)));
  expect(await drain()).toMatch(/1 node cordoned[^]*1 node uncordoned/);
  expect(cordoned()).toEqual(["blue-2"]);
});

test("a drain is reported if its pool went by other means meanwhile", async () => {
  const { drain, midway, repo } = await start();
  midway(async () => {
    await repo.push(root(["green"]));
    await repo.applyByHand("net");
  });
  expect(await drain()).toMatch(/destroyed no pool[^]*The drain of `blue`[^]*0 nodes uncordoned/);
});

test("a destroy that fails has the drain undone", async () => {
  const { drain, expectUndone } = await start();
  world.cloud.refuseNextDelete();
  expect(await drain()).toMatch(/Failed part-way[^]*The drain is undone: 2 nodes[^]*`\/apply net --drain` to finish/);
  await expectUndone();
});

test("a drain that outlasts its plan is planned again under the same approval", async () => {
  const { drain, midway, writes } = await start();
  midway(() => world.wait(minutes(11)));
  const plans = () => world.calls.filter((line) => line === "runner plan").length;
  const before = plans();
  expect(await drain()).toContain("Applied and verified");
  // The other is the verification's.
  expect(plans() - before).toBe(2);
  expect(writes().filter((line) => line.includes("autoscale"))).toHaveLength(1);
});

test("an edit of the plan comment that is slow to land neither undoes a drain nor has a stage planned again", async () => {
  const { drain, midway, writes } = await start({ from: ["blue", "red", "green"] });
  await world.settled();
  const plans = () => world.calls.filter((line) => line === "runner plan").length;
  const before = plans();
  world.github.fail("shop editComment", 502, { times: 4 });
  midway(() => world.wait(minutes(11)));

  expect(await drain("apply", "/apply-pool blue --drain")).toContain("2 nodes cordoned and 2 pods evicted.");
  expect(writes().filter((line) => line.includes("autoscale"))).toEqual(["apply autoscale blue off"]);
  // The whole plan and the stage, before the drain and after it, and then the verification's.
  expect(plans() - before).toBe(5);
});

test("a stranded workload that was approved holds up neither stage, nor a plan made in between", async () => {
  const { drain, midway, look, pr } = await start({ from: ["blue"], web: { nodeSelector: { disk: "ssd" } } });
  expect((await look(pr)).plan).toContain("nowhere to go");
  midway(() => world.wait(minutes(11)));
  expect(await drain()).toContain("1 added, 0 changed, 1 destroyed");
});

test("a workload that has come since the approval, and would be stranded, refuses it before any cordon", async () => {
  const { drain, cluster, writes } = await start();
  cluster.addPod("late", "blue-1", { nodeSelector: { disk: "ssd" } });
  expect(await drain("refusal")).toContain("`default/late`");
  expect(writes()).toEqual([]);
});

test("the reply names it too if the successor was applied first, and once room is made the approval holds", async () => {
  const { drain, cluster, writes, existing } = await start({ from: ["blue"] });
  cluster.addPod("late", "blue-1", { name: "late", nodeSelector: { disk: "ssd" } });
  expect(await drain()).toMatch(/destroyed no pool[^]*`default\/late` \(1 pod\) needs the label/);
  expect([writes(), existing()]).toEqual([[], ["pool_blue", "pool_green"]]);

  cluster.pods.delete("late");
  expect(await drain()).toContain("Drained `blue` first");
});

test("while GitHub is down the drain is undone, and it is done again once GitHub is back", async () => {
  const { pr, midway, cordoned, autoscaling } = await start();
  const seen = [];
  midway(() => {
    world.github.fail(/ pull \d/, 502, { times: 1 });
    world.interceptCalls(/ pull \d/, () => seen.push([cordoned(), autoscaling.get("blue")]), { times: 1 });
  });
  await pr.comment("bob", "/apply --drain");
  expect((await pr.next("apply")).body).toMatch(/Applied and verified[^]*1 moved workload is Ready/);
  expect(seen).toEqual([[[], { max: 5 }]]);
});

test("a drain is reported even if GitHub never lets leadline look at the PR again", async () => {
  const { pr, midway, expectUndone } = await start();
  midway(() => world.github.fail(/ pull \d/, 502, { times: 17 }));
  await pr.comment("bob", "/apply --drain");
  expect((await pr.next("apply")).body).toMatch(
    /destroyed no pool[^]*The drain is undone[^]*could not look at this PR/,
  );
  await expectUndone();
});

test.each([
  { name: "goes on with it", lateMs: 0, says: /Applied and verified[^]*2 nodes cordoned/ },
  { name: "undoes it after the deadline", lateMs: minutes(31), says: /not done after 30 min[^]*2 nodes uncordoned/ },
])("the server that takes over from a lost one $name", async ({ lateMs, says }) => {
  const { drain, cluster, midway, on, cordoned, writes } = await start();
  cluster.addPod("report", "blue-1", { kind: "job", name: "report" });
  midway(async () => {
    await world.server.moveTo("spare");
    world.wait(lateMs);
    if (lateMs === 0) on(/list nodes/, () => void cluster.pods.delete("report"));
  });
  expect(await drain()).toMatch(says);
  expect(cordoned()).toEqual([]);
  expect(writes().filter((line) => line.endsWith(" off"))).toHaveLength(1);
});

test("a server that is lost during the destroy is told with the commands that undo the drain", async () => {
  const { pr } = await start();
  world.expectErrors(/This server is gone/);
  world.loseServerInApply();
  await world.settled();
  await pr.comment("bob", "/apply --drain");
  await world.server.work();
  expect((await pr.comments()).at(-1).body).toMatch(/stopped answering[^]*may still be cordoned[^]*kubectl uncordon/);
});

test("an undo that fails gives the commands to run, and still does what it can", async () => {
  const { drain, cluster, midway, on, autoscaling } = await start();
  world.expectErrors(/could not be undone/);
  cluster.addBudget("web", "web", 2);
  midway(() => {
    world.wait(minutes(30));
    on(/patch/, () => ({ status: 403, message: "" }), Infinity);
  });
  expect(await drain()).toMatch(
    /may still be cordoned.*Kubernetes answered 403.*\n\n```sh\nkubectl uncordon -l leadline\/cordoned-by=\w{32}\n.*\nautoscale blue --max=5\n```/,
  );
  expect(autoscaling.get("blue")).toEqual({ max: 5 });
}, 30_000);

test.each([
  {
    call: /autoscale blue off/,
    reply: () => Promise.reject(new Error("denied")),
    says: "stopped from growing: denied",
  },
  { call: /patch blue-2/, reply: () => ({ status: 403 }), says: "could not be cordoned: Kubernetes answered 403" },
  {
    call: /evict/,
    reply: () => ({ status: 403, message: 'pods "web-1" is forbidden: cannot create resource "pods/eviction"' }),
    says: "could not be evicted: Kubernetes answered 403.",
  },
])("a missing right ends it at once: $call", async ({ call, reply, says }) => {
  const { drain, on, expectUndone } = await start();
  on(call, reply);
  expect(await drain()).toContain(says);
  await expectUndone();
});

test("autoscaling that may yet go off is not said to be untouched, unless leadline may not change it", async () => {
  const { drain, on } = await start();
  on(/autoscale/, () => Promise.reject(new Denied("it answered 403")), 2);
  expect(await drain()).toContain("The drain is undone");

  world.expectErrors(/could not be undone/);
  on(/autoscale/, () => Promise.reject(new Error("it answered 503")), Infinity);
  expect(await drain()).toMatch(/and autoscaling off.*it answered 503[^]*autoscale blue --max=5/);
}, 30_000);

test("what fails for a moment is tried again", async () => {
  const { drain, on } = await start();
  on(/patch blue-1/, () => ({ status: 503 }));
  on(/evict web-1/, () => Promise.reject(new Error("no reply")));
  on(/evict web-2/, () => on(/list nodes/, () => Promise.reject(new Error("no reply"))));
  expect(await drain()).toContain("2 nodes cordoned and 2 pods evicted.");
});

test.each([
  {
    name: "a cluster that cannot be read, even before the successor",
    from: ["blue"],
    act: ({ on }) => on(/list/, () => Promise.reject(new Error("it answered 403")), Infinity),
    says: "`blue` cannot be drained, since the cluster cannot be read: it answered 403.",
  },
  {
    name: "a second look that failed, though the nodes and pods can be read",
    act: ({ on, cluster }) => {
      cluster.addPod("late", "blue-1", { nodeSelector: { disk: "ssd" } });
      on(/list persistentvolumes/, () => Promise.reject(new Error("it answered 503")));
    },
    says: "`blue` cannot be drained without a check that its pods have somewhere to go. The cluster cannot be read: its volumes",
  },
  { name: "workloads that may not be read", workloads: "off", says: "the operator has turned workloads off" },
  {
    name: "a successor that is not Ready",
    act: ({ cluster }) =>
      [1, 2].map((n) => cluster.addNode(`green-${n}`, { [poolLabel]: "green" }, { isReady: false })),
    says: "The pods of `blue` need a node that is Ready and not cordoned, and there is none in `green`.",
  },
  { name: "a gate", act: ({ pr }) => pr.comment("alice", "/hold"), says: "Comment `/apply --drain --when-ready`" },
])("refused with nothing changed: $name", async ({ act, says, ...setting }) => {
  const scene = await start(setting);
  const before = scene.existing();
  await act?.(scene);
  expect(await scene.drain("refusal")).toContain(says);
  expect([scene.writes(), scene.existing(), await heldLocks(world.server.store.db)]).toEqual([[], before, []]);
});

test("a moved workload that is not Ready fails the verification, until /verify finds it Ready", async () => {
  const { drain, cluster } = await start({ config: { limits: { verify_minutes: 0.001 } } });
  cluster.unready.add("web").add("broken");
  cluster.addPod("broken", "blue-1");
  const reply = await drain();
  expect(reply).toMatch(
    /verification failed[^]*❌ 1 moved workload is not Ready after 0 s: `default\/web` \(0 of 2 pods\)/,
  );
  expect(reply).not.toContain("broken");

  cluster.unready.clear();
  for (const [name, { spec }] of cluster.pods)
    if (name.startsWith("web")) cluster.addPod("web", spec.nodeName, { name });
  expect(await drain("verify", "/verify")).toMatch(/Applied and verified[^]*1 moved workload is Ready/);
});

test("a stage replaces only its own pool, and leaves the other --replace approved", async () => {
  const { repo, pr, answer } = await start({ from: ["blue", "green"], to: ["blue", "green", "red"] });
  await pr.close();
  const other = await repo.open({ by: "bob", files: { "README.md": "Both pools are broken.\n" } });
  await answer(other, "plan", "/plan net --replace terraform_data.pool_blue --replace terraform_data.pool_green");
  await other.comment("alice", "/approve");
  const once = "Applied and verified `net`: 1 added, 0 changed, 1 destroyed";
  expect(await answer(other, "apply", "/apply-pool green")).toContain(once);
  expect(await answer(other, "apply", "/apply")).toContain(once);
  expect(await statusOf(other)).toBe("success: Applied and verified");
});
