import fc from "fast-check";
import { expect, test } from "vitest";
import { mayRootSet } from "../../src/core/config/variables.ts";
import { vetConfig } from "../../src/drivers/terragrunt/config.ts";
import { vetArguments, vetEnvironment } from "../../src/drivers/terragrunt/vet.ts";
import { without } from "../../src/drivers/terragrunt/without.ts";

test("variables keep their order, and what changes no plan is dropped", () => {
  const args = ["-lock-timeout", "5m", "--var", "a=1=2", "-var-file=x", "-var=b=\n", "-out=p", "-parallelism=2"];
  expect(vetArguments("plan", args)).toEqual({
    variableArgs: ["-var=a=1=2", "-var-file=x", "-var=b=\n"],
    backendConfig: [],
    parallelism: 2,
  });
});

test.each([
  ["plan", ["-destroy"], "-destroy"],
  ["plan", ["--target=a.b"], "-target"],
  ["plan", ["-exclude", "a.b"], "-exclude"],
  ["plan", ["-replace=a.b"], "-replace"],
  ["plan", ["-refresh=false"], "-refresh"],
  ["plan", ["-refresh=0"], "-refresh"],
  ["plan", ["-refresh-only"], "-refresh-only"],
  ["plan", ["-state=other"], "-state"],
  ["plan", ["-var"], "-var"],
  ["plan", ["s3cret"], "an argument that is no flag"],
  ["init", ["-upgrade"], "-upgrade"],
  ["init", ["-migrate-state"], "-migrate-state"],
  ["init", ["-backend=false"], "-backend"],
  ["init", ["-plugin-dir=/repo"], "-plugin-dir"],
])("%s %j is refused", (command, args, named) => {
  expect(() => vetArguments(command, args)).toThrow(new RegExp(`^Terragrunt adds \`?${named}\`? to`));
});

test("whatever passes is a variable", () => {
  const word = fc.oneof(fc.constantFrom("-var", "-var-file", "-out", "-lock", "-destroy", "--", "-var=a"), fc.string());
  const passed = (args) => {
    try {
      return vetArguments("plan", args).variableArgs;
    } catch {
      return [];
    }
  };
  fc.assert(
    fc.property(fc.array(word, { maxLength: 4 }), (args) => passed(args).every((arg) => /^-var(-file)?=./s.test(arg))),
    { numRuns: 500 },
  );
});

test("only what Terragrunt adds to the environment is kept", () => {
  const given = { PATH: "/bin", AWS_ACCESS_KEY_ID: "same", AWS_SESSION_TOKEN: "own" };
  const added = { "TF_VAR_a.b": "1", TEAM: "shop" };
  expect(vetEnvironment(given, { ...given, ...added, PWD: "/", TF_PLUGIN_CACHE_DIR: "/c" }, mayRootSet)).toEqual(added);
});

test("a role's token stays with the keys that it was given for", () => {
  const handed = { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "secret", AWS_SESSION_TOKEN: "role" };
  expect(vetEnvironment({ ...handed, AWS_SESSION_TOKEN: "own" }, handed, () => false)).toEqual(handed);
});

test.each([
  "TF_CLI_ARGS_plan",
  "TF_WORKSPACE",
  "TF_DATA_DIR",
  "TF_ENCRYPTION",
  "https_proxy",
  "LD_PRELOAD",
  "PATH",
  "SHELLOPTS",
  "PS4",
  "BASH_FUNC_a%%",
  "TOFU_CPU_PROFILE",
  "TF_FORCE_LOCAL_BACKEND",
])("Terragrunt may not set %s", (name) =>
  expect(() => vetEnvironment({}, { [name]: "x" }, mayRootSet)).toThrow(`Terragrunt sets \`${name}\``),
);

test("Terragrunt may not bring AWS keys", () => {
  expect(() => vetEnvironment({}, { AWS_ACCESS_KEY_ID: "ASIA" }, mayRootSet)).toThrow("AWS keys of its own");
});

const vetted = (kind, block, isFixed = true) =>
  vetConfig(JSON.stringify({ terraform: { [kind]: { it: block } } }), { version: "1.0.6", isFixed });

test.each([
  ["before_hook", { commands: ["init", "plan"] }],
  ["after_hook", { commands: ["terragrunt-read-config", "init-from-module"] }],
  ["after_hook", { commands: ["destroy"] }],
  ["after_hook", { commands: ["apply"], if: false }],
  ["extra_arguments", { commands: ["apply"], arguments: ["-auto-approve"] }],
])("%s %j passes", (kind, block) => expect(vetted(kind, block)).toEqual([]));

test.each([
  ["before_hook", { commands: ["apply"] }],
  ["after_hook", { commands: ["plan"] }],
  ["after_hook", { commands: ["init"] }],
  ["error_hook", { commands: ["apply"] }],
  ["after_hook", { commands: ["apply"], if: false }, false],
  ["after_hook", { commands: ["render"] }, false],
  ["before_hook", { commands: [] }, false],
  ["extra_arguments", { commands: ["apply"], env_vars: { A: "b" } }],
  ["extra_arguments", { commands: ["apply"], arguments: ["-parallelism=1"] }],
])("%s %j is refused by name", (kind, block, isFixed = true) => {
  expect(() => vetted(kind, block, isFixed)).toThrow(`\`${kind}\` \`it\``);
});

test.each([
  {
    name: "a dependency's, over several lines, after wide characters",
    text: '# 🙂é\ndependency "a" {\n  mock_outputs = {\n    a = 1\n  }\n  x = 1\n}',
    want: '# 🙂é\ndependency "a" {\n\n\n\n  x = 1\n}',
  },
  { name: "not a local", text: "locals {\n  mock_outputs = 1\n}" },
  { name: "not an input", text: "inputs = {\n  mock_outputs = 1\n}" },
  { name: "not in a heredoc", text: 'a = <<E\ndependency "a" {\n mock_outputs = 1\n}\nE\n' },
  {
    name: "spoilt where the syntax is not understood",
    text: 'dependency "a" {\n mock_outputs = ¿',
    want: 'dependency "a" {\n mock_outputs_ = ¿',
  },
  {
    name: "in JSON",
    path: "terragrunt.hcl.json",
    text: '{"dependency":{"a":{"mock_outputs":{}}},"inputs":{"mock_outputs":1}}',
    want: '{"dependency":{"a":{}},"inputs":{"mock_outputs":1}}',
  },
])("mocks left out: $name", async ({ path = "terragrunt.hcl", text, want }) => {
  const edited = await without(new Map([[path, text]]), { block: "dependency", name: "mock_outputs" });
  expect(edited.get(path)?.replace(/^ +$/gm, "")).toBe(want);
});

test("a hook whose `if` cannot be trusted is not advised to use one", () => {
  const next = { plain: expect.stringContaining("Its `if` does not count") };
  expect(() => vetted("after_hook", { commands: ["apply"], if: false }, false)).toThrow(
    expect.objectContaining({ next: expect.objectContaining(next) }),
  );
});
