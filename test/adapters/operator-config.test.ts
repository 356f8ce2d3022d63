import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clouds } from "../../src/clouds/index.ts";
import { loadOperatorConfig } from "../../src/adapters/operator-config.ts";
import { UserError } from "../../src/core/text/user-error.ts";
import { folderWith } from "../support/git-origin.ts";

const env = {
  DNS_TOKEN: "canary",
  EMPTY: "",
  WEBHOOK_SECRET: "canary-hook",
  ALIAS: "canary-hook",
  AWS_SECRET_ACCESS_KEY: "canary-aws",
};

function load(yaml) {
  const dir = folderWith({ "operator.yml": yaml, "bin/tofu": "", "providers/.keep": "" });
  chmodSync(join(dir, "bin/tofu"), 0o755);
  return { dir, loading: loadOperatorConfig({ ...env, LEADLINE_CONFIG: join(dir, "operator.yml") }, clouds) };
}

const binding = (keys) => `credentials:\n  - { repos: [acme/infra], ${keys} }`;

const ownAwsKey = binding("type: env, plan: { AWS_SECRET_ACCESS_KEY: AWS_SECRET_ACCESS_KEY }");

test("without an aws binding, an env binding may hand over the server's AWS keys", async () => {
  expect((await load(ownAwsKey).loading).credentials).toHaveLength(1);
});

test("no file and an empty file both give the defaults", async () => {
  const defaults = await loadOperatorConfig({}, clouds);
  expect(defaults).toMatchObject({ allow_hosts: [], engines: [], limits: { plan_minutes: 20, parallel_runs: 4 } });
  expect(defaults.credentials).toBeUndefined();
  expect(await load("# nothing\n").loading).toEqual(defaults);
});

test("paths are relative to the file, and times may be fractions", async () => {
  const { dir, loading } = load("engines: [bin/tofu]\nmirror: providers\nlimits: { plan_minutes: 0.5 }");
  expect(await loading).toMatchObject({
    engines: [join(dir, "bin/tofu")],
    mirror: join(dir, "providers"),
    limits: { plan_minutes: 0.5, apply_minutes: 120 },
  });
});

test.each([
  { yaml: binding("type: gcp, project: [a]"), want: /line 2: .*project` is not a known key. Did you mean `projects`/ },
  { yaml: binding("type: env, read_posts: ['*.okta.com/token']"), want: /must be one host and one path/ },
  { yaml: binding("type: env, read_posts: [a.example/oauth/*]"), want: /must be one host and one path/ },
  { yaml: binding("type: env, read_posts: ['https://a.example/token']"), want: /must be one host and one path/ },
  { yaml: binding("type: env, read_posts: [a.example/v2/graphql.json]"), want: /belongs under graphql_posts/ },
  { yaml: binding("type: env, read_posts: [a.example/token]"), want: /Add `a.example` to that binding's `hosts`/ },
  { yaml: "engine_mirrors: { tofu: { url: 'https://me:canary@a.example' } }", want: /must have no user, password/ },
  {
    yaml: "engine_mirrors: { tofu: { url: 'https://a.example', key: bin/tofu } }",
    want: /names the key .*bin.tofu`, which cannot be read.*gpg --export/,
  },
  { yaml: binding("type: azure"), want: /must be one of gcp, aws, env/ },
  { yaml: binding("type: aws, plan_as: planner"), want: /plan_as` must be a role's ARN/ },
  {
    yaml: binding("type: aws, roles: { deploy: 'arn:aws:iam::111111111111:role/read' }"),
    want: /deploy` .*role's ARN/,
  },
  { yaml: binding("type: aws, accounts: [011111111111]"), want: /not `011111111111`. Put it in quotes/ },
  { yaml: binding("type: aws, plan_as: 'arn:aws:iam::111111111111:role/*'"), want: /ARN with no wildcard/ },
  { yaml: binding("type: aws, regions: [eu-west1]"), want: /must be a region or a glob/ },
  { yaml: binding("type: aws, regions: ['*', '!US-*']"), want: /regions\[1\]` must be a region or a glob/ },
  { yaml: binding("type: aws, buckets: ['*', '!s3://secret']"), want: /must be a bucket's bare name/ },
  { yaml: binding("type: aws, buckets: ['arn:aws:s3:::state']"), want: /must be a bucket's bare name/ },
  { yaml: binding("type: aws, allow_actions: ['kms:*']"), want: /must be one action/ },
  { yaml: binding("type: aws, expose_token: true"), want: /expose_token` needs both plan_as and apply_as/ },
  { yaml: `${ownAwsKey}\n  - { type: aws, repos: [acme/other] }`, want: /a secret of leadline's own/ },
  { yaml: binding("type: gcp, plan_as: planner"), want: /plan_as` must be a service account's e-mail address/ },
  { yaml: "credentials: [{ type: gcp }]", want: /repos` is missing/ },
  { yaml: "credentials: [{ type: gcp, repos: [infra] }]", want: /must be an owner and a name/ },
  { yaml: "allow_hosts: [https://example.com]", want: /must be a host/ },
  { yaml: "limits: { memory_mb: 0 }", want: /memory_mb` must be more than 0/ },
  { yaml: "limits: { apply_minutes: 99999 }", want: /apply_minutes` must be at most/ },
  { yaml: binding("type: env, plan: { TOKEN: MISSING }"), want: /`MISSING`, which is not set/ },
  { yaml: binding("type: env, apply: { TOKEN: EMPTY }"), want: /`EMPTY`, which is not set/ },
  { yaml: binding("type: env, plan: { TOKEN: canary/pasted }"), want: /must be the name of a variable/ },
  { yaml: binding("type: env, plan: { TOKEN: WEBHOOK_SECRET }"), want: /a secret of leadline's own/ },
  { yaml: binding("type: env, plan: { TOKEN: ALIAS }"), want: /a secret of leadline's own/ },
  ...["PATH", "https_proxy", "TF_CLI_ARGS_plan", "LD_PRELOAD", "GOOGLE_OAUTH_ACCESS_TOKEN"].map((name) => ({
    yaml: binding(`type: env, plan: { ${name}: DNS_TOKEN }`),
    want: /is reserved for the sandbox/,
  })),
  { yaml: "engines: [bin]", want: /not an executable file/ },
  { yaml: "engines: [operator.yml]", want: /not an executable file/ },
  { yaml: "mirror: nowhere", want: /not a folder that can be read/ },
])("refused at start-up: $yaml", async ({ yaml, want }) => {
  const error = await load(yaml).loading.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(want);
  expect(error.message).not.toContain("canary");
});

test.each([
  { variables: { LEADLINE_CONFIG: "/nowhere.yml" }, want: "`/nowhere.yml` cannot be read" },
  { variables: { LEADLINE_GOOGLE_ENDPOINT: "localhost:1" }, want: "is not a plain HTTP or HTTPS address" },
])("$variables is refused at start-up", async ({ variables, want }) => {
  await expect(loadOperatorConfig(variables, clouds)).rejects.toThrow(want);
});
