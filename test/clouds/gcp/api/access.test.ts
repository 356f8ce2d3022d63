import { expect, test } from "vitest";
import { googleAccess, ownGoogleAccess } from "../../../../src/clouds/gcp/api/access.ts";
import { operatorSchema } from "../../../../src/clouds/index.ts";
import { grantee, proxyRig } from "../../../support/proxy.ts";

const identities = {
  plan_as: "planner@acme.iam.gserviceaccount.com",
  apply_as: "applier@acme.iam.gserviceaccount.com",
};
const operator = operatorSchema.parse({
  credentials: [{ type: "gcp", repos: ["acme/infra"], projects: ["acme-ci-*"], ...identities }],
});

test("leadline's own reads use the plan identity, within its scope, and share one token", async () => {
  const { google } = await proxyRig();
  const env = { LEADLINE_GOOGLE_ENDPOINT: google.url, GOOGLE_OAUTH_ACCESS_TOKEN: "own" };
  const access = googleAccess(operator, grantee, env);
  const region = (project) => `https://compute.googleapis.com/compute/v1/projects/${project}/regions/europe-west1`;

  expect(await access.reaches(region("acme-ci-a"))).toBe(true);
  expect(await access.reaches(region("acme-prod"))).toBe(false);
  expect(await access.reaches(region("acme-ci-a/../acme-prod"))).toBe(false);
  expect(await access.reaches("https://evil.example/v1/projects/acme-ci-a")).toBe(false);
  expect(google.cloud.tokens.get(await googleAccess(operator, grantee, env).token())).toBe(identities.plan_as);
  expect(google.calls).toHaveLength(1);
  expect(access.members).toEqual(Object.values(identities).map((email) => `serviceAccount:${email}`));
});

test("a repository that no binding names has no access", () => {
  expect(googleAccess(operator, { ...grantee, repo: "acme/other" }, {})).toBeUndefined();
});

test.each([
  { endpoint: undefined, want: "https://iam.googleapis.com/v1/roles?a=b" },
  { endpoint: "http://127.0.0.1:1/gcp/", want: "http://127.0.0.1:1/gcp/iam.googleapis.com/v1/roles?a=b" },
])("the endpoint $endpoint routes to $want", ({ endpoint, want }) => {
  expect(ownGoogleAccess({ LEADLINE_GOOGLE_ENDPOINT: endpoint }).route("https://iam.googleapis.com/v1/roles?a=b")).toBe(
    want,
  );
});
