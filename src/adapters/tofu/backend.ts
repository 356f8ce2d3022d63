import { posix } from "node:path";
import { z } from "zod";
import type { Grantee } from "../../core/egress/grant.ts";
import type { StatePlace } from "../../core/model/outcome.ts";
import { at, type Json } from "../../core/plan/value.ts";
import { digestOf } from "../../core/text/digest.ts";
import { parseJson } from "../../core/text/json.ts";

export const backendSchema = z.object({ type: z.string(), config: z.record(z.string(), z.unknown()) });

export type Backend = z.output<typeof backendSchema>;

/** The settings by which the less common backends tell one state from another. None of them is a secret. */
const namingSettings = [
  "address",
  "conn_str",
  "host",
  "hostname",
  "organization",
  "namespace",
  "bucket",
  "schema_name",
  "table_name",
  "path",
  "prefix",
  "key",
  "secret_suffix",
];

/** These can pick another state too, but a root lock does not go by them. They may hold a secret. */
const furtherSettings: Record<string, string[]> = {
  local: ["path", "workspace_dir"],
  gcs: ["storage_custom_endpoint"],
  s3: ["endpoint", "endpoints.s3"],
  azurerm: ["environment", "metadata_host"],
  remote: ["workspaces"],
  cloud: ["workspaces"],
  pg: ["conn_str"],
  http: ["address"],
  consul: ["datacenter"],
  kubernetes: ["config_path", "config_paths", "config_context", "config_context_cluster"],
};

/** Reads the record that init leaves in `.terraform/terraform.tfstate`. Undefined for local state. */
export function parseBackend(record: string): Backend | undefined {
  const backend = recorded(record);
  return backend?.type === "local" ? undefined : backend;
}

/** From the same record. It tells more places apart than their locations do. */
export function statePlace(record: string, workspace: string, grantee: Grantee): StatePlace {
  const backend = recorded(record);
  if (!backend) return { settings: {} };
  const settings = (furtherSettings[backend.type] ?? []).flatMap((name): [string, string][] => {
    const value = at(backend.config as Json, ...name.split(".")) ?? null;
    return value === null ? [] : [[name, digestOf(withoutPassword(JSON.stringify(value)))]];
  });
  const location = backend.type === "local" ? {} : { location: stateLocation(backend, workspace, grantee) };
  return { ...location, settings: Object.fromEntries(settings) };
}

/** The same for every way of spelling one place. Where unsure it errs toward the same, since a root lock hangs on it. */
export function stateLocation(backend: Backend, workspace: string, { repo, rootDir }: Grantee): string {
  const setting = (name: string): string => settingOf(backend, name);
  const isDefault = workspace === "default";
  switch (backend.type) {
    case "gcs":
      return `gs://${setting("bucket")}${posix.join("/", setting("prefix"), `${workspace}.tfstate`)}`;
    case "s3": {
      const folder = isDefault ? [] : [settingOf(backend, "workspace_key_prefix", "env:"), workspace];
      return `s3://${setting("bucket")}${posix.join("/", ...folder, setting("key"))}`;
    }
    case "azurerm": {
      const blob = isDefault ? setting("key") : `${setting("key")}env:${workspace}`;
      return `azurerm://${setting("storage_account_name")}/${setting("container_name")}/${blob}`;
    }
    default: {
      const parts = namingSettings.map((name) => withoutCredentials(setting(name))).filter((part) => part !== "");
      return `${backend.type}://${parts.join("/") || posix.join(repo, rootDir)}#${workspace}`;
    }
  }
}

/**
 * The backend types that this configuration text names, for itself or for a remote state. It only picks among
 * bindings that the root could get by naming a backend in earnest, so a match in a comment does no harm.
 */
export function backendsNamed(source: string): string[] {
  const named = source.matchAll(/\bbackend"?\s*(?:[=:]\s*(?:\[\s*)?(?:\{\s*)?)?"?(\w+)["\s{]/g);
  return [...new Set([...named].flatMap((match) => match[1] ?? []))];
}

/** A configuration with this backend and nothing else. */
export function backendOnly({ type, config }: Backend): string {
  return JSON.stringify({ terraform: { backend: { [type]: config } } }, (_, value: unknown) => value ?? undefined);
}

function recorded(record: string): Backend | undefined {
  return parseJson(record, z.object({ backend: backendSchema }))?.backend;
}

/** A new password moves nothing. */
function withoutPassword(value: string): string {
  return value.replace(/(?<=:\/\/)[^/@]*@|\bpassword=[^\s&"]*/g, "");
}

function settingOf({ config }: Backend, name: string, fallback = ""): string {
  const value = config[name];
  return typeof value === "string" ? value : fallback;
}

/** Empty for what may hold a password that cannot be told apart, such as a connection string or a broken address. */
function withoutCredentials(value: string): string {
  const url = value.includes("://") ? URL.parse(value) : null;
  if (!url) return /[=@]/.test(value) ? "" : value;
  const atSigns = value.split("@").length - 1;
  const hasCredentials = url.username !== "" || url.password !== "";
  return atSigns > (hasCredentials ? 1 : 0) ? "" : `${url.host}${url.pathname}`.replace(/\/+$/, "");
}
