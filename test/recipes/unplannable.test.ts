import { expect, test } from "vitest";
import { dataRoot, gcsBackend } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const silentlyGreen = { kinds: [], applyStatus: "success: No root is affected" };

test("a root whose entry only the PR has is not planned with defaults, and is applied as listed after the merge", async () => {
  const repo = await infra("entry");
  const pr = await repo.open({
    by: "bob",
    files: {
      ".github/leadline.yml": "roots: [{ dir: app, name: shop, workspace: live, var_files: [live.tfvars] }]",
      "app/main.tf": `${gcsBackend("app", "entry")}variable "size" { default = 1 }\nresource "terraform_data" "size" { input = var.size }`,
      "app/live.tfvars": "size = 9",
    },
  });
  const held = await look(pr);
  expect(held.kinds).toEqual(["notice"]);
  expect(held.applyStatus).toMatch(
    /^pending: Not planned: shop, since an entry in this PR's own config counts only once it is merged/,
  );
  for (const command of ["/plan shop", "/plan app"]) expect(await answer(pr, "notice", command)).toBe(held.notices[0]);

  await answer(pr, "notice", "/waive shop To be applied after the merge", "alice");
  await pr.merge();
  expect(await answer(pr, "plan", "/plan")).toContain("Plan for `shop`: 1 to add");
  await approveAndApply(pr);
  expect(world.cloud.inputs("entry", "app", "live")).toEqual({ size: 9 });
  expect(world.cloud.inputs("entry", "app")).toEqual({});
});

test("a commit that two PRs share is green only if both are done", async () => {
  const repo = await infra("twins", { ".github/leadline.yml": "branches: [main, staging]" });
  await repo.push(repo.root({ vpc: "one" }), { branch: "staging", from: "main" });
  const real = await repo.planned(repo.root({ vpc: "one" }), { title: "To production" });
  const staging = await repo.open({ by: "bob", title: "To staging", branch: real.branch, base: "staging" });
  await world.settled();
  await staging.comment("alice", "/waive net Not used here");
  expect((await look(real)).applyStatus).toMatch(/^pending/);
  const history = await real.statusHistory();
  const applies = history.filter(({ context }) => context === "leadline/apply");
  expect(applies.map(({ description }) => description)).toContain(
    "This commit is also the head of acme/twins#1, which is not done: push another",
  );
  expect(applies.filter(({ state }) => state === "success")).toEqual([]);
});

test("a root that is emptied and pointed at an empty state is not green for having no changes", async () => {
  const repo = await infra("emptied", dataRoot("net", { vpc: "one" }, { bucket: "emptied" }));
  await repo.applyByHand("net");
  const pr = await repo.open({ by: "bob", files: repo.root({}, "net", { prefix: "elsewhere" }) });
  expect((await pr.next("error")).body).toContain("whatever the old state holds is orphaned");
  expect((await look(pr)).applyStatus).toBe("pending: The plan for net failed.");
});

test("while the default branch's config is broken, only a PR that cannot touch a root is green", async () => {
  const repo = await infra("unsound", { ".github/leadline.yml": "roots: [{ dir: app, watch: [data/**] }" });
  const data = await repo.open({ by: "bob", files: { "data/users.json": "[]" } });
  expect((await look(data)).applyStatus).toMatch(/^pending: .github\/leadline.yml/);
  const fix = await repo.open({ by: "bob", files: { ".github/leadline.yml": "", "README.md": "Mended." } });
  expect(await look(fix)).toMatchObject(silentlyGreen);
});
