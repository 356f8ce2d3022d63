import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { inputsInState } from "../support/applying.ts";
import { gatesWorld } from "../support/gates-world.ts";

const usual = parse(readFileSync("app.yml", "utf8")).default_permissions;
const permissions = { ...usual, contents: "write", merge_queues: "write", administration: "write" };
const { world, infra, look } = await gatesWorld({ github: { permissions } });

const ask = (pr) => pr.say("bob", "/apply --when-ready");
const approve = (pr) => pr.comment("alice", "/approve");

test.for([
  { name: "author-first", steps: [ask, () => world.restart("SIGKILL"), approve], kinds: ["plan", "notice", "apply"] },
  { name: "approver-first", steps: [approve, ask], kinds: ["plan", "apply"] },
])("two comments take a change from open to merged: $name", async ({ name, steps, kinds }) => {
  const repo = await infra(name, { ".github/leadline.yml": "automerge: squash\n" });
  const required_status_checks = { contexts: ["leadline/plan", "leadline/apply"] };
  await world.github.rest("admin", `PUT /repos/${repo.name}/branches/main/protection`, { required_status_checks });
  const pr = await repo.planned();
  for (const step of steps) await world.settled().then(() => step(pr));
  await pr.untilMerged();

  expect(await look(pr)).toMatchObject({ kinds, applyStatus: "success: Applied and verified" });
  expect(inputsInState(world, name, "net")).toEqual({ vpc: "one" });
  const calls = world.github.calls.filter(({ caller, path }) => caller.token && path.includes(name));
  const isStronger = ({ token }) =>
    Object.entries(token.permissions).some(([key, level]) => level === "write" && usual[key] !== level);
  expect(calls.filter(({ caller }) => isStronger(caller))).toMatchObject([
    { method: "PUT", body: { sha: await pr.head(), merge_method: "squash" }, caller: { token: { repos: [{ name }] } } },
  ]);
  expect(calls.map(({ caller }) => caller.token.permissions)).toContainEqual(usual);
});
