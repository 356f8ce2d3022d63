import fc from "fast-check";
import { expect, test } from "vitest";
import { readRepoConfig } from "../../../src/adapters/repo-files/config.ts";
import { discoverRoots } from "../../../src/adapters/repo-files/discover.ts";
import { affectedRoots } from "../../../src/core/roots/affected.ts";
import { backend, calling, discover, memoryTree } from "../../support/memory-tree.ts";

const config = ".github/leadline.yml";
const using = (line) => `resource "a" "b" {\n  ${line}\n}\n`;
const names = (list) => list.map(({ root }) => root.name);

// Each row is the root `env/a`: changes to `plans` affect it, and changes to `spares` do not.
test.each([
  {
    name: "its own files",
    plans: [
      "env/a/new.tf",
      "env/a/x.tofu.json",
      "env/a/terraform.tfvars",
      "env/a/x.auto.tfvars.json",
      "env/a/.terraform.lock.hcl",
    ],
    spares: [
      "env/a/README.md",
      "env/a/OWNERS",
      "env/a/other.tfvars",
      "env/a/sub/x.tf",
      "env/ab/x.tf",
      "env/a/x.tftest.hcl",
    ],
  },
  {
    name: "version files up to the nearest",
    files: { "env/.terraform-version": "1.9.0" },
    plans: ["env/a/.opentofu-version", "env/.terraform-version"],
    spares: [".terraform-version"],
  },
  {
    name: "modules at any depth",
    hcl: calling("../../m/x/"),
    files: { "m/x/x.tofu": calling("../y"), "m/y/x.tf.json": '{"module": {"z": {"source": "./z"}}}' },
    plans: ["m/x/x.tofu", "m/y/new.tf", "m/y/z/main.tf"],
    spares: ["m/x/README.md", "m/x/.terraform.lock.hcl", "m/x/examples/x.tf", "m/y/z/data.txt", "m/other/x.tf"],
  },
  {
    name: "the source that an override file gives",
    hcl: calling("../../old"),
    files: { "env/a/override.tf": calling("../../new") },
    plans: ["new/x.tf"],
    spares: ["old/x.tf"],
  },
  {
    name: "computed module sources",
    hcl: `locals {\n dir = "../../m"\n}\n${calling("${local.dir}/x")}${calling("../../flavours/${var.f}", "f")}`,
    files: { "flavours/one/x.tf": calling("../../base"), "m/y/x.tf": "" },
    plans: ["flavours/one/x.tf", "base/x.tf", "m/x/x.tf"],
    spares: ["m/y/x.tf"],
  },
  {
    name: "a module source from a variable",
    hcl: 'variable "s" {\n default = "../../m"\n}\nmodule "m" {\n source = var.s\n}',
    files: { "m/x.tf": calling("../base") },
    plans: ["m/x.tf", "base/x.tf"],
  },
  { name: "a submodule", hcl: calling("../../vendor/vpc"), files: { vendor: { submodule: true } }, plans: ["vendor"] },
  {
    name: "what a module in a submodule may read, and a submodule that it watches",
    hcl: calling("../../vendor/vpc"),
    files: {
      [config]: "roots: [{dir: env/a, watch: ['/conf/prod/*.json', '*.csv']}]",
      ...Object.fromEntries(["vendor", "conf", "theme"].map((path) => [path, { submodule: true }])),
    },
    plans: ["env/a/data.json", "conf"],
    spares: ["env/a/README.md", "theme"],
  },
  {
    name: "any submodule when it lists a folder that cannot be told",
    hcl: using('x = fileset(local.settings.dir, "*.html")'),
    files: { site: { submodule: true } },
    plans: ["site"],
  },
  {
    name: "a file that a downloaded module is given",
    hcl: 'module "m" {\n  source = "acme/policy/google"\n  policy = "rules/a.json"\n}',
    plans: ["env/a/rules/a.json"],
    spares: ["env/a/rules/b.json"],
  },
  {
    name: "attributes above its files",
    plans: [".gitattributes", "env/a/.gitattributes"],
    spares: ["docs/.gitattributes"],
  },
  {
    name: "modules of a file that does not parse",
    hcl: `}} "\n${calling("../../m")}`,
    plans: ["m/x.tf"],
  },
  {
    name: "symlinks to files and folders",
    hcl: calling("./lib/x"),
    files: {
      "env/a/common.tf": { link: "../../shared/hop" },
      "shared/hop": { link: "common.txt" },
      "shared/common.txt": using('x = file("${path.module}/data.txt")'),
      "env/a/x.auto.tfvars": { link: "../x.tfvars" },
      "env/a/lib": { link: "../../m" },
      "m/x/x.tf": calling("../y"),
    },
    plans: ["shared/hop", "shared/common.txt", "env/a/data.txt", "env/x.tfvars", "env/a/lib", "m/x/x.tf", "m/y/x.tf"],
    spares: ["shared/data.txt", "m/z/x.tf"],
  },
  {
    name: "paths in a module, from the module or from the root",
    hcl: calling("../../m"),
    files: {
      "m/x.tf": using(
        'x = [templatefile("${path.module}/t.tpl", {}), file("bare.txt"), filesha256("${path.root}/r.txt")]',
      ),
    },
    plans: ["m/t.tpl", "env/a/bare.txt", "env/a/r.txt"],
    spares: ["m/bare.txt", "m/r.txt", "env/a/t.tpl"],
  },
  { name: "a README that is read", hcl: using('x = file("README.md")'), plans: ["env/a/README.md"] },
  {
    name: "paths built with functions, conditions and locals",
    hcl: `locals {\n top = abspath("\${path.module}/../..")\n}\n${using(
      'x = [file(format("%s/f.txt", local.top)), file(join("/", [path.cwd, "j.txt"])), file(var.c ? "y.txt" : "n.txt")]',
    )}`,
    plans: ["f.txt", "env/a/j.txt", "env/a/y.txt", "env/a/n.txt"],
    spares: ["g.txt", "env/a/k.txt"],
  },
  {
    name: "the known folder of a computed path",
    hcl: using('x = file("${path.module}/../../conf/${var.env}.yaml")'),
    plans: ["conf/prod.yaml", "conf/deep/x"],
    spares: ["other/prod.yaml", "env/a/x.yaml"],
  },
  {
    name: "any data in the root when a path is unknown",
    hcl: `variable "f" {\n default = "../../keys/a.pub"\n}\n${using("x = file(var.f)")}`,
    files: { "env/a/nested/x.tf": backend, "env/a/terraform.tfvars": 'f = "../../keys/b.pub"' },
    plans: ["env/a/data/x.json", "keys/a.pub", "keys/b.pub"],
    spares: ["env/a/README.md", "env/a/OWNERS", "env/a/nested/x.tf", "env/a/nested/x.json", "keys/c.pub"],
  },
  {
    name: "filesets",
    hcl: using('x = [fileset(path.module, "policies/*.json"), fileset(path.module, "*.md")]'),
    plans: ["env/a/policies/new.json", "env/a/notes.md"],
    spares: ["env/a/OWNERS"],
  },
  {
    name: "archives and charts, with the links in them",
    hcl: using('source_dir = "${path.module}/../../fn"\n  chart = "charts/web"'),
    files: { "fn/lib": { link: "../lib" } },
    plans: ["fn/README.md", "lib/x.py", "env/a/charts/web/values.yaml"],
    spares: ["env/a/charts/other/values.yaml"],
  },
  { name: "a build context that is its own directory", hcl: using('context = "."'), plans: ["env/a/Dockerfile"] },
  {
    name: "scripts",
    hcl: using(
      'working_dir = path.module\n  command = <<-E\n    bash scripts/a.sh "${path.module}/../b.sh"\n  E\n  program = ["python3", "c.py"]',
    ),
    plans: ["env/a/scripts/a.sh", "env/b.sh", "env/a/c.py"],
    spares: ["env/a/scripts/d.sh"],
  },
  {
    name: "paths in JSON",
    files: {
      "env/a/y.tf.json": JSON.stringify({
        resource: { a: { b: { x: '${file("${path.module}/../j.txt")}', source_dir: "fn" } } },
      }),
    },
    plans: ["env/j.txt", "env/a/fn/x.py"],
    spares: ["env/k.txt"],
  },
  {
    name: "no path in a comment",
    hcl: '# file("a.txt")\n/* file("b.txt") */',
    plans: [],
    spares: ["env/a/a.txt", "env/a/b.txt"],
  },
  {
    name: "configured files and globs",
    files: {
      [config]:
        "roots: [{dir: env/a, var_files: [../p.tfvars], backend_config: [b.hcl, k=v], watch: ['data/**', '../*.csv', '!data/*.md']}]",
    },
    plans: ["env/p.tfvars", "env/a/b.hcl", "data/x/y", "env/a/data/y", "env/x.csv"],
    spares: ["data/notes.md", "x.csv"],
  },
  {
    name: "an ignored module that it calls",
    hcl: calling("../../m"),
    files: { [config]: "ignore: [m/**]" },
    plans: ["m/x.tf"],
  },
])("a root is reached through $name", async ({ hcl = "", files = {}, plans, spares = [] }) => {
  const discovery = await discover({ "env/a/backend.tf": backend, "env/a/main.tf": hcl, ...files });
  const { affected } = affectedRoots({ before: discovery, after: discovery, changedPaths: [...plans, ...spares] });
  expect(affected.find(({ root }) => root.dir === "env/a")?.paths ?? []).toEqual(plans);
});

const base = {
  [config]: "ignore: [examples]",
  "a/main.tf": backend + calling("../m"),
  "b/main.tf": backend,
  "m/x.tf": "",
};

async function change(edits) {
  const settings = await readRepoConfig(memoryTree(base));
  const before = await discoverRoots(memoryTree(base), settings);
  const after = await discoverRoots(memoryTree({ ...base, ...edits }), settings);
  return affectedRoots({ before, after, changedPaths: Object.keys(edits) });
}

test.each([
  { name: "a file moved between roots", edits: { "m/x.tf": null, "b/x.tf": "" }, affected: ["a", "b"] },
  { name: "a module deleted with its call", edits: { "a/main.tf": backend, "m/x.tf": null }, affected: ["a"] },
  { name: "a root renamed", edits: { "b/main.tf": null, "c/main.tf": backend }, affected: ["c"], deleted: ["b"] },
  { name: "a backend removed", edits: { "b/main.tf": "" }, deleted: ["b"] },
  { name: "a root garbled", edits: { "b/main.tf": "<<<<<<< HEAD" }, affected: ["b"] },
  {
    name: "HCL that no root uses",
    edits: { "n/x.tf": 'provider "google" {}', "b/x.tfvars": "", "examples/x.tf": "", "README.md": "" },
    unreached: ["n/x.tf", "b/x.tfvars"],
  },
])("a PR with $name", async ({ edits, affected = [], deleted = [], unreached = [] }) => {
  const result = await change(edits);
  expect([names(result.affected), names(result.deleted), result.unreached]).toEqual([affected, deleted, unreached]);
});

test("a root whose backend file outgrows the limit is refused, not deleted", async () => {
  const { affected } = await change({ "b/main.tf": backend + "#".repeat(2 ** 20) });
  expect(affected[0].refusal.plain).toContain("`b/main.tf` is larger than 1 MiB");
});

test("in any graph of calls, a module reaches exactly the roots that lead to it", async () => {
  const graphs = fc.array(fc.record({ isRoot: fc.boolean(), calls: fc.uniqueArray(fc.nat(7), { maxLength: 3 }) }), {
    maxLength: 8,
  });
  await fc.assert(
    fc.asyncProperty(graphs, fc.nat(7), async (graph, changed) => {
      const hclOf = ({ isRoot, calls }) =>
        (isRoot ? backend : "") + calls.map((n) => calling(`../d${n}`, `m${n}`)).join("");
      const discovery = await discover(Object.fromEntries(graph.map((node, n) => [`d${n}/x.tf`, hclOf(node)])));
      const leads = (from, steps) =>
        from === changed || (steps > 0 && !!graph[from]?.calls.some((next) => leads(next, steps - 1)));
      const { affected } = affectedRoots({ before: discovery, after: discovery, changedPaths: [`d${changed}/x.tf`] });
      expect(names(affected)).toEqual(graph.flatMap(({ isRoot }, n) => (isRoot && leads(n, 7) ? [`d${n}`] : [])));
    }),
  );
});
