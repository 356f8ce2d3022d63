// tofu starts a provider anew for its schema, to validate and to plan, and each time reads the whole schema.
// Some are so large that one process for the whole command halves a small plan.
import { join } from "node:path";
import { z } from "zod";
import { parseJson } from "../../core/text/json.ts";
import type { ProviderVersion } from "./lock-file.ts";
import { packagePath } from "./packages.ts";

/** Every plugin of tofu's asks for this value. It is no secret. */
const cookie = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/**
 * Takes pairs of a provider's address and folder, then `--` and tofu's command line. A provider that does not
 * announce a socket is left to tofu. `Test` keeps tofu from ending it, so it ends with the step.
 */
const script = `
leadline_all=
while [ "$1" != -- ]; do
  leadline_one=$(
    for program in "$2"/terraform-provider-*; do break; done
    { TF_PLUGIN_MAGIC_COOKIE=${cookie} PLUGIN_PROTOCOL_VERSIONS=5,6 PLUGIN_UNIX_SOCKET_DIR=/dev/shm "$program" 2>/dev/null & } | {
      IFS='|' read -r _ version network socket protocol _
      [ "$network $protocol" = "unix grpc" ] &&
        printf '"%s":{"Protocol":"grpc","ProtocolVersion":%s,"Pid":%s,"Test":true,"Addr":{"Network":"unix","String":"%s"}}' "$1" "$version" $$ "$socket"
    }
  ) && leadline_all=$leadline_all\${leadline_all:+,}$leadline_one
  shift 2
done
shift
TF_REATTACH_PROVIDERS="{$leadline_all}" exec "$@"
`;

const configurations = z.object({
  configuration: z.object({
    provider_config: z
      .record(
        z.string(),
        z.object({ full_name: z.string(), alias: z.string().optional(), module_address: z.string().optional() }),
      )
      .default({}),
  }),
});

export function sharable(providers: readonly ProviderVersion[], names: readonly string[]): ProviderVersion[] {
  return providers.filter(({ address }) =>
    names.includes(/^registry\.(?:opentofu\.org|terraform\.io)\/hashicorp\/(.+)$/.exec(address)?.[1] ?? ""),
  );
}

/** What goes before tofu's command line, in an initialised root, so that each of these providers runs only once. */
export function sharingWrapper(providers: readonly ProviderVersion[], variables: Record<string, string>): string[] {
  // A shell may drop a variable such as `TF_VAR_api-token`, which would change the plan.
  if (providers.length === 0 || Object.keys(variables).some((name) => /\W/.test(name))) return [];
  const pairs = providers.flatMap((each) => [each.address, join(".terraform/providers", packagePath(each))]);
  return ["sh", "-c", script, "sh", ...pairs, "--"];
}

/** A hint from configuration text, which spares most roots a plan that `isConfiguredOnce` would throw away. */
export function seemsConfiguredTwice(source: string, names: readonly string[]): boolean {
  const blocks = [...source.matchAll(/^[ \t]*provider[ \t]+"?([\w-]+)["\s{]/gm)]
    .map(([, name = ""]) => name)
    .filter((name) => names.includes(name));
  return new Set(blocks).size < blocks.length;
}

/** A process holds one configuration, so a plan that shared it is right only if this is true of its JSON. */
export function isConfiguredOnce(planJson: Uint8Array, providers: readonly ProviderVersion[]): boolean {
  const parsed = parseJson(new TextDecoder().decode(planJson), configurations);
  if (!parsed) return false;
  return providers.every(({ address }) => {
    const own = Object.values(parsed.configuration.provider_config).filter(({ full_name }) => full_name === address);
    // Beside an alias or a module's own block there may be a default configuration that nothing declares.
    return own.length <= 1 && own.every(({ alias, module_address }) => !alias && !module_address);
  });
}
