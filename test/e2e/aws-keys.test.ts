import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { openApproved, statusOf } from "../support/applying.ts";
import { prod, roles, startAws } from "../support/aws.ts";
import { gcsBackend, owners } from "../support/hcl.ts";
import { releasedEntry } from "../support/tools/released.ts";
import { startWorld } from "../support/world.ts";

// A plan's POSTs pass only to AWS's own hosts, so the provider is kept from asking the stand-in's STS who it is.
const providerOf = ({ url }) => `provider "aws" {
  region                      = "${prod.region}"
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  endpoints { eks = "${url}" }
}
`;
const groupOf = ({ subnetIds }, role) => `resource "aws_eks_node_group" "blue" {
  cluster_name    = "ci"
  node_group_name = "blue"
  node_role_arn   = "${role}"
  subnet_ids      = ${JSON.stringify(subnetIds)}
  scaling_config {
    min_size     = 1
    max_size     = 2
    desired_size = 1
  }
}
`;

test("a root with AWS keys from an env binding, planned by the release, is applied and verified", async () => {
  const world = await startWorld({ aws: startAws, entry: releasedEntry, start: false });
  onTestFinished(world.close);
  const { aws, env } = world;
  const { accessKeyId, secretAccessKey, sessionToken } = await aws.assume(roles.applier, roles.deploy);
  Object.assign(env, { CI_KEY: accessKeyId, CI_SECRET: secretAccessKey, CI_TOKEN: sessionToken });
  const keys = {
    type: "env",
    repos: ["acme/infra"],
    provider: "hashicorp/aws",
    plan: { AWS_ACCESS_KEY_ID: "CI_KEY", AWS_SECRET_ACCESS_KEY: "CI_SECRET", AWS_SESSION_TOKEN: "CI_TOKEN" },
    hosts: [new URL(aws.url).host],
  };
  const operator = parse(readFileSync(env.LEADLINE_CONFIG, "utf8"));
  writeFileSync(env.LEADLINE_CONFIG, stringify({ ...operator, credentials: [operator.credentials[0], keys] }));
  await world.serve.start();

  const base = { ...owners("alice"), "aws/versions.tf": gcsBackend("aws") + providerOf(aws) };
  const repo = await world.repo("acme/infra", base);
  const { pr, plan } = await openApproved(repo, { "aws/main.tf": groupOf(aws, await aws.createNodeRole()) });
  expect(plan.body).toContain("1 to add");
  await world.settled();
  await world.upgrade();

  const { body } = await pr.say("bob", "/apply");
  expect(body).toMatch(/✅ Applied and verified `aws`.*the operator gave this root no `aws` binding/s);
  expect(await statusOf(pr)).toBe("success: Applied and verified");
  expect(await aws.settledGroup("blue")).toMatchObject({ status: "ACTIVE" });
}, 900_000);
