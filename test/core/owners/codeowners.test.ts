import { expect, test } from "vitest";
import {
  approversOf,
  approversOfRoot,
  isListed,
  readOwnership,
  unknownTeams,
  withTeams,
} from "../../../src/core/owners/ownership.ts";
import { memoryTree } from "../../support/memory-tree.ts";

const read = (files) => readOwnership(memoryTree(files));
const loginsOf = async (files, path = "x") => approversOf(await read(files), path).logins;

test.each([
  { pattern: "*", owns: ["a", ".github/x", "a/b\nc"], not: [] },
  { pattern: "*.tf", owns: ["a.tf", "a/b/.c.tf"], not: ["a.tfvars", "A.TF", "atf"] },
  { pattern: "/gcp/", owns: ["gcp/a", "gcp/b/c"], not: ["gcp", "x/gcp/a", "gcp-old/a"] },
  { pattern: "apps/", owns: ["apps/a", "x/apps/b/c"], not: ["apps", "myapps/a"] },
  { pattern: "docs/*", owns: ["docs/a"], not: ["docs/a/b", "x/docs/a"] },
  { pattern: "gcp/prod", owns: ["gcp/prod", "gcp/prod/a/b"], not: ["x/gcp/prod/a", "gcp/production"] },
  { pattern: "**/logs", owns: ["logs/a", "a/b/logs/c"], not: ["blogs/a"] },
  { pattern: "gcp/**", owns: ["gcp/a", "gcp/a/b"], not: ["gcp"] },
  { pattern: "a/**/v?.tf", owns: ["a/v1.tf", "a/b/c/v2.tf"], not: ["a/v10.tf"] },
  { pattern: "my\\ dir/(a)+", owns: ["my dir/(a)+"], not: ["my dir/a"] },
  { pattern: `${"*a".repeat(30)}*b`, owns: [], not: [`b${"a".repeat(250)}`] },
])("$pattern", async ({ pattern, owns, not }) => {
  const ownership = await read({ CODEOWNERS: `${pattern} @bob` });
  expect([...owns, ...not].filter((path) => approversOf(ownership, path).logins.length > 0)).toEqual(owns);
});

test.each([
  { dir: "module", want: ["bob"] },
  { dir: "unit", want: ["carol"] },
  { dir: "stack/.terragrunt-stack/unit", want: ["carol"] },
  { dir: "gone", want: ["bob"] },
])("a root is owned by the owners of the files that make it one: $dir", async ({ dir, want }) => {
  const ownership = await read({ CODEOWNERS: "* @alice\n*.tf @bob\n*.hcl @carol" });
  const files = ["module/a.tf", "module/.terraform.lock.hcl", "unit/terragrunt.hcl", "stack/terragrunt.stack.hcl"];
  expect(approversOfRoot(ownership, dir, files).logins).toEqual(want);
});

test("the last rule decides, even if it names nobody", async () => {
  const CODEOWNERS = "\ufeff# Owners\r\n* @Alice\r\n/a/\t@bob  @carol # @dave\r\n/a/open\r\n";
  const got = await Promise.all(["x", "a/x", "a/open/x"].map((path) => loginsOf({ CODEOWNERS }, path)));
  expect(got).toEqual([["alice"], ["bob", "carol"], []]);
});

test("one file decides: OWNERS, or else the first CODEOWNERS that GitHub finds", async () => {
  const files = { "docs/CODEOWNERS": "* @docs", CODEOWNERS: "* @top", "vendor/a/b/OWNERS": "approvers: [vendor]" };
  expect(await loginsOf(files)).toEqual(["top"]);
  expect(await loginsOf({ ...files, ".github/CODEOWNERS": "* @github" })).toEqual(["github"]);
  expect(await loginsOf({ ...files, "a/OWNERS": "" })).toEqual([]);
});

test("teams count by their members, and an empty team or an e-mail address gets a warning", async () => {
  const ownership = await read({ CODEOWNERS: "* @Acme/Ops @acme/gone bob@example.com" });
  expect([unknownTeams(ownership), isListed(ownership, "alice")]).toEqual([["acme/ops", "acme/gone"], false]);
  const expanded = withTeams(ownership, new Map(Object.entries({ "acme/ops": ["alice"], "acme/gone": [] })));
  const { logins, warnings } = approversOf(expanded, "x");
  expect([logins, isListed(expanded, "alice")]).toEqual([["alice"], true]);
  expect(warnings.map(({ plain }) => plain)).toEqual([
    expect.stringContaining("e-mail"),
    expect.stringContaining("`acme/gone`"),
  ]);
});

test.each(["/prod/ bob", "/prod/ @bob, @carol", "!prod/ @bob", "/pro[a-d]/ @bob"])(
  "%s blocks its paths, and does not leave them to the rule before",
  async (line) => {
    const ownership = await read({ CODEOWNERS: `* @alice\n${line}` });
    expect(approversOf(ownership, "prod/x")).toMatchObject({
      logins: [],
      problems: [{ plain: expect.stringContaining("`CODEOWNERS` line 2") }],
    });
    expect(approversOf(ownership, "dev/x").logins).toEqual(["alice"]);
  },
);
