import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { wrapped } from "../../src/cli/doctor.ts";
import { isolated } from "../../src/demo/serve-process.ts";
import { inFolder, looksLikeInfrastructure } from "../../src/doctor/subject.ts";
import { folderWith } from "../support/git-origin.ts";
import { backend } from "../support/memory-tree.ts";

function doctor(files, args = [], env = {}) {
  return spawnSync(process.execPath, [resolve("src/cli/main.ts"), "doctor", ...args], {
    cwd: folderWith(files),
    env: isolated({
      APP_ID: "",
      LEADLINE_DATA_DIR: "data",
      GCE_METADATA_HOST: "",
      KUBERNETES_SERVICE_HOST: "",
      ...env,
    }),
    encoding: "utf8",
  });
}

test("with no App, a sound repository in the working directory passes", () => {
  const { status, stdout, stderr } = doctor({ OWNERS: "approvers: [alice]", "main.tf": backend });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout).toMatch(/skipped +app +No GitHub App is configured/);
  expect(stdout).toMatch(/ok +sandbox +The sandbox runs `tofu 1\./);
  expect(stdout).toMatch(/ok +engines/);
});

test("a repository without Google hears nothing of Google's credentials", () => {
  const files = { OWNERS: "approvers: [alice]", "main.tf": 'terraform {\n  backend "s3" {}\n}\n' };
  const env = { CLOUDSDK_CONFIG: "/nonexistent" };
  const { stdout } = doctor(files, [], env);
  expect(stdout).toMatch(/skipped +credentials +AWS is used by/);
  expect(stdout).not.toMatch(/google/i);
  expect(doctor({ ...files, "main.tf": backend }, [], env).stdout).toMatch(
    /^(?![^]*AWS)[^]*names no Google credentials/,
  );
});

test("bad settings hide neither each other nor the repository, and each failure has a fix", () => {
  const env = { APP_ID: "1", PORT: "http", LEADLINE_CONFIG: "gone.yml" };
  const { status, stdout } = doctor({ "infra/main.tf": backend }, ["--repo", "infra", "--format", "json"], env);
  const { ok, checks } = JSON.parse(stdout);
  expect({ status, ok }).toEqual({ status: 1, ok: false });
  const fix = expect.stringMatching(/\w/);
  expect(checks.filter(({ state }) => state === "failed")).toMatchObject([
    { part: "installation", message: expect.stringContaining("`PORT`"), fix },
    { part: "installation", message: expect.stringContaining("`WEBHOOK_SECRET`"), fix },
    { part: "installation", message: expect.stringContaining("`gone.yml`"), fix },
    { part: "repository", check: "owners", fix },
  ]);
});

test("a --repo that is no folder is bad usage", () => {
  expect(doctor({}, ["--repo", "gone"])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("`gone`"),
  });
});

test.each([
  { files: ["main.tf"], want: true },
  { files: ["atlantis.yaml"], want: true },
  { files: [".git/HEAD", "envs/prod/main.tofu"], want: true },
  { files: [".git/HEAD", "terraform/a/b/c/main.tf"], want: true },
  { files: ["infra/main.tf"], want: false },
  { files: [".git/HEAD", "test/fixtures/x/main.tf"], want: false },
])("$files looks like infrastructure: $want", ({ files, want }) => {
  expect(looksLikeInfrastructure(folderWith(Object.fromEntries(files.map((path) => [path, ""]))))).toBe(want);
});

test.each([
  ["git@github.com:Acme/Infra.git", "acme/infra"],
  ["https://alice:x@github.example.com/acme/infra.js/", "acme/infra.js"],
  ["/srv/git/infra.git", undefined],
])("the origin %s names %s", async (url, want) => {
  const dir = folderWith();
  spawnSync("git", ["init", "--quiet", dir]);
  spawnSync("git", ["-C", dir, "remote", "add", "origin", url]);
  expect((await inFolder(dir)).name).toBe(want);
});

test("a long line is broken between words, and never inside code", () => {
  expect(wrapped("Fix: Run `gcloud services enable a b`, then try it again.", 20)).toEqual([
    "Fix: Run",
    "  `gcloud services enable a b`,",
    "  then try it again.",
  ]);
});

test("on a Node that cannot use it, HTTPS_PROXY is a warning", () => {
  const NODE_OPTIONS = "--import=data:text/javascript,delete(process.getBuiltinModule('http').setGlobalProxyFromEnv)";
  const env = { HTTPS_PROXY: "http://127.0.0.1:1", NODE_OPTIONS };
  const { status, stdout } = doctor({ OWNERS: "approvers: [alice]", "main.tf": backend }, [], env);
  expect(stdout).toMatch(/warning +proxy +`HTTPS_PROXY` needs Node 24.14/);
  expect(status).toBe(0);
});
