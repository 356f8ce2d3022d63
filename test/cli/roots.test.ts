import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { folderWith } from "../support/git-origin.ts";
import { backend, calling } from "../support/memory-tree.ts";

const files = {
  ".github/leadline.yml": "roots: [{dir: gcp, name: ci, workspace: prod}]",
  "gcp/main.tf": backend + calling("../modules/pool"),
  "dns/main.tf": backend,
  "modules/pool/main.tf": "",
};

function roots(args, edits = {}) {
  const command = ["src/cli/main.ts", "roots", "--repo", folderWith({ ...files, ...edits }), ...args];
  return spawnSync(process.execPath, command, { encoding: "utf8" });
}

test("lists every root", () => {
  expect(roots([])).toMatchObject({ status: 0, stdout: "dns\ngcp  (name ci, workspace prod)\n", stderr: "" });
});

test("gives as JSON the roots that a deleted file affects, and names HCL that reaches none", () => {
  const { stdout, stderr } = roots(["--format", "json", "./modules/pool/gone.tf", "stray/x.tf"]);
  expect(JSON.parse(stdout)).toEqual({
    roots: [{ dir: "gcp", name: "ci", workspace: "prod", driver: "tofu" }],
    unreached: ["stray/x.tf"],
  });
  expect(stderr).toBe("`stray/x.tf` reaches no root.\n");
});

test("takes a folder for the files in it", () => {
  expect(roots(["dns/"]).stdout).toBe("dns\n");
});

test.each([
  { args: ["../x.tf"], want: "`../x.tf` is not a path in the repository." },
  { edits: { ".github/leadline.yml": "roots: [{dir: gpc}]" }, want: "Did you mean `gcp`?" },
])("exits 2 with: $want", ({ args = [], edits, want }) => {
  expect(roots(args, edits)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(want) });
});

test("says which roots Terragrunt runs", () => {
  const unit = { "live/db/terragrunt.hcl": "" };
  expect(roots(["live"], unit).stdout).toBe("live/db  (terragrunt)\n");
  expect(JSON.parse(roots(["--format", "json", "live"], unit).stdout).roots).toEqual([
    { dir: "live/db", name: "live/db", workspace: "default", driver: "terragrunt" },
  ]);
});

test("names what leadline cannot plan, in all and for a change", () => {
  const unit = { "live/db/terragrunt.hcl": "skip = true" };
  const all = roots([], unit);
  expect(all.stdout).toBe("dns\ngcp  (name ci, workspace prod)\n");
  expect(all.stderr).toContain("Not planned: `live/db`, since its Terragrunt config excludes it.");
  expect(JSON.parse(roots(["--format", "json", "live/db"], unit).stdout)).toEqual({
    roots: [],
    unreached: ["live/db/terragrunt.hcl"],
    unplannable: [{ name: "live/db", dir: "live/db", cause: "excluded" }],
  });
});
