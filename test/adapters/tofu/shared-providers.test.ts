import { execa } from "execa";
import { expect, test } from "vitest";
import { gcp } from "../../../src/clouds/gcp/index.ts";
import { packagePath } from "../../../src/adapters/tofu/packages.ts";
import {
  isConfiguredOnce,
  seemsConfiguredTwice,
  sharable,
  sharingWrapper,
} from "../../../src/adapters/tofu/shared-providers.ts";
import { folderWith } from "../../support/git-origin.ts";
import { writeTree } from "../../support/runner.ts";

const google = { address: "registry.opentofu.org/hashicorp/google", version: "7.0.0" };
const beta = { address: "registry.opentofu.org/hashicorp/google-beta", version: "7.0.0" };

test("only Google's own providers are shared", () => {
  const others = ["example.com/hashicorp/google", "registry.opentofu.org/acme/google"];
  expect(
    sharable([google, beta, ...others.map((address) => ({ address, version: "1.0.0" }))], gcp.providers.large),
  ).toEqual([google, beta]);
});

test.each([
  { name: "none declared", configs: undefined, want: true },
  { name: "one", configs: [{}], want: true },
  { name: "another provider's alias", configs: [{}, { full_name: "x/y/z", alias: "b" }], want: true },
  { name: "two", configs: [{}, {}], want: false },
  { name: "an alias beside an undeclared default", configs: [{ alias: "b" }], want: false },
  { name: "a module's own beside an undeclared default", configs: [{ module_address: "module.m" }], want: false },
  { name: "an unknown shape", configs: [{ full_name: undefined }], want: false },
])("a single configuration: $name", ({ configs, want }) => {
  const provider_config =
    configs && Object.fromEntries(configs.map((config, n) => [n, { full_name: google.address, ...config }]));
  expect(isConfiguredOnce(Buffer.from(JSON.stringify({ configuration: { provider_config } })), [google])).toBe(want);
});

test.each([
  { source: 'provider "google" {}\nprovider "google-beta" {}', want: false },
  { source: 'provider "google" {}\n  provider google {\n alias = "b"\n}', want: true },
  { source: 'provider "google" {}\nprovider "google-workspace" {}', want: false },
])("the hint for $source", ({ source, want }) => {
  expect(seemsConfiguredTwice(source, gcp.providers.large)).toBe(want);
});

test("a variable that a shell would drop turns sharing off", () => {
  expect(sharingWrapper([google], { "TF_VAR_api-token": "x" })).toEqual([]);
});

test.each([
  { name: "both start", betaSays: "echo '1|6|unix|/b|grpc|'", want: { [google.address]: 5, [beta.address]: 6 } },
  { name: "one fails, and is left to tofu", betaSays: "exit 1", want: { [google.address]: 5 } },
])("tofu is told of the providers: $name", async ({ betaSays, want }) => {
  const program = (provider) => `.terraform/providers/${packagePath(provider)}/terraform-provider-x`;
  const cwd = writeTree(folderWith(), {
    [program(google)]: "#!/bin/sh\necho '1|5|unix|/a|grpc|'",
    [program(beta)]: `#!/bin/sh\n${betaSays}`,
  });
  const [shell, ...args] = sharingWrapper([google, beta], {});
  const { stdout } = await execa(shell, [...args, "printenv", "TF_REATTACH_PROVIDERS"], { cwd });
  const versions = Object.entries(JSON.parse(stdout)).map(([address, told]) => [address, told.ProtocolVersion]);
  expect(Object.fromEntries(versions)).toEqual(want);
});
