import https from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { certifierOf, createAuthority } from "../../../../src/adapters/proxy/authority.ts";
import { listener } from "../../../support/proxy.ts";
import { explain, openBench } from "../../../support/runner.ts";
import { kubernetesMirror } from "../../../support/tools/proxy.ts";

const identities = {
  plan_as: "planner@acme.iam.gserviceaccount.com",
  apply_as: "applier@acme.iam.gserviceaccount.com",
};

const clusterBlock = `data "google_container_cluster" "main" {
  project  = "acme-ci"
  location = "europe-west1"
  name     = "main"
}`;

/** A provider that pins the cluster's CA and takes its token from a block of this kind, and a namespace made by it. */
const namespaceBy = (kind) => `
  ${kind} "google_client_config" "me" {}
  provider "kubernetes" {
    alias                  = "by_${kind}"
    host                   = "https://\${data.google_container_cluster.main.endpoint}"
    cluster_ca_certificate = base64decode(data.google_container_cluster.main.master_auth[0].cluster_ca_certificate)
    token                  = ${kind}.google_client_config.me.access_token
  }
  data "kubernetes_namespace_v1" "${kind}" {
    provider = kubernetes.by_${kind}
    metadata { name = "default" }
  }
  resource "kubernetes_namespace_v1" "${kind}" {
    provider = kubernetes.by_${kind}
    metadata { name = "by-${kind}" }
  }`;

async function clusterRig({ kinds, isExposed }) {
  const authority = await createAuthority();
  const certificate = await certifierOf(authority)("127.0.0.1");
  const cluster = await listener(
    ({ url }, response) => {
      const metadata = { name: url.endsWith("/default") ? "default" : "jobs" };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata }));
    },
    (answer) => https.createServer(certificate, answer),
  );
  const credentials = [{ type: "gcp", repos: ["acme/infra"], ...identities, expose_token: isExposed }];
  const bench = await openBench({ operator: { credentials, allow_hosts: [cluster.host], mirror: kubernetesMirror } });
  onTestFinished(() => bench.close());
  const name = "projects/acme-ci/locations/europe-west1/clusters/main";
  bench.google.setEndpoint(name, { endpoint: cluster.host, caPem: authority.caPem });

  const target = bench.target({ "gcp/main.tf": [clusterBlock, ...kinds.map(namespaceBy)].join("\n") });
  return { bench, target, cluster };
}

test("the Kubernetes provider plans and applies with the real token", async () => {
  const { bench, target, cluster } = await clusterRig({ kinds: ["ephemeral", "data"], isExposed: true });
  const tokenOf = ({ headers }) => headers.authorization.replace("Bearer ", "");
  const identityOf = (call) => bench.google.cloud.tokens.get(tokenOf(call));
  const planned = await bench.plan(target);
  expect(cluster.seen.map(identityOf)).toEqual([identities.plan_as, identities.plan_as]);
  expect(planned.exposedTokens).toEqual([tokenOf(cluster.seen[0])]);

  expect(explain(await bench.apply(target, planned))).toBe("applied");
  const writerOf = (name) =>
    identityOf(cluster.seen.find(({ method, body }) => method === "POST" && body.includes(`by-${name}`)));
  expect(writerOf("ephemeral")).toBe(identities.apply_as);
  // tofu reads a data source once, so the apply is left with the plan's token.
  expect(writerOf("data")).toBe(identities.plan_as);
});

test("without expose_token the cluster is never reached, and the failure names the setting", async () => {
  const { bench, target, cluster } = await clusterRig({ kinds: ["data"], isExposed: false });
  expect(explain(await bench.runner.plan({ target }))).toContain("expose_token");
  expect(cluster.seen).toEqual([]);
});
