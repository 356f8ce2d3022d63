import { expect, test } from "vitest";
import { inputsInState } from "../support/applying.ts";
import { gatesWorld } from "../support/gates-world.ts";
import { dataRoot, gcsBackend } from "../support/hcl.ts";

const { world, infra, look, answer, approveAndApply } = await gatesWorld();

const silentlyGreen = { kinds: [], applyStatus: "success: No root is affected" };
const unit = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n';

test("a Terragrunt change is pending, and told once, until it is waived", async () => {
  const files = { "root.hcl": "remote_state {}", "live/db/terragrunt.hcl": unit, "live/web/terragrunt.hcl": unit };
  const repo = await infra("grunt", { ...files, "examples/vpc/main.tf": "" });
  const harmless = await repo.open({ by: "bob", files: { "live/db/README.md": "News.", "examples/vpc/main.tf": "#" } });
  expect(await look(harmless)).toMatchObject(silentlyGreen);

  const pr = await repo.open({ by: "bob", files: { "live/db": null, "live/web/terragrunt.hcl": "", "root.hcl": "" } });
  await pr.push({ "README.md": "More." });
  const pending = "pending: Not planned: live/db, live/web and root.hcl, since leadline does not run Terragrunt.";
  const held = await look(pr);
  expect(held).toMatchObject({ kinds: ["notice"], planStatus: expect.stringMatching(/^pending: Not planned/) });
  expect(held.applyStatus).toContain(pending);
  expect(held.notices[0]).toContain(
    "This PR changes `live/db/terragrunt.hcl`, `live/web/terragrunt.hcl` and `root.hcl`.",
  );
  expect(await answer(pr, "notice", "/plan")).toBe(held.notices[0]);
  expect(await answer(pr, "refusal", "/apply")).toContain("leadline does not run Terragrunt");
  expect(await answer(pr, "refusal", "/waive root.hcl Trust me")).toContain("does not count");

  expect(await answer(pr, "notice", "/waive live/** Applied by hand", "alice")).toContain(
    "`live/db` and `live/web` are waived",
  );
  expect((await look(pr)).applyStatus).toMatch(/^pending: Not planned: root.hcl, since/);
  await answer(pr, "notice", "/waive root.hcl Applied by hand", "alice");
  expect((await look(pr)).applyStatus).toBe("success: Done, with live/db, live/web and root.hcl waived");
  await pr.push({ "live/web/terragrunt.hcl": "inputs = {}" });
  expect((await look(pr)).applyStatus).toContain(pending);
});

test("a directory that atlantis.yaml leaves out is pending until it is listed", async () => {
  const atlantis = (...dirs) =>
    `version: 3\nautodiscover: { mode: auto }\nprojects:\n${dirs.map((dir) => `  - { dir: ${dir}, branch: /main/ }\n`).join("")}`;
  const dns = (inputs) => dataRoot("infra/dns", inputs, { bucket: "left" });
  const repo = await infra("left", { ".atlantis.yaml": atlantis("net"), ...dns({}) });
  const pr = await repo.planned({ ...dns({ record: "a" }), ...repo.root({ vpc: "one" }) });
  const held = await look(pr);
  expect(held.kinds).toEqual(["plan"]);
  expect(held.plan).toContain(
    "⏳ Not planned: `infra/dns`, since the config leaves out a directory that has state of its own. This PR changes `infra/dns/main.tf`. List it under `projects` or `autodiscover.ignore_paths` in `.atlantis.yaml` on the default branch, or handle it by hand and have an approver comment `/waive infra/dns REASON`.",
  );
  await pr.comment("alice", "/approve");
  await answer(pr, "apply", "/apply net");
  expect((await look(pr)).applyStatus).toMatch(/^pending: Not planned: infra\/dns/);

  const listing = await repo.open({ by: "bob", files: { ".atlantis.yaml": atlantis("net", "infra/dns") } });
  expect(await look(listing)).toMatchObject(silentlyGreen);
  await listing.merge();
  expect((await look(pr)).plan).toContain("Plan for `infra/dns`: 1 to add");
  await approveAndApply(pr);
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");
});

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
  expect(inputsInState(world, "entry", "app", "live")).toEqual({ size: 9 });
  expect(inputsInState(world, "entry", "app")).toEqual({});
});

test("a commit that two PRs share is green only if both are done", async () => {
  const repo = await infra("twins", { ".github/leadline.yml": "branches: [main, staging]" });
  await repo.push(repo.root({ vpc: "one" }), { branch: "staging", from: "main" });
  const real = await repo.planned(repo.root({ vpc: "one" }), { title: "To production" });
  const request = { title: "To staging", head: real.branch, base: "staging" };
  const { number } = (await world.github.rest("bob", "POST /repos/acme/twins/pulls", request)).body;
  await world.settled();
  await world.github.rest("alice", `POST /repos/acme/twins/issues/${number}/comments`, {
    body: "/waive net Not used here",
  });
  expect((await look(real)).applyStatus).toMatch(/^pending/);
  const { body: history } = await world.github.rest(
    "admin",
    `GET /repos/acme/twins/commits/${await real.head()}/statuses`,
  );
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
