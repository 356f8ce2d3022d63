import { expect, test } from "vitest";
import { md } from "../../src/core/text/text.ts";
import { UserError } from "../../src/core/text/user-error.ts";
import { checkForDrift } from "../support/drifted.ts";
import { dataRoot, running } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const config = (yaml: string) => ({ ".github/leadline.yml": yaml });
const steps = (...all: string[]) => config(`steps:\n${all.map((one) => `  - { ${one} }\n`).join("")}`);
const lint = 'name: lint, run: "! grep ugly main.tf"';
const stepsRun = () => world.calls.filter((line) => line === "runner runStep").length;

test("a blocking step is a gate that the PR's own config does not lift, and any other only warns", async () => {
  const advice = 'name: advice, run: "! grep vpc main.tf", blocks: false';
  const repo = await infra("gate", steps(lint, advice));
  const pr = await repo.planned({ ...repo.root({ vpc: "ugly" }), ...config("steps: []") });
  // Before anyone is asked for an approval that the fix would end.
  expect((await look(pr)).applyStatus).toBe("pending: The step lint failed.");
  await pr.comment("alice", "/approve");
  expect(await look(pr)).toMatchObject({
    plan: expect.stringContaining(
      "❌ **The step `lint` failed.**\n\nSteps get the default branch's `.github/leadline.yml`, not this PR's.\n\n```\n  input = \"ugly\"\n```",
    ),
    applyStatus: "pending: The step lint failed.",
  });
  expect(await answer(pr, "refusal", "/apply")).toContain("The step `lint` failed. Push a fix");

  await pr.push(repo.root({ vpc: "neat" }));
  const { plan } = await look(pr);
  expect(plan).toContain("<details><summary>1 step passed</summary>");
  expect(plan).toContain("⚠️ The step `advice` failed, which does not block");
  await approveAndApply(pr);
  expect((await look(pr)).applyStatus).toBe("success: Applied and verified");
});

test("a step that fails on the same plan is posted and turns the plan's status red", async () => {
  const repo = await infra("told", steps(lint));
  const pr = await repo.planned(repo.root({ vpc: "one" }));
  const push = async (extra) => {
    await pr.push(repo.root({ vpc: "one" }, "net", { extra }));
    const { kinds, planStatus } = await look(pr);
    return [kinds.filter((kind) => kind === "plan").length, planStatus];
  };
  expect(await push("# ugly")).toEqual([2, "failure: The step lint did not pass in net"]);
  expect(await push("# still ugly")).toEqual([2, "failure: The step lint did not pass in net"]);
  expect(await push("# neat")).toEqual([3, expect.stringMatching(/^success/)]);
});

test("a plan with no changes is not green while a blocking step fails", async () => {
  const repo = await infra("unchanged", steps(lint));
  const pr = await repo.planned({ "net/main.tf": "# ugly\n" });
  expect((await look(pr)).applyStatus).toBe("pending: The step lint failed.");
  expect(await answer(pr, "refusal", "/apply")).toContain("The step `lint` failed.");
  await pr.push({ "net/main.tf": "# neat\n" });
  expect((await look(pr)).applyStatus).toBe("success: Nothing to apply");
});

test("a step that could not run blocks, says what is missing, and runs only for its roots", async () => {
  const repo = await infra("missing", {
    ...steps("name: scan, run: scanner, roots: [app]"),
    ...dataRoot("app", {}, { bucket: "missing" }),
  });
  const pr = await repo.planned({ ...repo.root({ vpc: "one" }), ...repo.root({ web: "one" }, "app") });
  await pr.comment("alice", "/approve");
  const { plan } = await look(pr);
  expect(plan).toContain("`scanner` is not in the sandbox. Ask the operator to list it under `programs`");
  expect(plan).toContain("| `app` | 1 | 0 | 0 | 1 step did not pass |");
  expect(await answer(pr, "refusal", "/apply")).toContain("❔ The step `scan` could not finish in `app`.");
  expect(await answer(pr, "apply", "/apply net")).toContain("Applied and verified");
});

test("when the plan fails, only the steps that need none run", async () => {
  const repo = await infra("failing", steps(lint, 'name: late, run: "! grep x $SHOWFILE", when: after-plan'));
  const pr = await repo.open({ by: "bob", files: { "net/main.tf": 'variable "ugly" {}\n' } });
  const { body } = await pr.next("error");
  expect(body).toContain("The step `lint` failed.");
  expect(body).not.toContain("`late`");
  expect(body).toContain("The plan for `net` failed. Do what its error says, or");
  const before = stepsRun();
  await pr.comment("alice", "/approve");
  await world.settled();
  expect(stepsRun()).toBe(before);
});

test("a change to the steps or their files runs them again, and keeps the approval", async () => {
  const repo = await infra("later");
  const pr = await repo.planned(repo.root({ vpc: "ugly" }));
  await pr.comment("alice", "/approve");
  expect((await look(pr)).applyStatus).toBe("pending: Ready: comment /apply");

  await repo.push(steps(lint));
  expect((await look(pr)).applyStatus).toBe("pending: The step lint failed.");

  await repo.push(steps('name: lint, run: "! grep hideous $SHOWFILE", when: after-plan'));
  expect((await look(pr)).applyStatus).toBe("pending: Ready: comment /apply");

  for (const [path, runs] of Object.entries({ "notes.txt": 0, ".github/workflows/ci.yml": 0, ".tflint.hcl": 1 })) {
    const before = stepsRun();
    await repo.push({ [path]: "# new" });
    await world.settled();
    expect(stepsRun() - before, path).toBe(runs);
  }

  world.wait(11 * 60_000);
  const before = stepsRun();
  expect(await answer(pr, "apply", "/apply")).toContain("Applied and verified");
  expect(stepsRun() - before, "on the fresh plan, and not on the one that verifies").toBe(1);
});

test("what an apply leaves is checked by itself", async () => {
  const repo = await infra("remainder", steps('name: keep, run: "! grep tainted $SHOWFILE", when: after-plan'));
  const pr = await repo.planned(repo.root({ vpc: "one" }, "net", { extra: running("broken", "exit 1") }));
  await pr.comment("alice", "/approve");
  await answer(pr, "apply", "/apply");
  expect(await answer(pr, "refusal", "/apply")).toContain("The step `keep` failed.");
});

test("/verify does not lend a later push the verdict on the one that was applied", async () => {
  const repo = await infra("verified", steps(lint));
  const pr = await repo.planned();
  await approveAndApply(pr);
  const outage = () => Promise.reject(new UserError(md`The registry is down.`, { next: md`Wait.` }));
  world.interceptCalls("runner plan", outage, { times: 1 });
  await pr.push({ "net/main.tf": `${repo.root({ vpc: "one" })["net/main.tf"]}\n# ugly\n` });
  expect((await look(pr)).planStatus).toMatch(/^failure/);
  await answer(pr, "verify", "/verify");
  expect((await look(pr)).applyStatus).toBe("pending: The step lint failed.");
});

test("--when-ready does not wait for a failed step, and one that fails meanwhile holds it", async () => {
  const repo = await infra("waiting");
  const pr = await repo.planned(repo.root({ vpc: "ugly" }));
  await answer(pr, "notice", "/apply --when-ready");
  await repo.push(steps(lint));
  await pr.comment("alice", "/approve");
  expect(await answer(pr, "refusal", "/apply --when-ready")).toContain("The step `lint` failed.");
  expect((await look(pr)).kinds).not.toContain("apply");
});

test.each([
  { blocks: true, says: "The step `lint` failed." },
  { blocks: false, says: "Needs `/approve`" },
])("a follow-up is not applied past a step that now fails (blocks: $blocks)", async ({ blocks, says }) => {
  const repo = await infra(
    `lent-${blocks}`,
    config(`approval: { follow_ups: true }\nsteps: [{ ${lint}, blocks: ${blocks} }]`),
  );
  const pr = await repo.planned();
  await pr.comment("alice", "/approve follow-ups");
  await world.settled();
  await pr.push(repo.root({ vpc: "ugly" }));
  expect(await answer(pr, "refusal", "/apply")).toContain(says);
  await pr.push(repo.root({ vpc: "neat" }));
  expect(await answer(pr, "apply", "/apply")).toContain("It ran on a follow-up");
});

test("a drift check runs no step, and its repair is held by one", async () => {
  const repo = await infra("drifted", {
    ...config(`drift: { schedule: "0 6 * * *", repair: true }\nsteps: [{ ${lint} }]`),
    ...dataRoot("net", { vpc: "ugly" }, { bucket: "drifted" }),
  });
  await repo.applyByHand("net");
  world.cloud.moveState("drifted", "net", { vpc: "hand" });
  const before = stepsRun();
  await checkForDrift(world, repo);
  expect(stepsRun()).toBe(before);
  const [issue] = repo.issues();
  await answer(issue, "plan", "/plan");
  await issue.comment("alice", "/approve");
  expect(await answer(issue, "refusal", "/apply")).toContain("The step `lint` failed.");
  expect(world.cloud.inputs("drifted", "net")).toEqual({ vpc: "hand" });
});

test("a step that is meant for no root is warned of", async () => {
  const repo = await infra("typo", steps(`${lint}, roots: [nett]`));
  expect((await look(await repo.planned())).plan).toContain("The `roots` of the step `lint` match no root");
});

test.each(["vars", "env"])(
  "a change to a root's %s lapses the approval, though the plan does the same",
  async (key) => {
    const listed = (value: string) => config(`roots: [{ dir: net, ${key}: { team: ${value} } }]`);
    const repo = await infra(`fixed-${key}`, listed("shop"));
    const pr = await repo.planned(repo.root({ vpc: "one" }, "net", { extra: 'variable "team" { default = "" }' }));
    await pr.comment("alice", "/approve");
    await repo.push(listed("bank"));
    expect((await look(pr)).plan).toContain(`The root's \`${key}.team\` changed.`);
    expect(await answer(pr, "refusal", "/apply")).toContain("the plan has changed since");
    await approveAndApply(pr);
  },
);
