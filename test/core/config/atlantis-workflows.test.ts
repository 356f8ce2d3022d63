import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { readRepoConfig } from "../../../src/adapters/repo-files/config.ts";
import { discoverRoots } from "../../../src/adapters/repo-files/discover.ts";
import { backend, memoryTree } from "../../support/memory-tree.ts";

const unit = {
  "live/app/main.tf": null,
  "live/app/terragrunt.hcl": 'terraform {\n  source = "git::https://x.test/m"\n}\n',
};
const env = (name, value) => ({ env: { name, value } });
const echo = (name, command) => ({ env: { name, command } });
const run = (...commands) => commands.map((command) => ({ run: command }));
const withArgs = (...args) => ["init", { plan: { extra_args: args } }];
const applyPlan = run("terraform apply $PLANFILE");
const applyUnit = run("terragrunt apply $PLANFILE");

/** The project `app`, beside one with no workflow. With neither `plan` nor `apply`, the file defines no workflow. */
async function read({ plan, apply, project = {}, files = {} }) {
  const workflows = plan || apply ? { w: { plan: { steps: plan }, apply: { steps: apply } } } : {};
  const projects = [{ dir: "live/app", name: "app", workflow: "w", ...project }, { dir: "other" }];
  const yaml = JSON.stringify({ version: 3, projects, workflows });
  const tree = memoryTree({ "live/app/main.tf": backend, "other/main.tf": backend, "atlantis.yaml": yaml, ...files });
  const config = await readRepoConfig(tree);
  const { roots, facts } = await discoverRoots(tree, config);
  expect(facts.get("other").refusal).toBeUndefined();
  const {
    dir: _dir,
    name: _name,
    after: _after,
    isOptIn: _isOptIn,
    ...root
  } = roots.find(({ name }) => name === "app");
  const { refusal, engine } = facts.get("app");
  return { root, refusal: refusal?.plain, pin: engine.pin, steps: config.steps };
}

const plain = { workspace: "default", varFiles: [], backendConfig: [] };

test.each([
  {
    name: "each spelling of -var",
    plan: withArgs("-var", "a=1", "-var=b=2", "--var c=3", "-var 'd=4 4'", '-var="e=5"', "-var", "f=6 6", "-var=g=a#b"),
    want: { vars: { a: "1", b: "2", c: "3", d: "4 4", e: "5", f: "6 6", g: "a#b" } },
  },
  {
    name: "a list, an empty value and a repeat",
    plan: withArgs(`-var 'a=["x","y"]'`, "-var=b=", "-var=c=1", "-var=c=$WORKSPACE"),
    want: { vars: { a: '["x","y"]', b: "", c: "default" } },
  },
  {
    name: "a var file that wins over -var",
    plan: withArgs("-var-file=a", "-var=x=1", "-var-file=b"),
    want: { vars: { x: "1" }, varFiles: ["a", "b"], varsAt: 1 },
  },
  {
    name: "fixed and echoed variables",
    plan: [
      env("TF_VAR_raw", "$WORKSPACE"),
      echo("STAGE", 'echo "$PROJECT_NAME-${REPO_REL_DIR}"'),
      env("TF_IN_AUTOMATION", "true"),
      env("TF_PLUGIN_CACHE_DIR", "/cache"),
      ...withArgs("-var=stage=$STAGE"),
    ],
    want: { env: { TF_VAR_raw: "$WORKSPACE", STAGE: "app-live/app" }, vars: { stage: "app-live/app" } },
  },
  {
    name: "TF_CLI_ARGS",
    plan: [env("TF_CLI_ARGS", "-no-color"), env("TF_CLI_ARGS_plan", "-var-file=a"), ...withArgs("-var-file=b")],
    want: { varFiles: ["a", "b"] },
  },
  {
    name: "the pipeline written out, which takes neither the workspace nor its var file",
    project: { workspace: "prod" },
    files: { "live/app/env/prod.tfvars": "", "live/app/env/default.tfvars": "" },
    plan: run(
      "rm -rf .terraform",
      "terraform${ATLANTIS_TERRAFORM_VERSION} init -input=false -backend-config=$WORKSPACE.hcl > /dev/null",
      'cd $DIR && terraform plan -refresh \\\n  -var-file "$DIR/a" -out "$PLANFILE" 2>&1 | grep -v Refreshing',
      "terraform show -json $PLANFILE > $SHOWFILE",
    ),
    apply: run("echo Applying", "terraform apply -auto-approve $PLANFILE", "terraform output"),
    want: { varFiles: ["./a"], backendConfig: ["prod.hcl"] },
  },
  {
    name: "a workspace that is selected",
    project: { workspace: "prod" },
    plan: run("tofu init\ntofu workspace select $WORKSPACE || tofu workspace new $WORKSPACE\ntofu plan -out=$PLANFILE"),
    want: { workspace: "prod" },
  },
  {
    name: "TF_WORKSPACE",
    plan: [echo("TF_WORKSPACE", "echo $PROJECT_NAME"), ...run("terraform plan -out $PLANFILE")],
    apply: run("TF_WORKSPACE=app terraform apply $PLANFILE"),
    want: { workspace: "app" },
  },
  {
    name: "an export, which ends with its script",
    plan: run("export A=1; echo", "export B=2\nC=3 terraform plan -out $PLANFILE"),
    want: { env: { B: "2", C: "3" } },
  },
  {
    name: "a saved plan of another name",
    plan: run("rm -f tfplan && terraform plan -out=tfplan && terraform show tfplan"),
    apply: run("terraform apply tfplan"),
    want: {},
  },
  {
    name: "a list in a backend setting",
    plan: [{ init: { extra_args: ['-backend-config=ids=[\\"1\\"]', '-backend-config=r={a=\\"b\\",c=1}'] } }, "plan"],
    want: { backendConfig: ['ids=["1"]', 'r={a="b",c=1}'] },
  },
  {
    name: "a name that an env step hands to extra_args",
    plan: [echo("PROJECT_NAME", "echo $PROJECT_NAME"), ...withArgs("-var=a=$PROJECT_NAME")],
    want: { env: { PROJECT_NAME: "app" }, vars: { a: "app" } },
  },
  {
    name: "tofu beside a terragrunt.hcl",
    project: { workspace: "prod" },
    files: { "live/app/terragrunt.hcl": "inputs = { a = 1 }" },
    plan: withArgs("-var-file=a"),
    want: { workspace: "prod", varFiles: ["a"] },
  },
  {
    name: "no workflow beside a terragrunt.hcl",
    project: { workflow: undefined },
    files: { "live/app/terragrunt.hcl": "inputs = { a = 1 }" },
    want: {},
  },
  { name: "-upgrade where nothing is locked", plan: [{ init: { extra_args: ["-upgrade"] } }, "plan"], want: {} },
])("carries over $name", async ({ want, ...given }) => {
  const { root, refusal, steps } = await read(given);
  expect({ root, refusal, steps }).toEqual({ root: { ...plain, ...want }, steps: [] });
});

test.each([
  {
    name: "the spelling before 1.0",
    plan: [
      echo("TERRAGRUNT_TFPATH", 'echo "terraform${ATLANTIS_TERRAFORM_VERSION}"'),
      ...run("terragrunt plan -no-color -out=$PLANFILE --terragrunt-non-interactive --terragrunt-log-level error"),
    ],
    apply: applyUnit,
  },
  {
    name: "a comment's arguments",
    plan: [
      echo("TG_TF_PATH", 'echo "${ATLANTIS_TERRAFORM_DISTRIBUTION}${ATLANTIS_TERRAFORM_VERSION}"'),
      {
        run: {
          command: `terragrunt plan $(printf '%s' $COMMENT_ARGS | sed 's/,/ /g' | tr -d '\\\\') -out $PLANFILE`,
          output: "hide",
        },
      },
      ...run("terragrunt show $PLANFILE\n"),
    ],
    apply: applyUnit,
  },
  {
    name: "the spelling since 1.0, whose workspace is only Atlantis's",
    project: { workspace: "prod" },
    plan: run("terragrunt run --non-interactive --working-dir $DIR -- plan -out $PLANFILE"),
    apply: run("terragrunt run -- apply $PLANFILE"),
  },
  {
    name: "a workspace and values",
    project: { workspace: "prod" },
    plan: [
      echo("TF_WORKSPACE", "echo $WORKSPACE"),
      env("TIER", "b"),
      ...run("terragrunt plan -var a=1 -out $PLANFILE"),
    ],
    apply: [echo("TF_WORKSPACE", "echo $WORKSPACE"), ...applyUnit],
    want: { workspace: "prod", vars: { a: "1" }, env: { TIER: "b" } },
  },
  { name: "the server's workflow of that name", project: { workflow: "terragrunt" } },
  { name: "a generated project", project: { workflow: undefined, workspace: "live_app" } },
])("carries over Terragrunt with $name", async ({ want, ...given }) => {
  const { root, refusal } = await read({ ...given, files: { ...unit, "live/app/env/default.tfvars": "" } });
  expect({ root, refusal }).toEqual({ root: { ...plain, driver: "terragrunt", ...want } });
});

test("a unit gets those of Atlantis's variables that it reads", async () => {
  const reading = (...names) => ({
    plan: run("terragrunt plan -out $PLANFILE"),
    apply: applyUnit,
    project: { workspace: "prod" },
    files: {
      "live/app/terragrunt.hcl": `inputs = { a = [${names.map((name) => `get_env("${name}", "dev")`).join(", ")}] }`,
    },
  });
  const { root, refusal } = await read(reading("WORKSPACE", "PROJECT_NAME", "REPO_REL_DIR", "OTHER"));
  const want = { WORKSPACE: "prod", PROJECT_NAME: "app", REPO_REL_DIR: "live/app" };
  expect({ root, refusal }).toEqual({ root: { ...plain, driver: "terragrunt", env: want } });
  expect((await read(reading("BASE_BRANCH_NAME"))).refusal).toContain("reads `BASE_BRANCH_NAME`");
});

test.each([
  { program: "tofu", want: { kind: "tofu", version: "1.9.0", allowsTofu: false } },
  { program: "/bin/terraform1.5.7", want: { kind: "terraform", version: "1.5.7", allowsTofu: true } },
])("$program pins the engine", async ({ program, want }) => {
  const { pin } = await read({ plan: run(`${program} plan -out $PLANFILE`), project: { terraform_version: "1.9.0" } });
  expect(pin).toEqual({ file: "atlantis.yaml", ...want });
});

test.each([
  {
    name: "before and after the plan",
    plan: [...run("terraform fmt -check", "echo hi"), "init", "plan", "show", ...run("conftest test $SHOWFILE")],
    want: [
      ["fmt", "before-plan", true, "terraform fmt -check"],
      ["conftest", "after-plan", true, "conftest test $SHOWFILE"],
    ],
  },
  {
    name: "on the plan's JSON, wherever it was put",
    plan: [
      "plan",
      ...run(
        "terraform show -json $PLANFILE > p.json && checkov --file=./p.json",
        "terraform show -json $PLANFILE | conftest test -",
        "rm p.json",
      ),
    ],
    want: [
      ["checkov", "after-plan", true, 'checkov --file="$SHOWFILE"'],
      ["conftest", "after-plan", true, 'cat "$SHOWFILE" | conftest test -'],
    ],
  },
  {
    name: "that block only where their failure stopped Atlantis",
    plan: run("terraform init; tfsec .\nterraform validate && terraform plan -out $PLANFILE"),
    want: [
      ["tfsec", "before-plan", false, "tfsec ."],
      ["validate", "before-plan", true, "terraform validate"],
    ],
  },
  {
    name: "in Terragrunt's old spelling",
    plan: [...run("terragrunt hclfmt --terragrunt-check --terragrunt-non-interactive", "terragrunt validate"), "plan"],
    want: [
      ["hcl-fmt", "before-plan", true, "terragrunt hcl fmt --check"],
      ["validate", "before-plan", true, 'tofu -chdir="$TOFU_DIR" validate'],
    ],
  },
  {
    name: "by an engine in the server's own folder",
    plan: [...run("/opt/bin/terraform1.5.7 validate"), "plan"],
    want: [["validate", "before-plan", true, "tofu validate"]],
  },
  {
    name: "under set -e",
    plan: run("set -eu\ntfsec .\nterraform plan -out $PLANFILE"),
    want: [["tfsec", "before-plan", true, "tfsec ."]],
  },
  {
    name: "with what they need from earlier steps",
    plan: [
      echo("INFRACOST_OUT", 'echo "/tmp/$PULL_NUM"'),
      ...run("tflint --init"),
      "plan",
      env("TF_VAR_late", "it's"),
      ...run("tflint"),
    ],
    want: [
      [
        "tflint",
        "after-plan",
        true,
        `export INFRACOST_OUT="$(echo "/tmp/$PULL_NUM")"\nexport TF_VAR_late='it'\\''s'\ntflint --init\ntflint`,
      ],
    ],
  },
  {
    name: "under names of their own",
    files: { ".github/leadline.yml": "atlantis_commands: true\nsteps: [{name: tflint, run: mine, roots: [app]}]" },
    plan: [...run("tflint -a", "tflint -b"), "plan"],
    want: [
      ["tflint", "before-plan", true, "mine"],
      ["tflint-2", "before-plan", true, "tflint -a"],
      ["tflint-3", "before-plan", true, "tflint -b"],
    ],
  },
])("makes steps of checks $name", async ({ want, ...given }) => {
  const { root, refusal, steps } = await read(given);
  expect({ root, refusal }).toEqual({ root: plain });
  expect(steps).toEqual(
    want.map(([name, when, blocks, run]) => ({ name, when, blocks, run, roots: ["app"], files: [] })),
  );
});

test.each([
  { script: "false\ntest a = a", want: 0 },
  { script: "set -e\nfalse\ntest a = a", want: 1 },
  { script: "false &> /dev/null", want: 1 },
  { script: "set -o pipefail; false | cat", want: 1 },
  { script: "if [[ a == a ]]; then exit 3; fi", want: 3 },
  { script: "grep -q b <<EOF\nabc\nEOF\n", want: 0 },
])("in a step's shell, $script ends as it did in Atlantis's", async ({ script, want }) => {
  const { steps } = await read({ plan: [...run(script), "plan"] });
  expect(spawnSync("sh", ["-ec", steps[0].run]).status).toBe(want);
});

test.each([
  { script: "set -e\nset -x\nfalse", stops: true },
  { script: "set -o errexit\nfalse", stops: true },
  { script: "set -eo pipefail\nfalse | cat", stops: true },
  { script: "set -e\nif true; then false; echo fine; fi", stops: true },
  { script: "set -e\nset +e\nfalse", stops: false },
  { script: "set -eo pipefail\nset +o pipefail\nfalse | cat", stops: false },
  { script: "set -o pipefail\nfalse | cat", stops: false },
])("before a plan in the same script, $script blocks if it stopped the shell", async ({ script, stops }) => {
  expect(spawnSync("bash", ["-c", `${script}\ntrue`]).status !== 0).toBe(stops);
  const { steps } = await read({ plan: run(`${script}\nterraform plan -out $PLANFILE`) });
  expect(steps[0].blocks && spawnSync("sh", ["-ec", steps[0].run]).status !== 0).toBe(stops);
});

const before = (command) => ({ plan: [...run(command), "init", "plan"] });
const planning = (command) => ({ plan: run(command), apply: applyPlan });

test.each([
  { ...before("./render.sh"), want: "its `run` step with `./render.sh`. If that only checks, move it to `steps`" },
  { ...before("terraform fmt -recursive"), want: "its `run` step with `terraform fmt`" },
  { ...before("terraform fmt -check=false"), want: "its `run` step with `terraform fmt`" },
  { ...before("terragrunt hclfmt"), want: "its `run` step with `terragrunt hclfmt`" },
  { plan: ["plan", ...run("! terraform show $PLANFILE | grep -q destroy")], want: "what `show` prints, for a check" },
  { ...before("tflint --fix"), want: "its `run` step with `tflint --fix`" },
  { ...before("infracost diff --path . --out-file=/tmp/c"), want: "its `run` step with `infracost --out-file`" },
  { ...before("trivy config -o report.txt ."), want: "its `run` step with `trivy -o`" },
  { ...planning("{ set -e; }; tflint; terraform plan -out $PLANFILE"), want: "its `run` step with `{ set -e; }`" },
  { ...planning("terraform plan -out $PLANFILE | grep -qv a"), want: "its `run` step with `terraform plan`" },
  { plan: withArgs("-var=a=$PROJECT_NAME"), want: "`$PROJECT_NAME` in `extra_args`, where Atlantis leaves it empty" },
  {
    plan: [...run("rm -rf .terraform"), { init: { extra_args: ["-backend-config=key=${REPO_REL_DIR}/s"] } }, "plan"],
    want: "`$REPO_REL_DIR` in `extra_args`",
  },
  { plan: [...run(...Array(31).fill("tflint")), "plan"], want: "more than 30 checks" },
  { ...before("echo $(cp a b)"), want: "its `run` step with `cp`" },
  { ...before("echo a=1 > x.auto.tfvars"), want: "its `run` step that writes `x.auto.tfvars`" },
  { ...before("{ echo a; } >> main.tf"), want: "its `run` step that writes `main.tf`" },
  { ...before("rm .terraform.lock.hcl"), want: "its `run` step with `rm`" },
  { ...before("terraform state rm a.b"), want: "its `run` step with `terraform state`" },
  { ...before("echo 'open"), want: "its `run` step, which is not plain `sh`" },
  { ...planning("cd sub && terraform plan -out $PLANFILE"), want: "its `run` step with `cd sub`" },
  { ...planning("F=a; terraform plan -var-file=$F -out $PLANFILE"), want: "its `run` step with `F=a`" },
  { ...planning("terraform -chdir=sub plan -out $PLANFILE"), want: "its `run` step with `terraform -chdir=sub`" },
  { ...planning("test -f a || terraform plan -out $PLANFILE"), want: "its `run` step with `terraform plan`" },
  {
    ...planning("test -f a && terraform init -backend-config=a; terraform plan -out $PLANFILE"),
    want: "a condition on",
  },
  { ...planning("terraform plan -out $PLANFILE | tee main.tf"), want: "its `run` step with `terraform plan`" },
  { ...planning("terraform plan -out $PLANFILE | sed -i s/a/b/ x"), want: "its `run` step with `terraform plan`" },
  { ...planning("terraform plan -destroy -out $PLANFILE"), want: "the argument `-destroy` to `plan`" },
  { ...planning("terraform plan -var-file=*.tfvars -out $PLANFILE"), want: "a shell to work out" },
  { ...planning("terraform plan"), want: "an `apply` of something other than the saved plan" },
  { apply: run("terraform apply -auto-approve"), want: "an `apply` of something other than the saved plan" },
  { apply: run("tfmigrate apply"), want: "its `run` step with `tfmigrate`" },
  { apply: [...run("tflint"), "apply"], want: "a check in its `apply` stage" },
  { plan: ["plan", ...run("infracost breakdown --path=$PLANFILE")], want: "the saved plan for `infracost`" },
  { plan: withArgs("-var=pr=$PULL_NUM"), want: "a shell to work out `pr=$PULL_NUM`" },
  { plan: withArgs("-var=at=$DIR"), want: "a shell to work out `at=$DIR`" },
  { plan: withArgs("-var", 'tags={"a":1}'), want: "quotes in the `-var` `tags`" },
  { plan: withArgs("-var=a=1", "-var-file=f", "-var=b=2"), want: "a `-var-file` between two `-var`" },
  { plan: withArgs("-var", "nameless"), want: "a `-var` that is not `NAME=VALUE`" },
  { plan: withArgs("-out=other"), want: "an `apply` of something other than the saved plan" },
  { plan: [echo("TOKEN", "vault read x"), "plan"], want: "a command to work out the variable `TOKEN`" },
  { plan: [echo("TF_VAR_who", "echo $USER_NAME"), "plan"], want: "a shell to work out `$USER_NAME`" },
  { plan: [env("TG_IAM_ASSUME_ROLE", "x"), "plan"], want: "the variable `TG_IAM_ASSUME_ROLE`, which a repository" },
  { plan: [env("AWS_PROFILE", "prod"), "plan"], want: "the profile on the Atlantis server that `AWS_PROFILE` names" },
  { plan: [env("TF_CLI_ARGS_plan", "-target=a.b"), "plan"], want: "the argument `-target=a.b` to `plan`" },
  { plan: [env("TF_WORKSPACE", "x"), "plan"], want: "a `TF_WORKSPACE` other than the project's" },
  { apply: [env("TF_WORKSPACE", "x"), "apply"], want: "the workspace `x`" },
  { plan: ["init", env("REGION", "x"), "plan"], want: "`REGION` to differ between `init` and `plan`" },
  { apply: [env("ROLE", "writer"), "apply"], want: "`ROLE` to differ between `apply` and `plan`" },
  {
    plan: [{ init: { extra_args: ["-upgrade"] } }, "plan"],
    files: { "live/app/.terraform.lock.hcl": "" },
    want: "the argument `-upgrade` to `init`, which overrides the lock file",
  },
  { plan: run("terragrunt run-all plan"), files: unit, want: "Terragrunt to run many units as one project" },
  { plan: run("terragrunt run --all -- plan"), files: unit, want: "Terragrunt to run many units as one project" },
  { plan: run("terragrunt plan -out $PLANFILE"), files: unit, want: "Terragrunt for only one of `apply` and `plan`" },
  { plan: run("terragrunt plan --terragrunt-source x"), files: unit, want: "the argument `--terragrunt-source`" },
  { plan: run("terragrunt plan -out $PLANFILE"), apply: applyUnit, want: "Terragrunt where there is no unit" },
  { plan: ["init", "plan"], files: unit, want: "to plan a Terragrunt unit without Terragrunt" },
  { project: { workflow: "terragrunt" }, want: "a definition that only the Atlantis server has" },
  { project: { workflow: "terragrunt-prod" }, files: unit, want: "a definition that only the Atlantis server has" },
  {
    project: { workflow: "terragrunt", workspace: "prod" },
    files: unit,
    want: "the server's definition to tell whether Terragrunt selects the workspace `prod`",
  },
])("refuses only the project that needs $want", async ({ want, ...given }) => {
  const { refusal, steps } = await read(given);
  expect(refusal).toContain("The project `app` (`atlantis.yaml` line 1) is refused");
  expect(refusal).toContain(` needs ${want}`);
  expect(steps).toEqual([]);
});

test("a plan of a parent config does not pass for one of each unit below it", async () => {
  const workflow = { plan: { steps: run("terragrunt plan -out $PLANFILE") }, apply: { steps: applyUnit } };
  const tree = memoryTree({
    "atlantis.yaml": JSON.stringify({
      version: 3,
      projects: [{ dir: "live", workflow: "w" }],
      workflows: { w: workflow },
    }),
    "live/terragrunt.hcl": 'remote_state {\n  backend = "gcs"\n}\n',
    "live/app/terragrunt.hcl": `include {\n  path = find_in_parent_folders()\n}\n${unit["live/app/terragrunt.hcl"]}`,
  });
  const { facts } = await discoverRoots(tree, await readRepoConfig(tree));
  expect(facts.get("live/app").refusal.plain).toContain("needs Terragrunt where there is no unit");
});

test("stops at a file whose workflows are too long to read for each project", async () => {
  const projects = Array.from({ length: 600 }, (_, at) => ({ dir: `d${at}`, workflow: "w" }));
  const reading = (text) => {
    const workflows = { w: { plan: { steps: [{ multienv: text.repeat(700) }] } } };
    return readRepoConfig(memoryTree({ "atlantis.yaml": JSON.stringify({ version: 3, projects, workflows }) }));
  };
  await expect(reading("$REPO_REL_DIR")).rejects.toThrow("have over 1000000 characters");
  expect((await reading("alike for all")).roots).toHaveLength(600);
});

test("projects that share a workflow keep their own values", async () => {
  const projects = [
    { dir: "a/b", name: "one" },
    { dir: "a/b", name: "two" },
    { dir: "a/c", name: "three", workspace: "prod" },
  ].map((project) => ({ ...project, workflow: "named" }));
  projects.push(...["d/e", "f"].map((dir) => ({ dir, workflow: "deep" })));
  const planned = (file) => ({ plan: { steps: run(`tofu plan -var-file=${file} -out $PLANFILE`) } });
  const workflows = { named: planned("$PROJECT_NAME.$WORKSPACE"), deep: planned("../../x") };
  const tree = memoryTree({ "atlantis.yaml": JSON.stringify({ version: 3, projects, workflows }) });
  const { roots } = await readRepoConfig(tree);
  expect(roots.map(({ varFiles }) => varFiles[0])).toEqual([
    "one.default",
    "two.default",
    "three.prod",
    "../../x",
    undefined,
  ]);
});
