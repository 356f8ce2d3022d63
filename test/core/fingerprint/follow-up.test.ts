import fc from "fast-check";
import { expect, test } from "vitest";
import { hasher } from "../../../src/core/fingerprint/attributes.ts";
import { compareFollowUp } from "../../../src/core/fingerprint/follow-up.ts";
import { scopeOf } from "../../../src/core/fingerprint/scope.ts";
import { fingerprint } from "../../support/clouds.ts";
import { planOf, resourceChange } from "../../support/plan-builder.ts";

const key = new Uint8Array(32);
const hash = hasher(key);
const [pool, account] = ["google_container_node_pool.p", "google_service_account.a"];

/** `blocks` adds to a resource's block in the configuration. */
function scoped({ changes, blocks = {}, calls, providers, rest, inputs, transformed, facts }, earlier = []) {
  const addresses = new Set([...changes.map(({ address }) => address), ...Object.keys(blocks)]);
  const resources = [...addresses].map((address) => ({ address, expressions: {}, ...blocks[address] }));
  const configuration = { provider_config: providers, root_module: { resources, module_calls: calls } };
  const plan = { ...planOf(changes, { configuration, ...rest }), transformed: new Set(transformed) };
  return {
    fingerprint: fingerprint(plan, { providers: {}, modules: {}, ...inputs }, key),
    scope: scopeOf(plan, hash, { alerts: [], turned: [], halfMade: [], earlier, ...facts }),
  };
}

function compare(first, second) {
  const approved = scoped(first);
  const { objections, tweaks } = compareFollowUp(approved, scoped(second, [approved.scope]));
  return { objections: objections.map(({ plain }) => plain).join(" "), tweaks: tweaks.map(({ plain }) => plain) };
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
    blocks: { [pool]: { expressions: { service_account: { references } } } },
    ...rest,
  };
}
const viaA = runningAs(`${account}.email`);

test.each([
  { name: "a size", approved: small, later: only(create(pool, { node_count: 2 })), tweaks: ["node_count"] },
  { name: "less", approved: { changes: [...small.changes, create(account, {})] }, later: small, tweaks: [] },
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
    approved: only(create("x_bucket.b", { name: "A" })),
    later: only(create("x_bucket.b", { name: "a" })),
    tweaks: ["name"],
  },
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
const output = { rest: { output_changes: { o: { actions: ["create"], before: null, after: 1 } } } };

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
    approved: only(create("x_bucket_object.o", { name: "a" })),
    later: only(create("x_bucket_object.o", { name: "b" })),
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
    why: "does not show the `impersonate_service_account`",
    later: provider({ impersonate_service_account: { references: ["local.a"] } }),
  },
  {
    why: "goes through another provider",
    later: { ...small, blocks: { [pool]: { provider_config_key: "google.live" } } },
  },
  { why: "The root has a provisioner", later: { ...small, transformed: ["provisioner "] } },
  { why: "cannot search for provisioners", later: { ...small, transformed: ["*"] } },
  { why: "may differ in `node_config`", approved: unset, later: { ...unset, transformed: ["dynamic node_config"] } },
  { why: "The state is kept elsewhere", later: { ...small, facts: { stateLocation: "gs://other" } } },
  { why: "Output `o`", later: { ...small, ...output } },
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
    { numRuns: 200 },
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
  );
});
