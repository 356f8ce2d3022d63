import { expect, test } from "vitest";
import { readRepoConfig } from "../../src/adapters/repo-files/config.ts";
import { discoverRoots } from "../../src/adapters/repo-files/discover.ts";
import { affectedRoots } from "../../src/core/roots/affected.ts";
import { stepsFor } from "../../src/core/steps/steps.ts";
import { examineRepository } from "../../src/doctor/repository.ts";
import { backend, memoryTree } from "../support/memory-tree.ts";

const tree = {
  "app/main.tf": backend,
  "net/main.tf": backend,
  "net/env/default.tfvars": "",
  "sites/a/main.tf": backend,
  "sites/b/main.tf": backend,
  "live/db/terragrunt.hcl": 'terraform {\n  source = "git::https://x.test/m"\n}\n',
};

async function printed(yaml) {
  const found = await examineRepository({ tree: memoryTree({ ...tree, "atlantis.yaml": yaml }), name: undefined }, {});
  const { listing, items } = found.find((each) => each.listing);
  return { listing, items: items.map(({ plain }) => plain) };
}

/** Each root with its steps, and the roots that each of some changes plans. */
async function meaning(files) {
  const both = memoryTree({ ...tree, ...files });
  const config = await readRepoConfig(both);
  const discovery = await discoverRoots(both, config);
  const plannedBy = (path) =>
    affectedRoots({ before: discovery, after: discovery, changedPaths: [path] }).affected.map(({ root }) => root.name);
  return {
    roots: discovery.roots.map((root) => ({
      ...root,
      after: root.after.toSorted(),
      steps: stepsFor(config, root),
    })),
    planned: ["conf/x.yaml", "conf/skip.yaml", "net/deep/x.json", "app/x.json"].map(plannedBy),
  };
}

test("the printed leadline.yml gives the same roots and steps", async () => {
  const yaml = `
version: 3
projects:
  - { dir: net, execution_order_group: -1, autoplan: { when_modified: ["**/*.json", "../conf/*", "!../conf/skip.yaml"] } }
  - { dir: app, workspace: dev, workflow: checked }
  - { dir: app, workspace: prod, workflow: costed }
  - { dir: sites/*, workflow: checked, depends_on: [db] }
  - { dir: live/db, name: db, workspace: locks-only, workflow: terragrunt }
workflows:
  checked:
    plan:
      steps:
        - env: { name: TF_VAR_account, value: 0123 }
        - run: terraform fmt -check
        - init: { extra_args: [-backend-config=prefix=$WORKSPACE] }
        - plan: { extra_args: [-var-file=common.tfvars, -var, version=1.10, -var=on=true, -var=none=null, -var=empty=] }
  costed:
    plan:
      steps:
        - plan
        - run: |
            echo "Costs: of $PROJECT_NAME"
            infracost breakdown --path $SHOWFILE
  terragrunt:
    plan: { steps: [run: terragrunt plan -out $PLANFILE] }
    apply: { steps: [run: terragrunt apply $PLANFILE] }`;
  const { listing, items } = await printed(yaml);
  const before = await meaning({ "atlantis.yaml": yaml });
  expect(await meaning({ ".github/leadline.yml": listing })).toEqual(before);
  expect(items).toEqual([]);
  expect(before.roots.map(({ name, steps }) => [name, ...steps.map((step) => step.name)].join(" "))).toEqual([
    "app:dev fmt",
    "app:prod infracost",
    "db",
    "net",
    "sites/a fmt",
    "sites/b fmt",
  ]);
  expect(before.roots[0].vars).toEqual({ version: "1.10", on: "true", none: "null", empty: "" });
  expect(before.planned).toEqual([["net"], [], ["net"], []]);
});

test("says what the printed file cannot, and keeps a refused project from being applied", async () => {
  const { listing, items } = await printed(`
version: 3
projects:
  - { dir: app, name: the app, workflow: theirs }
  - { dir: net, workflow: valued, terraform_version: v1.5.7, branch: /main/, autoplan: { enabled: false } }
workflows:
  valued: { plan: { steps: [plan: { extra_args: [-var=a=1] }] } }`);
  expect(items).toEqual([
    "Refused, so the step `not-carried-over` stops their applies until you have written their settings: `the app`.",
    "Pin the engine with a `.terraform-version` or `.opentofu-version` file: `net`.",
    "Planned on every push, unless you set `opt_in`: `net`.",
    "Roots for every base branch in `branches`, not only their own: `net`.",
    "`vars` would win over the var files, so remove any that those set too: `net`.",
    "These would become roots too, unless you put them under `ignore`: `live/db`, `sites/a` and `sites/b`.",
  ]);
  const { roots } = await meaning({ ".github/leadline.yml": listing });
  expect(roots[0]).toMatchObject({ name: "the_app", steps: [{ blocks: true, run: expect.stringMatching(/exit 1$/) }] });
});

test("warns where leadline does otherwise than Atlantis may have", async () => {
  const yaml = `
version: 3
autodiscover: { mode: enabled, ignore_paths: [sites, live/**] }
projects: [dir: app, { dir: net, workflow: keyed }]
workflows: { keyed: { plan: { steps: [init: { extra_args: [-backend-config=prefix=$REPO_REL_DIR] }, plan] } } }`;
  const files = { ...tree, "atlantis.yaml": yaml, "app/terragrunt.hcl": "inputs = { a = 1 }" };
  const found = await examineRepository({ tree: memoryTree(files), name: undefined }, {});
  const warnings = found.filter(({ topic, fix }) => topic === "atlantis" && fix).map(({ text }) => text.plain);
  expect(warnings).toEqual([
    "`ignore_paths` also covers the folders below those that it matches, unlike in Atlantis: `sites/a` and `sites/b`.",
    "These have a `terragrunt.hcl` and a backend of their own, and are planned without Terragrunt: `app`.",
    "Atlantis leaves `$PROJECT_NAME` and `$REPO_REL_DIR` empty in `extra_args`, and leadline fills them in: `net`.",
  ]);
});

test("the printed file leaves a unit with a backend of its own to Terragrunt", async () => {
  const files = {
    "atlantis.yaml": "version: 3\nprojects: [{dir: app, workflow: terragrunt}]",
    "app/terragrunt.hcl": "inputs = { a = 1 }",
  };
  const found = await examineRepository({ tree: memoryTree({ ...tree, ...files }), name: undefined }, {});
  const { roots } = await meaning({ ...files, ".github/leadline.yml": found.find((each) => each.listing).listing });
  expect(roots[0]).toMatchObject({ name: "app", driver: "terragrunt" });
});
