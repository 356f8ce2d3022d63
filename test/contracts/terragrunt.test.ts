import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { execa } from "execa";
import { afterAll, expect, test } from "vitest";
import { top } from "../../src/core/roots/terragrunt/values.ts";
import { discover } from "../support/memory-tree.ts";
import { terragrunt } from "../support/tools/terragrunt.ts";

/** What leadline works out without running anything, against what Terragrunt itself says. `@{` stands for `${`. */
const probes = `
  dir       = get_terragrunt_dir()
  original  = get_original_terragrunt_dir()
  parent    = get_parent_terragrunt_dir()
  to        = path_relative_to_include()
  from      = path_relative_from_include()
  up        = get_path_to_repo_root()
  down      = get_path_from_repo_root()
  found     = find_in_parent_folders("env.hcl")
  fallback  = find_in_parent_folders("none.hcl", "other")
  read      = "@{local.env.locals.name} @{local.env.locals.where} @{local.env.inputs.size}"
  default   = read_terragrunt_config("none.hcl", { a = "b" }).a
  yaml      = yamldecode(file("teams.yaml")).teams[1].name
  exists    = "@{fileexists("teams.yaml")} @{fileexists("main.tf")}"
  tried     = try(file("none.txt"), local.env.locals.none, lookup({ a = 1 }, "b", "last"))
  chosen    = local.env.locals.name == "prod" && !contains(["a"], "b") ? "yes" : "no"
  loop      = join("-", [for i, part in split("/", get_path_from_repo_root()) : format("%d%s", i, upper(part))])
  merged    = merge({ a = "1", b = "2" }, { b = "3" })["b"]
  trimmed   = replace(trimsuffix(trimprefix(basename(dirname(get_terragrunt_dir())), "p"), "d"), "o", "0")`;
const root = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\n';
const needing = (name, path) => `dependency "${name}" {\n  config_path = "${path}"\n  skip_outputs = true\n}\n`;
const part = (type, name, more = "") =>
  `${type} "${name}" {\n  source = "@{get_repo_root()}/catalog/${name}"\n  path = "parts/${name}"\n  ${more}\n}\n`;

const files = Object.fromEntries(
  Object.entries({
    "root.hcl": `locals {\n env = read_terragrunt_config(find_in_parent_folders("env.hcl"))\n}
      remote_state {\n backend = "local"\n config = {${probes}\n }\n}`,
    "teams.yaml": "teams: [{name: a}, {name: b}]",
    "prod/env.hcl": 'locals {\n name = "prod"\n where = get_terragrunt_dir()\n}\ninputs = { size = 3 }',
    "prod/net/terragrunt.hcl": root,
    "prod/net/main.tf": "",
    "prod/eu/db/terragrunt.hcl": `${root + needing("net", "../../net")}include "db" {
      path   = "@{get_repo_root()}/common/db.hcl"
      expose = true
    }
    terraform {\n source = "@{include.db.locals.url}?ref=v1"\n}`,
    "common/db.hcl":
      'locals {\n url = "git::https://example.invalid/m.git//db"\n}\ndependencies {\n paths = ["../../dns"]\n}',
    "prod/dns/terragrunt.hcl": `include {\n path = find_in_parent_folders("root.hcl")\n merge_strategy = "deep"\n}
      remote_state {\n backend = "local"\n config = { to = "own" }\n}`,
    "prod/dns/main.tf": "",
    "prod/shop/terragrunt.stack.hcl":
      part("stack", "web", "values = { size = 7 }") + part("unit", "cache", "no_dot_terragrunt_stack = true"),
    "catalog/web/terragrunt.stack.hcl": part("unit", "cache", "values = { size = values.size }") + part("unit", "app"),
    "catalog/cache/terragrunt.hcl": `${root}terraform {\n source = "git::https://example.invalid/m.git?ref=@{try(values.size, "none")}"\n}`,
    "catalog/app/terragrunt.hcl": root + needing("cache", "../cache"),
  }).map(([path, text]) => [path, text.replaceAll("@{", "${")]),
);

const home = realpathSync(mkdtempSync(join(tmpdir(), "terragrunt-")));
const repo = join(home, "repo");
afterAll(() => rmSync(home, { recursive: true }));

async function run(dir, ...args) {
  const env = { HOME: home, PATH: process.env.PATH, TG_TF_PATH: "true", AWS_EC2_METADATA_DISABLED: "true" };
  const { stdout } = await execa(terragrunt, args, { cwd: join(repo, dir), env, extendEnv: false });
  return stdout.replaceAll(repo, top);
}

test("units, their order, their sources and their values are what Terragrunt finds and renders", async () => {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    writeFileSync(join(repo, path), text);
  }
  await execa("git", ["init", "-q", repo]);
  await run("prod/shop", "stack", "generate");
  const found = JSON.parse(await run("prod", "find", "--format", "json", "--hidden", "--dependencies"));
  const units = found.filter(({ type }) => type === "unit");
  const inProd = (path) => posix.join("prod", path);

  const { roots, facts } = await discover(files);
  const dirOf = (name) => roots.find((each) => each.name === name).dir;
  expect(Object.fromEntries(roots.map(({ dir, after }) => [dir, after.map(dirOf).sort()]))).toEqual(
    Object.fromEntries(units.map(({ path, dependencies = [] }) => [inProd(path), dependencies.map(inProd).sort()])),
  );
  expect(roots).toHaveLength(6);

  for (const { dir, name } of roots) {
    const { remote_state: state, terraform } = JSON.parse(await run(dir, "render", "--format", "json"));
    const { backend, modules } = facts.get(name).versions;
    expect({ dir, ...backend }).toEqual({ dir, type: state.backend, settings: state.config });
    expect(modules["terraform.source"]?.source).toBe(terraform?.source ?? undefined);
  }
});
