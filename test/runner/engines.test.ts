import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Bench, backend, explain, openBench, writeTree } from "../support/runner.ts";
import { externalMirror } from "../support/tools/sandbox.ts";
import { terraform } from "../support/tools/terraform.ts";

let bench: Bench;
beforeAll(async () => {
  bench = await openBench({ operator: { engines: [terraform], mirror: externalMirror } });
});
afterAll(() => bench.close());

test("terraform plans and applies too", async () => {
  expect(bench.runner.engines.map(({ kind }) => kind)).toEqual(["tofu", "terraform"]);
  const files = {
    "gcp/main.tf": `${backend("terraform")}variable "size" {}
      data "external" "a" { program = ["echo", "{}"] }
      resource "terraform_data" "a" { input = var.size }`,
    "gcp/prod.tfvars": "size = 3",
  };
  const target = bench.target(files, { workspace: "prod", varFiles: ["prod.tfvars"] }, bench.runner.engines[1]);
  const planned = await bench.plan(target);
  expect(planned.document.terraform_version).toBe(target.engine.version);
  expect(planned.providers).toEqual({ "registry.terraform.io/hashicorp/external": "2.4.0" });
  expect(planned.warnings).toEqual([]);
  expect((await bench.runner.locateState(target)).place.location).toBe("gs://acme-state/terraform/prod.tfstate");
  const outcome = await bench.apply(target, planned);
  expect([explain(outcome), outcome.resources.at(-1).state]).toEqual(["applied", "done"]);

  const broken = bench.target({ "gcp/main.tf": "\nlocals {" }, {}, target.engine);
  expect(explain(await bench.runner.plan({ target: broken }))).toMatch(
    /`terraform init` failed.*`gcp\/main.tf`, line 2/s,
  );
});

test("a program that is no engine is refused at the start", async () => {
  const shim = join(writeTree(bench.folder, { shim: "#!/bin/sh\nexec tfenv" }), "shim");
  const operator = { ...bench.options.operator, engines: [shim] };
  await expect(bench.open({ operator })).rejects.toThrow(
    /shim` did not answer as tofu or terraform would.*tfenv: not found/,
  );
});
