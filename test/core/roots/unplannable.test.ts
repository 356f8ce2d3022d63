import fc from "fast-check";
import { expect, test } from "vitest";
import { entriesOf } from "../../support/entries.ts";
import { backend, calling } from "../../support/memory-tree.ts";

const own = ".github/leadline.yml";
const atlantis = (projects, rest = "") => ({ "atlantis.yaml": `version: 3\nprojects: [${projects}]\n${rest}` });
const emptyBackend = 'terraform {\n  backend "s3" {}\n}\n';

const roots = { "a/main.tf": backend, "b/main.tf": backend + calling("../m"), "m/x.tf": "", "examples/x/main.tf": "" };
const onlyA = atlantis("{dir: a}");
const inLive = "{dir: new, workspace: live}";

test.each([
  { name: "a directory that is left out", base: onlyA, edits: { "b/x.tf": "" }, want: ["b: unlisted"] },
  { name: "its module", base: onlyA, edits: { "m/x.tf": "#" }, want: ["b: unlisted"] },
  { name: "its deletion", base: onlyA, edits: { "b/main.tf": null }, want: ["b: unlisted"] },
  { name: "a new one", base: onlyA, edits: { "c/main.tf": backend }, want: ["c: unlisted"] },
  {
    name: "discovery turned off",
    base: atlantis("", "autodiscover: {mode: disabled}"),
    edits: { "a/x.tf": "" },
    want: ["a: unlisted"],
  },
  {
    name: "an ignored one",
    base: atlantis("{dir: a}", "autodiscover: {ignore_paths: [b]}"),
    edits: { "b/x.tf": "" },
    want: [],
  },
  {
    name: "a project of a branch that is not handled",
    base: atlantis("{dir: a}, {dir: b, branch: /dev/}"),
    edits: { "b/x.tf": "" },
    want: ["b: unlisted"],
  },
  {
    name: "a state file in git",
    base: { "c/x.tf": "", "c/terraform.tfstate": "{}" },
    edits: { "c/x.tf": "#" },
    want: ["c: unlisted"],
  },
  {
    name: "a project in another language",
    base: { ...atlantis("{dir: c}"), "c/main.ts": "" },
    edits: { "c/main.ts": "1" },
    want: ["c: no-hcl"],
  },
  {
    name: "a listed directory's first HCL",
    base: { [own]: "roots: [{dir: c}]", "c/README.md": "" },
    edits: { "c/main.tf": backend, "c/data.json": "" },
    want: ["c"],
  },
  {
    name: "a var file that no root is given",
    edits: { "a/prod.tfvars": "" },
    want: ["a/prod.tfvars: unused-settings"],
  },
  {
    name: "a backend config outside any root",
    edits: { "env/p.tfbackend": "" },
    want: ["env/p.tfbackend: unused-settings"],
  },
  {
    name: "var files of samples and modules",
    edits: { "a/example.tfvars": "", "a/tests/x.tfvars": "", "m/test.tfvars": "", "examples/x/a.tfvars": "" },
    want: [],
  },
  {
    name: "a root too large to read",
    edits: { "c/main.tf": backend + "#".repeat(2 ** 20) },
    want: ["c/main.tf: unreadable"],
  },
  {
    name: "a root in LFS",
    edits: { "c/main.tf.json": "version https://git-lfs.github.com/spec/v1\n" },
    want: ["c/main.tf.json: unreadable"],
  },
  {
    name: "a directory with its entry",
    edits: { [own]: `roots: [${inLive}]`, "new/main.tf": backend },
    want: ["new: new-entry"],
  },
  {
    name: "the same for Atlantis",
    base: onlyA,
    edits: { ...atlantis(`{dir: a}, ${inLive}`), "new/main.tf": backend },
    want: ["new: new-entry"],
  },
  {
    name: "a change to a directory that was left out, with its entry",
    base: onlyA,
    edits: { ...atlantis("{dir: a}, {dir: b, name: shop}"), "b/x.tf": "" },
    want: ["shop: new-entry"],
  },
  {
    name: "the same with no backend",
    edits: { [own]: "roots: [{dir: new}]", "new/main.tf": "" },
    want: ["new: new-entry"],
  },
  {
    name: "an entry that changes no plan",
    edits: { [own]: "roots: [{dir: new, name: n, after: [a]}]", "new/main.tf": backend },
    want: ["new"],
  },
  {
    name: "a first entry by itself",
    edits: { [own]: "roots: [{dir: a, workspace: live}]" },
    want: ["a: changed-entry"],
  },
  {
    name: "an entry for a directory that was left out",
    base: onlyA,
    edits: atlantis("{dir: a}, {dir: b, workspace: live}"),
    want: [],
  },
  { name: "a backend config in HCL", edits: { "a/backend.hcl": "" }, want: ["a/backend.hcl: unused-settings"] },
  {
    name: "a var file of a root named like docs",
    base: { "docs-rs/main.tf": backend },
    edits: { "docs-rs/prod.tfvars": "" },
    want: ["docs-rs/prod.tfvars: unused-settings"],
  },
  {
    name: "a project of another branch that is handled",
    base: {
      ...atlantis("{dir: a}, {dir: b, branch: /dev/}"),
      [own]: "{atlantis_commands: true, branches: [main, dev]}",
    },
    edits: { "b/x.tf": "" },
    want: [],
  },
  {
    name: "a first entry with a change",
    edits: { [own]: "roots: [{dir: a, workspace: live}]", "a/x.tf": "" },
    want: ["a: changed-entry"],
  },
  {
    name: "other values for a listed root",
    base: { [own]: "roots: [{dir: a}]" },
    edits: { [own]: "roots: [{dir: a, var_files: [p.tfvars]}]" },
    want: ["a: changed-entry"],
  },
  {
    name: "one more workspace",
    base: { [own]: "roots: [{dir: a}]" },
    edits: { [own]: "roots: [{dir: a}, {dir: a, workspace: live}]", "a/x.tf": "" },
    want: ["a", "a:live: changed-entry"],
  },
  {
    name: "a directory that the PR stops ignoring",
    base: { [own]: "ignore: [a]" },
    edits: { [own]: "", "a/x.tf": "" },
    want: ["a: new-entry"],
  },
  { name: "a directory that the PR starts to ignore", edits: { [own]: "ignore: [a]", "a/x.tf": "" }, want: ["a"] },
  {
    name: "a listed root inside a submodule",
    base: { [own]: "roots: [{dir: sub/prod}]", sub: { submodule: true } },
    edits: { sub: { submodule: true } },
    want: ["sub/prod"],
  },
])("$name gives $want", async ({ base = {}, edits, want }) => {
  expect(await entriesOf({ ...roots, ...base }, edits)).toEqual(want);
});

test("whatever either config says, a change to a directory with a backend or a unit is planned or held", async () => {
  const entry = fc.record({ dir: fc.constantFrom("a", "b"), workspace: fc.constantFrom("default", "live") });
  const configs = fc
    .tuple(fc.boolean(), fc.uniqueArray(entry, { selector: JSON.stringify, maxLength: 3 }))
    .map(([isOwn, list]) => ({
      [own]: isOwn ? JSON.stringify({ roots: list }) : null,
      "atlantis.yaml": isOwn ? null : JSON.stringify({ version: 3, projects: list }),
    }));
  const contents = fc.record({
    "b/main.tf": fc.constantFrom(backend, emptyBackend, null),
    "b/terragrunt.hcl": fc.constantFrom("", null),
  });
  await fc.assert(
    fc.asyncProperty(configs, fc.option(configs), contents, contents, async (config, proposed, was, is) => {
      const changed = Object.entries(is).filter(([path, content]) => content !== was[path]);
      fc.pre(changed.length > 0);
      const entries = await entriesOf(
        { "a/main.tf": backend, ...config, ...was },
        { ...proposed, ...Object.fromEntries(changed) },
      );
      expect(entries.filter((name) => name.startsWith("b"))).not.toEqual([]);
    }),
    { numRuns: 400 },
  );
});
