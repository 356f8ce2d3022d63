import { expect, test } from "vitest";
import { dataResources, running } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer } = await recipeWorld();

const allowed = { ".github/leadline.yml": "approval: { follow_ups: true }\n" };
const ready = "pending: Ready: comment /apply";
const net = (inputs, extra = "") => ({ "net/main.tf": dataResources(inputs) + extra });
let repos = 0;

async function lent(files = {}, first = net({ a: "one", b: "one" })) {
  const name = `lent-${++repos}`;
  const repo = await infra(name, { ...allowed, ...files });
  const pr = await repo.planned(first);
  const commentId = await pr.comment("alice", "/approve follow-ups");
  await world.settled();
  return { name, repo, pr, commentId };
}

test("one approval covers the fix of a tainted resource and a tweak, and each apply says what differed", async () => {
  world.cloud.reject("bad");
  const { name, pr } = await lent({}, net({ a: "one", b: "bad" }));
  expect(await answer(pr, "apply", "/apply")).not.toContain("follow-up");

  await pr.push(net({ a: "one", b: "good" }));
  expect((await look(pr)).plan).toMatch(/✅ Approved by `alice`, as a follow-up to plan `\w{8}`/);
  expect(await answer(pr, "apply", "/apply")).toMatch(
    /✅[^]*It ran on a follow-up:\*\* `alice` approved plan.*\n- `terraform_data.b` is made again.*\n- `terraform_data.b` differs in `input`\.\n- The author has pushed to `net\/main.tf`/,
  );

  await pr.push({ ...net({ a: "two", b: "good" }), "README.md": "Two.\n", "net/README.md": "Two.\n" });
  expect(await answer(pr, "apply", "/apply")).toMatch(/- `terraform_data.a` differs in `input`\.[^]*\*\*Checks:/);
  expect(await answer(pr, "notice", "/leadline status")).toMatch(
    /covered as a follow-up by `alice`[^]*approved by `alice`/,
  );
  expect(world.cloud.inputs(name, "net")).toEqual({ a: "two", b: "good" });

  await pr.push(net({ a: "two" }));
  expect(await answer(pr, "refusal", "/apply")).toContain("`terraform_data.b` would be destroyed");
  await answer(pr, "plan", "/plan net --replace terraform_data.a");
  expect(await answer(pr, "refusal", "/apply")).toContain("`terraform_data.a` would be replaced");
});

const tweak = net({ a: "two", b: "one" });
const dropWebhook = ({ name }) => world.github.interceptWebhooks(`acme/${name} `, async () => undefined, { times: 1 });

test("the plan comment says until when fixes are covered, if they are", async () => {
  const { pr } = await lent();
  const says = /Approved by `alice`.*\. The author's small fixes are covered until 2030-01-02 00:0\d UTC/;
  expect((await look(pr)).plan).toMatch(says);
  await pr.push(tweak);
  expect((await look(pr)).plan).toMatch(says);

  await pr.comment("alice", "/approve");
  world.wait(24 * 3_600_000);
  expect(await answer(pr, "plan", "/plan")).toContain("Approved by `alice`\n");

  const two = await lent({
    ".github/leadline.yml": "approval: { follow_ups: true, count: 2 }",
    OWNERS: "approvers: [alice, carol]\nreviewers: [bob]",
  });
  await two.pr.comment("carol", "/approve");
  expect((await look(two.pr)).plan).toContain("Approved by `alice` and `carol`\n");
});

test.each([
  { why: "`terraform_data.c` would be created", act: ({ pr }) => pr.push(net({ a: "one", b: "one", c: "one" })) },
  {
    why: "`input.image`, which no follow-up may",
    act: ({ pr }) => pr.push({ "net/main.tf": 'resource "terraform_data" "a" {\n  input = { image = "x" }\n}\n' }),
  },
  { why: "`carol` pushed, and only the author may", act: ({ pr }) => pr.push({ "net/x.tf": "" }, { by: "carol" }) },
  {
    why: "`carol` pushed",
    act: (it) => (dropWebhook(it), it.pr.push({ "net/x.tf": "" }, { by: "carol" })),
    pushed: tweak,
  },
  { why: "`docs/x.md`, which they do not own", act: ({ pr }) => pr.push({ ...tweak, "docs/x.md": "" }) },
  { why: "`ci.sh`, which no plan shows", act: ({ pr }) => pr.push({ ...tweak, "ci.sh": "" }) },
  { why: "`net/OWNERS`, which no plan shows", act: ({ pr }) => pr.push({ "net/OWNERS": "approvers: [bob]" }) },
  { why: "ended after 24 hours", act: () => world.wait(24 * 3_600_000), pushed: tweak },
  { why: "the links have changed", act: ({ pr }) => pr.edit({ body: "Companion: acme/jobs#1" }), pushed: tweak },
  {
    why: "its comment was edited",
    act: (it) => it.pr.editComment("admin", it.commentId, "/approve follow-ups\n."),
    pushed: tweak,
  },
  {
    why: "Needs `/approve` from `alice` (`OWNERS`).\n",
    act: ({ pr }) => pr.comment("alice", "/approve cancel"),
    pushed: tweak,
  },
  { why: "which is off here", act: ({ repo }) => repo.push({ ".github/leadline.yml": null }), pushed: tweak },
  {
    why: "someone edited the plan comment",
    act: async ({ pr }) => pr.editComment("admin", (await look(pr)).ours[0].id, "Harmless."),
  },
])("a follow-up is refused: $why", async ({ why, act, pushed }) => {
  const setting = await lent({ "docs/OWNERS": "options: { no_parent_owners: true }\napprovers: [dave]\n" });
  await act(setting);
  if (pushed) await setting.pr.push(pushed);
  await answer(setting.pr, "plan", "/plan");
  expect(await answer(setting.pr, "refusal", "/apply")).toContain(why);
});

test("a file that the root uses, and its settings, are beyond a follow-up", async () => {
  const { pr } = await lent({ "net/locals.tf": 'locals {\n  script = "start.sh"\n}\n', "net/start.sh": "true\n" });
  await pr.push({ "net/start.sh": "false\n", "net/x.tf": 'terraform {\n  required_version = ">= 1"\n}\n' });
  expect(await answer(pr, "refusal", "/apply")).toMatch(/`net\/start.sh`, which no plan shows.*A provider's settings/);
});

test("a failed plan ends no follow-ups, but an approval of that error has none", async () => {
  const { pr } = await lent({ OWNERS: "approvers: [alice, carol]\nreviewers: [bob]\n" });
  await pr.push(net({ a: "${var.undeclared}" }));
  await pr.next("error");
  await pr.comment("carol", "/approve follow-ups");
  await pr.push(tweak);
  expect((await look(pr)).plan).toContain("Approved by `alice`, as a follow-up");

  await pr.comment("carol", "/approve follow-ups");
  await pr.push(net({ a: "two", b: "two" }));
  expect(await answer(pr, "apply", "/apply")).toMatch(/`alice` and `carol` approved plans `\w+` and `\w+`/);
});

test("a root with a provisioner has no follow-ups, but the plan that was seen is approved for good", async () => {
  const hook = running("hook", "true");
  const { pr } = await lent({}, net({ a: "one" }, hook));
  world.wait(48 * 3_600_000);
  await answer(pr, "plan", "/plan");
  expect((await look(pr)).applyStatus).toBe(ready);
  await pr.comment("alice", "/approve follow-ups");
  await pr.push(net({ a: "two" }, hook));
  expect(await answer(pr, "refusal", "/apply")).toContain("`terraform_data.hook` has a provisioner");
});

test("the 24 hours go by GitHub's clock, and are counted when the apply is asked for", async () => {
  const { pr } = await lent();
  world.stepClock(30 * 3_600_000);
  await pr.push(tweak);
  expect((await look(pr)).applyStatus).toBe(ready);
  world.wait(24 * 3_600_000);
  expect(await answer(pr, "refusal", "/apply")).toContain("ended after 24 hours");
});

test("follow-ups are measured from the plan that was approved, also in a review, and a plain approval has none", async () => {
  const repo = await infra("measured", { ...allowed, OWNERS: "approvers: [alice, carol]\nreviewers: [bob]\n" });
  const pr = await repo.planned(net({ a: "one", b: "one" }));
  await pr.push(net({ a: "one" }));
  await pr.next("plan");
  await pr.review("alice", "APPROVE", "/approve follow-ups");
  await pr.push(net({ a: "two" }));
  expect((await look(pr)).applyStatus).toBe(ready);

  await pr.comment("carol", "/approve");
  await pr.push(net({ a: "two", b: "one" }));
  expect(await answer(pr, "refusal", "/apply")).toMatch(/beyond its follow-ups.*`carol` does not count: the plan has/);
});

test("with the setting off, the words approve nothing, and add nothing to an approving review", async () => {
  const pr = await (await infra("off")).planned(net({ a: "one" }));
  await pr.comment("alice", "/approve follow-ups");
  expect(await look(pr)).toMatchObject({
    applyStatus: expect.stringContaining("Needs /approve"),
    notices: [expect.stringMatching(/is not an approval: follow-ups need `approval.follow_ups`, which is off/)],
  });
  await pr.review("alice", "APPROVE", "/approve follow-ups");
  expect((await look(pr)).applyStatus).toBe(ready);
  await pr.push(net({ a: "two" }));
  expect(await answer(pr, "refusal", "/apply")).toContain("the plan has changed since");
});
