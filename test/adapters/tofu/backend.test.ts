import fc from "fast-check";
import { expect, test } from "vitest";
import { backendsNamed, parseBackend, stateLocation, statePlace } from "../../../src/adapters/tofu/backend.ts";

const grantee = { repo: "acme/infra", rootDir: "gcp", appOwner: "acme" };
const azure = { storage_account_name: "acme", container_name: "state", key: "ci", access_key: "secret" };

test.each([
  ["gcs", { bucket: "b", prefix: null }, "default", "gs://b/default.tfstate"],
  ["gcs", { bucket: "b", prefix: "/a//./c/" }, "prod", "gs://b/a/c/prod.tfstate"],
  ["s3", { bucket: "b", key: "a/k", secret_key: "secret" }, "default", "s3://b/a/k"],
  ["s3", { bucket: "b", key: "a/k" }, "prod", "s3://b/env:/prod/a/k"],
  ["s3", { bucket: "b", key: "k", workspace_key_prefix: "spaces" }, "prod", "s3://b/spaces/prod/k"],
  ["azurerm", azure, "default", "azurerm://acme/state/ci"],
  ["azurerm", azure, "prod", "azurerm://acme/state/cienv:prod"],
  [
    "http",
    { address: "https://me:secret@Git.example/state/ci/?token=secret" },
    "default",
    "http://git.example/state/ci#default",
  ],
  ["pg", { conn_str: "postgres://me:secret@db/states", schema_name: "ci" }, "prod", "pg://db/states/ci#prod"],
  ["pg", { conn_str: "host=db password=secret" }, "prod", "pg://acme/infra/gcp#prod"],
  [
    "consul",
    { address: "consul:8500", path: "ci", access_token: "secret" },
    "default",
    "consul://consul:8500/ci#default",
  ],
])("%s %j in workspace %s lives at %s", (type, config, workspace, want) => {
  expect(stateLocation({ type, config }, workspace, grantee)).toBe(want);
});

test("no password in an address reaches the location", () => {
  const password = fc.string().map((noise) => `canary${noise}canary`);
  fc.assert(
    fc.property(password, (secret) => {
      const config = { conn_str: `postgres://me:${secret}@db/states` };
      expect(stateLocation({ type: "pg", config }, "default", grantee)).not.toContain("canary");
    }),
    { numRuns: 1000 },
  );
});

test.each(["", "{}", '{"backend":{"type":"local","config":{"path":"a"}}}'])(
  "the record %j means local state",
  (record) => {
    expect(parseBackend(record)).toBeUndefined();
  },
);

test.each([
  ['terraform {\n  backend "s3" {}\n}', ["s3"]],
  ["terraform {\n  backend gcs {}\n}", ["gcs"]],
  ['data "terraform_remote_state" "a" {\n  backend = "gcs"\n}', ["gcs"]],
  ['{"terraform":[{"backend":[{"azurerm":{}}]}]}', ["azurerm"]],
  ['resource "google_compute_backend_service" "a" {\n  backend {\n    group = "a"\n  }\n}', []],
])("%j names the backends %j", (source, want) => {
  expect(backendsNamed(source)).toEqual(want);
});

const placeOf = (type, config) => statePlace(JSON.stringify({ backend: { type, config } }), "default", grantee);

test.each([
  ["gcs", { bucket: "b", prefix: "a" }, { bucket: "b", prefix: "/a/", access_token: "new" }, true],
  ["gcs", { bucket: "b", prefix: "a" }, { bucket: "b", prefix: "c" }, false],
  ["s3", { bucket: "b", endpoints: null }, { bucket: "b", endpoints: { s3: null, sts: "https://x" } }, true],
  ["s3", { bucket: "b", endpoints: null }, { bucket: "b", endpoints: { s3: "https://x" } }, false],
  ["remote", { workspaces: { name: "a" } }, { workspaces: { name: "b" } }, false],
  ["pg", { conn_str: "host=a password=1" }, { conn_str: "host=a password=2" }, true],
  ["pg", { conn_str: "host=a password=1" }, { conn_str: "host=b password=1" }, false],
  ["http", { address: "https://me:1@h/s?id=a" }, { address: "https://me:2@h/s?id=a" }, true],
  ["http", { address: "https://h/s?id=a" }, { address: "https://h/s?id=b" }, false],
  ["local", { path: "a" }, { path: "b" }, false],
])("%s %j and %j are the same place: %s", (type, one, other, isSame) => {
  expect(JSON.stringify(placeOf(type, one)) === JSON.stringify(placeOf(type, other))).toBe(isSame);
});
