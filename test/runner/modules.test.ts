import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { parsePlan } from "../../src/core/plan/parse.ts";
import { configAddress, writes } from "../../src/core/plan/plan.ts";
import { keepModuleInstances } from "../../src/core/stage/overrides/module-instances.ts";
import { overrideFiles } from "../../src/core/stage/overrides/patch.ts";
import { gitOrigin } from "../support/git-origin.ts";
import { backend, everythingIn, explain, openBench, provisioner, writeTree } from "../support/runner.ts";
import "../support/tools/terragrunt.ts";

const token = "ghs_1234567_eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJjYW5hcnkifQ.c2lnbmF0dXJl";

test("a Terragrunt unit's private source is fetched, counts in the id, and is applied as it was planned", async () => {
  const origin = gitOrigin();
  const source = (version) => ({
    "net/main.tf": backend("unit") + provisioner("check", "grep first ../version"),
    version,
  });
  origin.commit(source("first"));
  const server = await servePrivately(origin.dir);
  const bench = await openBench();
  onTestFinished(() => bench.close());
  const files = { "net/terragrunt.hcl": `terraform { source = "git::${server}/acme/modules.git//net" }` };
  const target = {
    ...bench.target(files, { dir: "net", driver: "terragrunt" }),
    gitToken: { origin: server, owner: "acme", token },
  };

  const first = await bench.plan(target);
  expect((await bench.plan(target)).handed).toEqual(first.handed);
  origin.commit(source("second"));
  expect((await bench.plan(target, { reuse: first.saved })).handed).not.toEqual(first.handed);
  const stage = await bench.plan(target, { reuse: first.saved, targets: ["terraform_data.check"] });
  expect(explain(await bench.apply(target, stage))).toBe("applied");
  expect(String(gunzipSync(first.saved))).not.toContain(token);
});

test("a private module is fetched with a token that the sandbox never sees, and is kept as it was planned", async () => {
  const origin = gitOrigin();
  const module = (version) => ({ "main.tf": provisioner("check", `grep ${version} \${path.module}/version`), version });
  origin.commit(module("first"));
  const server = await servePrivately(origin.dir);
  const bench = await openBench();
  onTestFinished(() => bench.close());
  const calling = (source) => ({
    ...bench.target({ "gcp/main.tf": `${backend("modules")}module "net" { source = "${source}" }` }),
    gitToken: { origin: server, owner: "acme", token },
  });

  const target = calling(`git::${server}/acme/modules.git`);
  const first = await bench.plan(target);
  expect(first.modules).toEqual({
    net: { source: `git::${server}/acme/modules.git`, digest: expect.stringMatching(/^\w{64}$/) },
  });
  const bySsh = await bench.plan(calling("git::ssh://git@127.0.0.1/acme/modules.git"));
  expect(bySsh.modules.net.digest).toBe(first.modules.net.digest);

  origin.commit(module("second"));
  expect((await bench.plan(target)).modules.net.digest).not.toBe(first.modules.net.digest);
  expect((await bench.plan(target, { reuse: first.saved })).modules).toEqual(first.modules);
  expect(explain(await bench.apply(target, first))).toBe("applied");

  const refused = await bench.runner.plan({ target: calling(`git::${server}/stranger/modules.git`) });
  expect(explain(refused)).toMatch(/Failed to download module/);
  const everything = [
    everythingIn(bench.options.dataDir),
    gunzipSync(first.saved),
    JSON.stringify(refused),
    ...bench.logged,
  ];
  expect(everything.join()).not.toMatch(/ghs_|eyJ|c2lnbmF0dXJl/);
});

test("a stage keeps the instance that leaves a for_each inside a downloaded module, as the EKS module has one", async () => {
  const origin = gitOrigin();
  origin.commit({
    "eks/main.tf": `
      variable "create" { default = true }
      variable "groups" {}
      module "group" {
        source   = "./group"
        for_each = var.create ? var.groups : {}
        size     = each.value.size
      }`,
    "eks/group/main.tf": 'variable "size" {}\nresource "terraform_data" "this" { input = var.size }',
  });
  const server = await servePrivately(origin.dir);
  const bench = await openBench();
  onTestFinished(() => bench.close());
  const having = (name) => ({
    ...bench.target({
      "gcp/main.tf": `${backend("nested")}module "eks" {
        source = "git::${server}/acme/modules.git//eks"
        groups = { ${name} = { size = 1 } }
      }`,
    }),
    gitToken: { origin: server, owner: "acme", token },
  });
  const [blue, green] = [having("blue"), having("green")];
  expect(explain(await bench.apply(blue, await bench.plan(blue)))).toBe("applied");

  const full = await bench.plan(green);
  const plan = parsePlan(full.json);
  const made = plan.changes.find(({ action }) => action === "create");
  const overrides = overrideFiles(
    keepModuleInstances(plan, new Set([made]), new Set([configAddress(made.address)]), "gcp"),
  );
  const narrow = await bench.plan(green, { reuse: full.saved, targets: [made.address], overrides });
  expect(parsePlan(narrow.json).changes.filter(writes)).toMatchObject([{ address: made.address }]);
  expect(explain(await bench.apply(green, narrow))).toBe("applied");
});

test("a file is kept once however many calls copy it, and each call gets a copy of its own back", async () => {
  const check =
    "cd ${path.module} && ./run && cmp blob twin && [ ! -x twin ] && echo mine >> blob && [ $(wc -c < blob) = 1048581 ]";
  const blob = randomBytes(2 ** 20);
  const files = { "main.tf": provisioner("check", check), blob, twin: blob, run: "#!/bin/sh\n" };
  const { host, calls } = await serveArchives(() => files);
  const bench = await openBench({ operator: { allow_hosts: [host], limits: { output_mb: 2 } } });
  onTestFinished(() => bench.close());

  const target = bench.target({ "gcp/main.tf": backend("copies") + calls(Array(7).fill("v1")) });
  const planned = await bench.plan(target);
  expect(planned.saved.length).toBeLessThan(1.1 * 2 ** 20);
  expect((await bench.plan(target, { reuse: planned.saved })).modules).toEqual(planned.modules);
  expect(explain(await bench.apply(target, planned))).toBe("applied");
});

test("a refusal for size names the modules", async () => {
  const { host, calls } = await serveArchives((version) => ({
    "main.tf": "",
    blob: randomBytes((version === "large" ? 3 : 1) * 2 ** 20),
  }));
  const bench = await openBench({ operator: { allow_hosts: [host], limits: { output_mb: 3, disk_mb: 10 } } });
  onTestFinished(() => bench.close());
  const refusal = async (versions) =>
    explain(await bench.runner.plan({ target: bench.target({ "gcp/main.tf": calls(versions) }) }));

  expect(await refusal(["small", "large"])).toMatch(
    /^More than 3 MB .* 2 downloaded modules, `pool1` \(3 MB\) and `pool0` \(1 MB\)\..*`limits.output_mb`\.$/,
  );
  expect(await refusal(Array(4).fill("large"))).toMatch(
    /10 MB of disk, with 4 downloaded modules, `pool0` \(3 MB\), .*`for_each`.*`limits.disk_mb`\.$/,
  );
});

/** Serves each version's files as an archive. `calls` gives a module block for each version that it is given. */
async function serveArchives(filesOf) {
  const server = createServer((request, response) => {
    const folder = writeTree(mkdtempSync(join(tmpdir(), "leadline-")), filesOf(/\w+/.exec(request.url)[0]));
    response.end(execFileSync("tar", ["-czf", "-", "-C", folder, "."], { maxBuffer: Infinity }));
    rmSync(folder, { recursive: true });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const call = (version, index) => `module "pool${index}" { source = "http://${host}/${version}.tar.gz" }\n`;
  return { host, calls: (versions) => versions.map(call).join("") };
}

/** Serves one repository under every name, to those who have the token. */
async function servePrivately(dir) {
  const server = createServer((request, response) => {
    const credentials = Buffer.from(request.headers.authorization?.split(" ")[1] ?? "", "base64").toString();
    if (!credentials.endsWith(token)) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const isListing = request.method === "GET";
    const git = spawn("git", ["upload-pack", "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), dir]);
    if (!isListing) request.pipe(git.stdin);
    response.setHeader("content-type", `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}`);
    if (isListing) response.write("001e# service=git-upload-pack\n0000");
    git.stdout.pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
