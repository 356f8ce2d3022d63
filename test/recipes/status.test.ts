import { expect, test } from "vitest";
import { overview } from "../../src/core/report/overview.ts";
import { checkForDrift } from "../support/drifted.ts";
import { dataRoot } from "../support/hcl.ts";
import { recipeWorld } from "../support/recipe-world.ts";

const { world, infra, look, answer, approveAndApply } = await recipeWorld();

const status = async (pr) => (await answer(pr, "notice", "/leadline status", "mallory")).replace(/`\w{8}`/g, "ID");

test("/leadline status lists this PR's applies, and the repository's locks and drift", async () => {
  const root = (dir, inputs = {}) => dataRoot(dir, inputs, { bucket: "status" });
  const repo = await infra("status", {
    ".github/leadline.yml": 'drift: { schedule: "0 6 * * *" }',
    ...root("dns"),
    ...root("iam"),
  });
  const [pr, holder, closed] = [
    await repo.planned(root("net", { a: 1, b: 1 })),
    await repo.planned(root("dns", { a: 1 })),
    await repo.planned(root("iam", { a: 1 })),
  ];
  await answer(pr, "refusal", "/apply");
  for (const each of [pr, holder, closed]) await approveAndApply(each);
  await closed.close();
  await pr.push(root("net", { a: 2 }));
  await world.settled();
  await approveAndApply(pr);
  await pr.push(root("net", { a: 3 }));
  await checkForDrift(world, repo);

  expect(await status(pr)).toMatchInlineSnapshot(`
    "### Applied by this PR
    - \`net\`: changed \`terraform_data.a\`; destroyed \`terraform_data.b\`. Applied and verified. Plan ID, applied by \`bob\`, approved by \`alice\`
    - \`net\`: created \`terraform_data.a\` and \`terraform_data.b\`. Applied and verified. Plan ID, applied by \`bob\`, approved by \`alice\`

    Not done yet: \`net\`.

    ### Root locks
    - 🔒 \`net\`: held by this PR
    - ⚠️ \`iam\`: not locked, but acme/status#3 applied there and is not merged
    - 🔒 \`dns\`: held by acme/status#2

    ### Drift
    - #4: \`Drift in iam\`"
  `);
  repo.issues()[0].held.state = "closed";
  expect(await status(pr)).toContain("### Drift\nNo issue is open.");
});

test("of another repository it tells only that a lock on this PR's own root is held there", async () => {
  const secret = await infra(
    "secret",
    { ".github/leadline.yml": "drift: { repair: true }", ...dataRoot("hidden", { a: 1 }, { bucket: "secret" }) },
    { isPrivate: true },
  );
  await checkForDrift(world, secret);
  const shared = (dir, inputs) => dataRoot(dir, inputs, { bucket: "shared", prefix: "one" });
  await approveAndApply(await secret.planned({ ...shared("classified", { a: 1 }), ...secret.root({ a: 1 }) }));

  const pr = await (await infra("open")).planned(shared("common", { b: 1 }));
  expect(await status(pr)).toMatchInlineSnapshot(`
    "### Applied by this PR
    Nothing.

    Not done yet: \`common\`.

    ### Root locks
    - 🔒 \`common\`: held by a PR in another repository

    ### Drift
    No issue is open. Without \`drift.schedule\`, nothing looks for it regularly."
  `);
});

test("/status is left to other bots, and arguments are refused", async () => {
  const pr = await (await infra("words")).planned();
  await pr.comment("bob", "/status\n/stats");
  expect((await look(pr)).kinds).toEqual(["plan"]);
  expect(await answer(pr, "refusal", "/leadline status acme/secret")).toContain("takes no arguments");
});

test("however much there is, it fits a comment", () => {
  const long = (index) => `${index}@${"\u202e".repeat(5000)}`;
  const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const resources = ["create", "update", "delete"].flatMap((action) =>
    many(5, (index) => ({ address: long(index), action, state: "done" })),
  );
  const verification = { apply: {}, headline: long(0) };
  const roots = many(30, (index) => ({ name: long(index), verification, timeline: { resources } }));
  const text = overview({
    ref: { repo: "acme/big", number: 1 },
    applies: many(21, () => ({ request: {}, roots })),
    locks: many(500, (index) => ({
      state: "held",
      rootName: long(index),
      holder: { repo: "acme/big", number: index % 50 },
    })),
    drift: many(500, (number) => ({ number, title: long(number) })),
  });
  expect(Buffer.byteLength(text.markdown)).toBeLessThan(65_000);
  expect(text.markdown).toMatch(
    /- and 5\d\d more\n\nEarlier applies are left out.*- and \d\d more.*- and 4\d\d more$/s,
  );
});
