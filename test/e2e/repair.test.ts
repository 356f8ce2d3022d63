import { afterAll, expect, test } from "vitest";
import { openApproved, statusOf } from "../support/applying.ts";
import { gcsBackend, owners } from "../support/hcl.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld({ config: { limits: { verify_minutes: 0.001 } } });
afterAll(world.close);

const locals = `locals {
  roles = merge(
    { for i in range(9) : "user:dev\${i}.of.the.platform.team@example.com" => "roles/browser" },
    { "user:kim@example.com" = "roles/owner", "user:lee@example.com" = "roles/owner" },
  )
}`;

// tofu leaves it to chance whether the members go before or after the policy is set. `order` makes it after.
const asMembers = `resource "terraform_data" "order" {}

resource "google_project_iam_member" "people" {
  for_each   = local.roles
  project    = "shop"
  member     = each.key
  role       = each.value
  depends_on = [terraform_data.order]
  lifecycle { create_before_destroy = true }
}`;

const asPolicy = `resource "terraform_data" "order" {
  input = google_project_iam_policy.all.project
}

resource "google_project_iam_policy" "all" {
  project = "shop"
  policy_data = jsonencode({
    bindings = [for role, members in transpose({ for who, role in local.roles : who => [role] }) : { role = role, members = members }]
  })
}`;

const bindings = () => world.google.cloud.policies.get("projects/shop").bindings;
const liveOwners = () => bindings()?.find(({ role }) => role === "roles/owner")?.members ?? [];

test("owners that are lost on the way from members to a policy are told first, and a repair plan gives them back", async () => {
  const files = { ...owners("alice"), "gcp/backend.tf": gcsBackend("gcp", "shop"), "gcp/locals.tf": locals };
  const { pr } = await openApproved(await world.repo("acme/shop", files), { "gcp/main.tf": asMembers });
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified");

  await pr.push({ "gcp/main.tf": asPolicy });
  await pr.next("plan");
  await pr.comment("alice", "/approve");
  const failed = await pr.say("bob", "/apply");
  expect(liveOwners(), failed.body).toEqual([]);
  await expect(failed.body.slice(failed.body.indexOf("- ❌"), failed.body.indexOf("<sub>")).trim()).toMatchFileSnapshot(
    "golden/owners-lost.txt",
  );

  const repair = await pr.next("plan");
  expect(repair.body).toMatch(
    /0 to add, 1 to change, 0 to destroy[^]*This is its repair plan[^]*Comment `\/apply --when-ready`/,
  );
  expect(repair.body).toContain("**Restores what was applied here:**");
  expect(repair.body).not.toMatch(/outside change|become owners/);
  expect(await statusOf(pr)).toBe("failure: gcp: Applied, verification failed");
  const statuses = await pr.statuses();
  const read = async (context) => (await fetch(statuses[context].url)).text();
  expect(
    (await read("leadline/apply")).match(/<section id="checks".*?<\/section>/s)[0].match(/user:dev\d/g),
  ).toHaveLength(9);
  const text = await world.waitFor("tofu's text", async () => {
    const page = await read("leadline/plan");
    return page.includes("<main data-live") ? undefined : page;
  });
  expect(text).toMatch(/<details>.*# google_project_iam_policy\.all will be updated in-place.*roles\/owner/s);
  expect((await pr.say("bob", "/apply")).kind).toBe("refusal");

  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified");
  expect(liveOwners()).toEqual(["user:kim@example.com", "user:lee@example.com"]);
  expect(await statusOf(pr)).toBe("success: Applied and verified");
}, 400_000);
