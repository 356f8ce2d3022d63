import fc from "fast-check";
import { expect, test } from "vitest";
import { hasher } from "../../../src/core/fingerprint/attributes.ts";
import { compareFollowUp } from "../../../src/core/fingerprint/follow-up.ts";
import { scopeOf } from "../../../src/core/fingerprint/scope.ts";
import { fingerprint } from "../../support/clouds.ts";
import { planOf, resourceChange } from "../../support/plan-builder.ts";

const key = new Uint8Array(32);
const hash = hasher(key);
const plain = { definitions: [], typePrefixes: ["google_", "aws_"] };
const [pool, account] = ["google_container_node_pool.p", "google_service_account.a"];

/** `blocks` adds to a resource's block in the configuration. */
function scoped({ changes, blocks = {}, calls, providers, rest, inputs, transformed, facts }, earlier = []) {
  const addresses = new Set([...changes.map(({ address }) => address), ...Object.keys(blocks)]);
  const resources = [...addresses].map((address) => ({ address, expressions: {}, ...blocks[address] }));
  const configuration = { provider_config: providers, root_module: { resources, module_calls: calls } };
  const plan = { ...planOf(changes, { configuration, ...rest }), transformed: new Set(transformed) };
  return {
    fingerprint: fingerprint(plan, { providers: {}, modules: {}, ...inputs }, key),
    scope: scopeOf(plan, hash, { ...plain, alerts: [], turned: [], halfMade: [], earlier, ...facts }),
  };
}

function compare(first, second) {
  const approved = scoped(first);
  const { objections, tweaks } = compareFollowUp(approved, scoped(second, [approved.scope]), second.made ?? []);
  return { objections: objections.map((it) => it.plain).join(" "), tweaks: tweaks.map((it) => it.plain) };
}

const create = (address, after, change = {}) =>
  resourceChange(address, "create", null, after, { change: { after_unknown: { id: true }, ...change } });
const held = (values) => ({ id: "it", ...values });
const update = (address, before, after) => resourceChange(address, "update", held(before), held(after));
const replace = (after, rest = {}) =>
  resourceChange(pool, "delete,create", held({ node_count: 1 }), after, {
    change: { after_unknown: { id: true } },
    ...rest,
  });
const only = (change, rest = {}) => ({ changes: [change], ...rest });
const small = only(create(pool, { node_count: 1 }));
const beside = (address) => ({ changes: [...small.changes, create(address, {})] });
const done = { facts: { turned: [hash(pool)] } };
const tainted = replace({ node_count: 2 }, { action_reason: "replace_because_tainted" });
const destroy = only(resourceChange(pool, "delete", held({}), null));

/** A pool whose account is that of a resource, which the plan creates unless it is given an `email`. */
function runningAs(reference, { email, value = email, ...rest } = {}) {
  const unknown = (name) => ({ after_unknown: { id: true, [name]: true } });
  const accounts = [account, "google_service_account.b"].map((address) =>
    email ? resourceChange(address, "no-op", held({ email }), held({ email })) : create(address, {}, unknown("email")),
  );
  const user = value ? create(pool, { service_account: value }) : create(pool, {}, unknown("service_account"));
  const references = [reference, reference.replace(/\.email$/, "")];
  return {
    changes: [...accounts, user],
    made: email ? accounts.map(({ address }) => ({ key: hash(address) })) : [],
    blocks: { [pool]: { expressions: { service_account: { references } } } },
    ...rest,
  };
}

function invoking(input) {
  const change = { after_unknown: { result: true } };
  const read = resourceChange("data.aws_lambda_invocation.i", "read", null, { input }, { change });
  return { changes: [...small.changes, read] };
}

function packing(sha) {
  const archive = { address: "data.archive_file.a", mode: "data", type: "archive_file", values: { output_sha: sha } };
  return { ...small, rest: { prior_state: { values: { root_module: { resources: [archive] } } } } };
}

/** The pool's provider takes its project from a local, which takes it from another. */
function setUp(source, value) {
  const definitions = [
    { name: "provider.google", text: "project = local.a", references: ["local.a"] },
    { name: "local.a", text: "a = local.b", references: ["local.b"] },
    { name: "local.b", text: `b = ${source}`, references: [source] },
  ];
  const blocks = { [pool]: { provider_config_key: "google.live" } };
  return { ...small, blocks, facts: { definitions: [definitions] }, rest: { variables: { p: { value } } } };
}

const withOutput = (after) => ({
  ...small,
  rest: { output_changes: { o: { actions: ["create"], before: null, after } } },
});
const viaA = runningAs(`${account}.email`);

test.each([
  { name: "a size", approved: small, later: only(create(pool, { node_count: 2 })), tweaks: ["node_count"] },
  { name: "less", approved: beside("x_y.z"), later: small, tweaks: ["`x_y.z` is no longer created"] },
  { name: "the rest", approved: beside(account), later: { ...small, made: [{ key: hash(account) }] }, tweaks: [] },
  { name: "an approved destroy", approved: destroy, later: destroy, tweaks: [] },
  {
    name: "an update of what it made",
    approved: small,
    later: only(update(pool, { node_count: 1 }, { node_count: 3 }), done),
    tweaks: ["node_count"],
  },
  {
    name: "what it left tainted",
    approved: small,
    later: only(tainted, { facts: { halfMade: [hash(pool)] } }),
    tweaks: ["tainted", "node_count"],
  },
  {
    name: "the other half of a replacement",
    approved: only(replace({ node_count: 9 })),
    later: small,
    tweaks: ["node_count"],
  },
  {
    name: "a new bucket's name",
    approved: only(create("google_storage_bucket.b", { name: "A" })),
    later: only(create("google_storage_bucket.b", { name: "a" })),
    tweaks: ["name"],
  },
  { name: "an output's value", approved: withOutput(1), later: withOutput(2), tweaks: ["Output `o`"] },
  { name: "an approved read", approved: invoking("list"), later: invoking("list"), tweaks: [] },
  { name: "a provider set up from locals", approved: setUp("var.p", "a"), later: setUp("var.p", "a"), tweaks: [] },
  { name: "an unknown with the same origin", approved: viaA, later: viaA, tweaks: [] },
  {
    name: "what that origin came to",
    approved: viaA,
    later: runningAs(`${account}.email`, { email: "a@x" }),
    tweaks: [],
  },
])("a follow-up covers $name", ({ approved, later, tweaks }) => {
  expect(compare(approved, later)).toEqual({ objections: "", tweaks: tweaks.map((it) => expect.stringContaining(it)) });
});

const provider = (expressions) => ({ ...small, providers: { google: { expressions } } });
const asVariable = (value) => ({
  ...provider({ project: { references: ["var.p"] } }),
  rest: { variables: { p: { value } } },
});
const viaLocal = runningAs("local.account");
const secret = (value) => only(create(pool, { description: value }, { after_sensitive: { description: true } }));
const unset = only(create(pool, {}, { after_unknown: { node_config: true } }));

test.each([
  { why: "would be destroyed", later: destroy },
  { why: "would be replaced because it is tainted", later: only(tainted) },
  { why: "though its approved change is done", approved: only(replace({})), later: only(replace({}), done) },
  { why: "though its approved change is done", approved: destroy, later: { ...destroy, ...done } },
  { why: "would be updated", later: only(update(pool, { node_count: 1 }, { node_count: 3 })) },
  {
    why: "stands for another object",
    later: only(resourceChange(pool, "no-op", held({}), held({}), { change: { importing: { id: "x" } } })),
  },
  {
    why: "`auth`",
    approved: only(update(pool, { open: 0, auth: 0 }, { open: 1, auth: 1 })),
    later: only(update(pool, { open: 0, auth: 0 }, { open: 1, auth: 0 })),
  },
  {
    why: "`taint[1]`",
    approved: only(create(pool, { taint: ["a", "b"] })),
    later: only(create(pool, { taint: ["a"] })),
  },
  {
    why: "`name`",
    approved: only(create("google_storage_bucket_object.o", { name: "a" })),
    later: only(create("google_storage_bucket_object.o", { name: "b" })),
  },
  { why: "where it is sensitive", approved: secret("first secret"), later: secret("other secret") },
  {
    why: "unknown until apply",
    later: only(create(pool, {}, { after_unknown: { id: true, node_count: true } }), {
      blocks: { [pool]: { expressions: { node_count: { references: ["local.n"] } } } },
    }),
  },
  { why: "unknown until apply", approved: viaA, later: runningAs("google_service_account.b.email") },
  { why: "unknown until apply", approved: viaA, later: { ...viaA, transformed: [`service_account=${account}`] } },
  { why: "unknown until apply", approved: viaLocal, later: viaLocal },
  {
    why: "`service_account`",
    approved: viaA,
    later: runningAs(`${account}.email`, { email: "a@x", value: "admin@x" }),
  },
  {
    why: "`service_account`",
    approved: only(create(pool, { service_account: "a@x" })),
    later: only(create(pool, {}, { after_unknown: { id: true, service_account: true } })),
  },
  { why: "has a provisioner", later: { ...small, blocks: { "x_y.idle": { provisioners: [{ type: "local-exec" }] } } } },
  {
    why: "runs an external program",
    later: { ...small, blocks: { "data.external.e": { mode: "data", type: "external" } } },
  },
  { why: "Provider `p` is now used", later: { ...small, inputs: { providers: { p: "1.0.0" } } } },
  { why: "downloaded module `m` changed", later: { ...small, inputs: { modules: { m: { digest: "x" } } } } },
  {
    why: "A module, or its source",
    approved: { ...small, calls: { m: { source: "./a" } } },
    later: { ...small, calls: { m: { source: "./b" } } },
  },
  { why: "A provider's settings", approved: asVariable("test"), later: asVariable("live") },
  {
    why: "goes through another provider",
    later: { ...small, blocks: { [pool]: { provider_config_key: "google.live" } } },
  },
  { why: "The root has a provisioner", later: { ...small, transformed: ["provisioner "] } },
  { why: "cannot search for provisioners", later: { ...small, transformed: ["*"] } },
  { why: "may differ in `node_config`", approved: unset, later: { ...unset, transformed: ["dynamic node_config"] } },
  { why: "is no longer created", approved: beside("aws_s3_bucket_public_access_block.b"), later: small },
  { why: "has an ephemeral resource", later: { ...small, transformed: ["ephemeral "] } },
  { why: "write-only", later: { ...small, blocks: { [pool]: { expressions: { password_wo: {} } } } } },
  { why: "The data sources", later: { ...small, blocks: { "data.x_y.new": { mode: "data" } } } },
  { why: "or an archive", approved: packing("one"), later: packing("two") },
  { why: "would be read during the apply", later: invoking("list") },
  { why: "differs in `input`", approved: invoking("list"), later: invoking("grant") },
  { why: "A provider's settings", approved: setUp('"test"'), later: setUp('"live"') },
  { why: "A provider's settings", approved: setUp("var.p", "test"), later: setUp("var.p", "live") },
  ...["data.x_y", "module.m", "google_container_node_pool.p", "var.ephemeral"].map((source) => ({
    why: "does not show the settings of provider `google`",
    approved: setUp(source),
    later: setUp(source),
  })),
  {
    why: "Provider `k` runs an external program",
    later: { ...small, facts: { definitions: [[{ name: "provider.k", text: "exec {}", references: [] }]] } },
  },
  { why: "The state is kept elsewhere", later: { ...small, facts: { stateLocation: "gs://other" } } },
  { why: "Output `o`", later: withOutput(1) },
  {
    why: "a new `quota-exceeded` warning",
    later: { ...small, facts: { alerts: [{ key: "k", id: "quota-exceeded", address: "" }] } },
  },
])("a follow-up is refused: $why", ({ approved = small, later, why }) => {
  expect(compare(approved, later).objections).toContain(why);
});

// The oracle: attributes as the providers name them, in the two kinds.
const harmless = [
  "node_count",
  "node_config.0.machine_type",
  "labels.team",
  "description",
  "autoscaling.0.max_node_count",
];
const guarded = `service_account node_config.0.service_account node_config.0.oauth_scopes.0 iam_instance_profile
  node_config.0.image_type boot_disk.0.initialize_params.0.image ami metadata_startup_script user_data metadata.ssh-keys
  metadata.0.labels.app spec.0.selector.0.match_labels.app policy assume_role_policy rrdatas.0 members.0 acl tags.0
  source_ranges.0 project cluster force_destroy never_heard_of`.split(/\s+/);
const guardedTypes = ["google_project_iam_member", "google_dns_record_set", "aws_iam_role", "aws_route53_record"];

function nested(entries) {
  const values = {};
  for (const [path, value] of entries) {
    const steps = path.split(".");
    const parent = steps
      .slice(0, -1)
      .reduce((at, step, index) => (at[step] ??= steps[index + 1] === "0" ? [] : {}), values);
    parent[steps.at(-1)] = value;
  }
  return values;
}

test.each([
  [true, "google_compute_instance", "boot_disk.0.initialize_params.0.size"],
  [true, "google_compute_instance", "name"],
  [true, "google_container_node_pool", "node_config.0.labels.team"],
  [true, "aws_eks_node_group", "node_group_name"],
  [true, "aws_eks_node_group", "instance_types.0"],
  [true, "aws_s3_bucket", "bucket"],
  [true, "aws_ebs_volume", "size"],
  [true, "aws_instance", "tags.Team"],
  [true, "other_cluster", "pool.0.node_count"],
  [false, "aws_lambda_function", "environment.0.variables.tier"],
  [false, "aws_sns_topic", "name"],
  [false, "google_container_node_pool", "location"],
  [false, "google_compute_attached_disk", "zone"],
  [false, "google_compute_subnetwork", "ip_cidr_range"],
  [false, "google_monitoring_notification_channel", "labels.url"],
  [false, "google_os_config_patch_deployment", "instance_filter.0.group_labels.0.labels.env"],
  [false, "kubernetes_manifest", "manifest.spec.tier"],
  [false, "kubernetes_config_map", "data.description"],
  [false, "hcloud_server", "labels.firewall"],
  [false, "docker_network", "name"],
])("it is %s that a follow-up may change a new %s's %s", (isCovered, type, path) => {
  const [approved, later] = ["one", "two"].map((value) => only(create(`${type}.it`, nested([[path, value]]))));
  expect(compare(approved, later).objections === "").toBe(isCovered);
});

test("unknown tags may be a list, which picks firewall rules", () => {
  const vm = "google_compute_instance.vm";
  const blocks = { [vm]: { expressions: { tags: { references: ["local.tags"] } } } };
  const plan = only(create(vm, {}, { after_unknown: { tags: true } }), { blocks });
  expect(compare(plan, plan).objections).toContain("may differ in `tags`");
});

const setting = fc.record({
  type: fc.constantFrom("google_container_node_pool", "google_compute_instance", "aws_instance", ...guardedTypes),
  action: fc.constantFrom("create", "update", "update what it made"),
  // `metadata` is a map or a block, never both.
  edited: fc
    .subarray([...harmless, ...guarded], { maxLength: 3 })
    .filter((it) => it.filter((one) => one.startsWith("metadata.")).length < 2),
});

function pair({ type, action, edited }) {
  const address = `${type}.it`;
  const all = [...new Set([...harmless, ...edited])];
  const valuesOf = (word, isEdited = false) =>
    nested(all.map((path) => [path, isEdited && edited.includes(path) ? "edited" : word]));
  const [old, approved, later] = [valuesOf("old"), valuesOf("new"), valuesOf("new", true)];
  if (action === "update") return [only(update(address, old, approved)), only(update(address, old, later))];
  const made = only(update(address, approved, later), { facts: { turned: [hash(address)] } });
  return [only(create(address, approved)), action === "create" ? only(create(address, later)) : made];
}

test("a follow-up is covered exactly when all that it edits is harmless, and names each edit", () => {
  fc.assert(
    fc.property(setting, (one) => {
      const isHarmless = (path) => harmless.includes(path) && !guardedTypes.includes(one.type);
      const { objections, tweaks } = compare(...pair(one));
      expect(objections === "", objections).toBe(one.edited.every(isHarmless));
      for (const path of one.edited) expect(objections + tweaks.join()).toContain(path.replaceAll(".0", "[0]"));
    }),
    { numRuns: 60 },
  );
});

test("no change to another resource is covered, whatever comes with it", () => {
  const actions = fc.constantFrom("create", "update", "delete", "delete,create", "create,delete", "forget");
  fc.assert(
    fc.property(setting, actions, fc.boolean(), (one, action, isOwn) => {
      const [approved, later] = pair(one);
      const after = action === "delete" || action === "forget" ? null : held({ node_count: 2 });
      const other = resourceChange(pool, action, action === "create" ? null : held({}), after);
      const facts = isOwn ? { turned: [hash(pool)], halfMade: [hash(pool)] } : {};
      expect(compare(approved, { changes: [...later.changes, other], facts }).objections).toContain(pool);
    }),
    { numRuns: 30 },
  );
});
