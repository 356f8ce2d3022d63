import ipaddr from "ipaddr.js";
import type { Environment } from "../config/environment.ts";
import { type Endpoint, isAddress, parseEndpoint } from "../config/hosts.ts";

/** The proxy through which the server's own HTTPS leaves. `url` may hold a password, and `login` is `USER:PASSWORD`. */
export type OutboundProxy = { url: URL; login?: string; bypass: string[] };

/** Undefined if there is none, or none that can be used. The lower-case name wins, as it does for curl and Node. */
export function outboundProxy(env: Environment): OutboundProxy | undefined {
  const written = writtenProxy(env);
  const url = written && URL.parse(written.includes("://") ? written : `http://${written}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== "/") return undefined;
  const entries = `${env.no_proxy ?? ""},${env.NO_PROXY ?? ""}`.toLowerCase().split(/[\s,]+/);
  const bypass = [...new Set(entries.map((entry) => entry.replace(/^\*?\./, "")).filter((entry) => entry !== ""))];
  try {
    const login = url.username || url.password ? decodeURIComponent(`${url.username}:${url.password}`) : undefined;
    return { url, login, bypass };
  } catch {
    return undefined;
  }
}

/** An entry of NO_PROXY is `*`, a range of addresses, or a host with all names below it, with or without a port. */
export function isBypassed({ bypass }: OutboundProxy, { host, port }: Endpoint): boolean {
  // The proxy would take it for its own machine.
  if (isAddress(host) && ipaddr.process(host).range() === "loopback") return true;
  return bypass.some((entry) => {
    if (ipaddr.isValidCIDR(entry)) return isAddress(host) && isInRange(host, entry);
    const rule = parseEndpoint(ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry, port);
    return entry === "*" || (rule?.port === port && `.${host}`.endsWith(`.${rule.host}`));
  });
}

/** The proxy's password in each form that leaves the server. */
export function outboundSecrets(env: Environment): string[] {
  const { url, login } = outboundProxy(env) ?? {};
  // git still gets one that leadline cannot use, and may quote it.
  if (!url) return /^(?:\w+:\/\/)?(.+)@/.exec(writtenProxy(env) ?? "")?.slice(1) ?? [];
  if (!login) return [];
  // A token may stand alone, in the user's place.
  const secret = url.password || url.username;
  return [secret, decodeURIComponent(secret), Buffer.from(login).toString("base64")];
}

export function writtenProxy(env: Environment): string | undefined {
  return (env.https_proxy || env.HTTPS_PROXY)?.trim();
}

function isInRange(host: string, cidr: string): boolean {
  const [address, range] = [ipaddr.parse(host), ipaddr.parseCIDR(cidr)];
  return address.kind() === range[0].kind() && address.match(range);
}
