import { expect, test } from "vitest";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const docs = { "README.md": "News.\n" };
const plain = (name: string, settings = {}) =>
  world.repo(`acme/${name}`, { OWNERS: "approvers: [dave]\nreviewers: [bob]\n" }, settings);

test("a companion must be ready, and then waits until its leader is applied, verified and merged", async () => {
  const [first, second] = [await infra("leader"), await infra("follower")];
  const follower = await second.planned(undefined, { draft: true });
  const leader = await first.planned(undefined, { body: `**Companion PR:** ${follower.ref}` });
  await leader.comment("alice", "/approve");
  expect(await answer(leader, "refusal", "/apply")).toContain(`Companion ${follower.ref} is a draft.`);

  await follower.edit({ draft: false });
  await follower.review("mallory");
  expect((await look(leader)).plan).toContain(`Companion ${follower.ref} is not approved.`);

  await follower.push(docs);
  expect((await look(follower)).companionStatus).toMatch(/^pending: Waits for acme\/leader#1/);
  await follower.review("alice");
  expect(await answer(follower, "refusal", "/apply")).toContain(`companion of ${leader.ref}, which goes first`);

  await follower.comment("bob", "/hold");
  await answer(leader, "apply", "/apply");
  expect((await look(follower)).companionStatus).toMatch(/^pending/);

  await leader.merge();
  await follower.comment("bob", "/unhold");
  const released = await look(follower);
  expect(released.notices.at(-1)).toContain(`This PR can go ahead: ${leader.ref}`);
  expect(released.companionStatus).toMatch(/^success/);
  expect(released.applyStatus).toBe("pending: Ready: comment /apply");
});

test("a dependency must be merged and applied, and a change of links lapses the approval", async () => {
  const [base, top] = [await infra("base"), await infra("top")];
  const dependency = await base.planned();
  const pr = await top.planned(undefined, { body: `Blocked by:\n- ${dependency.ref}\n- acme/base#99\n\nCloses #7` });
  await pr.comment("alice", "/approve");
  const refusal = await answer(pr, "refusal", "/apply");
  expect(refusal).toContain(`Dependency ${dependency.ref} is not merged.`);
  expect(refusal).toContain("acme/base#99 cannot be read");
  expect(refusal).not.toContain("#7");

  await pr.edit({ body: `Depends-On: ${dependency.ref}` });
  await dependency.merge();
  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining("is merged but not applied"),
    notices: [expect.stringContaining("`depends-on acme/base#99` was removed")],
  });

  await approveAndApply(dependency);
  await pr.comment("alice", "/approve");
  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining(`✅ Dependency ${dependency.ref} is done`),
    applyStatus: "pending: Ready: comment /apply",
  });
});

test("links that cannot be followed block with the reason, and tell nothing of a private PR", async () => {
  const [repo, jobs, vault] = [await infra("knots"), await plain("jobs"), await plain("vault", { isPrivate: true })];
  const other = await jobs.open({ by: "bob", files: docs, body: "Companion: acme/knots#1" });
  const pr = await repo.planned(undefined, { body: `Companion: ${other.ref}` });
  const mutual = (await look(pr)).plan;
  expect(mutual).toContain("each call the other a companion. Which goes first?");
  expect(mutual).not.toContain("which goes first.");

  await other.edit({ body: `Depends-On: ${pr.ref}` });
  await other.review("dave");
  expect((await look(pr)).plan).toContain(`✅ Companion ${other.ref} is approved and waits for this PR`);

  await pr.edit({ body: `Depends-On: ${other.ref}` });
  expect((await look(pr)).plan).toContain("is part of a cycle");
  expect((await look(other)).companionStatus).toBe("success: No PR has to go first");
  await other.close();
  expect((await look(pr)).plan).toContain(`${other.ref} was closed unmerged`);

  const secret = await vault.open({ by: "admin", files: docs, draft: true, body: `Companion: ${pr.ref}` });
  await pr.edit({ body: "" });
  const waiting = await look(pr);
  expect(waiting.companionStatus).toMatch(/^pending: Waits for a private PR/);
  expect(waiting.plan).not.toContain("vault");
  await secret.edit({ body: "" });
  await pr.edit({ body: `Companion: ${secret.ref}` });
  expect((await look(pr)).plan).toContain(`${secret.ref} cannot be read, or is private and not ready.`);
});

test("the companion status covers every trusted PR that names it, and no stranger's", async () => {
  const repo = await plain("waiting");
  const pr = await repo.open({ by: "bob", files: docs });
  const naming = (by: string) => repo.open({ by, files: { [by]: "" }, body: `Companion PR: #${pr.number}` });
  await naming("mallory");
  expect((await look(pr)).companionStatus).toBeUndefined();

  const [one, two] = [await naming("bob"), await naming("dave")];
  expect((await look(pr)).companionStatus).toContain(`${one.ref} and ${two.ref}`);
  await one.close();
  const waits = `pending: Waits for ${two.ref} to be applied, verified and merged`;
  expect(await look(pr)).toMatchObject({ companionStatus: waits, applyStatus: waits });
  await two.close();
  expect(await look(pr)).toMatchObject({
    kinds: [],
    companionStatus: "success: No PR has to go first",
    applyStatus: "success: No root is affected",
  });
});

test("a link to another owner's PR blocks only the PR that states it, and reads only a public one", async () => {
  const owned = { OWNERS: "approvers: [dave]\n" };
  const [open, closed] = [
    await world.repo("other/open", owned),
    await world.repo("other/closed", owned, { isPrivate: true }),
  ];
  const theirs = await open.open({ by: "dave", files: docs, draft: true });
  const hidden = await closed.open({ by: "admin", files: docs });
  await hidden.merge();
  const repo = await infra("across", {}, { isPrivate: true });
  await repo.addCollaborator("bob");
  const pr = await repo.planned(undefined, { body: `Companion: ${theirs.ref}\nDepends-On: ${hidden.ref}` });
  const { plan } = await look(pr);
  expect(plan).toContain(`Companion ${theirs.ref} is a draft.`);
  expect(plan).toContain(`${hidden.ref} cannot be read`);
  expect(await look(theirs)).toMatchObject({ companionStatus: undefined, applyStatus: "success: No root is affected" });

  await theirs.edit({ draft: false });
  await theirs.review("admin");
  await pr.edit({ body: `Companion: ${theirs.ref}` });
  expect((await look(pr)).plan).toContain(`✅ Companion ${theirs.ref} is approved\n`);
});
