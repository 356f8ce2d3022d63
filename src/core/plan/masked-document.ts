import { hidden, type Mask, maskAddress, maskValue } from "./mask.ts";
import { at, entriesAt, isObject, type Json, type JsonObject } from "./value.ts";

/** These are tofu's own words or the source's. A root that called "delete" a secret would otherwise hide a deletion. */
const structural = new Set(["actions", "action_reason", "mode", "type", "name", "provider_name", "format_version"]);
const addresses = new Set(["address", "module_address", "previous_address", "resource"]);

/** For a key that holds values, the keys beside it that mark which are sensitive. */
const marksBeside = new Map([
  ["values", "sensitive_values"],
  ["before", "before_sensitive"],
  ["after", "after_sensitive"],
  ["value", "sensitive"],
  ["default", "sensitive"],
  ["constant_value", "sensitive"],
]);

/** The output of `show -json` in its own shape, with whatever is sensitive `hidden`, and its copies too. */
export function maskedDocument(document: JsonObject, mask: Mask): Json {
  const variables = entriesAt(document, "variables").map(([name, variable]): [string, Json] => {
    const isSensitive = at(document, "configuration", "root_module", "variables", name, "sensitive") === true;
    return [name, { value: isSensitive ? hidden : (at(variable, "value") ?? null) }];
  });
  return masked({ ...document, ...(variables.length > 0 && { variables: Object.fromEntries(variables) }) }, mask);
}

function masked(node: Json, mask: Mask): Json {
  if (Array.isArray(node)) return node.map((item) => masked(item, mask));
  if (!isObject(node)) return typeof node === "string" ? mask(node) : node;
  return Object.fromEntries(Object.entries(node).map(([key, inner]) => [key, maskedAt(node, key, inner, mask)]));
}

function maskedAt(node: JsonObject, key: string, inner: Json, mask: Mask): Json {
  const isWord = typeof inner === "string";
  if (structural.has(key) && (isWord || (key === "actions" && Array.isArray(inner)))) return inner;
  if (addresses.has(key) && isWord) return maskAddress(inner, mask);
  // Trees of marks have the keys of the values, and a sensitive map's keys are secret. An identity has no marks.
  if (/^(sensitive_values|identity|(before|after)_(sensitive|unknown|identity))$/.test(key))
    return maskValue(inner, [], mask);
  const marks = marksBeside.get(key);
  const isState = key === "values" && Object.hasOwn(node, "format_version");
  return marks && !isState ? maskValue(inner, [at(node, marks)], mask) : masked(inner, mask);
}
