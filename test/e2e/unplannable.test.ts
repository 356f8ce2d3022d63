import { expect, test } from "vitest";
import { gatesWorld } from "../support/gates-world.ts";
import { dataRoot } from "../support/hcl.ts";

const { infra, look, answer, approveAndApply } = await gatesWorld();

const silentlyGreen = { kinds: [], applyStatus: "success: No root is affected" };
const unused = "inputs = {}";

test("a change to Terragrunt's files that no unit uses is pending, and told once, until it is waived", async () => {
  const files = {
    "root.hcl": "remote_state {}",
    "live/db.hcl": unused,
    "live/web.hcl": unused,
    "a/terragrunt.hcl": "",
  };
  const repo = await infra("grunt", { ...files, "examples/vpc/main.tf": "" });
  const harmless = await repo.open({ by: "bob", files: { "live/db/README.md": "News.", "examples/vpc/main.tf": "#" } });
  expect(await look(harmless)).toMatchObject(silentlyGreen);

  const pr = await repo.open({ by: "bob", files: { "live/db.hcl": null, "live/web.hcl": "", "root.hcl": "" } });
  await pr.push({ "README.md": "More." });
  const pending = "pending: Not planned: live/db.hcl, live/web.hcl and root.hcl, since leadline cannot tell which";
  const held = await look(pr);
  expect(held).toMatchObject({ kinds: ["notice"], planStatus: expect.stringMatching(/^pending: Not planned/) });
  expect(held.applyStatus).toContain(pending);
  expect(held.notices[0]).toContain("Not planned: `live/db.hcl`, `live/web.hcl` and `root.hcl`");
  expect(await answer(pr, "notice", "/plan")).toBe(held.notices[0]);
  expect(await answer(pr, "refusal", "/apply")).toContain("cannot tell which Terragrunt units");
  expect(await answer(pr, "refusal", "/waive root.hcl Trust me")).toContain("does not count");

  expect(await answer(pr, "notice", "/waive live/** Applied by hand", "alice")).toContain(
    "`live/db.hcl` and `live/web.hcl` are waived",
  );
  expect((await look(pr)).applyStatus).toMatch(/^pending: Not planned: root.hcl, since/);
  await answer(pr, "notice", "/waive root.hcl Applied by hand", "alice");
  expect((await look(pr)).applyStatus).toBe("success: Done, with live/db.hcl, live/web.hcl and root.hcl waived");
  await pr.push({ "live/web.hcl": "inputs = { a = 1 }" });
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
