import { z } from "zod";
import { parseJson } from "../../core/text/json.ts";
import { loadParser } from "../hcl/parser.ts";
import { partsOf } from "../hcl/templates.ts";

/** It is no secret: the file exists only in a sandbox's memory, and inside a saved plan, which the store encrypts. */
const key = { passphrase: "the plan file of leadline", iterations: 200_000 };

/**
 * Has tofu encrypt the plan file in leadline's way and open it in no other. A program of the root's own could decrypt
 * it to one plan for `show` and to another for `apply`. Leaving it in clear would not do, since nothing overrides a
 * root's `enforced`. The state stays encrypted as the root says.
 */
const ownHcl = `
key_provider "pbkdf2" "leadline" {
  passphrase = "${key.passphrase}"
  iterations = ${key.iterations}
}
method "aes_gcm" "leadline" { keys = key_provider.pbkdf2.leadline }
plan {
  method = method.aes_gcm.leadline
  fallback { method = method.aes_gcm.leadline }
}
`;

const ownJson = {
  key_provider: { pbkdf2: { leadline: key } },
  method: { aes_gcm: { leadline: { keys: "${key_provider.pbkdf2.leadline}" } } },
  plan: { method: "method.aes_gcm.leadline", fallback: { method: "method.aes_gcm.leadline" } },
};

/** Opens a plan file that an earlier release saved in clear. */
export const clearPlanSetting =
  'method "unencrypted" "leadline" {}\nplan {\n  method = method.unencrypted.leadline\n}\n';

/** A hint from configuration text. An encrypted plan that it misses is refused. */
export function namesEncryption(source: string): boolean {
  const hasPlanBlock = /\bencryption"?[\s:[]*\{/.test(source) && /\bplan"?[\s:[]*\{/.test(source);
  return hasPlanBlock || /\bkey_provider\b|\bmethod\s+"external"/.test(source);
}

/** The value for `TF_ENCRYPTION`: what the operator `bound` to it, with leadline's `plan` block in place of any other. */
export async function encryptionSetting(bound = ""): Promise<string> {
  const text = bound.trim();
  if (text === "") return ownHcl;
  return text.startsWith("{") ? inJson(text) : `${await withoutPlanBlock(`${text}\n`)}${ownHcl}`;
}

/** What does not parse is left for tofu to report. */
function inJson(text: string): string {
  const given = parseJson(text, z.record(z.string(), z.unknown()));
  if (!given) return text;
  // A list of objects stands for the blocks of them all.
  const beside = (kind: "key_provider" | "method"): unknown[] => [given[kind] ?? [], ownJson[kind]].flat();
  return JSON.stringify({
    ...given,
    key_provider: beside("key_provider"),
    method: beside("method"),
    plan: ownJson.plan,
  });
}

async function withoutPlanBlock(text: string): Promise<string> {
  const withSyntax = await loadParser();
  const rest = withSyntax(text, (top) => {
    const body = partsOf(top).find(({ type }) => type === "body");
    const plan = partsOf(body).find((part) => part.type === "block" && part.firstNamedChild?.text === "plan");
    return plan && text.slice(0, plan.startIndex) + text.slice(plan.endIndex);
  });
  return rest ?? text;
}
