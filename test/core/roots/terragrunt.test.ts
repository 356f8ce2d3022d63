import fc from "fast-check";
import { expect, test } from "vitest";
import { readRepoConfig } from "../../../src/adapters/repo-files/config.ts";
import { discoverRoots } from "../../../src/adapters/repo-files/discover.ts";
import { entriesOf } from "../../support/entries.ts";
import { backend, calling, memoryTree } from "../../support/memory-tree.ts";

// `@{` stands for HCL's `${`.
const hcl = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([path, text]) => [path, typeof text === "string" ? text.replaceAll("@{", "${") : text]),
  );
const discover = async (files) => discoverRoots(memoryTree(hcl(files)), await readRepoConfig(memoryTree(hcl(files))));

const own = ".github/leadline.yml";
const atlantis = (projects) => ({ "atlantis.yaml": `version: 3\nprojects: [${projects}]` });
const sourcing = (source) => `terraform {\n  source = "${source}"\n}\n`;
const needing = (path, more = "") => `dependency "d" {\n  config_path = "${path}"\n  ${more}\n}\n`;
const part = (type, name, source, more = "") =>
  `${type} "${name}" {\n  source = "${source}"\n  path = "${name}"\n  ${more}\n}\n`;
const root = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n';
const emptyBackend = 'terraform {\n  backend "s3" {}\n}\n';
const excluded = (condition) => `exclude {\n  if = ${condition}\n  actions = ["all"]\n}\n`;
const inputs = (expression) => `inputs = { a = ${expression} }`;
const generating = (contents) => `generate "g" {\n contents = ${contents}\n}\n`;
const remote = "git::https://example.com/x.git//examples/vpc?ref=v1";

const live = {
  "root.hcl": `locals {
      env  = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name
      tags = yamldecode(file("@{get_repo_root()}/settings/@{local.env}.yaml"))
    }
    remote_state {
      backend = "s3"
      config  = { bucket = "state-@{local.env}", key = "@{path_relative_to_include()}/state" }
    }
    generate "provider" {
      path     = "provider.tf"
      contents = ""
    }`,
  "settings/prod.yaml": "a: 1",
  "settings/test.yaml": "a: 1",
  "common/db.hcl": `locals {\n top = "@{get_repo_root()}/modules"\n}\n${sourcing("@{local.top}//db")}`,
  "prod/env.hcl": 'locals {\n name = "prod"\n}',
  "prod/net/terragrunt.hcl": root + sourcing("../../modules//net"),
  "prod/db/terragrunt.hcl": `${root + needing("../net")}include "db" {
    path = "@{dirname(find_in_parent_folders("root.hcl"))}/common/db.hcl"
  }`,
  "prod/app/terragrunt.hcl": root + sourcing(remote) + needing("../db"),
  "test/env.hcl": 'locals {\n name = "test"\n}',
  "test/net/terragrunt.hcl": root + sourcing("../../modules//net"),
  "modules/db/main.tf": "",
  "modules/net/main.tf": emptyBackend + calling("../../lib/subnet"),
  "lib/subnet/main.tf": "",
  "examples/vpc/main.tf": "",
  "plain/main.tf": `${backend}locals {\n p = file("vault.hcl")\n}`,
  "plain/vault.hcl": 'path "x" {}',
};
const prod = ["prod/net", "prod/db", "prod/app"];
const touch = (...paths) => Object.fromEntries(paths.map((path) => [path, `${live[path] ?? ""}\n# changed\n`]));

test("units are roots, with their state, their order and their engine's needs", async () => {
  const constraints = 'terraform_version_constraint = ">= 1.9"\nterragrunt_version_constraint = ">= 1"\n';
  const { roots, facts, unplannable } = await discover({ ...live, "root.hcl": constraints + live["root.hcl"] });
  expect(roots.map(({ name, driver, after }) => [name, driver, after])).toEqual([
    ["plain", undefined, []],
    ["prod/app", "terragrunt", ["prod/db", "prod/net"]],
    ["prod/db", "terragrunt", ["prod/net"]],
    ["prod/net", "terragrunt", []],
    ["test/net", "terragrunt", []],
  ]);
  expect(unplannable).toEqual([]);
  expect(facts.get("prod/app")).toMatchObject({
    versions: {
      backend: { type: "s3", settings: { bucket: "state-prod", key: "prod/app/state" } },
      modules: { "terraform.source": { source: remote } },
    },
    engine: { constraints: [{ constraint: ">= 1.9" }], terragrunt: { constraint: ">= 1" } },
  });
});

const fixedKey = 'remote_state {\n backend = "s3"\n config = { key = "k" }\n}\n';

test.each([
  { name: "a unit", edits: touch("prod/app/terragrunt.hcl"), want: ["prod/app"] },
  { name: "a dependency", edits: touch("prod/net/terragrunt.hcl"), want: prod },
  { name: "the root include", edits: touch("root.hcl"), want: [...prod, "test/net"] },
  { name: "the root include, deleted", edits: { "root.hcl": null }, want: [...prod, "test/net"] },
  { name: "the root include, broken", edits: { "root.hcl": '}} "' }, want: [...prod, "test/net"] },
  { name: "a config that is read", edits: touch("test/env.hcl"), want: ["test/net"] },
  {
    name: "a nearer file of that name",
    base: { "prod/x/y/terragrunt.hcl": root },
    edits: touch("prod/x/env.hcl"),
    want: ["prod/x/y"],
  },
  { name: "an include by a computed path", edits: touch("common/db.hcl"), want: ["prod/db", "prod/app"] },
  { name: "data named by a chain of locals", edits: touch("settings/test.yaml"), want: ["test/net"] },
  { name: "a module that an include names", edits: touch("modules/db/main.tf"), want: ["prod/db", "prod/app"] },
  { name: "a module that a module calls", edits: touch("lib/subnet/main.tf"), want: [...prod, "test/net"] },
  { name: "a lock file", edits: touch("test/net/.terraform.lock.hcl"), want: ["test/net"] },
  { name: "data beside a unit", edits: touch("test/net/init.sql"), want: ["test/net"] },
  { name: "a var file beside a unit", edits: touch("test/net/terraform.tfvars"), want: ["test/net"] },
  { name: "a new unit", edits: { "test/new/terragrunt.hcl": root }, want: ["test/new"] },
  { name: "a unit that does not parse", edits: { "test/new/terragrunt.hcl": '}} "' }, want: ["test/new"] },
  { name: "a deleted unit", edits: { "prod/db/terragrunt.hcl": null }, want: ["prod/app", "prod/db: deleted"] },
  {
    name: "a move that changes the state's key",
    edits: { "test/net/terragrunt.hcl": null, "test/vpc/terragrunt.hcl": live["test/net/terragrunt.hcl"] },
    want: ["test/net: deleted", "test/vpc"],
  },
  {
    name: "a move that keeps it",
    base: { "a/terragrunt.hcl": fixedKey },
    edits: { "a/terragrunt.hcl": null, "b/terragrunt.hcl": fixedKey },
    want: ["b"],
  },
  { name: "a root that becomes a unit", edits: { "plain/terragrunt.hcl": "" }, want: ["plain"] },
  { name: "a plain root beside them", edits: touch("plain/provider.tf", "plain/vault.hcl"), want: ["plain"] },
  { name: "a new module with an empty backend", edits: { "modules/new/main.tf": emptyBackend }, want: [] },
  {
    name: "such a module's first unit",
    base: { "kit/main.tf": emptyBackend },
    edits: { "q/terragrunt.hcl": sourcing("../kit"), "kit/more.tf": "" },
    want: ["q"],
  },
  {
    name: "docs, workflows, other tools' files and an unused example",
    edits: touch(
      "README.md",
      "prod/db/README.md",
      ".github/workflows/ci.yaml",
      ".tflint.hcl",
      "a.pkr.hcl",
      "examples/vpc/main.tf",
    ),
    want: [],
  },
  { name: "a file that no unit uses", edits: { "common/x.hcl": "inputs = {}" }, want: ["common/x.hcl: terragrunt"] },
  {
    name: "that file with its first unit",
    base: { "common/x.hcl": "inputs = {}" },
    edits: { "common/x.hcl": "inputs = { a = 1 }", "q/terragrunt.hcl": 'include {\n path = "../common/x.hcl"\n}' },
    want: ["q"],
  },
  {
    name: "a parent named terragrunt.hcl",
    base: {
      "old/terragrunt.hcl": sourcing(remote),
      "old/a/terragrunt.hcl": "include {\n path = find_in_parent_folders()\n}",
    },
    edits: { "old/terragrunt.hcl": sourcing(`${remote}.1`) },
    want: ["old/a"],
  },
  {
    name: "a unit with another inside it",
    base: { "old/terragrunt.hcl": sourcing(remote), "old/a/terragrunt.hcl": sourcing(remote) },
    edits: { "old/terragrunt.hcl": sourcing(`${remote}.1`) },
    want: ["old"],
  },
  {
    name: "a unit that gets excluded",
    edits: { "test/net/terragrunt.hcl": excluded("true") },
    want: ["test/net: excluded"],
  },
  {
    name: "a unit that is no longer skipped",
    base: { "q/terragrunt.hcl": "skip = true" },
    edits: { "q/terragrunt.hcl": "" },
    want: ["q"],
  },
  {
    name: "an exclusion that cannot be told",
    edits: { "q/terragrunt.hcl": excluded('get_env("X") == "1"') },
    want: ["q"],
  },
  {
    name: "an exclusion that does not hold",
    edits: { "q/terragrunt.hcl": excluded('basename(get_terragrunt_dir()) != "q"') },
    want: ["q"],
  },
  {
    name: "a file that an excluded unit shares",
    base: { "test/q/terragrunt.hcl": root + excluded("true") },
    edits: touch("test/env.hcl"),
    want: ["test/net"],
  },
  {
    name: "an excluded unit that is listed",
    base: { [own]: "roots: [{dir: q}]", "q/terragrunt.hcl": excluded("true") },
    edits: touch("q/x.json"),
    want: ["q"],
  },
  {
    name: "an ignored unit",
    base: { [own]: "ignore: [test]" },
    edits: touch("test/net/terragrunt.hcl", "test/env.hcl"),
    want: [],
  },
  {
    name: "the order across an ignored unit",
    base: { [own]: "ignore: [prod/db]" },
    edits: touch("prod/env.hcl"),
    want: ["prod/net", "prod/app"],
  },
  {
    name: "a named unit",
    base: { [own]: "roots: [{dir: test/net, name: n, watch: [/x]}]" },
    edits: touch("x"),
    want: ["n"],
  },
  { name: "Atlantis's projects", base: atlantis("{dir: test/net}"), edits: touch("test/env.hcl"), want: ["test/net"] },
  { name: "Atlantis's globs", base: atlantis("{dir: prod/*}"), edits: touch("prod/env.hcl"), want: prod },
  {
    name: "a unit that Atlantis leaves out",
    base: atlantis("{dir: test/net}"),
    edits: touch("prod/app/terragrunt.hcl"),
    want: ["prod/app: unlisted"],
  },
  {
    name: "an order without outputs",
    base: { "a/terragrunt.hcl": 'dependencies {\n paths = ["../test/net"]\n}' },
    edits: touch("test/env.hcl"),
    want: ["test/net"],
  },
  {
    name: "a dependency that is off",
    base: { "a/terragrunt.hcl": needing("../test/net", "enabled = false") },
    edits: touch("test/env.hcl"),
    want: ["test/net"],
  },
  {
    name: "a computed dependency",
    base: { "a/terragrunt.hcl": needing('../@{get_env("E")}/net') },
    edits: touch("test/env.hcl"),
    want: ["test/net", "a"],
  },
  {
    name: "a module that only an excluded unit uses",
    base: { "q/terragrunt.hcl": sourcing("../kit") + excluded("true") },
    edits: touch("kit/main.tf"),
    want: ["q: excluded"],
  },
  {
    name: "a unit that takes values only if it has them",
    edits: { "q/terragrunt.hcl": `${sourcing(remote)}inputs = { a = can(values.a) ? values.a : 1 }` },
    want: ["q"],
  },
  {
    name: "a unit that generates its code and has another inside it",
    base: { "q/a/terragrunt.hcl": inputs('read_terragrunt_config("..")') },
    edits: { "q/terragrunt.hcl": generating(`"module \\"m\\" {}"`) },
    want: ["q", "q/a"],
  },
  {
    name: "a unit that another includes and a third depends on",
    base: {
      "q/terragrunt.hcl": 'include {\n path = "../test/net/terragrunt.hcl"\n}',
      "r/terragrunt.hcl": needing("../test/net"),
    },
    edits: touch("test/net/terraform.tfvars"),
    want: ["test/net", "r"],
  },
  {
    name: "a unit with its own values, which a stack also copies",
    base: { "test/net/terragrunt.values.hcl": "", "s/terragrunt.stack.hcl": part("unit", "u", "../test/net") },
    edits: touch("test/net/terraform.tfvars"),
    want: ["s/u", "test/net"],
  },
  {
    name: "a link to a unit's folder",
    edits: { "prod/other": { link: "../test/net" } },
    want: ["prod/other: terragrunt"],
  },
  {
    name: "a root with an empty backend, beside a unit that is its own source",
    base: { "e/a/main.tf": emptyBackend, "e/b/terragrunt.hcl": sourcing(".") },
    edits: touch("e/a/more.tf"),
    want: ["e/a"],
  },
  {
    name: "a root whose backend the environment fills in, beside a unit's module",
    base: { "modules/a/main.tf": emptyBackend.replace("s3", "pg") },
    edits: touch("modules/a/more.tf"),
    want: ["modules/a"],
  },
  {
    name: "a root, with a unit that would make it pass for a module",
    base: { "e/a/main.tf": emptyBackend },
    edits: { "e/a/more.tf": "", "q/terragrunt.hcl": sourcing("../e/b") },
    want: ["e/a: deleted", "q"],
  },
  {
    name: "a unit that is made to pass for a template",
    edits: { "test/net/terragrunt.hcl": inputs("values.a") },
    want: ["test/net: deleted"],
  },
  {
    name: "a unit that is made to pass for a parent",
    edits: { "q/terragrunt.hcl": 'include {\n path = "../test/net/terragrunt.hcl"\n}' },
    want: ["q", "test/net: deleted"],
  },
  {
    name: "a stack that makes a unit pass for a template",
    edits: { "s/terragrunt.stack.hcl": part("unit", "u", "../test/net") },
    want: ["s/u", "test/net: deleted"],
  },
  {
    name: "a template that lacks values, and that another depends on",
    base: { "c/app/terragrunt.hcl": needing("../db") },
    edits: { "c/db/terragrunt.hcl": inputs("values.a") },
    want: [],
  },
])("a change to $name gives $want", async ({ base = {}, edits, want }) => {
  expect(await entriesOf(hcl({ ...live, ...base }), hcl(edits))).toEqual(want);
});

const hook = (words) => `terraform {\n before_hook "h" {\n execute = ${words}\n }\n}`;
const varFiles = (attribute) => `terraform {\n extra_arguments "v" {\n ${attribute}\n }\n}`;

test.each([
  { unit: inputs('templatefile("../../t/a.tpl", {})'), reads: ["t/a.tpl"], not: ["t/b.tpl"] },
  {
    unit: inputs('sops_decrypt_file(find_in_parent_folders("s.enc", "none"))'),
    reads: ["s.enc", "live/s.enc"],
    not: ["live/u2/s.enc"],
  },
  { unit: inputs('read_tfvars_file("@{get_path_to_repo_root()}/v/a.tfvars")'), reads: ["v/a.tfvars"] },
  { unit: inputs('try(file("../a.txt"), file("../b.txt"))'), reads: ["live/a.txt", "live/b.txt"] },
  { unit: inputs('[for n in ["a", "b"] : file(format("../%s.txt", n))]'), reads: ["live/b.txt"], not: ["live/c.txt"] },
  {
    unit: inputs('{ for f in fileset("../../p", "*.json") : f => file("../../p/@{f}") }'),
    reads: ["p/new.json"],
    not: ["q/a.json"],
  },
  { unit: inputs('"%{ if true }@{file("../a.txt")}%{ endif }"'), reads: ["live/a.txt"] },
  {
    unit: inputs('file("../../e/@{get_env("E", "dev")}.yaml")'),
    reads: ["e/dev.yaml", "e/prod.yaml"],
    not: ["f/dev.yaml"],
  },
  { unit: inputs('file(get_env("F"))'), reads: ["any/thing.txt"], not: ["README.md"] },
  { unit: inputs('file(pathexpand("~/key.pub"))'), not: ["key.pub"] },
  { unit: inputs('"@{get_repo_root()}/src/lambda"'), reads: ["src/lambda/a/index.js"], not: ["src/web/index.js"] },
  { unit: inputs('["/docs/*", "@{get_env("R")}/web", "web/x", get_repo_root()]'), not: ["docs/a.rst", "web/x"] },
  { unit: varFiles('optional_var_files = ["@{get_terragrunt_dir()}/../a.tfvars"]'), reads: ["live/a.tfvars"] },
  { unit: varFiles('arguments = ["-var-file=vars/a.tfvars"]'), reads: ["live/u/vars/a.tfvars"] },
  { unit: hook('["sh", "-c", "@{get_repo_root()}/bin/check.sh --all"]'), reads: ["bin/check.sh"], not: ["bin/b.sh"] },
  {
    unit: inputs('run_cmd("../../bin/values.py", get_terragrunt_dir())'),
    files: { "bin/values.py": "", "b/terragrunt.hcl": inputs('file("../b.json")') },
    reads: ["bin/values.py", "bin/library.py", "live/account.json", "elsewhere/a.yaml"],
    not: ["b/c.json", "README.md", "web/main.go"],
  },
  { unit: `include {\n path = "../@{get_env("E")}.hcl"\n}`, reads: ["live/prod.hcl", "data/a.yaml"] },
  {
    unit: sourcing('../../m//@{get_env("M")}'),
    files: { "m/a/x.tf": calling("../../l") },
    reads: ["m/a/x.tf", "l/x.tf"],
    not: ["n/x.tf"],
  },
  { unit: sourcing('@{get_env("M")}'), reads: ["n/x.tf"] },
  {
    unit: 'terraform {\n source = get_env("M") == "" ? "../../m/a" : "../../m/b"\n}',
    reads: ["m/a/x.tf", "m/b/x.tf"],
    not: ["n/x.tf"],
  },
  {
    unit: sourcing('@{find_in_parent_folders("kit")}//q'),
    files: { "kit/q/x.tf": "" },
    reads: ["kit/q/x.tf"],
    not: ["kit/r/x.tf"],
  },
  { unit: sourcing("@{get_repo_root()}"), files: { "x.tf": "" }, reads: ["x.tf"], not: ["a.json"] },
  {
    unit: 'locals {\n extra_atlantis_dependencies = ["../x/*.sql"]\n}',
    reads: ["live/x/a.sql"],
    not: ["live/y/a.sql"],
  },
  {
    unit: sourcing('@{get_env("TOP")}//m/a'),
    files: { "m/a/x.tf": "" },
    reads: ["m/a/x.tf", "m/a/y.json"],
    not: ["m/b/x.tf"],
  },
  { unit: sourcing("github.com/acme/m//a"), not: ["live/u/github.com/acme/m/a/x.tf"] },
  {
    unit: sourcing('../../m/@{yamldecode(file("../pick.yaml")).modules[0]}'),
    files: { "live/pick.yaml": "modules: [a]" },
    reads: ["live/pick.yaml", "m/a/x.tf"],
    not: ["m/b/x.tf"],
  },
  {
    unit: `include "c" {\n path = "../c.hcl"\n expose = true\n}\n${sourcing("@{include.c.locals.base}/a")}`,
    files: { "live/c.hcl": 'locals {\n base = "@{get_parent_terragrunt_dir()}/m"\n}' },
    reads: ["live/m/a/x.tf"],
    not: ["live/m/b/x.tf"],
  },
  {
    unit: 'generate "g" {\n contents = <<E\nmodule "m" { source = "@{get_repo_root()}/m" }\nE\n}',
    files: { "m/x.tf": calling("../l") },
    reads: ["m/x.tf", "l/x.tf"],
  },
  { unit: `${sourcing("../../m")}inputs = { a = = }`, files: { "m/x.tf": "" }, reads: ["m/x.tf", "live/env.hcl"] },
  { unit: sourcing("../../sub//m"), files: { sub: { submodule: true } }, reads: ["sub"] },
  {
    unit: 'include {\n path = "../a.hcl"\n}',
    files: { "live/a.hcl": { link: "../real.hcl" }, "real.hcl": inputs('file("b.txt")') },
    reads: ["real.hcl", "live/b.txt"],
  },
  {
    name: "terragrunt.hcl.json",
    unit: JSON.stringify({ include: { r: { path: "../r.hcl" } }, terraform: { source: "@{get_repo_root()}/m" } }),
    files: { "live/r.hcl": "" },
    reads: ["live/r.hcl", "m/x.tf"],
    not: ["live/s.yaml"],
  },
  { unit: varFiles('optional_var_files = compact(["../a.tfvars", ""])'), reads: ["live/a.tfvars"] },
  {
    unit: inputs('{ for n in ["a"] : n => "@{get_repo_root()}/src/@{n}" }'),
    reads: ["src/a/x.js"],
    not: ["src/b/x.js"],
  },
  { unit: 'inputs = merge({ a = "../../src" }, yamldecode(sops_decrypt_file("s")))', reads: ["src/x.js"] },
  { unit: inputs('get_env("E") == "" ? { p = "../../a" } : { p = "../../b" }'), reads: ["a/x.js", "b/x.js"] },
  { unit: inputs('get_env("SOURCE", "../../src")'), reads: ["src/x.js"] },
  { unit: inputs('regex("x", "@{get_repo_root()}/live")'), not: ["live/x.js"] },
  { unit: 'locals {\n a = "../../src"\n}\ninputs = local', reads: ["src/x.js"] },
  { unit: inputs('file(get_env("E") == "" ? "../a.txt" : "../../b.txt")'), reads: ["live/a.txt", "b.txt"] },
  { unit: inputs('file((get_env("E") == "" ? ["a.txt"] : ["../b.txt"])[0])'), reads: ["live/b.txt"] },
  { unit: inputs('file("@{get_env("TOP")}/./e//a.txt")'), reads: ["e/a.txt"] },
  {
    unit: inputs('fileset("../../apps", "*/*.{yaml,md}")'),
    files: { "apps/a/terragrunt.hcl": "" },
    reads: ["apps/a/app.yaml", "apps/b/page.md"],
  },
  { unit: `include {\n path = "../@{get_env("E")}/c.hcl"\n}`, reads: ["m/x.tf"] },
  {
    unit: sourcing("../../m//a"),
    files: { "live/u/more.tf": calling("../b"), "m/a/x.tf": calling("./own"), "m/b/x.tf": calling("../c") },
    reads: ["m/b/x.tf", "m/c/x.tf", "live/u/own/x.tf"],
    not: ["m/d/x.tf"],
  },
  {
    unit: generating('file("../main.tf.in")'),
    files: { "live/main.tf.in": calling("../../m"), "m/x.tf": "" },
    reads: ["m/x.tf"],
  },
  {
    unit: generating('templatefile("../main.tftpl", { top = get_repo_root() })'),
    files: { "live/main.tftpl": calling("@{top}/m"), "m/x.tf": "", "n/x.tf": "" },
    reads: ["m/x.tf"],
    not: ["n/x.tf"],
  },
  { unit: hook('["sh", "-c", "cp ../../shared/*.tf ."]'), reads: ["shared/a.tf"], not: ["other/a.tf"] },
  { unit: inputs('run_cmd("sh", "-c", "cat ../../v/$TIER.txt")'), reads: ["v/a.txt"], not: ["w/a.txt"] },
  { unit: sourcing(remote) + inputs("dirname(get_terragrunt_dir())"), reads: ["live/teams/a.yaml"], not: ["a.yaml"] },
  {
    unit: generating(`<<E\n%{ if true }\n${calling("../../m")}\n%{ endif }\nE`),
    files: { "m/x.tf": "" },
    reads: ["m/x.tf"],
  },
])("what reaches $unit", async ({ name = "terragrunt.hcl", unit, files = {}, reads = [], not = [] }) => {
  const base = hcl({ [`live/u/${name}`]: unit, ...files });
  const reached = [];
  for (const path of [...reads, ...not]) {
    if ((await entriesOf(base, { [path]: base[path] ?? "" })).includes("live/u")) reached.push(path);
  }
  expect(reached).toEqual(reads);
});

const catalog = {
  "root.hcl": "",
  "modules/db/main.tf": emptyBackend,
  "catalog/db/terragrunt.hcl": root + sourcing("@{get_repo_root()}/modules//@{values.module}"),
  "catalog/app/terragrunt.hcl": root + needing("../db"),
  "modules/db/.boilerplate/terragrunt.hcl": "{{ .source }}",
  "catalog/spare/terragrunt.hcl": inputs("values.size"),
  "catalog/shop/terragrunt.stack.hcl":
    part("unit", "app", "@{get_repo_root()}/catalog/app") +
    part("unit", "db", "@{get_repo_root()}/catalog//db", "values = { module = values.engine }"),
  "prod/terragrunt.stack.hcl": part("stack", "shop", "../catalog/shop", 'values = { engine = "db" }'),
  "far/terragrunt.stack.hcl":
    part("unit", "api", remote, 'values = { net = "../net" }') +
    part("unit", "net", remote, 'values = { api = "../api/src" }'),
  "beside/terragrunt.stack.hcl": part("unit", "app", "../catalog/app", "no_dot_terragrunt_stack = true"),
};

test("each unit that a stack generates is a root, and no template is", async () => {
  const { roots } = await discover(catalog);
  expect(roots.map(({ name, dir, stack, after }) => [name, dir, stack, after])).toEqual([
    ["beside/app", "beside/app", "beside", []],
    ["far/api", "far/.terragrunt-stack/api", "far", ["far/net"]],
    ["far/net", "far/.terragrunt-stack/net", "far", []],
    ["prod/shop/app", "prod/.terragrunt-stack/shop/.terragrunt-stack/app", "prod", ["prod/shop/db"]],
    ["prod/shop/db", "prod/.terragrunt-stack/shop/.terragrunt-stack/db", "prod", []],
  ]);
});

const shop = ["prod/shop/db", "prod/shop/app"];
const more = (path, text = "# changed\n") => ({ [path]: `${catalog[path] ?? ""}\n${text}` });

test.each([
  { name: "a stack", edits: more("prod/terragrunt.stack.hcl"), want: shop },
  { name: "a nested stack", edits: more("catalog/shop/terragrunt.stack.hcl"), want: shop },
  { name: "a template", edits: more("catalog/app/terragrunt.hcl"), want: ["beside/app", "prod/shop/app"] },
  { name: "a file beside a template", edits: more("catalog/db/init.sql"), want: shop },
  { name: "a module that values pick", edits: more("modules/db/main.tf"), want: shop },
  { name: "a template that nothing uses", edits: more("catalog/spare/terragrunt.hcl"), want: [] },
  { name: "what a downloaded template may read", edits: more("far/region.hcl"), want: ["far/net", "far/api"] },
  {
    name: "a unit taken out",
    edits: { "far/terragrunt.stack.hcl": part("unit", "net", remote) },
    want: ["far/net", "far/api: deleted"],
  },
  {
    name: "a downloaded stack",
    edits: more("beside/terragrunt.stack.hcl", part("stack", "s", remote)),
    want: ["beside/app", "beside/terragrunt.stack.hcl: terragrunt"],
  },
  {
    name: "a path that cannot be told",
    edits: { "new/terragrunt.stack.hcl": part("unit", '@{get_env("P")}', remote).replace(/".*?}"/, '"u"') },
    want: ["new/terragrunt.stack.hcl: terragrunt"],
  },
  {
    name: "a stack that no longer parses",
    edits: { "far/terragrunt.stack.hcl": '}} "' },
    want: ["far/terragrunt.stack.hcl: terragrunt"],
  },
  {
    name: "a stack that generates itself",
    edits: { "a/terragrunt.stack.hcl": part("stack", "s", "@{get_repo_root()}/a") },
    want: ["a/terragrunt.stack.hcl: terragrunt"],
  },
  { name: "a listed stack", base: { [own]: "roots: [{dir: prod, watch: [../x]}]" }, edits: more("x"), want: shop },
  {
    name: "a unit listed by its name",
    base: { [own]: "roots: [{dir: far/api, watch: [/x]}]" },
    edits: more("x"),
    want: ["far/api"],
  },
  {
    name: "a unit ignored by its name",
    base: { [own]: "ignore: [far/api]" },
    edits: more("far/terragrunt.stack.hcl"),
    want: ["far/net"],
  },
  {
    name: "a stack that a unit depends on",
    base: { "a/terragrunt.hcl": needing("../prod") },
    edits: more("modules/db/main.tf"),
    want: [...shop, "a"],
  },
  {
    name: "a module, if a template's place is computed",
    base: { "q/terragrunt.stack.hcl": part("unit", "u", '../catalog/@{get_env("T")}') },
    edits: more("modules/other/main.tf"),
    want: ["q/u"],
  },
])("stacks: a change to $name gives $want", async ({ base = {}, edits, want }) => {
  expect(await entriesOf(hcl({ ...catalog, ...base }), hcl(edits))).toEqual(want);
});

test.each([
  { name: "a backend of its own", module: backend, driver: undefined },
  { name: "a backend that Terragrunt fills in", module: emptyBackend, driver: "terragrunt" },
])("a listed directory with a unit and $name has the driver $driver", async ({ module, driver }) => {
  const { roots } = await discover({ [own]: "roots: [{dir: a}]", "a/main.tf": module, "a/terragrunt.hcl": fixedKey });
  expect(roots.map((each) => each.driver)).toEqual([driver]);
});

test.each([
  { name: "a parent config above it", files: { "terragrunt.hcl": fixedKey, "b/terragrunt.hcl": "" } },
  { name: "a unit in its directory", files: { "a/terragrunt.hcl": fixedKey } },
  { name: "a unit that takes it as its source", files: { "b/terragrunt.hcl": sourcing("../a") } },
])("a root with its own backend_config stays tofu's, with $name", async ({ files }) => {
  const configs = [
    { [own]: "roots: [{dir: a, backend_config: [key=k]}]" },
    {
      "atlantis.yaml": `version: 3\nprojects: [{dir: a, workflow: w}]
workflows: {w: {plan: {steps: [{init: {extra_args: [-backend-config=key=k]}}, plan]}}}`,
    },
  ];
  for (const config of configs) {
    const { roots, facts } = await discover({ ...config, "a/main.tf": emptyBackend, ...files });
    expect([roots[0].name, roots[0].driver, facts.get("a").refusal]).toEqual(["a", undefined, undefined]);
  }
});

test.each([
  { name: "a cycle", a: needing("../b"), want: "makes a cycle: `a` after `b` after `a`" },
  { name: "a file that is too large", a: "#".repeat(2 ** 20 + 1), want: "`a/terragrunt.hcl` is larger than 1 MiB" },
  {
    name: "an expression that is too deep",
    a: inputs(`1${" + 1".repeat(5000)}`),
    want: "is nested more than 200 levels",
  },
])("$name refuses the unit", async ({ a, want }) => {
  const { facts } = await discover({ "a/terragrunt.hcl": a, "b/terragrunt.hcl": needing("../a") });
  expect(facts.get("a").refusal.plain).toContain(want);
});

const chain = (length, link) =>
  `locals {\n l0 = ["x"]\n${Array.from({ length }, (_, n) => `l${length - n} = ${link(`local.l${length - n - 1}`)}\n`).join("")}}`;

test.each([
  {
    name: "loops that multiply",
    unit: inputs(`${"[for a in [1, 2, 3, 4, 5, 6, 7, 8] : ".repeat(12)}a${"]".repeat(12)}`),
  },
  { name: "a long chain of locals", unit: chain(2000, (last) => last) },
  { name: "too many blocks to search", unit: "a {}\n".repeat(8500) },
  {
    name: "too many reads to keep",
    unit: inputs(`${"[for a in [1, 2, 3, 4, 5, 6, 7, 8] : ".repeat(5)}file("x")${"]".repeat(5)}`),
  },
])("with $name, any change reaches the unit", async ({ unit }) => {
  expect(await entriesOf({ "a/terragrunt.hcl": unit }, { "m/x.tf": "" })).toEqual(["a"]);
  expect(await entriesOf({ "a/terragrunt.hcl": unit }, { "c.txt": "" })).toEqual(["a"]);
});

test.each([
  { name: "text that doubles", unit: chain(60, (last) => `"@{${last}}@{${last}}"`) },
  { name: "lists that double", unit: `${chain(60, (last) => `[${last}, ${last}]`)}\n${inputs("local.l60")}` },
  { name: "a file that reads itself", unit: inputs('read_terragrunt_config("terragrunt.hcl")') },
  { name: "a local that needs itself", unit: "locals {\n a = local.a\n}" },
])("$name leaves the unit a root", async ({ unit }) => {
  expect((await discover({ "a/terragrunt.hcl": unit })).roots).toMatchObject([{ name: "a" }]);
});

test("units that may each depend on every other are refused", async () => {
  const units = Array.from({ length: 1300 }, (_, n) => [`u${n}/terragrunt.hcl`, needing('@{get_env("D")}')]);
  await expect(discover(Object.fromEntries(units))).rejects.toThrow("too many steps");
});

test("however a file is damaged, the change is planned or held", async () => {
  const files = hcl({ ...live, ...catalog, "root.hcl": live["root.hcl"] });
  const paths = Object.keys(files).filter((path) => path.endsWith(".hcl") && !/spare|vault|boilerplate/.test(path));
  const junk = fc.constantFrom("", '"', "${", "}", "(", "[", "\n", "..", ".x", "[0]", " ? 1 : ", "<<E\n", "null", "/");
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...paths), fc.nat(), fc.nat(12), junk, async (path, at, length, text) => {
      const start = at % files[path].length;
      const edits = { [path]: files[path].slice(0, start) + text + files[path].slice(start + length) };
      expect(await entriesOf(files, edits)).not.toEqual([]);
    }),
    { numRuns: 40 },
  );
});
