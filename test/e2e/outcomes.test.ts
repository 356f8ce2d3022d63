import { afterAll, expect, test } from "vitest";
import { inputsInState, openApproved, statusOf } from "../support/applying.ts";
import { dataResources, dataRoot, gcsBackend, owners, running } from "../support/hcl.ts";
import { shellPause } from "../support/pause.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld();
afterAll(world.close);
const { google, github } = world;

const emptyRepo = (name) =>
  world.repo(`acme/${name}`, { ...owners("alice"), "gcp/backend.tf": gcsBackend("gcp", name) });

test("after a stockout, replacing the broken pool needs a new approval, and /verify turns either way", async () => {
  const pool = "projects/stock/locations/europe-west1/clusters/ci/nodePools/big";
  google.breakPoolOnCreate(pool, { running: 1 });
  const { pr } = await openApproved(await emptyRepo("stockout"), {
    "gcp/main.tf": `resource "google_container_node_pool" "big" {
      project    = "stock"
      location   = "europe-west1"
      cluster    = "ci"
      name       = "big"
      node_count = 1
    }`,
  });

  const failed = await pr.say("bob", "/apply");
  expect(failed.body).toContain("❌ Failed part-way in `gcp`");
  expect(failed.body).toContain("| `big` | RUNNING_WITH_ERROR | 1 of 3 (1 + 0 + 0) |");
  expect(failed.body).toContain("GCE_STOCKOUT");
  expect(await statusOf(pr)).toBe("failure: gcp: Failed part-way");
  expect((await pr.say("bob", "/apply")).kind).toBe("refusal");

  expect((await pr.say("bob", "/plan")).body).toContain("1 to add, 0 to change, 1 to destroy");
  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `gcp`");

  google.pool(pool).status = "ERROR";
  expect((await pr.say("bob", "/verify")).body).toContain("❌ Applied, verification failed in `gcp`");
  expect(await statusOf(pr)).toBe("failure: gcp: Applied, verification failed");
  google.pool(pool).status = "RUNNING";
  expect((await pr.say("bob", "/verify")).body).toContain("✅ Applied and verified `gcp`");
  expect(await statusOf(pr)).toBe("success: Applied and verified");
}, 400_000);

test("what a failed apply left undone is still approved", async () => {
  const stop = google.fail(/^POST dns\..*\/changes$/, 403);
  const { pr } = await openApproved(await emptyRepo("dns"), {
    "gcp/main.tf": `resource "google_dns_managed_zone" "acme" {
      project  = "names"
      name     = "acme"
      dns_name = "acme.example."
    }
    resource "google_dns_record_set" "www" {
      project      = "names"
      managed_zone = google_dns_managed_zone.acme.name
      name         = "www.acme.example."
      type         = "A"
      ttl          = 300
      rrdatas      = ["192.0.2.1"]
    }`,
  });
  const failed = await pr.say("bob", "/apply");
  expect(failed.body).toMatch(/Done:\*\*\n- `google_dns_managed_zone.acme`.*`google_dns_record_set.www`: failed/s);

  stop();
  const finished = await pr.say("bob", "/apply");
  expect(finished.body).toContain("✅ Applied and verified `gcp`: 1 added, 0 changed, 0 destroyed");
  expect(finished.body).toContain("The apply wrote only to `names` and its state bucket.");
});

test("IAM that is slow to settle fails neither the access check nor the fresh plan", async () => {
  const { pr } = await openApproved(await emptyRepo("slow-iam"), {
    "gcp/main.tf": `resource "google_project_iam_policy" "all" {
      project     = "slow"
      policy_data = jsonencode({ bindings = [{ role = "roles/viewer", members = ["user:ann@example.com"] }] })
    }`,
  });
  // From the apply's upload of its state until a plan has read the policy, which the provider does with alt=json.
  let stalePlans = 0;
  google.intercept("projects/slow:getIamPolicy", ({ query }, answer) => {
    const state = google.cloud.buckets.get("slow-iam").objects.get("gcp/default.tfstate");
    if (stalePlans > 0 || !state?.data.includes("roles/viewer")) return answer();
    if (query.has("alt")) stalePlans++;
    return { status: 200, body: { etag: "ACAB" } };
  });

  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `gcp`");
  expect(stalePlans).toBe(1);
});

test("a perpetual diff is named, never applied in a loop, and freed by /waive", async () => {
  const { pr } = await openApproved(await emptyRepo("perpetual"), {
    "gcp/main.tf": `resource "terraform_data" "clock" { input = timestamp() }`,
  });
  const applied = await pr.say("bob", "/apply");
  expect(applied.body).toContain("❌ Applied, not converged in `gcp`");
  expect(applied.body).toContain("`terraform_data.clock` would change `input`");
  expect(applied.body).toContain("Applying again is unlikely to help");
  const state = inputsInState(world, "perpetual", "gcp");
  expect(await statusOf(pr)).toBe("failure: gcp: Applied, not converged");

  expect((await pr.say("alice", "/waive gcp It is a clock")).body).toContain("`gcp` is waived by `alice`");
  await world.settled();
  expect(await statusOf(pr)).toBe("success: Done, with gcp waived");
  expect(inputsInState(world, "perpetual", "gcp")).toEqual(state);

  await pr.say("bob", "/unlock");
  await world.settled();
  expect(await statusOf(pr)).not.toMatch(/^success/);
  await pr.say("alice", "/waive gcp It still is");
  await world.settled();
  expect(await statusOf(pr)).toBe("success: Done, with gcp waived");
});

test("/verify turns either way after a later push too", async () => {
  const { pr } = await openApproved(await emptyRepo("pushed"), { "gcp/main.tf": dataResources({ a: 1 }) });
  await pr.say("bob", "/apply");
  await pr.push({ "README.md": "News.\n" });
  await world.settled();

  const { objects } = google.cloud.buckets.get("pushed");
  const state = objects.get("gcp/default.tfstate");
  objects.delete("gcp/default.tfstate");
  await pr.say("bob", "/verify");
  expect(await statusOf(pr)).toBe("failure: gcp: Applied, not converged");
  expect((await pr.next("plan")).body).toContain("This is its repair plan");
  objects.set("gcp/default.tfstate", state);
  await pr.say("bob", "/verify");
  expect(await statusOf(pr)).toBe("success: Applied and verified");
});

test("a long apply has one progress comment, edited at most every 10 s and gone at the end", async () => {
  const writtenAt = [];
  github.intercept("/repos/acme/slow/issues/", (exchange, answer) => {
    if (exchange.body?.body?.startsWith("<!-- leadline:progress")) writtenAt.push(Date.now());
    return answer();
  });
  const pause = shellPause();
  const { pr } = await openApproved(await emptyRepo("slow"), {
    "gcp/main.tf": dataResources({ quick: 1 }) + running("slow", pause.command, { after: ["quick"] }),
  });
  await pr.comment("bob", "/apply");
  const progress = async () => (await pr.comments()).filter(({ kind }) => kind === "progress");
  const shown = await world.waitFor("progress", async () => (await progress()).find(({ body }) => /1 of 2/.test(body)));
  expect(shown.body).toMatch(/Applying `gcp`: 1 of 2 done.*Creating `terraform_data.slow` for \d+ s/s);

  await world.waitFor("an edit", async () => writtenAt[1]);
  await pause.end();
  await pr.next("apply");
  await world.settled();
  expect(await progress()).toEqual([]);
  expect(writtenAt.length).toBeGreaterThan(1);
  expect(writtenAt.length).toBeLessThanOrEqual(2 + (writtenAt.at(-1) - writtenAt[0]) / 10_000);
});

test("a merged PR is planned and applied at the default branch's tip, and keeps no lock", async () => {
  const repo = await emptyRepo("merged");
  const pr = await repo.open({ by: "bob", files: dataRoot("gcp", { a: 1 }, { bucket: "merged" }) });
  await pr.next("plan");
  await pr.merge();
  expect((await pr.next("notice")).body).toContain("Comment `/plan gcp` here");
  await repo.push({ "gcp/later.tf": dataResources({ b: 2 }) });

  expect((await pr.say("bob", "/plan")).body).toContain("2 to add");
  expect((await pr.say("bob", "/apply")).body).toContain("Needs `/approve`");
  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `gcp`: 2 added");
  expect(await statusOf(pr)).toBe("success: Applied and verified");

  const next = await openApproved(repo, { "gcp/later.tf": dataResources({ b: 3 }) });
  expect(next.plan.body).not.toContain("undo");
});
