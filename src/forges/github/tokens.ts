import { createAppAuth, type InstallationAuthOptions, type StrategyOptions } from "@octokit/auth-app";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Api } from "./api.ts";
import type { Params } from "./transport.ts";

export type AppIdentity = { appId: number | string; privateKey: string };

export type TokenScope = Pick<InstallationAuthOptions, "permissions" | "repositoryNames">;

export type Tokens = { get(scope: TokenScope): Promise<string>; clear(): void };

/** GitHub's tokens last an hour. One that is handed out must last 20 minutes more, for a slow fetch or `tofu init`. */
const keepMs = 39 * 60_000;

/** The library's own clock stands still while the machine sleeps, and GitHub's does not. */
export const byWallClock = { perf: { now: (): number => Date.now() }, ttlResolution: 0 };

const madeToken = z.object({ token: z.string(), expires_at: z.string() });

export function installationTokens(identity: AppIdentity, installationId: number, asApp: Api): Tokens {
  const kept = new LRUCache<string, string>({ max: 15_000, ttl: keepMs, ...byWallClock });
  const cache = {
    get: (key: string) => kept.get(key) ?? "",
    set: (key: string, value: string) => kept.set(key, value),
  };
  // Octokit asks through our own client, which waits out limits and outages, and puts no token in an error.
  const request = async (route: string, params: Params): Promise<unknown> => ({
    data: await asApp.call(route, params, madeToken),
  });
  const auth = createAppAuth({ ...identity, installationId, cache, request: request as StrategyOptions["request"] });
  return { get: async (scope) => (await auth({ type: "installation", ...scope })).token, clear: () => kept.clear() };
}
