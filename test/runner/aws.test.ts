// Real tofu and providers in the sandbox, with moto judging every signature and permission.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttps } from "node:https";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { certifierOf, createAuthority } from "../../src/adapters/proxy/authority.ts";
import { backEksCluster } from "../../src/demo/aws/eks/backing.ts";
import { leastRightsFor } from "../../src/demo/kube/rights.ts";
import { operatorSchema } from "../../src/clouds/index.ts";
import { admin, awsBinding, lockTable, prod, roles, startAws, stateBucket } from "../support/aws.ts";
import {
  eventually,
  everythingIn,
  explain,
  longSleep,
  openBench,
  processesWith,
  provisioner,
} from "../support/runner.ts";
import "../support/tools/kube.ts";
import { mixedMirror } from "../support/tools/mixed-clouds.ts";
import { terraform } from "../support/tools/terraform.ts";
import "../support/tools/terragrunt.ts";

const issuerHost = "oidc.eks.eu-west-1.amazonaws.com";
const realKeys = new Set<string>();
let intercept;
const aws = await startAws({
  async middleware(call, answer) {
    const reply = (await intercept?.(call)) ?? (await answer());
    for (const [, key] of String(reply.body).matchAll(/<(?:AccessKeyId|SecretAccessKey|SessionToken)>([^<]+)/g))
      realKeys.add(key);
    return reply;
  },
});
for (const key of Object.values(aws.serverKeys)) realKeys.add(key);

// One address serves both the stand-in and, to a CONNECT, an issuer whose certificate a public CA might have signed.
const publicCa = await createAuthority();
const certificate = await certifierOf(publicCa)(issuerHost);
const issuer = createHttps(certificate, (_, response) => response.end("{}"));
const front = createServer((socket) =>
  socket
    .on("error", () => socket.destroy())
    .once("data", (head) => {
      if (String(head).startsWith(`CONNECT ${issuerHost}:443 `)) {
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        return void issuer.emit("connection", socket);
      }
      const onward = connect(Number(new URL(aws.url).port), "127.0.0.1").on("error", () => socket.destroy());
      onward.write(head);
      socket.pipe(onward).pipe(socket);
    }),
);
await once(front.listen(0, "127.0.0.1"), "listening");
const caFolder = mkdtempSync(join(tmpdir(), "leadline-"));
writeFileSync(join(caFolder, "ca.pem"), publicCa.caPem);

const bench = await openBench({
  operator: {
    mirror: mixedMirror,
    engines: [terraform],
    credentials: [awsBinding, { type: "gcp", repos: ["acme/infra"] }],
  },
  env: {
    ...aws.env,
    LEADLINE_AWS_ENDPOINT: `http://127.0.0.1:${front.address().port}`,
    NODE_EXTRA_CA_CERTS: join(caFolder, "ca.pem"),
  },
});
afterAll(async () => {
  await bench.close();
  front.close();
  await aws.close();
  rmSync(caFolder, { recursive: true });
});

const { moto, verdicts } = aws.cloud;
const locks = { use_lockfile: "use_lockfile = true", dynamodb_table: `dynamodb_table = "${lockTable}"` };
const backend = (key, more = Object.values(locks).join("\n")) =>
  `terraform {\n backend "s3" {\n bucket = "${stateBucket}"\n key = "${key}"\n region = "eu-west-1"\n ${more}\n }\n}\n`;
const made = (input = '"text"') => `resource "terraform_data" "made" { input = ${input} }\n`;

async function stored(Prefix) {
  const { Contents = [] } = await moto.call(admin, "s3", "ListObjectsV2", { Bucket: stateBucket, Prefix });
  const { Items } = await moto.call(admin, "dynamodb", "Scan", { TableName: lockTable });
  const items = Items.map(({ LockID }) => LockID.S).filter((id) => id.startsWith(`${stateBucket}/${Prefix}`));
  return [...Contents.map(({ Key }) => Key), ...items.map((id) => id.replace(stateBucket, "item "))];
}

/** Signs as the sandbox's own clients would, and gives all that it saw. */
const curious = String.raw`#!/bin/sh
call() {
  curl -si --aws-sigv4 "aws:amz:eu-west-1:$1" -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
    -H "x-amz-security-token: $AWS_SESSION_TOKEN" -d "$2" "https://$1.eu-west-1.amazonaws.com/"
}
seen=$({
  env
  call sts "Action=AssumeRole&RoleSessionName=mine&RoleArn=${roles.deploy}"
  call sts "Action=AssumeRole&RoleSessionName=mine&RoleArn=${roles.applier}"
  call sts "Action=GetSessionToken"
  call ec2 "Action=CreateVpc&CidrBlock=10.9.0.0/16&Version=2016-11-15"
} | tr -c '[:alnum:]+/=:<>_-' ' ')
echo "{\"seen\": \"$seen\"}"
`;

const mixed = `${backend("mixed")}
provider "google" { project = "acme-ci" }
provider "aws" {
  region = "eu-west-1"
  assume_role { role_arn = "${roles.deploy}" }
}
data "external" "curious" { program = ["./curious"] }
resource "google_storage_bucket" "logs" {
  name     = "acme-mixed-logs"
  location = "EU"
}
resource "aws_s3_object" "note" {
  bucket  = "acme-notes"
  key     = "a b:c"
  content = "text"
}

# As the standard EKS module has them.
data "aws_caller_identity" "current" {}
data "aws_iam_session_context" "current" { arn = data.aws_caller_identity.current.arn }
data "tls_certificate" "issuer" { url = "https://${issuerHost}/id/ABC" }
resource "aws_iam_openid_connect_provider" "cluster" {
  url             = data.tls_certificate.issuer.url
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [data.tls_certificate.issuer.certificates[0].sha1_fingerprint]
}
output "administrator" { value = data.aws_iam_session_context.current.issuer_arn }
output "caller" { value = [data.aws_caller_identity.current.arn, data.aws_caller_identity.current.user_id] }
`;

test("a root with Google and AWS plans without a write or a key, applies, and then has no changes", async () => {
  await moto.call(prod, "s3", "CreateBucket", {
    Bucket: "acme-notes",
    CreateBucketConfiguration: { LocationConstraint: prod.region },
  });
  const target = bench.target({ "gcp/main.tf": mixed, "gcp/curious": curious });
  const planned = await bench.plan(target);

  const { outputs, root_module } = planned.document.prior_state.values;
  const { seen } = root_module.resources.find(({ name }) => name === "curious").values.result;
  expect(seen).toContain("<AccessKeyId>LEADLINEPLACEHOLDER0<");
  expect(planned.calls.flatMap(({ refusal }) => refusal?.reason ?? [])).toEqual([
    `the role ${roles.applier} is not one that this root may assume`,
    "sts:GetSessionToken would give the sandbox a credential",
    "a plan may only read, and ec2:CreateVpc is not a known read",
  ]);
  expect(verdicts.filter(({ action }) => !/:(Get|List|Head|Describe|AssumeRole$)/.test(action))).toEqual([]);
  expect(verdicts.filter(({ caller }) => /applier|deploy/.test(caller))).toEqual([]);
  expect(outputs.administrator.value).toBe(roles.deploy);

  const applied = await bench.apply(target, planned);
  expect(explain(applied)).toBe("applied");
  expect(applied.stateLockId).toBeUndefined();
  const [{ Arn }] = (await moto.call(prod, "iam", "ListOpenIDConnectProviders")).OpenIDConnectProviderList;
  const { ThumbprintList } = await moto.call(prod, "iam", "GetOpenIDConnectProvider", {
    OpenIDConnectProviderArn: Arn,
  });
  expect(ThumbprintList).toEqual([new X509Certificate(publicCa.caPem).fingerprint.replaceAll(":", "").toLowerCase()]);
  expect(bench.google.cloud.buckets.has("acme-mixed-logs")).toBe(true);
  expect(await stored("mixed")).toEqual(["mixed", "item /mixed-md5"]);

  const again = await bench.plan(target);
  const changes = [
    ...again.document.resource_changes.map(({ change }) => change),
    ...Object.values(again.document.output_changes),
  ];
  expect(changes.filter(({ actions }) => actions.join() !== "no-op")).toEqual([]);
  expect(verdicts.filter(({ refusal }) => refusal)).toEqual([]);

  const left = [planned, again].flatMap(({ json, saved }) =>
    [json, saved].map((bytes) => Buffer.from(bytes).toString("latin1")),
  );
  const everything = [
    ...left,
    JSON.stringify([planned.calls, applied]),
    everythingIn(bench.options.dataDir),
    ...bench.logged,
  ].join();
  expect(realKeys.size).toBeGreaterThan(12);
  expect([...realKeys].filter((key) => everything.includes(key))).toEqual([]);
}, 480_000);

test("with expose_token, the Kubernetes provider signs in to a cluster as the plan's role", async () => {
  const kube = await backEksCluster(aws.cloud, prod, "ci", { workloads: false });
  onTestFinished(() => kube.close());
  await kube.apply(...leastRightsFor(roles.read, roles.deploy));
  const credentials = [{ ...awsBinding, expose_token: true }];
  const operator = operatorSchema.parse({
    mirror: mixedMirror,
    credentials,
    allow_hosts: [kube.endpoint.replace("https://", "")],
  });
  const source = `
    provider "aws" {
      region = "eu-west-1"
      assume_role { role_arn = "${roles.deploy}" }
    }
    data "aws_eks_cluster" "main" { name = "ci" }
    ephemeral "aws_eks_cluster_auth" "main" { name = "ci" }
    provider "kubernetes" {
      host                   = data.aws_eks_cluster.main.endpoint
      cluster_ca_certificate = base64decode(data.aws_eks_cluster.main.certificate_authority[0].data)
      token                  = ephemeral.aws_eks_cluster_auth.main.token
    }
    data "kubernetes_nodes" "all" {}`;
  const outcome = await (await bench.open({ operator })).plan({ target: bench.target({ "gcp/main.tf": source }) });
  expect(explain(outcome)).toBe("planned");
  expect(verdicts).toContainEqual({ action: "sts:GetCallerIdentity", caller: expect.stringContaining("/read/") });
}, 480_000);

test.each(Object.keys(locks))("a lock by %s that a lost apply left is freed by its id", async (kind) => {
  const sleep = longSleep();
  const target = bench.target({ "gcp/main.tf": backend(kind, locks[kind]) + provisioner("waits", sleep) });
  await bench.runner.startApply(kind, { target, saved: (await bench.plan(target)).saved });
  await eventually(() => expect(processesWith(sleep)).not.toEqual([]));
  const { name } = JSON.parse(readFileSync(join(bench.options.dataDir, "attempts", kind, "runner.json"), "utf8"));
  process.kill(Number.parseInt(name, 10), "SIGKILL");
  const { state, stateLockId } = await bench.runner.watchApply(kind);
  expect(state).toBe("lost");

  expect((await bench.runner.freeStateLock({ target, lockId: "another" })).state).toBe("failed");
  expect(await stored(kind)).toEqual([kind === "use_lockfile" ? `${kind}.tflock` : `item /${kind}`]);
  expect(explain(await bench.runner.freeStateLock({ target, lockId: stateLockId }))).toBe("freed");
  expect(await stored(kind)).toEqual([]);
});

test("a Terragrunt unit's iam_role is the plan's stand-in, and then itself, also with terraform", async () => {
  const sleep = longSleep();
  const files = {
    "root.hcl": `
      iam_role = "${roles.deploy}"
      remote_state {
        backend  = "s3"
        generate = { path = "backend.tf", if_exists = "overwrite" }
        config = {
          bucket       = "${stateBucket}"
          key          = "units/\${path_relative_to_include()}"
          region       = "eu-west-1"
          use_lockfile = true
        }
      }`,
    "net/terragrunt.hcl":
      'include { path = "../root.hcl" }\ninputs = { account = "real", unused = get_aws_account_id() }',
    "net/main.tf": 'variable "account" {}\noutput "account" { value = var.account }',
    "app/terragrunt.hcl": `include { path = "../root.hcl" }
      dependency "net" {
        config_path  = "../net"
        mock_outputs = { account = "mock" }
      }
      inputs = dependency.net.outputs`,
    "app/main.tf": `variable "account" {}\n${provisioner("waits", sleep, "input = var.account")}`,
  };
  const [net, app] = ["net", "app"].map((dir) =>
    bench.target(files, { dir, driver: "terragrunt" }, bench.runner.engines[1]),
  );
  const storageCallers = () =>
    new Set(verdicts.splice(0).flatMap(({ action, caller }) => (action.startsWith("s3:") ? caller.split("/")[1] : [])));
  verdicts.length = 0;
  const [preview, planned] = [await bench.plan(app, { allowsMocks: true }), await bench.plan(net)];
  expect(storageCallers()).toEqual(new Set(["read"]));
  expect(planned.warnings.map(({ summary }) => summary).join()).toContain("get_aws_account_id() and the like");
  expect([preview.isMocked, await stored("units")]).toEqual([true, []]);
  expect(explain(await bench.apply(net, planned))).toBe("applied");
  expect(storageCallers()).toEqual(new Set(["deploy"]));

  const real = await bench.plan(app, { allowsMocks: true });
  expect([real.isMocked, real.document.variables.account.value]).toEqual([false, "real"]);
  // The session's default name holds the time.
  expect(real.handed["variable AWS_SESSION_TOKEN"]).toBe(planned.handed["variable AWS_SESSION_TOKEN"] ?? "missing");

  await bench.runner.startApply("unit", { target: app, saved: real.saved });
  await eventually(() => expect(processesWith(sleep)).not.toEqual([]));
  const { name } = JSON.parse(readFileSync(join(bench.options.dataDir, "attempts/unit/runner.json"), "utf8"));
  process.kill(Number.parseInt(name, 10), "SIGKILL");
  const { stateLockId } = await bench.runner.watchApply("unit");
  expect(await stored("units")).toEqual(["units/app.tflock", "units/net"]);
  expect(explain(await bench.runner.freeStateLock({ target: app, lockId: stateLockId }))).toBe("freed");
  expect(await stored("units")).toEqual(["units/net"]);
});

test("a new workspace is opened without a lock, and then applied through the backend's own role", async () => {
  const Statement = [{ Effect: "Allow", Action: "s3:PutObject", Resource: "*" }];
  const policy = {
    RoleName: "read",
    PolicyName: "open",
    PolicyDocument: JSON.stringify({ Version: "2012-10-17", Statement }),
  };
  await moto.call(prod, "iam", "PutRolePolicy", policy);
  const more = `${Object.values(locks).join("\n")}\n assume_role = { role_arn = "${roles.deploy}" }`;
  const target = bench.target({ "gcp/main.tf": backend("spaced", more) + made() }, { workspace: "eu" });
  verdicts.length = 0;
  const planned = await bench.plan(target);
  const writes = verdicts.filter(({ action }) => /:(Put|Delete)/.test(action));
  expect(writes).toEqual([{ action: "s3:PutObject", caller: expect.stringContaining("/read/") }]);
  expect(await stored("env:/eu/")).toEqual(["env:/eu/spaced"]);
  expect(explain(await bench.apply(target, planned))).toBe("applied");
});

test("a state that S3 refuses is kept", async () => {
  const target = bench.target({ "gcp/main.tf": backend("unsaved") + made() });
  const planned = await bench.plan(target);
  const denial = { status: 403, body: "<Error><Code>AccessDenied</Code></Error>" };
  intercept = ({ method, target: path }) => (method === "PUT" && /^\/unsaved(\?|$)/.test(path) ? denial : undefined);
  onTestFinished(() => void (intercept = undefined));
  const outcome = await bench.apply(target, planned);
  expect(outcome.state).toBe("unsaved");
  expect(JSON.parse(readFileSync(outcome.erroredStatePath, "utf8")).resources).toMatchObject([{ name: "made" }]);
});

// tofu sends a state of any size whole.
test("a state that terraform sends in parts, and that gets no answer, outlives its runner", async () => {
  const files = { "gcp/main.tf": backend("large") + made('file("large")'), "gcp/large": "x".repeat(3 * 2 ** 20) };
  const target = bench.target(files, {}, bench.runner.engines[1]);
  const { saved } = await bench.plan(target);
  const sent = [];
  intercept = ({ method, target: path, body }) => {
    if (method !== "PUT" || !path.startsWith("/large?")) return undefined;
    sent.push(body.length);
    return new Promise(() => undefined);
  };
  onTestFinished(() => void (intercept = undefined));
  await bench.runner.startApply("large", { target, saved });
  await eventually(() => expect(sent.reduce((sum, bytes) => sum + bytes, 0)).toBeGreaterThan(6 * 2 ** 20));
  const { name } = JSON.parse(readFileSync(join(bench.options.dataDir, "attempts/large/runner.json"), "utf8"));
  process.kill(Number.parseInt(name, 10), "SIGKILL");
  const { state, upload } = await bench.runner.watchApply("large");
  expect([state, sent.length]).toEqual(["lost", 2]);
  expect(JSON.parse(readFileSync(upload.path, "utf8")).resources).toMatchObject([{ name: "made" }]);
});
