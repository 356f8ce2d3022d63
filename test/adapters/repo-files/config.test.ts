import { expect, test } from "vitest";
import { readConfigEdits, readRepoConfig } from "../../../src/adapters/repo-files/config.ts";
import { defaultConfig } from "../../../src/core/config/repo-config.ts";
import { backend, memoryTree } from "../../support/memory-tree.ts";

const file = ".github/leadline.yml";
const atlantis = "version: 3\nprojects:\n- dir: a\n";
const configOf = (files) => readRepoConfig(memoryTree(files));

test.each([{}, { [file]: "" }, { [file]: "# nothing yet\n" }])(
  "the defaults are the safe choices: %j",
  async (files) => {
    expect(await configOf(files)).toEqual({
      files: Object.keys(files),
      roots: [],
      findsRoots: true,
      ignore: [],
      autoplan: true,
      trusted: { writers: true, org_members: false, teams: [], apps: [] },
      approval: { count: 1, allow_author: false, follow_ups: false, skip_collaborators: false },
      companions: { require_approval: true },
      checklist: [],
      policies: [],
      steps: [],
      pools: { drain: false },
      drift: { repair: false },
      automerge: false,
      atlantis_commands: false,
    });
  },
);

test.each([
  { name: "the .yaml spelling", files: { ".github/leadline.yaml": "" }, want: [".github/leadline.yaml"] },
  { name: "a symlink", files: { [file]: { link: "../ci.yml" }, "ci.yml": "" }, want: [file] },
  { name: "Atlantis's hidden file", files: { ".atlantis.yaml": atlantis }, want: [".atlantis.yaml"] },
  { name: "ours before Atlantis's", files: { [file]: "", "atlantis.yaml": atlantis }, want: [file] },
  {
    name: "both, if ours only turns on Atlantis's commands",
    files: { [file]: "atlantis_commands: true", "atlantis.yaml": atlantis },
    want: [file, "atlantis.yaml"],
  },
])("reads $name", async ({ files, want }) => {
  expect((await configOf(files)).files).toEqual(want);
});

test.each([
  { text: "autoplan: true\nautoplna: 1", want: "line 2: `autoplna` is not a known key. Did you mean `autoplan`?" },
  {
    text: "roots:\n- dir: a\n  var-files: []",
    want: 'line 3: `roots[0]["var-files"]` is not a known key. Did you mean `var_files`?',
  },
  { text: "autoplan: no", want: "`autoplan` must be true or false, not `no`." },
  { text: "approval: {count: 0}", want: "`approval.count` must be at least 1." },
  { text: "branches: main", want: "Put it in square brackets." },
  { text: "roots: [{dir: ../a}]", want: "`roots[0].dir` must be a path inside the repository" },
  { text: "policies: [/etc]", want: "`policies[0]` must be a path inside the repository" },
  { text: "roots: [{dir: a, var_files: [../../x]}]", want: "`roots[0].var_files[0]` is outside the repository." },
  { text: "roots: [{dir: a, backend_config: [/x]}]", want: "`roots[0].backend_config[0]` is outside the repository." },
  { text: "roots: [{dir: a, workspace: -x}]", want: "is not a name that tofu allows for a workspace" },
  { text: "roots:\n- {dir: a, name: x}\n- {dir: b, name: x}", want: "line 3: `roots[1]` repeats the `name` `x`." },
  { text: "roots:\n- dir: a\n- dir: ./a/", want: "line 3: `roots[1]` repeats the `dir` `a`" },
  { text: "drift: {schedule: nightly}", want: "`drift.schedule` is not a cron schedule" },
  { text: "drift: {schedule: '* * * * * *'}", want: "is not a cron schedule" },
  { text: "drift: {schedule: '0 0 30 2 *'}", want: "is not a cron schedule" },
  { text: { link: "/etc/passwd" }, want: "does not lead to a file in the repository" },
  { text: " ".repeat(2 ** 20 + 1), want: "larger than 1 MiB" },
])("refuses with: $want", async ({ text, want }) => {
  await expect(configOf({ [file]: text })).rejects.toThrow(want);
});

test("refuses two spellings of the file", async () => {
  await expect(configOf({ [file]: "", ".github/leadline.yaml": "" })).rejects.toThrow("Keep only the first.");
});

test.each([
  { name: "a sound edit", text: "roots: [{dir: apps, after: [network]}]\ndrift: {schedule: '0 6 * * *'}", want: [] },
  { name: "a root that so far has only a README", text: "roots: [{dir: soon}]", want: [] },
  { name: "a bad file that the PR leaves alone", text: "nope: 1", changed: ["apps/main.tf"], want: [] },
  { name: "a bad key", text: "ignroe: []", want: ["`ignroe` is not a known key. Did you mean `ignore`?"] },
  {
    name: "a mistyped dir",
    text: "roots: [{dir: aps}]",
    want: ["not a directory of the repository. Did you mean `apps`?"],
  },
  {
    name: "a mistyped after",
    text: "roots:\n- dir: apps\n  after: [netwrk]",
    want: ["line 3: `roots[0].after` names `netwrk`, which is not a root. Did you mean `network`?"],
  },
  {
    name: "a cycle",
    text: "roots:\n- {dir: apps, after: [network]}\n- {dir: network, after: [apps]}",
    want: ["line 2: `roots[0].after` makes a cycle: `apps` after `network` after `apps`."],
  },
])("checking a PR's edit: $name", async ({ text, changed = [file], want }) => {
  const tree = memoryTree({ [file]: text, "apps/main.tf": backend, "network/main.tf": backend, "soon/README.md": "" });
  const { problems } = await readConfigEdits(tree, changed, defaultConfig);
  expect(problems.map(({ plain }) => plain)).toEqual(want.map((part) => expect.stringContaining(part)));
});

test("checks Atlantis's file once a PR deletes ours", async () => {
  const { problems } = await readConfigEdits(memoryTree({ "atlantis.yaml": "version: 2" }), [file], defaultConfig);
  expect(problems[0].plain).toContain("`atlantis.yaml` line 1: `version` must be 3");
});
