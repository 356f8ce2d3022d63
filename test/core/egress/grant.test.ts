import { expect, test } from "vitest";
import { googleGrant } from "../../../src/clouds/gcp/broker/grant.ts";
import { clouds, operatorSchema } from "../../../src/clouds/index.ts";
import { grantFor, secretsOf } from "../../../src/core/egress/grant.ts";

const env = { READ: "read-secret", WRITE: "write-secret", OTHER: "unbound" };
const google = "registry.opentofu.org/hashicorp/google";

function grant(credentials, { repo = "acme/infra", rootDir = "gcp", ...use } = {}) {
  const operator = operatorSchema.parse({ credentials });
  return grantFor(operator, { repo, rootDir, appOwner: "Acme" }, { phase: "plan", providers: [google], env, ...use });
}

const gcp = (keys = {}) => ({ type: "gcp", repos: ["acme/infra"], ...keys });
const dns = { type: "env", provider: "cloudflare/cloudflare", repos: ["acme/*"], hosts: ["api.cloudflare.com"] };

test.each([
  { name: "no credentials, the App owner's repository", want: true },
  { name: "no credentials, another installation", repo: "stranger/infra", want: false },
  { name: "an empty list", credentials: [], want: false },
  { name: "only other bindings", credentials: [dns], want: false },
  { name: "another letter case", credentials: [gcp({ repos: ["Acme/Infra"] })], want: true },
  { name: "an unnamed repository of the owner", credentials: [gcp()], repo: "acme/infra2", want: false },
  { name: "every installation", credentials: [gcp({ repos: ["*/*"] })], repo: "stranger/.github", want: true },
  { name: "an exclusion alone", credentials: [gcp({ repos: ["!acme/web"] })], repo: "stranger/x", want: false },
  { name: "an excluded root", credentials: [gcp({ roots: ["**", "!gcp"] })], want: false },
  { name: "a glob's own folder", credentials: [gcp({ roots: ["gcp/**"] })], want: true },
  { name: "a final slash", credentials: [gcp({ roots: ["gcp/"] })], want: true },
  { name: "a longer name", credentials: [gcp({ roots: ["gcp/**"] })], rootDir: "gcp-prod", want: false },
  { name: "the top folder", credentials: [gcp()], rootDir: ".", want: true },
  { name: "the top folder by name", credentials: [gcp({ roots: ["."] })], rootDir: ".", want: true },
  { name: "a root with nothing of Google's", providers: ["hashicorp/null"], backends: ["local"], want: false },
  {
    name: "a provider of the same name",
    providers: ["evil.test/hashicorp/google", "evil/google"],
    backends: [],
    want: false,
  },
  { name: "a gcs backend", providers: [], backends: ["gcs"], want: true },
])("Google credentials for $name: $want", ({ credentials, want, ...use }) => {
  expect(googleGrant(grant(credentials, use)) !== undefined).toBe(want);
});

test("the first matching binding gives each phase its identity, and init no real token", () => {
  const credentials = [
    gcp({ roots: ["aws"] }),
    gcp({ plan_as: "p@a.test", apply_as: "a@a.test", expose_token: true }),
    gcp(),
  ];
  expect(["init", "plan", "apply"].map((phase) => googleGrant(grant(credentials, { phase })))).toEqual([
    { serviceAccount: "p@a.test", scope: {}, isStorageOnly: true, exposeToken: false },
    { serviceAccount: "p@a.test", scope: {}, isStorageOnly: false, exposeToken: true },
    { serviceAccount: "a@a.test", scope: {}, isStorageOnly: false, exposeToken: true },
  ]);
});

const values = { plan: { TOKEN: "READ" }, apply: { TOKEN: "WRITE" } };
const cloudflare = ["registry.terraform.io/Cloudflare/cloudflare"];

test.each([
  { name: "a plan", providers: cloudflare, want: "read-secret" },
  { name: "an apply", providers: cloudflare, phase: "apply", want: "write-secret" },
  {
    name: "an apply with no values of its own",
    keys: { apply: undefined },
    providers: cloudflare,
    phase: "apply",
    want: "read-secret",
  },
  { name: "a plan with no values of its own", keys: { plan: undefined }, providers: cloudflare, want: undefined },
  { name: "another provider", want: undefined },
  { name: "another registry", providers: ["evil.test/cloudflare/cloudflare"], want: undefined },
  { name: "another installation", providers: cloudflare, repo: "stranger/infra", want: undefined },
  {
    name: "init, with no provider named",
    keys: { provider: undefined },
    providers: [],
    phase: "init",
    want: "read-secret",
  },
  {
    name: "the init of an s3 backend",
    keys: { provider: "aws" },
    providers: [],
    backends: ["s3"],
    phase: "init",
    want: "read-secret",
  },
])("an env binding in $name gives $want", ({ keys, want, ...use }) => {
  expect(grant([{ ...dns, ...values, ...keys }], use).variables.TOKEN).toBe(want);
});

test("a binding's hosts go only where the binding does", () => {
  expect(grant([dns], { providers: cloudflare }).hosts).toEqual(["api.cloudflare.com"]);
  expect(grant([dns]).hosts).toEqual([]);
});

test("every bound value is a secret, and so is the server's token", () => {
  const operator = operatorSchema.parse({ credentials: [{ ...dns, ...values }] });
  expect(secretsOf(operator, { ...env, GOOGLE_OAUTH_ACCESS_TOKEN: "own" }, clouds)).toEqual([
    "read-secret",
    "write-secret",
    "own",
  ]);
});
