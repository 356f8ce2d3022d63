import { afterAll, expect, test } from "vitest";
import { inputsInState, openApproved, openPlanned, planNow, statusOf } from "../support/applying.ts";
import { dataResources, dataRoot, owners } from "../support/hcl.ts";
import { terraform } from "../support/tools/terraform.ts";
import "../support/tools/terragrunt.ts";
import { startWorld } from "../support/world.ts";

const world = await startWorld({ config: { engines: [terraform] } });
afterAll(world.close);

const sized = `variable "size" {}\nresource "terraform_data" "size" { input = var.size }`;
const bareBackend = 'terraform {\n  backend "gcs" {}\n}';

test("one directory is applied once for each workspace, with its var files and backend config", async () => {
  const repo = await world.repo("acme/spaces", {
    ...owners("alice"),
    ".github/leadline.yml": `roots:
      - { dir: app, name: dev, workspace: dev, var_files: [dev.tfvars], backend_config: [bucket=spaces, prefix=dev] }
      - { dir: app, name: prod, workspace: prod, var_files: [prod.tfvars], backend_config: [prod.tfbackend] }`,
    "app/backend.tf": bareBackend,
    "app/dev.tfvars": "size = 1",
    "app/prod.tfvars": "size = 9",
    "app/prod.tfbackend": 'bucket = "spaces"\nprefix = "live"',
  });
  const { pr } = await openApproved(repo, { "app/main.tf": sized });
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified 2 roots");
  expect(inputsInState(world, "spaces", "dev", "dev")).toEqual({ size: 1 });
  expect(inputsInState(world, "spaces", "live", "prod")).toEqual({ size: 9 });
});

test("an opt-in root keeps leadline/apply pending until it is ticked, planned and applied", async () => {
  const root = (inputs) => dataRoot("costly", inputs, { bucket: "opt" });
  const config = { ".github/leadline.yml": "roots: [{ dir: costly, opt_in: true }]" };
  const repo = await world.repo("acme/opt", { ...owners("alice"), ...config, ...root() });
  const pr = await repo.open({ by: "bob", files: root({ a: 1 }) });
  await world.settled();
  expect(await pr.comments()).toEqual([]);
  expect(await statusOf(pr)).toBe("pending: Opt-in, and not planned yet: comment /plan costly");

  await pr.edit({ body: "- [x] plan costly" });
  expect((await pr.next("plan")).body).toContain("Plan for `costly`: 1 to add");
  await pr.comment("alice", "/approve");
  await pr.say("bob", "/apply");
  expect(await statusOf(pr)).toBe("success: Applied and verified");
});

test("a deleted root warns of its orphans, and a withdrawn one loses its plan", async () => {
  const root = (dir, inputs) => dataRoot(dir, inputs, { bucket: "gone" });
  const repo = await world.repo("acme/gone", { ...owners("alice"), ...root("old", { a: 1 }), ...root("kept") });
  const { pr, plan } = await openPlanned(repo, { old: null, ...root("kept", { doubt: 1 }), "stray/main.tf": "" });
  expect(plan.body).toContain("its resources are orphaned");
  expect(await statusOf(pr, "leadline/plan")).toContain("deleted: old; no root uses stray/main.tf");

  await pr.push(root("kept"));
  await world.settled();
  expect(await planNow(pr)).not.toContain("doubt");
  expect((await pr.say("bob", "/apply kept")).body).toContain("This PR does not affect `kept`.");
  expect(await statusOf(pr)).toMatch(/^pending: This PR deletes old/);
  await pr.say("alice", "/waive old Destroyed by hand");
  expect(await statusOf(pr)).toBe("success: Done, with old waived");
});

test("a version file picks the engine, and a root that none fits says so", async () => {
  const repo = await world.repo("acme/engines", owners("alice"));
  const { pr, plan } = await openApproved(repo, {
    ...dataRoot("new", { a: 1 }, { bucket: "engines" }),
    "new/.terraform-version": "1.15.5\n",
    ...dataRoot("old", { a: 1 }, { bucket: "engines" }),
    "old/.opentofu-version": "1.6.0\n",
  });
  expect(plan.body).toContain("No installed engine fits `old`: `old/.opentofu-version` asks for `tofu 1.6.0`.");
  expect((await pr.say("bob", "/apply new")).body).toContain("✅ Applied and verified `new`");
  const state = world.google.cloud.buckets.get("engines").objects.get("new/default.tfstate");
  expect(JSON.parse(state.data).terraform_version).toBe("1.15.5");
});

test("without an OWNERS file, a team in CODEOWNERS approves", async () => {
  const repo = await world.repo("acme/teams", { ".github/CODEOWNERS": "/net/ @acme/network\n" });
  await world.github.addMember("acme", "nina", "network");
  await repo.addCollaborator("nina");
  await repo.addCollaborator("bob");
  const { pr, plan } = await openPlanned(repo, dataRoot("net", { a: 1 }, { bucket: "teams" }));
  expect(plan.body).toContain("Needs `/approve` from `nina`");
  await pr.review("nina");
  expect((await pr.say("bob", "/apply")).body).toContain("approved by `nina`");
});

test("Atlantis's projects, workflows and commands work, and a project that runs a script is refused by name", async () => {
  const repo = await world.repo("acme/atlantis", {
    ...owners("alice"),
    ".github/leadline.yml": "atlantis_commands: true",
    "atlantis.yaml": `
      version: 3
      projects:
        - { name: staging, dir: app, workspace: staging, workflow: shared, autoplan: { enabled: false } }
        - { name: scripted, dir: scripted, workflow: scripted, autoplan: { enabled: false } }
      workflows:
        shared:
          plan:
            steps:
              - env: { name: TF_VAR_tier, command: echo $PROJECT_NAME }
              - run: terraform init -backend-config=bucket=atlantis -backend-config=prefix=app
              - plan: { extra_args: [-var, size=1, "-var 'zone=a b'"] }
              - run: terraform show -json $PLANFILE > plan.json && grep -q "a b" plan.json
        scripted:
          plan: { steps: [{ run: ./render.sh }, init, plan] }`,
    "app/backend.tf": bareBackend,
    "app/env/staging.tfvars": "size = 4",
    ...dataRoot("scripted"),
  });
  const placed =
    'variable "tier" {}\nvariable "zone" {}\nresource "terraform_data" "place" { input = join(", ", [var.tier, var.zone]) }';
  const pr = await repo.open({
    by: "bob",
    files: { "app/main.tf": sized, "app/more.tf": placed, "scripted/main.tf": dataResources({ a: 1 }) },
  });
  expect((await pr.say("bob", "atlantis plan -p scripted")).body).toMatch(/`scripted`.*`run` step/s);
  const { body } = await pr.say("bob", "atlantis plan -p staging");
  expect(body).toContain("2 to add");
  expect(body).toContain("✅ `check`");
  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "atlantis apply -d app -w staging")).body).toContain("✅ Applied and verified `staging`");
  expect(inputsInState(world, "atlantis", "app", "staging")).toEqual({ size: 4, place: "staging, a b" });
  expect(await statusOf(pr)).toMatch(/^pending/);
});

test("an Atlantis workflow gives the real Terragrunt its workspace and values, in their order", async () => {
  const repo = await world.repo("acme/atlantis-unit", {
    ...owners("alice"),
    "atlantis.yaml": `
      version: 3
      projects: [{ name: app, dir: live/app, workspace: prod, workflow: own }]
      workflows:
        own:
          plan:
            steps:
              - env: { name: TERRAGRUNT_TFPATH, command: 'echo "tofu\${ATLANTIS_TERRAFORM_VERSION}"' }
              - env: { name: TF_VAR_b, value: env }
              - run: terragrunt validate
              - run: terragrunt plan -var-file=$DIR/../shared.tfvars -var d=flag -out $PLANFILE --terragrunt-non-interactive
              - run: terragrunt show -json $PLANFILE > $SHOWFILE && grep -q flag $SHOWFILE
          apply: { steps: [run: terragrunt apply $PLANFILE] }`,
    "live/shared.tfvars": 'c = "file"\nd = "file"',
    "live/app/terragrunt.hcl": `
      terraform {
        source = "../../module"
        extra_arguments "own" {
          commands  = ["plan"]
          arguments = ["-var=c=extra"]
        }
      }
      remote_state {
        backend  = "gcs"
        generate = { path = "backend.tf", if_exists = "overwrite" }
        config   = { bucket = "atlantis-unit", prefix = get_env("WORKSPACE", "dev") }
      }
      inputs = { a = "input", b = "input", c = "input", d = "input" }`,
  });
  const variables = ["a", "b", "c", "d"].map((name) => `variable "${name}" {}\n`).join("");
  const all = 'resource "terraform_data" "all" { input = join(" ", [var.a, var.b, var.c, var.d]) }';
  const { pr, plan } = await openApproved(repo, { "module/main.tf": variables + all });
  expect(plan.body).toMatch(/✅ `validate`.*✅ `check`/s);
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified `app`");
  expect(inputsInState(world, "atlantis-unit", "prod")).toEqual({ all: "input env file flag" });
});

test.each([
  { name: "config", path: ".github/leadline.yml", text: "\nautoplam: false", want: /line 2.*Did you mean `autoplan`/ },
  { name: "owners", path: "OWNERS", text: "approvers: [alice", want: /`OWNERS`/ },
])("a PR that breaks the $name fails until it is mended", async ({ name, path, text, want }) => {
  const repo = await world.repo(`acme/broken-${name}`, owners("alice"));
  const pr = await repo.open({ by: "bob", files: { [path]: text } });
  expect((await pr.next("error")).body).toMatch(want);
  expect(await statusOf(pr, "leadline/plan")).toMatch(/^failure/);
  expect(await statusOf(pr)).toMatch(/^pending/);

  await pr.push({ ".github/leadline.yml": "autoplan: false", ...owners("alice") });
  await pr.untilStatus("leadline/apply", "success");
});
