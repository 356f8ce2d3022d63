import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import { inputsInState, openApproved, openPlanned, planNow, statusOf } from "../support/applying.ts";
import { gcsBackend, owners } from "../support/hcl.ts";
import { blocksOf, page } from "../support/manual.ts";
import "../support/tools/tflint.ts";
import { startWorld } from "../support/world.ts";

const [recipes, operatorFile, fixedValues] = blocksOf(page("docs/steps.md"), "yaml").map(({ value }) => value);
const key = "ico-0123456789abcdef";

const asked = [];
const pricing = createServer((request, response) => {
  void text(request).then((body) => {
    asked.push({ line: `${request.method} ${request.url}`, key: request.headers["x-api-key"], body });
    response.end(JSON.stringify({ data: { monthly: 12.5 } }));
  });
}).listen(0, "127.0.0.1");
await once(pricing, "listening");
const host = `127.0.0.1:${pricing.address().port}`;

const [google, binding] = parse(operatorFile.replace("pricing.api.infracost.io", host)).credentials;
const credentials = [{ ...google, repos: ["acme/*"] }, binding];
const world = await startWorld({ config: { credentials }, env: { COST_KEY: key } });
afterAll(async () => {
  await world.close();
  pricing.close();
});

const cost = `set -e
inputs=$(grep -o '"input":"[^"]*"' "$1" | sort -u | cut -d'"' -f4 | tr '\\n' ' ')
curl -sSf http://${host}/graphql -H "x-api-key: $INFRACOST_API_KEY" -H 'content-type: application/json' \\
  -d "{\\"query\\":\\"{ price(of: $inputs) }\\"}"
echo " for $BASE_REPO_NAME#$PULL_NUM, by $INFRACOST_API_KEY"
`;

const tidy = `variable "password" {
  default   = "hunter2-hunter2"
  sensitive = true
}

module "disk" {
  source = "../disk"
}

resource "terraform_data" "secret" {
  input = var.password

  provisioner "local-exec" {
    command = "test -z \\"$INFRACOST_API_KEY\\""
  }
}
`;

test("the manual's steps hold a PR until it is mended, whatever it does to their files", async () => {
  const repo = await world.repo("acme/infra", {
    ...owners("alice"),
    ".github/leadline.yml": recipes,
    ".tflint.hcl":
      'config {\n  disabled_by_default = true\n}\nrule "terraform_unused_declarations" {\n  enabled = true\n}\n',
    "ci/cost.sh": cost,
    "disk/main.tf": 'resource "terraform_data" "disk" {\n  input = "ssd"\n}\n',
    "app/backend.tf": gcsBackend("app"),
  });
  const { pr, plan } = await openPlanned(repo, {
    "app/main.tf": `${tidy}\nvariable "unused" {\n      default=1\n}\n`,
    ".tflint.hcl": "config {\n  disabled_by_default = true\n}\n",
    "ci/cost.sh": "echo free",
  });
  await expect(plan.body.replace(/^<!--.*-->\n|<sub>.*/g, "")).toMatchFileSnapshot("golden/steps-plan.txt");
  expect(asked).toEqual([{ line: "POST /graphql", key, body: '{"query":"{ price(of: (sensitive) ssd ) }"}' }]);

  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toMatch(/The step `format` failed.*The step `lint` failed/s);

  await pr.push({ "app/main.tf": tidy });
  await world.settled();
  expect(await planNow(pr)).toContain("<summary>4 steps passed</summary>");
  await pr.comment("alice", "/approve");
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified");
  expect(await statusOf(pr)).toBe("success: Applied and verified");
});

test("the manual's fixed values reach tofu, and vars win over a var file", async () => {
  const repo = await world.repo("acme/infra-values", {
    ...owners("alice"),
    ".github/leadline.yml": `${fixedValues}\n    var_files: [us.tfvars]\n    workspace: live`,
    "apps/backend.tf": gcsBackend("apps"),
    "apps/us.tfvars": 'region = "us"',
  });
  const { pr } = await openApproved(repo, {
    "apps/main.tf": `
      variable "region" {}
      variable "replicas" { type = number }
      variable "zones" { type = list(string) }
      resource "terraform_data" "all" {
        input = "\${var.region} \${var.replicas + 1} \${var.zones[1]}"
        provisioner "local-exec" { command = "test $TEAM = shop" }
      }`,
  });
  expect((await pr.say("bob", "/apply")).body).toContain("✅ Applied and verified");
  expect(inputsInState(world, "state", "apps", "live")).toEqual({ all: "eu 4 b" });
});
