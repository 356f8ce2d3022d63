import { expect, test } from "vitest";
import { summarySection } from "../../../../src/server/run-page/summary.ts";
import { openLinesOf } from "../../../support/open-lines.ts";
import { planOf, resourceChange } from "../../../support/plan-builder.ts";
import { told } from "../../../support/summaries.ts";

const people = ["ana", "ben", "cai", "dev", "eli", "fay", "gus", "hal", "ida"];
const projects = ["acme-general", "acme-release", "acme-ci-trusted", "acme-ci-untrusted"];
const user = (name) => `user:${name}@example.com`;
const create = (address, after, after_unknown = {}) =>
  resourceChange(address, "create", null, after, { change: { after_unknown } });
const destroy = (address, before) => resourceChange(address, "delete", before, null);
const inModule = (name, change) => ({
  ...change,
  address: `module.${name}.${change.address}`,
  module_address: `module.${name}`,
});
const policyData = (roles) =>
  JSON.stringify({ bindings: Object.entries(roles).map(([role, members]) => ({ role, members })) });
const configured = (...resources) => ({ configuration: { root_module: { resources } } });
const refersTo = (object, attribute) => ({ references: [`${object}.${attribute}`, object] });

const ownersToPolicy = projects.flatMap((project) => {
  const roles = {
    "roles/owner": people.map(user),
    "roles/logging.viewer": ["group:support@example.com", "group:oncall@example.com"],
    "roles/container.developer": ["group:oncall@example.com", "serviceAccount:ci@acme-ci.iam.gserviceaccount.com"],
  };
  const members = Object.entries(roles).flatMap(([role, all]) =>
    all.map((member) =>
      destroy(`google_project_iam_member.${role.split(/\W/).at(-1)}["${member}"]`, { project, role, member }),
    ),
  );
  const policy = create("google_project_iam_policy.this", { project, policy_data: policyData(roles) });
  return [...members, policy].map((change) => inModule(project.replaceAll("-", "_"), change));
});

const kim = (address, role, target) => create(address, { ...target, role, member: user("kim") });
const onePersonJoins = [
  kim("google_folder_iam_member.admins", "roles/resourcemanager.folderAdmin", { folder: "folders/4711" }),
  ...projects.map((project) => kim(`google_project_iam_member.owners["${project}"]`, "roles/owner", { project })),
  ...["acme-state", "acme-artifacts", "acme-logs"].map((bucket) =>
    kim(`google_storage_bucket_iam_member.admins["${bucket}"]`, "roles/storage.objectAdmin", { bucket }),
  ),
  kim("google_kms_crypto_key_iam_member.signers", "roles/cloudkms.signerVerifier", {
    crypto_key_id: "projects/acme-release/locations/europe/keyRings/release/cryptoKeys/signing",
  }),
];

const nineLeave = people.map((name) =>
  destroy(`google_project_iam_member.readers["${name}"]`, {
    project: "acme-release",
    role: "roles/logging.viewer",
    member: user(name),
  }),
);

const deployer = "google_service_account.deployer";
const podBinding = "google_service_account_iam_binding.pods";
const newAccount = (rest = {}) =>
  create(
    deployer,
    {
      project: "acme-release",
      account_id: "prod-deployer",
      email: "prod-deployer@acme-release.iam.gserviceaccount.com",
      ...rest,
    },
    { id: true, name: true, unique_id: true },
  );
const pods = {
  role: "roles/iam.workloadIdentityUser",
  members: ["serviceAccount:acme-ci.svc.id.goog[test-pods/default]"],
};
const bindingOn = (address) => ({ address, expressions: { service_account_id: refersTo(deployer, "name") } });

const twoBindings = ["kim", "lee"].map((name) =>
  create(`google_project_iam_binding.${name}`, {
    project: "acme-release",
    role: "roles/logging.viewer",
    members: [user(name)],
  }),
);
const nobodyYet = {
  live: { regions: [], clusters: [], policies: [{ target: { kind: "project", id: "acme-release" }, grants: [] }] },
};

test.each([
  { name: "owners-to-policy", plan: planOf(ownersToPolicy), lines: 9 },
  { name: "one-person-joins", plan: planOf(onePersonJoins), lines: 10 },
  { name: "nine-lose-a-role", plan: planOf(nineLeave), lines: 5 },
  {
    name: "binding-on-new-account",
    plan: planOf(
      [newAccount(), create(podBinding, pods, { service_account_id: true })],
      configured(bindingOn(podBinding)),
    ),
    lines: 5,
  },
  { name: "two-bindings", plan: planOf(twoBindings), context: nobodyYet, lines: 5 },
])("the comment for $name reads as it should", async ({ name, plan, context, lines }) => {
  const { markdown } = told(plan, context);
  await expect(`${markdown}\n`).toMatchFileSnapshot(`../../../fixtures/plans/comments/${name}.md`);
  expect(openLinesOf(markdown).length).toBeLessThanOrEqual(lines);
});

test("policies get one finding for each occurrence, however the comment groups them", () => {
  const { findings, iam } = told(planOf([...ownersToPolicy, ...nineLeave])).json;
  const kinds = Object.groupBy(findings, ({ id, severity }) => `${severity} ${id}`);
  expect(Object.entries(kinds).map(([kind, { length }]) => [kind, length])).toEqual([
    ["danger access-lockout", 36],
    ["warning destroyed", 61],
    ["warning access-dropped", 9],
    ["warning access-contested", 52],
    ["warning access-overwritten", 4],
  ]);
  expect(findings[0].message).toContain(
    '`module.acme_general.google_project_iam_member.owner["user:ana@example.com"]`',
  );
  expect(iam.removed).toMatchObject(people.map((name) => ({ member: user(name), cloud: "gcp" })));
});

const binding = (kind, target, role = "roles/x") =>
  create(`google_${kind}_iam_binding.b`, { ...target, role, members: [user("kim")] });
const policy = (kind, target) => create(`google_${kind}_iam_policy.p`, { ...target, policy_data: policyData({}) });
const bucket = create("google_storage_bucket.b", { name: "logs" });
const project = create("google_project.p", { project_id: "acme" });
const secret = create("google_secret_manager_secret.s", { project: "acme", secret_id: "s" });
const ring = "projects/acme/locations/eu/keyRings/r";
const account = {
  service_account_id: "projects/acme-release/serviceAccounts/prod-deployer@acme-release.iam.gserviceaccount.com",
};

test.each([
  { name: "a new secret", changes: [secret, policy("secret_manager_secret", { project: "acme", secret_id: "s" })] },
  { name: "a new account, by its address", changes: [newAccount(), policy("service_account", account)] },
  {
    name: "a new key",
    changes: [
      create("google_kms_crypto_key.k", { key_ring: ring, name: "k" }),
      binding("kms_crypto_key", { crypto_key_id: `${ring}/cryptoKeys/k` }),
    ],
  },
  { name: "a new bucket's other roles", changes: [bucket, binding("storage_bucket", { bucket: "logs" })] },
  { name: "a new project's other roles", changes: [project, binding("project", { project: "acme" })] },
  { name: "a new bucket's whole policy", changes: [bucket, policy("storage_bucket", { bucket: "logs" })], warns: true },
  {
    name: "a new bucket's legacy role",
    changes: [bucket, binding("storage_bucket", { bucket: "logs" }, "roles/storage.legacyBucketOwner")],
    warns: true,
  },
  {
    name: "a new project's creator",
    changes: [project, binding("project", { project: "acme" }, "roles/owner")],
    warns: true,
  },
  {
    name: "a namesake in another project",
    changes: [secret, policy("secret_manager_secret", { project: "other", secret_id: "s" })],
    warns: true,
  },
  {
    name: "an account that may exist already",
    changes: [newAccount({ create_ignore_already_exists: true }), policy("service_account", account)],
    warns: true,
  },
])("authoritative access on $name", ({ changes, warns = false }) => {
  expect(told(planOf(changes)).ids.includes("access-overwritten")).toBe(warns);
});

test("grants that were lost outside tofu come back in one line", () => {
  const again = nineLeave.map(({ address, change }) => create(address, change.before));
  const { markdown, ids } = told(planOf(again, { resource_drift: nineLeave }));
  expect(ids).toEqual(people.map(() => "drift-reverted"));
  expect(openLinesOf(markdown).filter((line) => line.includes("roles/"))).toEqual([
    "- ⚠️ **Undoes an outside change:** 9 users (`user:ana@example.com`, `user:ben@example.com` and 7 more) had lost `roles/logging.viewer`, and get it back.",
  ]);
});

test.each([
  { isRepair: false, lead: "Undoes an outside change" },
  { isRepair: true, lead: "Restores what was applied here" },
])("an owner who comes back is told once, as: $lead", ({ isRepair, lead }) => {
  const admin = { folder: "folders/1", role: "roles/owner", member: user("kim") };
  const address = "google_folder_iam_member.kim";
  const plan = planOf([create(address, admin)], { resource_drift: [destroy(address, admin)] });
  const { markdown, ids } = told(plan, { isRepair });
  expect(ids).toEqual(["admin-granted", "drift-reverted", "basic-role"]);
  expect(openLinesOf(markdown).filter((line) => line.includes("user:kim"))).toEqual([
    `- ⚠️ **${lead}:** \`user:kim@example.com\` had lost \`roles/owner\` on folder \`1\`, and gets it back.`,
  ]);
});

test.each([
  { name: "an edit of a policy is no alarm", change: {}, line: "**Access:**" },
  { name: "an imported policy warns", change: { importing: { id: "acme" } }, line: "- ⚠️ **Dropped by" },
])("a member who is left out: $name", ({ change, line }) => {
  const values = (...names) => ({ project: "acme", policy_data: policyData({ "roles/x": names.map(user) }) });
  const edit = resourceChange("google_project_iam_policy.p", "update", values("kim", "lee"), values("kim"), { change });
  const { markdown, ids } = told(planOf([edit]));
  expect(ids).toContain("access-dropped");
  expect(openLinesOf(markdown).filter((one) => one.includes("user:lee"))).toEqual([expect.stringContaining(line)]);
});

test("the run page names everyone, and has the blocks to paste", () => {
  const { summary } = told(
    planOf([
      ...ownersToPolicy,
      ...nineLeave.map((change) => ({
        ...change,
        change: { ...change.change, before: { ...change.change.before, project: "other" } },
      })),
    ]),
  );
  const page = JSON.stringify(summarySection({ state: "planned", summary, notes: [] }, [], new URLSearchParams()));
  expect(page.match(/user:ida@example.com/g)).toHaveLength(2);
  expect(page.match(/removed \{/g)).toHaveLength(12);
  expect(page).not.toMatch(/\d more/);
});

test("two bindings of one role on a new account overwrite each other", () => {
  const addresses = ["a", "b"].map((name) => `google_service_account_iam_binding.${name}`);
  const changes = addresses.map((address, n) =>
    create(address, { role: "roles/x", members: [user(people[n])] }, { service_account_id: true }),
  );
  const { ids } = told(planOf([newAccount(), ...changes], configured(...addresses.map(bindingOn))));
  expect(ids).toEqual(["access-contested", "access-contested"]);
});

test("a member and a role that are unknown until apply go by what makes them", () => {
  const [address, role] = ["google_project_iam_member.m", "google_project_iam_custom_role.r"];
  const changes = [
    create(deployer, { account_id: "prod-deployer" }, { email: true }),
    create(role, { role_id: "shipper" }, { id: true }),
    create(address, { project: "acme" }, { member: true, role: true }),
  ];
  const expressions = { member: refersTo(deployer, "email"), role: refersTo(role, "id") };
  expect(told(planOf(changes, configured({ address, expressions }))).open).toMatch(
    /the new service account `prod-deployer` gains the new [a-z ]*role `shipper`/,
  );
});

const owner = (name, role = "roles/owner") => ({ project: "acme", role, member: user(name) });
const old = (name, role) => destroy(`google_project_iam_member.old["${name}"]`, owner(name, role));
const keeps = (name, role = "roles/owner") =>
  create("google_project_iam_binding.new", { project: "acme", role, members: [user(name)] });
const removed = (from) => `removed {\n  from = google_project_iam_member.${from}\n  lifecycle { destroy = false }\n}`;
const movedAside = `moved {\n  from = google_project_iam_member.old["ana"]\n  to   = google_project_iam_member.old_released["old ana"]\n}\n\n${removed("old_released")}`;

test.each([
  { name: "a block that is gone", changes: [old("ana"), old("ben"), keeps("ana")], fix: removed("old") },
  {
    name: "leadline's own role",
    changes: [old("ana", "roles/x"), keeps("ana", "roles/x")],
    context: { ownMembers: [user("ana")] },
    fix: removed("old"),
  },
  {
    name: "a block that stays",
    changes: [old("ana"), keeps("ana")],
    rest: configured({ address: "google_project_iam_member.old" }),
    fix: movedAside,
  },
  {
    name: "a block with a grant that has to go",
    changes: [old("ana"), old("ben", "roles/x"), keeps("ana")],
    fix: movedAside,
  },
  {
    name: "a binding of which one member is meant to go",
    changes: [
      destroy("google_project_iam_binding.old", {
        project: "acme",
        role: "roles/owner",
        members: ["ana", "ben"].map(user),
      }),
      create("google_project_iam_member.new", owner("ana")),
    ],
    fix: `# Everyone that it lists keeps their access. Remove those who should go by hand.\n${removed("old").replace("member", "binding")}`,
  },
  {
    name: "a rename",
    changes: [old("ana"), create("google_project_iam_member.new", owner("ana"))],
    fix: 'moved {\n  from = google_project_iam_member.old["ana"]\n  to   = google_project_iam_member.new\n}',
  },
  {
    name: "tofu before 1.10",
    changes: [{ ...old("ana"), provider_name: "registry.opentofu.org/hashicorp/google" }, keeps("ana")],
    rest: { terraform_version: "1.9.1" },
    fix: "removed {\n  from = google_project_iam_member.old\n}",
  },
  {
    name: "Terraform before 1.10",
    changes: [{ ...old("ana"), provider_name: "registry.terraform.io/hashicorp/google" }, keeps("ana")],
    rest: { terraform_version: "1.9.1" },
    fix: removed("old"),
  },
])("a lockout's fix for $name", ({ changes, rest, context, fix }) => {
  const { json, markdown } = told(planOf(changes, rest), context);
  expect(json.findings[0]).toMatchObject({ id: "access-lockout", severity: "danger", fix });
  expect(markdown).toContain(`\`\`\`hcl\n${fix}\n\`\`\``);
  expect(markdown.match(/^- .*`user:ana@example.com`/gm)).toHaveLength(1);
});
