import type { Environment } from "../core/config/environment.ts";
import type { ConfiguredForge, ForgePlugin } from "../ports/forge-plugin.ts";
import { github } from "./github/index.ts";

/** While none is configured, the set-up page offers the first. */
export const forges: readonly [ForgePlugin, ...ForgePlugin[]] = [github];

export function configuredForge(env: Environment): ConfiguredForge | undefined {
  return forges.map((forge) => forge.configure(env)).find((configured) => configured !== undefined);
}
