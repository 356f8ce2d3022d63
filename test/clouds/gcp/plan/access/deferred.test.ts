import { expect, test } from "vitest";
import { deferredSourceFinder } from "../../../../../src/clouds/gcp/plan/access/deferred.ts";
import { planOf, resourceChange } from "../../../../support/plan-builder.ts";

const data = "data.google_iam_policy.p";
const policy = "google_project_iam_policy.a";
const whole = { references: [`${data}.policy_data`, data] };
const takes = (...references) => ({ resources: [{ address: policy, expressions: { policy_data: { references } } }] });
const calls = (call) => ({ module_calls: { m: call } });

test.each([
  { name: "by the policy's own key", key: '["x"]', root: takes(data, "each.key"), read: `${data}["x"]` },
  { name: "by a written key", root: takes(`${data}[0].policy_data`, `${data}[0]`, data), read: `${data}[0]` },
  {
    name: "through a variable",
    module: 'module.m["x"]',
    root: calls({ expressions: { v: { references: [data, "each.key"] } }, module: takes("var.v") }),
    read: `${data}["x"]`,
  },
  {
    name: "through an output",
    root: { ...takes("module.m.o", "module.m"), ...calls({ module: { outputs: { o: { expression: whole } } } }) },
    read: `module.m.${data}`,
  },
  { name: "not one of two", root: takes(...whole.references, `${data}2`), read: data, isFound: false },
  { name: "not through a local", root: takes("local.p"), read: data, isFound: false },
])("finds a deferred policy's source: $name", ({ module, key = "", root, read, isFound = true }) => {
  const address = `${module ? `${module}.` : ""}${policy}${key}`;
  const changes = [
    { ...resourceChange(policy, "update", {}, {}), address, module_address: module },
    { ...resourceChange(data, "read", null, {}), address: read },
  ];
  const plan = planOf(changes, { configuration: { root_module: root } });
  expect(deferredSourceFinder(plan)(plan.changes[0])?.address).toBe(isFound ? read : undefined);
});
