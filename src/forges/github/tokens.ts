import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Api, unless } from "./api.ts";
import type { Token } from "./token-lag.ts";

/** Without `permissions` a token would have all that the installation has accepted, which may be enough to push. */
export type TokenScope = { permissions: Record<string, string>; repositories?: string[] };

/** What app.yml asks for. */
const usual: Record<string, string> = {
  contents: "read",
  issues: "write",
  members: "read",
  merge_queues: "read",
  metadata: "read",
  pull_requests: "write",
  statuses: "write",
};

export type Tokens = {
  /** Without a scope, it has as much of the usual permissions as the installation has. */
  get(scope?: TokenScope): Promise<Token>;
  /** Drops them all, since whatever ended one early has ended those for git too. */
  expire(refused: Token): void;
};

/** GitHub's tokens last an hour. One that is handed out must last 20 minutes more, for a slow fetch or `tofu init`. */
const keepMs = 39 * 60_000;

/** The library's own clock stands still while the machine sleeps, and GitHub's does not. */
export const byWallClock = { perf: { now: (): number => Date.now() }, ttlResolution: 0 };

export function installationTokens(id: number, asApp: Api): Tokens {
  async function make(scope: TokenScope): Promise<Token> {
    const route = "POST /app/installations/{id}/access_tokens";
    const { token } = await asApp.call(route, { id, ...scope }, z.object({ token: z.string() }));
    return { value: token, madeAtMs: performance.now(), hasWorked: false };
  }

  /** GitHub makes no token that asks for more than was accepted, and an older App or a person's account has less. */
  async function makeUsual(): Promise<Token> {
    const token = await unless([422], make({ permissions: usual }), undefined);
    if (token) return token;
    const installation = z.object({ permissions: z.record(z.string(), z.string()) });
    const { permissions: accepted } = await asApp.call("GET /app/installations/{id}", { id }, installation);
    const held = Object.entries(usual).filter(([name]) => name in accepted);
    const lesser = held.map(([name, level]) => [name, accepted[name] === "read" ? "read" : level] as const);
    return make({ permissions: { metadata: "read", ...Object.fromEntries(lesser) } });
  }

  const kept = new LRUCache<string, Token, { scope?: TokenScope }>({
    max: 15_000,
    ttl: keepMs,
    ...byWallClock,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: { scope } }) => (scope ? make(scope) : makeUsual()),
  });
  return {
    get: (scope) => kept.forceFetch(JSON.stringify({ scope }), { context: { scope } }),
    expire(refused) {
      // Many calls can be refused at once, and the later ones must not drop the token that the first has had made.
      if ([...kept.values()].includes(refused)) kept.clear();
    },
  };
}
