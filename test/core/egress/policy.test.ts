import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { googleGrant } from "../../../src/clouds/gcp/broker/grant.ts";
import { parseEndpoint } from "../../../src/core/config/hosts.ts";
import { judgeConnection } from "../../../src/core/egress/policy.ts";
import { emptyState, grantWith, lockInfo, upload } from "../../support/proxy.ts";
import { passes, verdictOn } from "../../support/verdict.ts";

const account = "v1/projects/-/serviceAccounts/a@p.iam.gserviceaccount.com";
const applying = { grant: { phase: "apply" } };

describe("Google", () => {
  test.each([
    "GET container/v1/projects/p/locations/l/clusters/c/nodePools",
    "GET storage/storage/v1/b/state/o/gcp%2Fdefault.tfstate?alt=json",
    "GET secretmanager.europe-west1.rep.googleapis.com/v1/projects/p/locations/l/secrets",
    "GET storage/logs/notes:move",
    "GET secretmanager/v1/projects/p/secrets/s/versions/1:access",
    "GET openidconnect/v1/userinfo",
    "GET www/oauth2/v3/userinfo",
    "POST cloudresourcemanager/v1/projects/p:getIamPolicy?alt=json",
    "POST cloudresourcemanager/v1/projects/p:getAncestry",
    "POST cloudresourcemanager/v1/folders/1:getOrgPolicy",
    `POST iam/${account}:getIamPolicy`,
    "POST bigquery/bigquery/v2/projects/p/datasets/d/tables/t:getIamPolicy",
    "POST spanner/v1/projects/p/instances/i:getIamPolicy",
    "POST cloudbilling/v1/billingAccounts/0A-1B:testIamPermissions",
    "POST cloudkms/v1/projects/p/locations/l/keyRings/r/cryptoKeys/k:decrypt",
    "POST compute/compute/v1/projects/p/zones/z/instanceGroupManagers/g/listManagedInstances",
    "POST www/compute/v1/projects/p/zones/z/instanceGroups/g/listInstances",
  ])("a plan may %s", (line) => {
    expect(verdictOn(line)).toMatchObject({ action: "google", isWrite: false });
  });

  test.each([
    "POST cloudresourcemanager/v1/projects/p:setIamPolicy",
    "POST cloudresourcemanager/v1/projects/p:setIamPolicy?x=:getIamPolicy",
    "POST cloudresourcemanager/v1/projects/p%3AgetIamPolicy",
    "PUT pubsub/v1/projects/p/topics/t:getIamPolicy",
    "POST storage/bucket/object:getIamPolicy",
    "POST content/storage/v1/b/b/o/x/copyTo/b/b/o/y:getIamPolicy",
    "POST firebasestorage/v0/b/bucket/o/object:getIamPolicy",
    "POST apigee/v1/organizations/o/developers/d/attributes/a:testIamPermissions",
    "POST firestore/v1/projects/p/databases/d/documents/c:getIamPolicy",
    "POST artifactregistry/upload/v1/projects/p/locations/l/repositories/r/files:getIamPolicy",
    "POST pubsub/v1/projects/p/topics/listInstances",
    "POST aiplatform/v1/projects/p/locations/l/reasoningEngines/e:query",
    "DELETE container/v1/projects/p/locations/l/clusters/c",
    `POST iam/${account}/keys`,
    "POST storage/storage/v1/projects/p/hmacKeys",
    "GET storage/?Action=CreateAccessKey",
    "GET cloudbilling/v1/organizations/1/billingAccounts/0A-1B:move",
    "GET cloudbilling/v1/organizations/1/billingAccounts/0A-1B%3Amove/",
    "GET aiplatform/v1/projects/p/locations/l/datasets/d/datasetVersions/1:restore",
    "GET beyondcorp/v1alpha/organizations/1/locations/global/subscriptions/s:cancel",
    "GET discoveryengine/v1/projects/p/locations/l/dataStores/d/userEvents:collect",
    "GET healthcare/v1/projects/p/locations/l/datasets/d/fhirStores/f/fhir/$export",
    "POST cloudkms/v1/projects/p/locations/l/keyRings/r/cryptoKeys/k/cryptoKeyVersions/1:asymmetricSign",
    "POST cloudfunctions/v1/projects/p/locations/l/functions:generateUploadUrl",
  ])("only an apply may %s", (line) => {
    expect(verdictOn(line).refusal).toEqual({ reason: "a plan may only read" });
    expect(passes(line, { grant: { phase: "init" } })).toBe(false);
    expect(verdictOn(line, applying)).toMatchObject({ action: "google", isWrite: true });
  });

  test.each([
    `POST iamcredentials/${account}:generateAccessToken`,
    `POST iamcredentials/${account}:generateIdToken`,
    `POST iam/${account}:signJwt`,
    `POST www/iam/${account}%3AsignBlob/`,
    "POST sts/v1/token",
    "POST oauth2/token",
    "GET oauth2/tokeninfo",
    "POST www/oauth2/v4/token",
    "POST content/oauth2/v4/token",
    "GET europe-west1-gkemulticloud/v1/projects/p/locations/l/awsClusters/c:generateAwsAccessToken",
    "POST cloudbuild/v2/projects/p/locations/l/connections/c/repositories/r:accessReadWriteToken",
    "POST sqladmin/v1/projects/p/instances/i:generateEphemeralCert",
    "POST compute/batch/compute/v1",
    "POST www/batch",
    "POST storage/%62atch/storage/v1",
    "GET compute/compute/v1/projects/p?$httpMethod=DELETE",
    "GET compute/compute/v1/projects/p?a=1;%24HTTPMETHOD=DELETE",
    "GET compute/compute/v1/projects/p?_method=DELETE",
    "GET compute/compute/v1/projects/p/../q",
    "GET compute/compute/v1/projects/p/%252E%252e/q",
    "GET compute/compute/v1/projects/p/a%2F..%2F..%2Fq",
    "GET compute/compute/v1/projects/p/..;/q",
    "GET compute/compute/v1/projects/p\\q",
    "GET compute//compute/v1/projects/p",
    "GET compute/compute/v1/projects/%zz",
    "POST cloudresourcemanager/v1/projects/p:setIamPolicy#:getIamPolicy",
    "POST cloudresourcemanager/v1/projects/p:setIamPolicy;:getIamPolicy",
    "POST cloudresourcemanager/v1/projects/p:setIamPolicy%00:getIamPolicy",
    "TRACE compute/compute/v1/projects/p",
  ])("not even an apply may %s", (line) => {
    expect(passes(line)).toBe(false);
    expect(passes(line, applying)).toBe(false);
  });

  test("a read's parameters cannot hide in a form", () => {
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    expect(passes("POST cloudresourcemanager/v1/projects/p:getIamPolicy", { headers })).toBe(false);
  });

  test.each([
    "https://evil.storage.googleapis.com",
    "https://evil.sandbox.googleapis.com",
    "https://storage-download.googleapis.com",
    "https://commondatastorage.googleapis.com",
    "https://connectgateway.googleapis.com",
    "https://compute.googleapis.com.evil.test",
    "https://evilgoogleapis.com",
    "https://compute.googleapis.com:8443",
    "http://compute.googleapis.com:443",
  ])("%s gets no token, even if it is listed", (origin) => {
    expect(passes(`GET ${origin}/x`)).toBe(false);
    expect(verdictOn(`GET ${origin}/x`, { grant: { hosts: [origin.split("/")[2]] } })).toEqual({
      action: "pass",
      isWrite: false,
    });
  });

  test("a root without the provider reaches only storage, and writes only its state", () => {
    const grant = { phase: "apply", providers: [], state: { bucket: "state", prefix: "gcp" } };
    expect(passes("GET storage/other/net/default.tfstate", { grant })).toBe(true);
    expect(passes(upload("gcp/default.tfstate", {})[0], { grant })).toBe(true);
    expect(passes(upload("net/default.tfstate", {})[0], { grant })).toBe(false);
    expect(passes("GET compute/compute/v1/projects/p", { grant })).toBe(false);
  });

  test("a root without a binding is told so", () => {
    const { refusal } = verdictOn("GET compute/compute/v1/projects/p", {
      grant: { binding: { repos: ["acme/other"] } },
    });
    expect(refusal).toEqual({ reason: "this root has no Google credentials", setting: "credentials" });
  });

  test("whatever its path, a plan passes no PUT, PATCH or DELETE, and no POST to storage", () => {
    const word = fc.constantFrom(
      "v1",
      "storage",
      "b",
      "o",
      "projects",
      "p",
      "p:getIamPolicy",
      "listInstances",
      "x.tflock",
      "%2f",
      "",
    );
    const start = fc.constantFrom(
      "PUT compute",
      "PATCH iam",
      "DELETE storage",
      "DELETE cloudresourcemanager",
      "POST storage",
    );
    fc.assert(
      fc.property(start, fc.array(fc.oneof(word, fc.string())), (opening, parts) => {
        expect(passes(`${opening}/${parts.join("/")}`)).toBe(false);
      }),
    );
  });
});

describe("a new root's state", () => {
  const grant = { state: { bucket: "state", prefix: "/gcp/" } };
  const [state, lock] = ["gcp/default.tfstate", "gcp/default.tflock"];
  const missing = { missingState: state };
  const locked = { ...missing, heldLock: { id: "7", bucket: "state", object: lock } };
  const judge = ([line, request], seen) => verdictOn(line, { ...request, grant, seen });
  const unlock = (object, query) => [`DELETE storage/storage/v1/b/state/o/${encodeURIComponent(object)}${query}`];

  test("is locked, created and unlocked, and never replaced", () => {
    expect(judge(upload(lock, lockInfo), missing).target).toMatch(/&ifGenerationMatch=0$/);
    expect(judge(upload(state, emptyState, { query: "&ifGenerationMatch=5" }), locked).target).toMatch(
      /multipart&ifGenerationMatch=0$/,
    );
    expect(judge(unlock(lock, "?ifGenerationMatch=7"), locked).action).toBe("google");
  });

  test.each([
    { name: "a lock on a state that exists", call: upload(lock, lockInfo), seen: {} },
    { name: "a lock that holds other data", call: upload(lock, { data: "x" }), seen: missing },
    { name: "a state without the lock", call: upload(state, emptyState), seen: missing },
    { name: "a state with a resource", call: upload(state, { ...emptyState, resources: [{}] }) },
    { name: "a state with an output", call: upload(state, { ...emptyState, outputs: { a: 1 } }) },
    {
      name: "a large encrypted state",
      call: upload(state, { encryption_version: "v0", encrypted_data: "A".repeat(500) }),
    },
    { name: "another root's state", call: upload("net/default.tfstate", emptyState) },
    { name: "another bucket", call: upload(state, emptyState, { bucket: "other" }) },
    { name: "another name in the metadata", call: upload(state, emptyState, { metadata: { name: "index.html" } }) },
    { name: "a second name in the query", call: upload(state, emptyState, { query: "&name=index.html" }) },
    { name: "a public state", call: upload(state, emptyState, { query: "&predefinedAcl=publicRead" }) },
    { name: "a hold", call: upload(state, emptyState, { metadata: { temporaryHold: true } }) },
    { name: "deleting another's lock", call: unlock(lock, "?ifGenerationMatch=8") },
    { name: "deleting any lock", call: unlock(lock, "") },
    { name: "deleting the state", call: unlock(state, "?ifGenerationMatch=7") },
  ])("is no excuse for $name", ({ call, seen = locked }) => {
    expect(judge(call, seen).refusal).toEqual({ reason: "a plan may only read" });
  });
});

describe("other hosts", () => {
  test("listing a host is advised only where that would let the call pass", () => {
    expect(verdictOn("POST api.example.com/zones").refusal).toEqual({ reason: "a plan may only read" });
    expect(verdictOn("POST api.example.com/zones", applying).refusal.setting).toBe("allow_hosts");
  });

  const hosts = ["api.example.com", "*.amazonaws.com"];
  const form = { "content-type": "application/x-www-form-urlencoded; charset=utf-8" };
  const pack = { "content-type": "application/x-git-upload-pack-request" };
  const target = (name) => ({
    "content-type": "application/x-amz-json-1.0",
    "x-amz-target": `DynamoDB_20120810.${name}`,
  });

  test.each([
    { line: "GET api.example.com/zones", want: ["init", "plan", "apply"] },
    { line: "POST api.example.com/zones", want: ["apply"] },
    { line: "PATCH api.example.com/zones?dryRun=All", want: ["apply"] },
    { line: "GET http://api.example.com/zones", want: [] },
    { line: "GET http://api.example.com:443/zones", want: [] },
    { line: "GET other.example.com/", want: [] },
    { line: "GET registry.opentofu.org/v1/providers/hashicorp/google/versions", want: ["init"] },
    { line: "GET release-assets.githubusercontent.com/a", want: ["init"] },
    { line: "POST github.com/acme/modules.git/git-upload-pack", headers: pack, want: ["init"] },
    { line: "POST github.com/acme/modules.git/git-receive-pack", headers: pack, want: [] },
    {
      line: "POST sts.amazonaws.com/",
      headers: form,
      body: "Action=GetCallerIdentity",
      want: ["init", "plan", "apply"],
    },
    { line: "POST sts.amazonaws.com/", headers: form, body: "Action=GetSessionToken", want: ["apply"] },
    { line: "POST ec2.amazonaws.com/", headers: form, body: "Action=DescribeVpcs&Action=DeleteVpc", want: ["apply"] },
    { line: "GET ec2.amazonaws.com/?Action=DeleteVpc", want: ["apply"] },
    { line: "POST dynamodb.amazonaws.com/", headers: target("GetItem"), want: ["init", "plan", "apply"] },
    { line: "POST dynamodb.amazonaws.com/", headers: target("PutItem"), want: ["apply"] },
    { line: "POST lambda.amazonaws.com/functions/f/invocations", headers: target("GetItem"), want: ["apply"] },
  ])("$line $body passes in $want", ({ line, headers, body, want }) => {
    const phases = ["init", "plan", "apply"];
    expect(phases.filter((phase) => passes(line, { headers, body, grant: { phase, hosts } }))).toEqual(want);
  });

  test.each([
    { body: '{"query":"query($n:String!){team(slug:$n){id}}","variables":{"n":"ci"}}', want: true },
    { path: "/api/graphql", body: '{"query":"{viewer{login}}"}', want: true },
    { body: '{"query":"query A{a}\\nmutation B{b}","operationName":"B"}', want: false },
    { body: '{"query":"\\u006dutation{b}","query":"{a}"}', want: false },
    { body: '{"query":"{a}","extensions":{"persistedQuery":{"sha256Hash":"0"}}}', want: false },
    { body: '[{"query":"{a}"}]', want: false },
    { path: "/graphql?query=x", body: '{"query":"{a}"}', want: false },
    { path: "/secrets/graphql", body: '{"query":"{a}"}', want: false },
  ])("a plan may post $body to GraphQL at $path: $want", ({ path = "/graphql", body, want }) => {
    const headers = { "content-type": "application/json" };
    expect(passes(`POST api.example.com${path}`, { headers, body, grant: { hosts } })).toBe(want);
  });

  test.each([
    { host: "localhost:8200", want: true },
    { host: "localhost:8201", want: false },
    { host: "127.0.0.2:8200", want: false },
  ])("a listed loopback port may be called $host: $want", ({ host, want }) => {
    expect(passes("GET http://127.0.0.1:8200/", { headers: { host }, grant: { hosts: ["127.0.0.1:8200"] } })).toBe(
      want,
    );
  });
});

test.each([
  { authority: "34.1.2.3", isExposed: true, want: "tunnel" },
  { authority: "34.1.2.3", isExposed: false, want: "expose_token" },
  { authority: "34.1.2.3:22", isExposed: true, want: "allow_hosts" },
  { authority: "34.1.2.4", isExposed: true, want: "allow_hosts" },
  { authority: "gke-1.europe-west1.gke.goog", isExposed: true, want: "inspect" },
  { authority: "10.0.0.2", isExposed: true, want: "tunnel" },
  { authority: "10.0.0.2", isExposed: false, want: "inspect" },
  { authority: "api.example.com", isExposed: true, want: "inspect" },
])("a connection to $authority, with expose_token $isExposed: $want", ({ authority, isExposed, want }) => {
  const grant = grantWith({ binding: { expose_token: isExposed }, hosts: ["10.0.0.2", "api.example.com"] });
  const clusters = ["34.1.2.3", "gke-1.europe-west1.gke.goog"];
  const verdict = judgeConnection(
    { grant, clusters, isTokenExposed: isExposed, hasTokenFor: () => googleGrant(grant).exposeToken },
    parseEndpoint(authority, 443),
  );
  expect(verdict.setting ?? verdict).toBe(want);
});

describe("POSTs that a binding names", () => {
  const hosts = ["id.example.com", "id.example.com:8443", "api.example.com"];
  const posts = [{ read_posts: ["ID.example.com/oauth/token"], graphql_posts: ["api.example.com/admin/graphql.json"] }];
  const headers = { "content-type": "application/json" };
  const query = { query: "{ shop { name } }" };
  const verdict = (line, body?, grant = {}) => verdictOn(line, { headers, body, grant: { hosts, posts, ...grant } });

  test.each([
    { line: "POST id.example.com/oauth/token" },
    { line: "POST id.example.com/oauth/token?grant_type=client_credentials" },
    { line: "POST id.example.com/oauth/token", phase: "init" },
    { line: "POST id.example.com/oauth/token", phase: "apply" },
    { line: "POST api.example.com/admin/graphql.json", body: query },
  ])("$line is a read", ({ line, body, phase = "plan" }) => {
    expect(verdict(line, body, { phase })).toEqual({ action: "pass", isWrite: false });
  });

  test.each([
    { line: "PUT id.example.com/oauth/token" },
    { line: "POST api.example.com/admin/graphql.json", body: { query: "mutation { close }" } },
    { line: "POST api.example.com/admin/graphql.json?query=mutation", body: query },
    { line: "POST api.example.com/graphql", body: { query: "mutation { close }" } },
  ])("$line stays a write, and no entry is advised", ({ line, body }) => {
    expect(verdict(line, body).refusal).toEqual({ reason: "a plan may only read" });
  });

  test.each([
    ["id.example.com/oauth/token/revoke", "read_posts"],
    ["id.example.com/oauth/Token", "read_posts"],
    ["id.example.com:8443/oauth/token", "read_posts"],
    ["api.example.com/oauth/token", "read_posts"],
    ["api.example.com/store/graphql.json", "graphql_posts"],
  ])("%s is refused with the entry for %s that lets it pass", (place, key) => {
    expect(verdict(`POST ${place}`, query).refusal.reason).toBe(
      `a plan may only read. If this POST only signs in or reads, the operator can add ${place} to an env binding's ${key}`,
    );
    expect(verdict(`POST ${place}`, query, { posts: [{ [key]: [place] }] }).action).toBe("pass");
  });

  test("naming one opens no host", () => {
    expect(verdict("POST id.example.com/oauth/token", query, { hosts: [] }).refusal.setting).toBe("allow_hosts");
  });
});
