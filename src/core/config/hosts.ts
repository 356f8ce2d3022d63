import ipaddr from "ipaddr.js";

/** `host` is a lower-case name without a final dot, or an address in its one canonical form, without brackets. */
export type Endpoint = { host: string; port: number };

type HostRule = { host: string; port?: number; coversSubdomains: boolean };

/** Reads `HOST[:PORT]`, as CONNECT and the Host header give it. */
export function parseEndpoint(authority: string, defaultPort: number): Endpoint | undefined {
  const parts = splitAuthority(authority);
  return parts && { host: parts.host, port: parts.port ?? defaultPort };
}

/** Reads an entry of `allow_hosts` or `hosts`. */
export function parseHostRule(entry: string): HostRule | undefined {
  const coversSubdomains = entry.startsWith("*.");
  const parts = splitAuthority(coversSubdomains ? entry.slice(2) : entry);
  if (!parts || (coversSubdomains && isAddress(parts.host))) return undefined;
  return { ...parts, coversSubdomains };
}

/** Reads `HOST[:PORT]/PATH`, which names one place exactly. */
export function parsePlace(entry: string): (Endpoint & { path: string }) | undefined {
  const [, authority = "", path = ""] = /^([^/]+)(\/(?!\/)[!-~]*)$/.exec(entry) ?? [];
  const endpoint = parseEndpoint(authority, 443);
  return endpoint && !/[*?#]/.test(path) ? { ...endpoint, path } : undefined;
}

/** The entries that cover this endpoint. One without a port covers HTTPS's port alone. */
export function rulesFor(entries: readonly string[], { host, port }: Endpoint): HostRule[] {
  return entries
    .flatMap((entry) => parseHostRule(entry) ?? [])
    .filter((rule) => (rule.port ?? 443) === port)
    .filter((rule) => (rule.coversSubdomains ? host.endsWith(`.${rule.host}`) : host === rule.host));
}

/** The endpoint as a URL, a Host header or an entry of `allow_hosts` spells it. */
export function authorityOf({ host, port }: Endpoint, defaultPort = 443): string {
  const name = host.includes(":") ? `[${host}]` : host;
  return port === defaultPort ? name : `${name}:${port}`;
}

export function isAddress(host: string): boolean {
  return ipaddr.isValid(host);
}

/** An IPv4 address is itself in every notation: octal, hexadecimal, one number, or mapped into IPv6. */
export function canonicalHost(host: string): string {
  return isAddress(host) ? ipaddr.process(host).toString() : host;
}

function splitAuthority(authority: string): { host: string; port?: number } | undefined {
  const pattern = /^(?:\[([0-9a-f:.]+)\]|([a-z0-9_-]+(?:\.[a-z0-9_-]+)*)\.?)(?::([1-9]\d{0,4}))?$/i;
  const [, bracketed, name, port] = pattern.exec(authority) ?? [];
  const host = (bracketed ?? name)?.toLowerCase();
  if (host === undefined || host.length > 253 || Number(port ?? 0) > 65_535) return undefined;
  if (bracketed !== undefined && !ipaddr.IPv6.isValid(host)) return undefined;
  return { host: canonicalHost(host), ...(port === undefined ? {} : { port: Number(port) }) };
}
