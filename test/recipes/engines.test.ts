import { expect, test } from "vitest";
import { md } from "../../src/core/text/text.ts";
import { UserError } from "../../src/core/text/user-error.ts";
import { fakeCloud } from "../support/fakes/cloud.ts";
import { fakeRunner } from "../support/fakes/runner.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const cloud = fakeCloud();
const used = [];
let installed = "1.11.5";

/** It notes each download, and which engine each job was given. */
function newRunner() {
  const runner = fakeRunner(cloud);
  const note = (job, { target }) => used.push(`${job} ${target.engine.path}`);
  return {
    ...runner,
    engines: [{ kind: "tofu", version: installed, path: `/installed/${installed}` }],
    async download({ kind, version }) {
      used.push(`download ${kind} ${version}`);
      if (version === "1.9.99") throw new UserError(md`It has no signed sums.`, { next: md`Pin another.` });
      return `/downloaded/${version}`;
    },
    plan: (request, options) => note("plan", request) && runner.plan(request, options),
    startApply: (id, request) => note("apply", request) && runner.startApply(id, request),
  };
}

const { world, infra, look, answer, approveAndApply } = await recipeWorld({
  config: { engine_downloads: true },
  newRunner,
});

test("a stranger's pin is downloaded only once a trusted person asks, and a refusal is the plan's error", async () => {
  const repo = await infra("pinned");
  const pr = await repo.open({ by: "stranger", files: { ...repo.root({ vpc: "one" }), ".opentofu-version": "1.9.1" } });
  await look(pr);
  expect(used).toEqual([]);

  await answer(pr, "plan", "/plan");
  expect(new Set(used)).toEqual(new Set(["download tofu 1.9.1", "plan /downloaded/1.9.1"]));

  await pr.push({ ".opentofu-version": "1.9.99" });
  expect(await answer(pr, "error", "/plan")).toContain("It has no signed sums. Pin another.");
});

test.each([
  { name: "a new version", was: "opentofu 1.9.1", now: "opentofu 1.9.2", want: ["plan /downloaded/1.9.2"] },
  { name: "a first pin", was: "nodejs 24", now: "opentofu 1.9.2", want: ["plan /downloaded/1.9.2"] },
  { name: "no more pin", was: "opentofu 1.9.1", now: "nodejs 24", want: ["plan /installed/1.11.5"] },
  { name: "other tools", was: "nodejs 22\nterragrunt 1.0.0", now: "nodejs 24\nterragrunt 1.0.1", want: [] },
])("$name in .tool-versions alone gives $want", async ({ name, was, now, want }) => {
  const repo = await infra(name.replaceAll(" ", "-"), { ".tool-versions": was });
  used.length = 0;
  await look(await repo.open({ by: "bob", files: { ".tool-versions": now } }));
  expect(used.filter((line) => line.startsWith("plan"))).toEqual(want);
});

test("another engine is no follow-up", async () => {
  const config = { ".github/leadline.yml": "approval: { follow_ups: true }\n" };
  const pr = await (await infra("lent", config)).planned();
  await pr.comment("alice", "/approve follow-ups");
  await world.settled();
  await pr.push({ "net/.opentofu-version": "1.9.1" });
  expect(await answer(pr, "refusal", "/apply")).toContain("The engine, or its version, has changed.");
});

test.each([
  { name: "fresh", waitMs: 0, next: "1.12.0" },
  { name: "old", waitMs: 3_600_000, next: "1.12.1" },
])(
  "a $name plan is applied and verified by the version that made it, on a server with another",
  async ({ name, waitMs, next }) => {
    const planned = installed;
    const pr = await (await infra(name)).planned();
    await world.settled();
    installed = next;
    await world.server.moveTo(name);
    world.wait(waitMs);
    used.length = 0;

    await approveAndApply(pr);
    const path = `/downloaded/${planned}`;
    expect(new Set(used)).toEqual(new Set([`download tofu ${planned}`, `apply ${path}`, `plan ${path}`]));
  },
);
