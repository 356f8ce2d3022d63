import { z } from "zod";
import type { GitToken } from "../../core/egress/grant.ts";
import { parseJson } from "../../core/text/json.ts";
import { proxyPort } from "../sandbox/inside/layout.ts";
import { places, seen } from "./places.ts";

type Installation = {
  /** Providers that the cache may offer. */
  cached: readonly string[];
  hasMirror: boolean;
  /** Providers that their registry is not asked about. */
  offline: readonly string[];
};

/** Points tofu, its providers, git and a provisioner's usual tools at the proxy. */
export function tofuEnvironment(gitToken: GitToken | undefined): Record<string, string> {
  const proxy = `127.0.0.1:${proxyPort}`;
  const all = (names: string[], value: string): Record<string, string> =>
    Object.fromEntries(names.map((name) => [name, value]));
  return {
    TF_CLI_CONFIG_FILE: seen.cliConfig,
    TF_IN_AUTOMATION: "1",
    CHECKPOINT_DISABLE: "1",
    LANG: "C.UTF-8",

    ...all(["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy", "KUBE_PROXY_URL"], `http://${proxy}`),
    ...all(
      ["SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"],
      seen.authority,
    ),

    ...gitEnvironment(gitToken?.origin),
  };
}

/** Spares tofu and its providers work that changes no result. */
export function thriftSettings(memoryMb: number): Record<string, string> {
  return {
    // Each collects its garbage less often, until it holds a quarter of what they may hold together.
    GOGC: "300",
    GOMEMLIMIT: `${Math.ceil(memoryMb / 4)}MiB`,
    // A provider otherwise writes thousands of trace lines, which tofu parses and drops.
    TF_LOG_SDK: "off",
  };
}

/**
 * A saved plan fixes every variable that is not ephemeral, and tofu refuses to apply it with another value.
 * So those of these `TF_VAR_` variables keep the value that was planned.
 */
export function plannedVariables(planJson: Uint8Array, given: Record<string, string>): Record<string, string> {
  const names = Object.keys(given).filter((name) => name.startsWith("TF_VAR_"));
  if (names.length === 0) return {};
  const schema = z.object({ variables: z.record(z.string(), z.object({ value: z.unknown() })) });
  const variables = parseJson(new TextDecoder().decode(planJson), schema)?.variables;
  return Object.fromEntries(
    names.flatMap((name) => {
      const value = variables?.[name.slice("TF_VAR_".length)]?.value;
      return typeof value === "string" ? [[name, value]] : [];
    }),
  );
}

/** With this block tofu looks for providers nowhere else, such as in a committed `terraform.d`. */
export function cliConfig({ cached, hasMirror, offline }: Installation): string {
  const cache = `filesystem_mirror {\n path = "${places.cache}"\n include = ${JSON.stringify(cached)}\n}`;
  const mirror = `filesystem_mirror {\n path = "${places.mirror}"\n}`;
  const direct = `direct {\n exclude = ${JSON.stringify(offline)}\n}`;
  const methods = [...(cached.length > 0 ? [cache] : []), ...(hasMirror ? [mirror] : []), direct];
  return `provider_installation {\n${methods.join("\n")}\n}\n`;
}

/** The proxy carries no SSH, and adds the token for private modules only over HTTP. */
function gitEnvironment(origin = "https://github.com"): Record<string, string> {
  const rewrites = [...new Set([origin, "https://github.com"])].flatMap((base) => {
    const { hostname } = new URL(base);
    return [`git@${hostname}:`, `ssh://git@${hostname}/`].map((prefix) => ({ key: `url.${base}/.insteadOf`, prefix }));
  });
  const settings = rewrites.flatMap(({ key, prefix }, index): [string, string][] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, prefix],
  ]);
  return { GIT_TERMINAL_PROMPT: "0", GIT_CONFIG_COUNT: String(rewrites.length), ...Object.fromEntries(settings) };
}
