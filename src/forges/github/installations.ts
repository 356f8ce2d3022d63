import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { RateLimit } from "../../ports/forge.ts";
import { type Api, apiAs, type Caller, unless } from "./api.ts";
import { ForgeError } from "../../core/model/forge-error.ts";
import { createThrottle } from "./throttle.ts";
import type { Token } from "./token-lag.ts";
import { byWallClock, installationTokens, type TokenScope, type Tokens } from "./tokens.ts";
import type { Reply, Transport } from "./transport.ts";

export type RepoAccess = {
  api: Api;
  /** With a token of its own. */
  apiWith(scope: TokenScope): Api;
  isInstalled(): Promise<boolean>;
  token(scope: TokenScope): Promise<Token>;
};

export type Installations = {
  apiOf(installation: number): Api;
  accessTo(owner: string, repo: string): RepoAccess;
  rateLimits(): RateLimit[];
};

type Installation = {
  caller(scope?: TokenScope): Promise<Caller>;
  token(scope: TokenScope): Promise<Token>;
  limits: Map<string, RateLimit>;
};

const installationKeepMs = 5 * 60_000;

/** Installations are found by repository. An event that Prow forwards names the installation of Prow's App. */
export function openInstallations(asApp: Api, send: Transport): Installations {
  const installations = new Map<number, Installation>();
  const idsByRepo = new LRUCache<string, number>({
    max: 100_000,
    ttl: installationKeepMs,
    ...byWallClock,
    // A caller that finds the App uninstalled deletes the entry, which must not fail those that wait for it.
    ignoreFetchAbort: true,
    // A miss is not kept: the first webhook follows an installation within seconds.
    async fetchMethod(name) {
      const [owner, repo] = name.split("/");
      const call = asApp.call("GET /repos/{owner}/{repo}/installation", { owner, repo }, z.object({ id: z.int() }));
      return (await unless([404], call, undefined))?.id;
    },
  });
  const anonymous: Caller = { token: undefined, throttle: createThrottle(), send, expire: () => undefined };

  function installation(id: number): Installation {
    const known = installations.get(id) ?? openInstallation(id, installationTokens(id, asApp), send);
    installations.set(id, known);
    return known;
  }

  /** Any installation may read a public repository, and gets far more than the 60 calls an hour of a stranger. */
  async function visitor(): Promise<Caller> {
    const [first] = installations.values();
    return first ? unless([403, 404], first.caller(), anonymous) : anonymous;
  }

  function accessTo(owner: string, repo: string): RepoAccess {
    const name = `${owner}/${repo}`;
    const findId = (): Promise<number | undefined> => idsByRepo.fetch(name);

    async function using<Result>(use: (found: Installation) => Promise<Result>): Promise<Result | undefined> {
      const id = await findId();
      if (id === undefined) return undefined;
      const result = await unless([404], use(installation(id)), undefined);
      if (result !== undefined) return result;
      // The App was uninstalled, and may be back under another id.
      installations.delete(id);
      idsByRepo.delete(name);
      const newId = await findId();
      return newId === undefined ? undefined : use(installation(newId));
    }

    async function installed<Result>(use: (found: Installation) => Promise<Result>): Promise<Result> {
      const result = await using(use);
      if (result === undefined) throw new ForgeError(`The App is not installed on ${name}`, { status: 404 });
      return result;
    }

    return {
      apiWith: (scope) => apiAs(() => installed((found) => found.caller(scope))),
      api: apiAs(async () => (await using((found) => found.caller())) ?? visitor()),
      isInstalled: async () => (await findId()) !== undefined,
      token: (scope) => installed((found) => found.token(scope)),
    };
  }

  return {
    apiOf: (id) => apiAs(() => installation(id).caller()),
    accessTo,
    rateLimits: () => [...installations.values()].flatMap(({ limits }) => [...limits.values()]),
  };
}

function openInstallation(id: number, tokens: Tokens, send: Transport): Installation {
  const throttle = createThrottle();
  const limits = new Map<string, RateLimit>();

  const sendAndNote: Transport = async (...request) => {
    const reply = await send(...request);
    const limit = rateLimitOf(id, reply);
    if (limit) limits.set(limit.resource, limit);
    return reply;
  };

  async function caller(scope?: TokenScope): Promise<Caller> {
    const token = await tokens.get(scope);
    return { token, throttle, send: sendAndNote, expire: () => tokens.expire(token) };
  }
  return { caller, token: (scope) => tokens.get(scope), limits };
}

function rateLimitOf(installation: number, { headers }: Reply): RateLimit | undefined {
  if (headers["x-ratelimit-limit"] === undefined) return undefined;
  return {
    installation,
    resource: String(headers["x-ratelimit-resource"] ?? "core"),
    limit: Number(headers["x-ratelimit-limit"]),
    remaining: Number(headers["x-ratelimit-remaining"]),
    resetsAt: Number(headers["x-ratelimit-reset"]) * 1000,
  };
}
