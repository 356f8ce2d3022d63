import { expect, test } from "vitest";
import { inputsInState } from "../support/applying.ts";
import { gatesWorld } from "../support/gates-world.ts";
import { dataResources } from "../support/hcl.ts";
import { leadline } from "../support/recovery.ts";

const { world, infra, look, answer, approveAndApply } = await gatesWorld();

const config = (yaml: string) => ({ ".github/leadline.yml": yaml });
const adding = (name: string) => ({ [`net/${name}.tf`]: dataResources({ [name]: "one" }) });

test("an approval, a link and a root lock each block an apply, and then let it pass", async () => {
  const repo = await infra("story");
  const docs = await repo.open({ by: "bob", files: { "README.md": "News.\n" } });
  const first = await repo.planned(adding("a"), { body: `Depends-On: ${docs.ref}` });
  expect(await answer(first, "refusal", "/apply")).toContain("Needs `/approve` from `alice`");

  await first.comment("alice", "/approve");
  await first.label("admin", "approved");
  const linked = await answer(first, "refusal", "/apply");
  expect(linked).toContain(`Dependency ${docs.ref} is not merged.`);
  expect(linked).not.toContain("Needs `/approve`");
  await docs.merge();
  expect(await answer(first, "apply", "/apply")).toContain("Applied and verified");

  const second = await repo.planned(adding("b"));
  expect(await answer(second, "refusal", "/apply")).toContain(`The root lock on \`net\` is held by ${first.ref}.`);
  await first.merge();
  await second.next("plan");
  await approveAndApply(second);
  expect(inputsInState(world, "story", "net")).toEqual({ a: "one", b: "one" });
  expect(world.github.calls.filter(({ line }) => /^(POST|PUT|DELETE) .*\/labels/.test(line))).toEqual([]);
});

test("Rego denies and warns on the plan and on our findings, and only the default branch's counts", async () => {
  const rules = `package main
deny contains sprintf("%s is forbidden", [change.address]) if {
  some change in input.resource_changes
  change.change.after.input == "open"
}
warn contains sprintf("leadline found %s", [finding.severity]) if some finding in input.leadline.findings
`;
  const repo = await infra("rego", { ...config("policies: [policy]"), "policy/main.rego": rules });
  const extra = 'resource "terraform_data" "run" {\n  provisioner "local-exec" {\n    command = "true"\n  }\n}\n';
  const pr = await repo.planned({
    ...repo.root({ wall: "open" }, "net", { extra }),
    "policy/main.rego": "package main\n",
  });
  await pr.comment("alice", "/approve");
  expect((await look(pr)).plan).toMatch(/⚠️ A policy warns: leadline found \w+/);
  expect(await answer(pr, "refusal", "/apply")).toContain("A policy denies this: `terraform_data.wall` is forbidden.");

  await repo.push({ "policy/extra.rego": "package main\ndeny contains {" });
  expect((await look(pr)).plan).toContain("The policies could not be checked");

  await repo.push({ "policy/extra.rego": null });
  await pr.push(repo.root({ wall: "shut" }, "net", { extra }));
  expect((await look(pr)).plan).not.toContain("denies");
  await approveAndApply(pr);
});

test("the operator releases a lock that nobody can end from its PR", async () => {
  const repo = await infra("released");
  const pr = await repo.planned(adding("a"));
  await approveAndApply(pr);
  await world.settled();

  const release = () => leadline(world.env, "runs", pr.ref, "--release");
  expect(await release()).toMatchObject({ exitCode: 0, stdout: "Released the root lock on net." });
  expect((await look(pr)).applyStatus).toMatch(/^pending/);
  expect(await release()).toMatchObject({ exitCode: 1, stderr: `${pr.ref} holds no root lock.` });
});
