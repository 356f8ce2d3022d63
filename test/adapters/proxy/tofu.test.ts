import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { folderWith } from "../../support/git-origin.ts";
import { grantWith, proxyRig } from "../../support/proxy.ts";
import { googleMirror, tofu } from "../../support/tools/programs.ts";

const binding = { plan_as: "planner@acme-admin.iam.gserviceaccount.com", projects: ["acme-ci-*"] };
const backend = `terraform {\n backend "gcs" {\n bucket = "acme-state"\n prefix = "gcp"\n }\n}\n`;

/** Real tofu, whose calls all go to the proxy. Isolation is not the point here, so there is no sandbox. */
async function tofuRig(hcl) {
  const rig = await proxyRig();
  const forwarder = createServer((socket) => pipeline(socket, connect(rig.socketPath), socket, () => socket.destroy()));
  await once(forwarder.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void forwarder.close());
  const address = `127.0.0.1:${forwarder.address().port}`;
  const cwd = folderWith({ "main.tf": hcl });
  writeFileSync(join(cwd, "ca.pem"), rig.caPem);

  async function run(phase, ...args) {
    rig.proxy.setGrant(grantWith({ phase, binding }));
    const env = {
      HOME: cwd,
      HTTPS_PROXY: `http://${address}`,
      GCE_METADATA_HOST: address,
      SSL_CERT_FILE: join(cwd, "ca.pem"),
      GOOGLE_OAUTH_ACCESS_TOKEN: (await rig.proxy.sandboxEnv()).GOOGLE_OAUTH_ACCESS_TOKEN,
    };
    const options = { cwd, env, extendEnv: false, reject: false, all: true, timeout: 30_000 };
    const { all, exitCode } = await execa(tofu, [phase, "-no-color", "-input=false", ...args], options);
    return { output: all.replace(/\s+/g, " "), exitCode };
  }
  return { ...rig, run };
}

test("a new root is initialised, planned and applied within its scope", async () => {
  const { run, google, proxy, locks, refusals } = await tofuRig(`${backend}
    provider "google" {
      user_project_override = true
      billing_project       = "acme-quota"
    }
    resource "google_project_iam_policy" "ci" {
      project     = "acme-ci-a"
      policy_data = jsonencode({ bindings = [{ role = "roles/viewer", members = ["user:a@example.com"] }] })
    }`);
  expect(await run("init", `-plugin-dir=${googleMirror}`)).toMatchObject({ exitCode: 0 });
  expect(await run("plan", "-lock=false", "-out=saved")).toMatchObject({ exitCode: 0 });
  const planned = google.calls.length;
  expect(await run("apply", "saved")).toMatchObject({ exitCode: 0 });

  expect(refusals()).toEqual([]);
  const [minting, ...asPlanner] = google.calls.slice(0, planned);
  expect(minting.token).toBe("server-token");
  expect(new Set(asPlanner.map(({ identity }) => identity))).toEqual(new Set([binding.plan_as]));
  expect(new Set(google.calls.slice(planned).map(({ token }) => token))).toEqual(new Set(["server-token"]));
  const writes = proxy.calls().filter(({ isWrite }) => isWrite);
  expect(new Set(writes.map(({ target, isState }) => (isState ? `state in ${target}` : target)))).toEqual(
    new Set(["state in buckets/acme-state", "projects/acme-ci-a"]),
  );
  expect(locks).toEqual([expect.stringMatching(/^\d+$/), undefined, expect.stringMatching(/^\d+$/), undefined]);
});

test("the provider stops at once, and says why, at a token, another project and gRPC", async () => {
  const { run, refusals } = await tofuRig(`
    data "google_service_account_access_token" "stolen" {
      target_service_account = "applier@acme-ci-a.iam.gserviceaccount.com"
      scopes                 = ["cloud-platform"]
    }
    data "google_project_iam_policy" "other" { project = "acme-prod" }
    import {
      to = google_bigtable_table.jobs
      id = "projects/acme-ci-a/instances/main/tables/jobs"
    }
    resource "google_bigtable_table" "jobs" {
      project       = "acme-ci-a"
      instance_name = "main"
      name          = "jobs"
    }`);
  await run("init", `-plugin-dir=${googleMirror}`);
  const { output, exitCode } = await run("plan");

  expect(exitCode).toBe(1);
  expect(output).toContain("it would hand a token to the sandbox");
  expect(output).toContain("project acme-prod is not listed for this root's credentials. See projects in");
  expect(output).toContain("it uses gRPC, which leadline does not support");
  expect(refusals()).toHaveLength(3);
});

test("an encrypted empty state may be created too", async () => {
  const { run, refusals } = await tofuRig(`${backend}
    terraform {
      encryption {
        key_provider "pbkdf2" "key" {
          passphrase = "correct horse battery staple"
          iterations = 200000
        }
        method "aes_gcm" "main" { keys = key_provider.pbkdf2.key }
        state { method = method.aes_gcm.main }
      }
    }`);
  expect(await run("init")).toMatchObject({ exitCode: 0 });
  expect(refusals()).toEqual([]);
});
