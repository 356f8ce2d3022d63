import fc from "fast-check";
import { expect, test } from "vitest";
import { readConfigEdits, readRepoConfig } from "../../../src/adapters/repo-files/config.ts";
import { discoverRoots } from "../../../src/adapters/repo-files/discover.ts";
import { reconcileRoots } from "../../../src/core/record/reconcile.ts";
import { withProposedRoots } from "../../../src/core/roots/proposed.ts";
import { backend, calling, memoryTree } from "../../support/memory-tree.ts";

const own = ".github/leadline.yml";
const atlantis = (projects, rest = "") => ({ "atlantis.yaml": `version: 3\nprojects: [${projects}]\n${rest}` });
const sourcing = (source) => `terraform {\n  source = "${source}"\n}\n`;
const emptyBackend = 'terraform {\n  backend "s3" {}\n}\n';

/** What a PR with these edits must plan or waive, as `NAME` for a root and `NAME: CAUSE` for anything else. */
async function entriesOf(base, edits) {
  const [config, tree, changedPaths] = [
    await readRepoConfig(memoryTree(base)),
    memoryTree({ ...base, ...edits }),
    Object.keys(edits),
  ];
  const options = { baseBranch: "main" };
  const before = await discoverRoots(memoryTree(base), config, options);
  const current = await discoverRoots(tree, config, options);
  const { proposed, paths } = await readConfigEdits(tree, changedPaths, config, options);
  const after = proposed ? withProposedRoots({ before, current, proposed }, paths) : current;
  return reconcileRoots([], { head: "", before, after, changedPaths, ticked: [] }).map(
    ({ root, unplannable, isDeleted }) =>
      [root.name, ...(isDeleted ? ["deleted"] : unplannable ? [unplannable] : [])].join(": "),
  );
}

const terragrunt = {
  "root.hcl": `locals {
    team = yamldecode(file(find_in_parent_folders("team.yaml")))
    env  = yamldecode(file("\${get_repo_root()}/settings/\${local.name}.yaml"))
  }
  generate "provider" {
    path = "provider.tf"
  }`,
  "team.yaml": "",
  "settings/prod.yaml": "",
  "common/db.hcl": `locals {\n top = "\${get_repo_root()}/modules"\n}\n${sourcing("${local.top}//db?ref=v1")}`,
  "live/account.json": "{}",
  "live/db/terragrunt.hcl":
    'include "db" {\n  path = "${dirname(find_in_parent_folders("root.hcl"))}/common/db.hcl"\n}',
  "live/web/terragrunt.hcl": sourcing("../../stacks//web"),
  "live/dns/terragrunt.hcl": sourcing("git::https://example.com/x.git//examples/vpc?ref=v1"),
  "modules/db/main.tf": "",
  "stacks/web/main.tf": emptyBackend + calling("../../lib/net"),
  "lib/net/main.tf": "",
  "examples/vpc/main.tf": "",
  "plain/main.tf": `${backend}locals {\n p = file("vault.hcl")\n}`,
  "plain/provider.tf": "",
  "plain/vault.hcl": 'path "x" {}',
};

test.each([
  { name: "a changed unit", edits: { "live/db/terragrunt.hcl": "" }, held: ["live/db"] },
  { name: "a deleted unit", edits: { "live/dns/terragrunt.hcl": null }, held: ["live/dns"] },
  { name: "a new unit", edits: { "live/new/terragrunt.hcl": "" }, held: ["live/new"] },
  { name: "a new stack", edits: { "live/s/terragrunt.stack.hcl": "" }, held: ["live/s"] },
  { name: "a unit in JSON", edits: { "live/j/terragrunt.hcl.json": "{}" }, held: ["live/j"] },
  { name: "a unit that does not parse", edits: { "live/x/terragrunt.hcl": '}} "' }, held: ["live/x"] },
  { name: "a unit's lock file", edits: { "live/db/.terraform.lock.hcl": "" }, held: ["live/db"] },
  { name: "data beside a unit", edits: { "live/db/init.sql": "" }, held: ["live/db"] },
  { name: "the root include", edits: { "root.hcl": null }, held: ["root.hcl"] },
  { name: "an include by a computed path", edits: { "common/db.hcl": "" }, held: ["common/db.hcl"] },
  { name: "data from a parent folder", edits: { "team.yaml": "a: 1" }, held: ["team.yaml"] },
  { name: "data with a computed name", edits: { "settings/prod.yaml": "a: 1" }, held: ["settings"] },
  { name: "data above a unit", edits: { "live/account.json": "[]" }, held: ["live/account.json"] },
  { name: "a module with an empty backend", edits: { "stacks/web/more.tf": "" }, held: ["stacks/web"] },
  { name: "a module that such a module calls", edits: { "lib/net/main.tf": "#" }, held: ["stacks/web"] },
  { name: "a module that an include names", edits: { "modules/db/main.tf": "#" }, held: ["modules/db"] },
  { name: "a root that becomes a unit", edits: { "plain/terragrunt.hcl": "" }, held: ["plain"] },
  {
    name: "a plain root beside it",
    edits: { "plain/provider.tf": "#", "plain/vault.hcl": "" },
    held: [],
    planned: ["plain"],
  },
  {
    name: "docs, workflows, other tools' files and an unused example",
    edits: Object.fromEntries(
      [
        "README.md",
        "live/db/README.md",
        ".github/workflows/ci.yaml",
        ".tflint.hcl",
        "img/a.pkr.hcl",
        "examples/vpc/main.tf",
      ].map((path) => [path, "locals {}"]),
    ),
    held: [],
  },
  {
    name: "a module that is found in a parent folder",
    base: { "live/q/terragrunt.hcl": sourcing('${find_in_parent_folders("kit")}//q'), "kit/q/main.tf": "" },
    edits: { "kit/q/main.tf": "#" },
    held: ["kit/q"],
  },
  {
    name: "a module at the top",
    base: { "live/q/terragrunt.hcl": sourcing("${get_repo_root()}"), "main.tf": "" },
    edits: { "main.tf": "#" },
    held: ["."],
  },
  {
    name: "HCL that is read to be generated",
    base: { "live/q/terragrunt.hcl": 'inputs = { a = file("${get_repo_root()}/shared/p.tf") }', "shared/p.tf": "" },
    edits: { "shared/p.tf": "#" },
    held: ["shared/p.tf"],
  },
  {
    name: "programs whose folders are named like URLs, images and keys",
    base: {
      "api/infra/terragrunt.hcl": 'inputs = { a = ["/docs/*", "/web", "${local.registry}/web", "web/${local.env}/x"] }',
      "api/package.json": "",
    },
    edits: { "docs/index.rst": "", "web/server.go": "", "api/package.json": "{}" },
    held: [],
  },
  { name: "an ignored unit", base: { [own]: "ignore: [live/db]" }, edits: { "live/db/terragrunt.hcl": "" }, held: [] },
  {
    name: "a unit that Atlantis's server runs",
    base: atlantis("{dir: live/db}"),
    edits: { "live/db/terragrunt.hcl": "" },
    held: ["live/db"],
  },
  {
    name: "a unit that is refused already",
    base: atlantis("{dir: live/db, workflow: grunt}"),
    edits: { "live/db/terragrunt.hcl": "" },
    held: [],
    planned: ["live/db"],
  },
])("Terragrunt: $name", async ({ base = {}, edits, held, planned = [] }) => {
  const want = [...planned, ...held.map((name) => `${name}: terragrunt`)];
  expect(await entriesOf({ ...terragrunt, ...base }, edits)).toEqual(want);
});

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
