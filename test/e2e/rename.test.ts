import { expect, test } from "vitest";
import { inputsInState } from "../support/applying.ts";
import { gatesWorld } from "../support/gates-world.ts";
import { dataRoot, owners } from "../support/hcl.ts";

const { world, look, answer, approveAndApply } = await gatesWorld();

test.each([
  { how: "a rename", bucket: "renamed", to: "acme/platform" },
  { how: "a transfer", bucket: "moved", to: "heir/estate" },
])("$how keeps a PR's lock, and another's plan and approval", async ({ bucket, to }) => {
  const root = (dir, inputs = {}) => dataRoot(dir, inputs, { bucket });
  const repo = await world.repo(`acme/${bucket}`, { ...owners("alice"), ...root("net"), ...root("dns") });
  const holder = await repo.open({ by: "bob", files: root("net", { vpc: "one" }) });
  await holder.next("plan");
  await approveAndApply(holder);
  const approved = await repo.open({ by: "bob", files: root("dns", { zone: "one" }) });
  await approved.next("plan");
  await approved.comment("alice", "/approve");
  await world.settled();

  await repo.rename(to);

  expect(await answer(approved, "apply", "/apply")).toMatch(/Applied and verified `dns`.*approved by `alice`/s);
  expect((await look(approved)).kinds).toEqual(["plan", "apply"]);
  expect(inputsInState(world, bucket, "dns")).toEqual({ zone: "one" });

  const rival = await repo.open({ by: "bob", files: root("net", { vpc: "rival" }) });
  await rival.next("plan");
  expect(await answer(rival, "refusal", "/apply")).toMatch(/The root lock on `net` is held by .*#1\b/);

  await holder.push(root("net", { vpc: "two" }));
  expect((await holder.next("plan")).body).not.toContain("undo");
  await approveAndApply(holder);
  expect(inputsInState(world, bucket, "net")).toEqual({ vpc: "two" });
});
