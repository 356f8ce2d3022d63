import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { certifierOf, createAuthority } from "../../src/adapters/proxy/authority.ts";
import { startEngineMirror } from "../support/engine-mirror.ts";
import { gateSteps } from "../support/gate-steps.ts";
import { folderWith } from "../support/git-origin.ts";
import { companyProxy } from "../support/outbound.ts";
import { terraform } from "../support/tools/terraform.ts";
import { startWorld } from "../support/world.ts";

test("behind HTTPS_PROXY, a pinned Terraform is fetched once, plans, and applies after a restart", async () => {
  const [release, folder] = [folderWith(), folderWith()];
  copyFileSync(terraform, join(release, "terraform"));
  const certificate = await certifierOf(await createAuthority())("localhost");
  writeFileSync(join(folder, "ca.pem"), certificate.ca);
  const pinned = { kind: "terraform", version: "1.15.5" };
  const mirror = await startEngineMirror(pinned, release, join(folder, "key.asc"), certificate);
  onTestFinished(mirror.close);
  const company = await companyProxy();
  const env = { HTTPS_PROXY: company.url, NO_PROXY: undefined, NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") };
  const world = await startWorld({ config: mirror.config, env });
  onTestFinished(() => world.close());
  const { infra, approveAndApply } = gateSteps(world);

  const pr = await (await infra("pinned", { ".tool-versions": "terraform 1.15.5\n" })).planned();
  await world.restart();
  await approveAndApply(pr);

  expect(mirror.asked).toEqual(Object.values(mirror.paths));
  expect(new Set(company.tunnels)).toEqual(new Set([new URL(mirror.config.engine_mirrors.terraform.url).host]));
});
