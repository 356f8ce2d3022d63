import { md } from "../text/text.ts";
import type { UserError } from "../text/user-error.ts";
import { notAPlan, planDocument } from "./document.ts";
import type { Change, FailedCheck, Plan, PriorResource, Values } from "./plan.ts";
import { sensitiveValues } from "./secrets.ts";
import { at, entriesAt, isObject, type Json, listAt, numberAt, type Path, textAt, textsAt } from "./value.ts";

type Verb = Pick<Change, "action" | "replacement">;

type Beside = { secrets?: readonly string[]; warnings?: Plan["warnings"] };

const verbs = new Map<string, Verb>([
  ["no-op", { action: "no-op" }],
  ["create", { action: "create" }],
  ["read", { action: "read" }],
  ["update", { action: "update" }],
  ["delete", { action: "delete" }],
  ["forget", { action: "forget" }],
  ["delete,create", { action: "replace", replacement: "destroy-first" }],
  ["create,delete", { action: "replace", replacement: "create-first" }],
  ["forget,create", { action: "replace", replacement: "forget-old" }],
  ["create,forget", { action: "replace", replacement: "forget-old" }],
]);

/** Reads the output of `tofu show -json` or `terraform show -json`. `secrets` are more values to mask. */
export function parsePlan(input: Uint8Array | string, { secrets = [], warnings = [] }: Beside = {}): Plan {
  const document = planDocument(input);
  const outputs = at(document, "output_changes") ?? {};
  if (!isObject(outputs)) throw damaged("output_changes");

  const plan = {
    engineVersion: textAt(document, "terraform_version") ?? "",
    changes: changesAt(document, "resource_changes"),
    drift: changesAt(document, "resource_drift"),
    outputs: entriesAt(outputs).map(([name, change]) => ({
      name,
      action: verbOf(change, "output_changes").action,
      ...valuesOf(change),
    })),
    prior: priorResources(at(document, "prior_state", "values", "root_module")),
    configuration: at(document, "configuration") ?? {},
    variables: at(document, "variables") ?? {},
    invocations: listAt(document, "action_invocations").map((invocation) => textAt(invocation, "address") ?? ""),
    isPartial: at(document, "complete") === false,
    failedChecks: listAt(document, "checks").flatMap(failuresOf),
    warnings,
  };
  return { ...plan, secrets: [...new Set([...secrets, ...sensitiveValues(plan)])] };
}

function failuresOf(check: Json): FailedCheck[] {
  const instances = listAt(check, "instances");
  return (instances.length > 0 ? instances : [check])
    .filter((instance) => ["fail", "error"].includes(textAt(instance, "status") ?? ""))
    .flatMap((instance) => {
      const address = textAt(instance, "address", "to_display") ?? "";
      const messages = listAt(instance, "problems").map((problem) => textAt(problem, "message") ?? "");
      return (messages.length > 0 ? messages : [""]).map((message) => ({ address, message }));
    });
}

function changesAt(document: Json, key: string): Change[] {
  const entries = at(document, key) ?? [];
  if (!Array.isArray(entries)) throw damaged(key);
  // An ephemeral resource is opened and closed by each run. It changes nothing, and tofu does not count it.
  return entries.flatMap((entry, index) =>
    at(entry, "mode") === "ephemeral" ? [] : [changeOf(entry, `${key}[${index}]`)],
  );
}

function changeOf(entry: Json, where: string): Change {
  const address = textAt(entry, "address");
  const type = textAt(entry, "type");
  if (address === undefined || type === undefined) throw damaged(where);
  const change = at(entry, "change");
  const previousAddress = textAt(entry, "previous_address");
  const index = at(entry, "index");
  const importing = at(change, "importing");
  return {
    address,
    previousAddress: previousAddress === address ? undefined : previousAddress,
    moduleAddress: textAt(entry, "module_address"),
    mode: modeOf(entry),
    type,
    name: textAt(entry, "name") ?? "",
    index: typeof index === "string" ? index : numberAt(index),
    deposed: textAt(entry, "deposed"),
    provider: textAt(entry, "provider_name") ?? "",
    ...verbOf(change, where),
    reason: textAt(entry, "action_reason"),
    replacePaths: listAt(change, "replace_paths").map(pathOf),
    importing: isObject(importing) ? { id: textAt(importing, "id") } : undefined,
    ...valuesOf(change),
  };
}

function verbOf(change: Json | undefined, where: string): Verb {
  const actions = textsAt(change, "actions").join();
  if (actions === "") throw damaged(where);
  const verb = verbs.get(actions);
  if (verb) return verb;
  const reason = md`${where} has the action ${actions.slice(0, 40)}, which leadline does not know.`;
  throw notAPlan(reason, md`Upgrade leadline, or plan with an older engine.`);
}

function valuesOf(change: Json | undefined): Values {
  return {
    before: at(change, "before") ?? null,
    after: at(change, "after") ?? null,
    afterUnknown: at(change, "after_unknown") ?? false,
    beforeSensitive: at(change, "before_sensitive") ?? false,
    afterSensitive: at(change, "after_sensitive") ?? false,
  };
}

function pathOf(steps: Json): Path {
  return listAt(steps).filter((step) => typeof step === "string" || typeof step === "number");
}

function priorResources(module: Json | undefined): PriorResource[] {
  const own = listAt(module, "resources").map((resource) => ({
    address: textAt(resource, "address") ?? "",
    mode: modeOf(resource),
    type: textAt(resource, "type") ?? "",
    values: at(resource, "values") ?? null,
    sensitive: at(resource, "sensitive_values") ?? false,
    dependsOn: textsAt(resource, "depends_on"),
  }));
  return [...own, ...listAt(module, "child_modules").flatMap(priorResources)];
}

function modeOf(resource: Json): Change["mode"] {
  return at(resource, "mode") === "data" ? "data" : "managed";
}

function damaged(where: string): UserError {
  return notAPlan(md`The plan is damaged: ${where} is not as tofu writes it.`);
}
