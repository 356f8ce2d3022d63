import { expect, test } from "vitest";
import { dataRoot, owners } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

const noAccess = "`OWNERS` names them, but they have no access as a collaborator here.";

test("an owner who has lost access cannot ask, approve, object or end another's hold", async () => {
  const repo = await infra("removed", owners("dave", "alice"));
  await repo.removeCollaborator("dave");
  const own = await repo.open({ by: "dave", fork: true, files: repo.root({ vpc: "mine" }) });
  expect((await look(own)).kinds).toEqual(["notice"]);
  expect(await answer(own, "refusal", "/plan", "dave")).toContain(`is not trusted to run commands here: ${noAccess}`);

  const pr = await repo.planned();
  await pr.comment("erin", "/hold");
  await pr.comment("dave", "/unhold\n/approve");
  const { plan, notices } = await look(pr);
  expect(plan).toContain("Needs `/approve` from `alice` (`OWNERS`).");
  expect(plan).toContain("is on `/hold` by `erin`");
  expect(notices).toEqual([
    `The approval by \`dave\` does not count: ${noAccess} If they should, an admin of this repository can give it. The plan comment says who can approve.`,
  ]);

  await pr.review("dave", "REQUEST_CHANGES", "No.");
  await pr.comment("alice", "/unhold\n/approve");
  expect((await look(pr)).applyStatus).toBe("pending: Ready: comment /apply");

  await repo.addCollaborator("dave", "pull");
  expect(await answer(pr, "refusal", "/apply")).toContain("Changes are requested by `dave`.");
});

test("access is asked about again before tofu starts, and an outage is waited out", async () => {
  const repo = await infra("between");
  const pr = await repo.planned();
  await world.settled();
  const before = world.calls.length;
  await answer(pr, "plan", "/plan");
  const asked = world.calls.slice(before).filter((line) => /collaborator|permission/i.test(line));
  expect(asked).toEqual(["acme/between isCollaborator bob", "acme/between collaborators"]);

  await pr.comment("alice", "/approve");
  expect((await look(pr)).applyStatus).toBe("pending: Ready: comment /apply");

  await repo.removeCollaborator("alice");
  world.github.fail("acme/between collaborators", 502, { times: 2 });
  await pr.comment("bob", "/apply");
  const { ours, kinds } = await look(pr);
  expect(kinds).not.toContain("apply");
  expect(ours.find(({ kind }) => kind === "refusal").body).toContain("names `alice` without access as a collaborator");

  await repo.push({ ".github/leadline.yml": "approval: { skip_collaborators: true }" });
  expect(await answer(pr, "apply", "/apply")).toContain("approved by `alice`");
});

test("a companion's review counts only from someone with access there", async () => {
  const jobs = await world.repo("acme/jobs", owners("dave"), { invitesOwners: false });
  const companion = await jobs.open({ by: "bob", files: { "job.yaml": "{}" } });
  await companion.review("dave");
  const repo = await infra("leader");
  const pr = await repo.planned(undefined, { body: "Companion: acme/jobs#1" });
  expect((await look(pr)).plan).toMatch(/Companion .* is not approved/);
  await jobs.addCollaborator("dave", "pull");
  expect(await answer(pr, "refusal", "/apply")).not.toContain("is not approved");
});

test("of 50 teams in CODEOWNERS only those that own the PR's paths or roots are read, and the others' people may still ask", async () => {
  const others = Array.from({ length: 48 }, (_, index) => `/other-${index}/ @acme/other-${index}`);
  const CODEOWNERS = ["/net/ @acme/network", "/net/notes.md @acme/writers", ...others].join("\n");
  const repo = await world.repo("acme/teams", { CODEOWNERS, ".github/leadline.yml": "trusted: { writers: false }" });
  for (const [login, team] of Object.entries({ nina: "network", walt: "writers", nick: "network", olga: "other-47" })) {
    await world.github.addMember("acme", login, team);
    await repo.addCollaborator(login);
  }
  const before = world.calls.length;
  const pr = await repo.open({ by: "nick", files: { ...dataRoot("net", { vpc: "one" }), "net/notes.md": "Words." } });
  expect((await look(pr)).plan).toContain("`nina`");
  expect(await answer(pr, "refusal", "/plan", "stranger")).toContain("is not trusted");
  const asked = world.calls.slice(before).flatMap((line) => /team(?:Members|Member) (\S+)/i.exec(line)?.[1] ?? []);
  expect(new Set(asked)).toEqual(new Set(["acme/network", "acme/writers"]));
  expect(await answer(pr, "plan", "/plan", "olga")).toContain("`nina`");
});
