import { expect, test } from "vitest";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

const notPlanned = "pending: Not planned yet: someone in OWNERS or with write access can comment /plan";

test("an outsider's PR is planned only on a trusted person's word, for the commit that they saw", async () => {
  const repo = await infra("outsider");
  await repo.addCollaborator("wendy");
  const pr = await repo.open({ by: "mallory", fork: true, files: repo.root({ vpc: "one" }) });
  expect(await look(pr)).toMatchObject({ kinds: ["notice"], planStatus: notPlanned, applyStatus: notPlanned });
  expect(await answer(pr, "refusal", "/plan", "mallory")).toContain(
    "`mallory` is not trusted to run commands here. Ask someone in OWNERS or with write access to comment `/plan`.",
  );

  const release = world.github.holdWebhooks("acme/outsider");
  await pr.comment("alice", "/plan");
  const swapped = await pr.push(repo.root({ vpc: "swapped" }));
  await release();
  expect((await pr.next()).body).toContain(`Commit \`${swapped.slice(0, 7)}\` was pushed after this was asked.`);

  expect(await answer(pr, "plan", "/plan", "wendy")).toContain("1 to add");
  await pr.push(repo.root({ vpc: "three" }));
  expect(await look(pr)).toMatchObject({ kinds: ["notice", "refusal", "refusal", "plan"], planStatus: notPlanned });
  expect(await answer(pr, "refusal", "/apply")).toContain("has no plan for `net`. Comment `/plan`.");
});

test("members and teams are trusted only where the config names them", async () => {
  const repo = await infra("members");
  const pr = await repo.open({ by: "bob", files: { "README.md": "Docs.\n" } });
  expect(await look(pr)).toMatchObject({
    kinds: [],
    planStatus: "success: No root is affected",
    applyStatus: "success: No root is affected",
  });
  await world.github.addMember("acme", "mia");
  await answer(pr, "refusal", "/plan", "mia");
  await repo.push({ ".github/leadline.yml": "trusted: { org_members: true }" });
  expect(await answer(pr, "notice", "/plan", "mia")).toContain("This PR affects no root");
});

test("a listed App's provider bump goes green by itself, naming the version", async () => {
  const needs = 'terraform {\n  required_providers {\n    external = { source = "hashicorp/external" }\n  }\n}\n';
  const lockedAt = (version: string) => ({
    "net/.terraform.lock.hcl": `provider "registry.opentofu.org/hashicorp/external" {\n  version = "${version}"\n}\n`,
  });
  const repo = await infra("bump", {
    ".github/leadline.yml": "trusted: { apps: [renovate] }",
    "net/versions.tf": needs,
    ...lockedAt("2.3.5"),
  });
  const unlisted = await repo.open({ by: "dependabot[bot]", files: lockedAt("2.4.0") });
  const pr = await repo.open({ by: "renovate[bot]", files: lockedAt("2.4.0") });

  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining("`hashicorp/external` `2.3.5` → `2.4.0`"),
    planStatus: "success: No changes",
    applyStatus: "success: Nothing to apply",
  });
  expect(await answer(pr, "refusal", "/apply", "renovate[bot]")).toContain("A person must comment `/apply`.");
  expect(await look(unlisted)).toMatchObject({ kinds: ["notice"], planStatus: notPlanned });
});

test("commands are read as people type them, and each ends in one comment", async () => {
  const repo = await infra("typed");
  const pr = await repo.planned();
  const ignored = ["> /apply", "```\n/apply\n```", "<!--\n/apply\n-->", "Try `/apply`.", "/help", "/retest"];
  for (const body of ignored) await pr.comment("bob", body);
  await pr.editComment("bob", await pr.comment("bob", "Soon."), "/apply");
  expect((await look(pr)).kinds).toEqual(["plan"]);

  const id = await pr.comment("bob", "Thanks!\r\n/PLAN -d net\r\n/leadline help\r\n\r\n<!-- linear:isThreadRoot -->");
  const { ours } = await look(pr);
  expect(ours).toMatchObject([
    { kind: "plan", isCollapsed: true },
    { kind: "plan", isCollapsed: false },
    { kind: "notice", body: expect.stringContaining("`/waive ROOT REASON`") },
  ]);
  const reacted = (await pr.comments()).filter(({ reactions }) => reactions.length > 0);
  expect(reacted).toMatchObject([{ id, reactions: ["eyes"] }]);

  expect(await answer(pr, "notice", "/apply-pools")).toContain("Did you mean `/apply-pool`?");
});
