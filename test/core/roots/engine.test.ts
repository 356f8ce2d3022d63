import fc from "fast-check";
import { expect, test } from "vitest";
import { rootFinder } from "../../../src/core/roots/reached.ts";
import { exactVersion, meets } from "../../../src/core/roots/constraint.ts";
import { pickEngine, pinnedTerragrunt } from "../../../src/core/roots/engine.ts";
import { backend, calling, discover } from "../../support/memory-tree.ts";

const usual = ["tofu 1.10.2", "tofu 1.8.1", "tofu 1.8.5", "terraform 1.5.7", "terraform 1.8.5", "tofu 1.11.0"];
const language = (constraint) => `language {\n  compatible_with {\n    opentofu = "${constraint}"\n  }\n}\n`;
const requiring = (constraint) => `terraform {\n  required_version = "${constraint}"\n}\n`;
const project = (keys) => ({ "atlantis.yaml": `version: 3\nprojects: [{dir: env/a, ${keys}}]` });

async function pick(files, installed = usual, mayDownload = false) {
  const engines = installed.map((path) => ({ kind: path.split(" ")[0], version: path.split(" ")[1], path }));
  const discovery = await discover({ "env/a/main.tf": backend + calling("../../m"), ...files });
  const { kind, version, path } = pickEngine(discovery, discovery.roots[0], engines, mayDownload);
  return path ?? `download ${kind} ${version}`;
}

test.each([
  { files: {}, want: "tofu 1.10.2" },
  { files: { "env/a/v.tf": requiring(">= 1.6") }, want: "tofu 1.10.2" },
  { files: { "env/a/v.tf": requiring("~> 1.8.0"), "m/v.tf": requiring("!= 1.8.1") }, want: "tofu 1.8.5" },
  { files: { "env/a/v.tf": requiring("1.0"), "env/a/override.tf": requiring("< 1.6") }, want: "terraform 1.5.7" },
  { files: { "env/a/.opentofu-version": "\ufeff# ours\r\nv1.8.1 \r\n" }, want: "tofu 1.8.1" },
  { files: { ".terraform-version": "1.8.5" }, want: "terraform 1.8.5" },
  { files: { ".terraform-version": "1.8.1" }, want: "tofu 1.8.1" },
  { files: { ".terraform-version": "1.8.5", "m/x.tofu": "" }, want: "tofu 1.8.5" },
  { files: { ".terraform-version": "1.5.7", ".opentofu-version": "1.8" }, want: "tofu 1.8.5" },
  { files: { "env/.terraform-version": "1.5.7", ".opentofu-version": "1.8.1" }, want: "terraform 1.5.7" },
  { files: { ".opentofu-version": "latest" }, want: "tofu 1.11.0" },
  { files: { ".opentofu-version": "latest:^1\\.8" }, want: "tofu 1.8.5" },
  { files: { ".opentofu-version": "min-required", "m/v.tf": requiring("> 1.8.1") }, want: "tofu 1.8.5" },
  { files: { ".tool-versions": "opentofu 1.8.1" }, want: "tofu 1.10.2" },
  { files: { ".opentofu-version": "" }, want: "tofu 1.10.2" },
  { files: { ...project("terraform_version: 1.10"), ".opentofu-version": "1.8.1" }, want: "tofu 1.10.2" },
  { files: project("terraform_version: v1.8.5, terraform_distribution: terraform"), want: "terraform 1.8.5" },
  { files: project("terraform_distribution: terraform"), want: "terraform 1.5.7" },
])("picks $want for $files", async ({ files, want }) => {
  expect(await pick(files)).toBe(want);
});

test.each([
  {
    files: { ".opentofu-version": "1.5.7" },
    want: "`.opentofu-version` asks for `tofu 1.5.7`. This server has `tofu 1.10.2`,",
  },
  {
    files: { "m/v.tf": requiring(">= 2") },
    want: "No installed engine fits `env/a`: `m/v.tf` has the `required_version` `>= 2`.",
  },
  {
    files: { ".opentofu-version": "1.8.1", "m/v.tf": requiring(">= 1.9") },
    want: "asks for `tofu 1.8.1` and `m/v.tf` has",
  },
  { files: { ".opentofu-version": "newest" }, want: "`.opentofu-version` asks for `newest`, which is not a version." },
  { files: project("terraform_version: 1.8.1, terraform_distribution: terraform"), want: "asks for `terraform 1.8.1`" },
])("says: $want", async ({ files, want }) => {
  await expect(pick(files)).rejects.toThrow(want);
});

test.each([
  { name: "a pin in a .tf file is ignored", files: { "m/v.tf": requiring("1.10.5") }, want: "tofu 1.12.6" },
  {
    name: "so is one in a .tf.json file",
    files: { "m/v.tf.json": '{"terraform": {"required_version": "1.10.5"}}' },
    want: "tofu 1.12.6",
  },
  {
    name: "an engine that meets the pin comes first",
    files: { "m/v.tf": requiring("1.6.5") },
    want: "terraform 1.6.5",
  },
  {
    name: "a version file still decides",
    files: { "m/v.tf": requiring("1.6.5"), ".opentofu-version": "1.12" },
    want: "tofu 1.12.6",
  },
  { name: "a .tofu file counts", files: { "m/v.tofu": requiring(">= 1.13") }, want: "tofu 1.13.0" },
  {
    name: "an override does not replace it",
    files: { "m/v.tofu": requiring("!= 1.12.6"), "m/override.tofu": requiring(">= 1.12") },
    want: "tofu 1.13.0",
  },
  { name: "a language block counts", files: { "m/v.tf": language(">= 1.13") }, want: "tofu 1.13.0" },
  {
    name: "so does its JSON form",
    files: { "m/v.tf.json": '{"language": {"compatible_with": [{"opentofu": ">= 1.13", "other": "1"}]}}' },
    want: "tofu 1.13.0",
  },
  {
    name: "no older engine reads a language block",
    files: { "m/v.tf": `${requiring("< 1.12")}language {\n  edition = tofu2024\n}\n` },
    want: "tofu 1.12.6",
  },
])("from OpenTofu 1.12 on, $name", async ({ files, want }) => {
  expect(await pick(files, ["tofu 1.11.5", "tofu 1.12.6", "terraform 1.6.5", "tofu 1.13.0"])).toBe(want);
});

const ignores = " From 1.12 on, OpenTofu ignores `required_version` in `.tf` files.";
const adding = (what) => `Allow one of those, or have the operator add ${what} under \`engines\`.`;
const fetching = (kind, version) => ` With \`engine_downloads\`, leadline would fetch ${kind} \`${version}\`.`;
const impossible = "No release of tofu or Terraform can fit that, so change it.";

test.each([
  {
    files: { "m/v.tf": requiring("1.10.5") },
    want: adding("an engine in a version that fits") + ignores + fetching("tofu", "1.10.5"),
  },
  {
    files: { "m/v.tf": requiring("1.6.5") },
    want: adding("terraform in a version that fits") + ignores + fetching("terraform", "1.6.5"),
  },
  {
    files: { "m/v.tofu": requiring("1.10.5") },
    want: adding("tofu in a version that fits") + fetching("tofu", "1.10.5"),
  },
  { files: { "m/v.tf": language(">= 1.6") }, want: adding("tofu in a version that fits") },
  {
    files: { ".terraform-version": "1.6.5" },
    want: adding("terraform in a version that fits") + fetching("terraform", "1.6.5"),
  },
  { files: { ".opentofu-version": "latest:^1\\.[79]" }, want: adding("an engine in a version that fits") },
  {
    files: { "env/a/v.tf": requiring("1.10.5"), "m/v.tf": requiring("1.6.5") },
    want: adding("OpenTofu 1.12 or later") + ignores,
  },
  { files: { ".opentofu-version": "1.6.5" }, want: impossible },
  { files: { ".opentofu-version": "1.8.1", "m/v.tf": requiring(">= 1.9") }, want: impossible },
])("advises for $files: $want", async ({ files, want }) => {
  const error = await pick(files, ["tofu 1.11.5"]).catch((thrown) => thrown);
  expect(error.next.plain).toBe(want);
});

test.each([
  ["1.9.0", "~> 1.8", true],
  ["2.0.0", "~> 1.8", false],
  ["1.9.0", "~> 1.8.0", false],
  ["1.8.0", "~> 1.8.1", false],
  ["1.10.0", ">=1.9,<2", true],
  ["1.8.1", "= 1.8", false],
  ["1.8.0", "<= 1.8", true],
  ["1.9.0-rc1", ">= 1.9.0", true],
  ["1.9.0", "^1.9", undefined],
])("%s against %s is %s", (version, constraint, want) => {
  expect(meets(version, constraint)).toBe(want);
});

const lockedAt = (registry) => ({
  "env/a/.terraform.lock.hcl": `provider "${registry}/hashicorp/random" {\n  version = "3.6.0"\n}\n`,
});

test.each([
  { files: { ".opentofu-version": "v1.9.1" }, want: "download tofu 1.9.1" },
  { files: { ".terraform-version": "1.9.1" }, want: "download terraform 1.9.1" },
  { files: { ".terraform-version": "1.9.1", ...lockedAt("registry.opentofu.org") }, want: "download tofu 1.9.1" },
  { files: { ".terraform-version": "1.9.1", "m/x.tofu": "" }, want: "download tofu 1.9.1" },
  { files: { ".terraform-version": "1.11.5" }, want: "tofu 1.11.5" },
  { files: project("terraform_version: v1.9.1"), want: "download terraform 1.9.1" },
  { files: project("terraform_version: v1.9.1, terraform_distribution: opentofu"), want: "download tofu 1.9.1" },
  { files: { "m/v.tf": requiring(">= 1.0, = 1.9.1") }, want: "download tofu 1.9.1" },
  { files: { "m/v.tf": requiring("1.9.1"), ...lockedAt("registry.terraform.io") }, want: "download terraform 1.9.1" },
  { files: { "m/v.tf": requiring("1.4.6") }, want: "download terraform 1.4.6" },
  { files: { "m/v.tf": requiring("1.9.1"), ".opentofu-version": "min-required" }, want: "download tofu 1.9.1" },
  { files: { "m/v.tf": requiring("1.11.5") }, want: "tofu 1.11.5" },
  { files: { "m/v.tf": requiring("~> 1.9.0") }, want: "tofu 1.12.6" },
  { files: { ".tool-versions": "nodejs 24\nterraform 1.5.7 1.4.0 # old\n" }, want: "download terraform 1.5.7" },
  { files: { ".tool-versions": "terraform 1.5.7\r\nopentofu\t1.9.1" }, want: "download tofu 1.9.1" },
  { files: { ".tool-versions": "opentofu 1.9.1", "env/.tool-versions": "go 1.25.0" }, want: "download tofu 1.9.1" },
  { files: { ".tool-versions": "opentofu 1.9.1", "env/.tool-versions": "opentofu system" }, want: "tofu 1.11.5" },
  { files: { "env/a/.tool-versions": "opentofu 1.9.1", ".opentofu-version": "1.12" }, want: "tofu 1.12.6" },
])("with downloads, picks $want for $files", async ({ files, want }) => {
  expect(await pick(files, ["tofu 1.11.5", "tofu 1.12.6"], true)).toBe(want);
});

test.each(["1.9", "~> 1.9.0", "latest:^1\\.9"])("the range %s is not downloaded", async (range) => {
  const picking = pick({ ".opentofu-version": range }, ["tofu 1.11.5"], true);
  await expect(picking).rejects.toThrow("Only an exact version is downloaded");
});

test.each([
  { files: { ".terraform-version": "0.12.31" }, want: "Terraform before 1.4.6 is not downloaded" },
  { files: { "m/v.tf": requiring("1.4.5") }, want: "Terraform before 1.4.6 is not downloaded" },
  { files: { ".tool-versions": "terraform 1.14.0-alpha20250716" }, want: "A pre-release is not downloaded" },
  { files: { ".opentofu-version": "1.10.0-rc1" }, want: "A pre-release is not downloaded" },
])("$files is refused: $want", async ({ files, want }) => {
  await expect(pick(files, ["tofu 1.11.5"], true)).rejects.toThrow(want);
});

test("an exact version is safe in a path and in an address", () => {
  const piece = fc.constantFrom("1.2.3", "v", "=", " ", ",", "-rc1", "/", "..", "%2f", "?", "\n", "0", "+");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
      expect(exactVersion(pieces.join("")) ?? "0.0.0").toMatch(/^\d+\.\d+\.\d+(-rc\d+)?$/);
    }),
  );
});

const unit = (settings = "") => ({ "env/a/terragrunt.hcl": settings, "env/a/main.tf": backend });

test.each([
  { files: unit(), want: undefined },
  { files: { ...unit(), ".terragrunt-version": "v0.99.4\n", ".tool-versions": "terragrunt 1.0.0" }, want: "0.99.4" },
  { files: { ...unit(), ".terragrunt-version": "0.99.4", "env/.tool-versions": "terragrunt 1.0.0" }, want: "1.0.0" },
  { files: { ...unit(), ".terragrunt-version": "latest" }, want: undefined },
  { files: unit('terragrunt_version_constraint = "= 1.0.2"'), want: "1.0.2" },
  { files: unit('terragrunt_version_constraint = ">= 1.0.2"'), want: undefined },
  { files: { "env/a/main.tf": backend, ".terragrunt-version": "0.99.4" }, want: undefined },
])("Terragrunt is pinned to $want by $files", async ({ files, want }) => {
  const discovery = await discover(files);
  expect(pinnedTerragrunt(discovery, discovery.roots[0])).toBe(want);
});

test("a change to .terragrunt-version reaches the units below it, and no other root", async () => {
  const rootsAt = rootFinder(await discover({ ...unit(), "plain/main.tf": backend }));
  expect(rootsAt(".terragrunt-version").map(({ name }) => name)).toEqual(["env/a"]);
});

test("without downloads, .tool-versions reaches no root", async () => {
  const rootsAt = rootFinder(await discover({ "plain/main.tf": backend, ".tool-versions": "opentofu 1.9.1" }));
  expect(rootsAt(".tool-versions")).toEqual([]);
});

test("a unit's terraform_binary picks the kind, and tofu stands in", async () => {
  const files = unit('terraform_binary = "/usr/bin/terraform"');
  expect(await pick(files)).toBe("terraform 1.5.7");
  expect(await pick(files, ["tofu 1.11.5"])).toBe("tofu 1.11.5");
  expect(await pick({ ...files, ".opentofu-version": "1.8.1" })).toBe("tofu 1.8.1");
});
