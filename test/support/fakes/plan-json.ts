import { isDeepStrictEqual } from "node:util";

export const engineVersion = "1.10.0";

const mapValues = (object, change) => Object.fromEntries(Object.entries(object).map(([key, it]) => [key, change(it)]));
const valuesOf = ({ id, input }) => ({ id, input, output: input, triggers_replace: null });
const identityOf = (name) => ({ address: `terraform_data.${name}`, mode: "managed", type: "terraform_data", name });
const provider = { provider_name: "terraform.io/builtin/terraform" };

/** What `tofu show -json` prints for a plan that takes this state to this configuration. */
export function planJson(config, state, replace = []) {
  const wanted = new Map(config.resources.map((resource) => [resource.name, resource]));
  const names = [...new Set<string>([...wanted.keys(), ...Object.keys(state.resources)])].sort();
  const outputs = [...new Set([...Object.keys(config.outputs), ...Object.keys(state.outputs)])].sort();
  const prior = Object.entries(state.resources).map(([name, resource]) => ({
    ...identityOf(name),
    ...provider,
    values: valuesOf(resource),
    sensitive_values: {},
  }));
  return {
    format_version: "1.2",
    terraform_version: engineVersion,
    variables: mapValues(config.variables, (value) => ({ value })),
    planned_values: { root_module: {} },
    resource_changes: names.map((name) => ({
      ...identityOf(name),
      ...provider,
      ...resourceChange(state.resources[name], wanted.get(name), replace.includes(identityOf(name).address)),
    })),
    output_changes: Object.fromEntries(outputs.map((it) => [it, outputChange(state.outputs[it], config.outputs[it])])),
    prior_state: { format_version: "1.0", values: { root_module: { resources: prior } } },
    configuration: {
      root_module: { resources: config.resources.map(configured), variables: mapValues(config.variables, () => ({})) },
    },
    errored: false,
  };
}

function resourceChange(old, wanted, isAsked) {
  const before = old ? valuesOf(old) : null;
  const change = (actions, after, after_unknown) => ({
    actions,
    before,
    after,
    after_unknown,
    before_sensitive: before ? {} : false,
    after_sensitive: after ? {} : false,
  });
  if (!wanted) return { change: change(["delete"], null, {}), action_reason: "delete_because_no_resource_config" };

  const { input } = wanted;
  const after = { input, ...(input === null && { output: null }), triggers_replace: null };
  const unknown = input === null ? {} : { output: true };
  if (!old) return { change: change(["create"], after, { id: true, ...unknown }) };
  if (old.isTainted || isAsked) {
    const replacement = change(["delete", "create"], after, { id: true, ...unknown });
    return { change: replacement, action_reason: old.isTainted ? "replace_because_tainted" : "replace_by_request" };
  }
  if (isDeepStrictEqual(old.input, input)) return { change: change(["no-op"], before, {}) };
  return { change: change(["update"], { id: old.id, ...after }, unknown) };
}

function outputChange(before = null, after = null) {
  const change = { before, after, after_unknown: false, before_sensitive: false, after_sensitive: false };
  if (isDeepStrictEqual(before, after)) return { actions: ["no-op"], ...change };
  if (before === null) return { actions: ["create"], ...change };
  return { actions: [after === null ? "delete" : "update"], ...change };
}

function configured({ name, after, written: { input, commands } }) {
  const expression = ({ references, valueWith }) =>
    references.length > 0 ? { references } : { constant_value: valueWith() };
  const provisioners = commands.map((it) => ({ type: "local-exec", expressions: { command: expression(it) } }));
  return {
    ...identityOf(name),
    provider_config_key: "terraform",
    ...(provisioners.length > 0 && { provisioners }),
    ...(input && { expressions: { input: expression(input) } }),
    schema_version: 0,
    ...(after.length > 0 && { depends_on: after }),
  };
}
