import { expect, test } from "vitest";
import { rootToLocate } from "../../../src/core/plan/state-move.ts";

const root = { name: "app", dir: "app", workspace: "default", varFiles: [], backendConfig: [], after: [] };

function discovery({ prefix = "app", flaws = [], ...changes } = {}) {
  const versions = { providers: {}, modules: {}, backend: { type: "gcs", settings: { bucket: "b", prefix } } };
  const own = { ...root, ...changes };
  return { roots: [own], facts: new Map([[own.name, { versions }]]), flaws };
}

const withFile = { backendConfig: ["prod.json"] };

test.each([
  { name: "a literal that stays", want: false },
  { name: "a literal that stays, while a variable changes", paths: ["app/terraform.tfvars"], want: false },
  { name: "a new root", before: { name: "other" }, after: { prefix: "var.env" }, want: false },
  { name: "a literal that changes", after: { prefix: "new" }, want: true },
  { name: "a variable", both: { prefix: "var.env" }, want: true },
  { name: "a local in a template", both: { prefix: "app/${local.env}" }, want: true },
  { name: "a file's content", both: { prefix: 'trimspace(file("env"))' }, want: true },
  { name: "another workspace", after: { workspace: "live" }, want: true },
  { name: "another -backend-config", after: { backendConfig: ["prefix=new"] }, want: true },
  { name: "a backend config file that may change", both: withFile, paths: ["app/prod.json"], want: true },
  { name: "a backend config file beside changed code", both: withFile, paths: ["app/main.tf"], want: false },
  { name: "a file that could not be read", before: { flaws: [{ path: "app/main.tf", flaw: "syntax" }] }, want: true },
])("whether the base branch needs an init: $name", ({ both, before, after, paths = ["app/main.tf"], want }) => {
  const change = { before: discovery({ ...both, ...before }), after: discovery({ ...both, ...after }) };
  expect(rootToLocate(change, change.after.roots[0], paths)).toBe(want ? change.before.roots[0] : undefined);
});
