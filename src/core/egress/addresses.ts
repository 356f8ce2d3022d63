import ipaddr from "ipaddr.js";
import type { Refusal } from "./call.ts";
import { authorityOf, canonicalHost, type Endpoint, rulesFor } from "../config/hosts.ts";

/** Azure's host agent: the one metadata service with an address in public space. */
const azureHostAgent = "168.63.129.16";
const globalUnicast = ipaddr.IPv6.parseCIDR("2000::/3");

/**
 * Those of a name's addresses that may be dialled. Listing a name does not list where it points, since
 * whoever runs its DNS chooses that.
 */
export function dialable(addresses: readonly string[], { host, port }: Endpoint, listed: string[]): string[] | Refusal {
  const allowed = addresses.filter(
    (address) => isPublic(address) || rulesFor(listed, { host: canonicalHost(address), port }).length > 0,
  );
  if (allowed.length > 0) return allowed;
  const entry = authorityOf({ host: canonicalHost(addresses[0] ?? host), port });
  return { reason: `it leads to the private address ${entry}, which is not listed`, setting: "allow_hosts" };
}

function isPublic(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed instanceof ipaddr.IPv6 && !parsed.match(globalUnicast)) return false;
  return parsed.range() === "unicast" && parsed.toString() !== azureHostAgent;
}
