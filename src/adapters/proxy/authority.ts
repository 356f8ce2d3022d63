import { setImmediate as nextTurn } from "node:timers/promises";
import type { SecureContextOptions } from "node:tls";
import type { Issuer } from "./certificates.ts";

/**
 * A CA that one job's sandbox trusts. It is plain data, so that the server can make it: a runner would spend half
 * of its start on loading the library, which it needs only for a host that is not one of a cloud's APIs.
 */
export type Authority = Issuer & { wildcardPems: Map<string, string> };

export type Certifier = (host: string) => Promise<SecureContextOptions>;

const maxKeptHosts = 100;

/** Each call gives a new one, which was made while the last job ran. */
export function authoritySource(domains: readonly string[]): () => Promise<Authority> {
  let spare: Promise<Authority | undefined> = Promise.resolve(undefined);
  return () => {
    const taken = spare.then((made) => made ?? createAuthority(domains));
    // Whoever finds no spare tries again, and hears why if that fails too.
    spare = taken
      .then(() => nextTurn())
      .then(() => createAuthority(domains))
      .catch(() => undefined);
    return taken;
  };
}

export async function createAuthority(domains: readonly string[] = []): Promise<Authority> {
  const { createIssuer, issue } = await import("./certificates.ts");
  const issuer = await createIssuer();
  const pems = await Promise.all(domains.map(async (domain) => [domain, await issue(issuer, `*.${domain}`)] as const));
  return { ...issuer, wildcardPems: new Map(pems) };
}

export function certifierOf(authority: Authority): Certifier {
  const issued = new Map<string, Promise<string>>();

  async function pemFor(host: string): Promise<string> {
    const wildcard = authority.wildcardPems.get(host.slice(host.indexOf(".") + 1));
    if (wildcard) return wildcard;
    const pem = issued.get(host) ?? import("./certificates.ts").then(({ issue }) => issue(authority, host));
    if (issued.size < maxKeptHosts) issued.set(host, pem);
    return pem;
  }

  // Without a `ca` of its own, a server loads all of Node's root certificates.
  return async (host) => ({ key: authority.hostKey, cert: await pemFor(host), ca: authority.caPem });
}
