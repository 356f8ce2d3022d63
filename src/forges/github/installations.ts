import { z } from "zod";
import type { RateLimit } from "../../ports/forge.ts";
import { type Api, apiAs, type Caller, unless } from "./api.ts";
import { expiringCache } from "./expiring-cache.ts";
import { ForgeError } from "../../core/model/forge-error.ts";
import { time } from "./payloads.ts";
import { createThrottle } from "./throttle.ts";
import type { Params, Reply, Transport } from "./transport.ts";

export type RepoAccess = {
  api: Api;
  isInstalled(): Promise<boolean>;
  /** A token narrowed to `scope`, as GitHub's call for making one takes it. */
  token(scope: Params): Promise<string>;
};

export type Installations = {
  apiOf(installation: number): Api;
  accessTo(owner: string, repo: string): RepoAccess;
  rateLimits(): RateLimit[];
};

type Installation = {
  caller(): Promise<Caller>;
  token(scope: Params): Promise<string>;
  limits: Map<string, RateLimit>;
};

const installationKeepMs = 5 * 60_000;
/** A token that is handed out lasts at least this long, which covers a slow fetch or `tofu init`. */
const tokenMarginMs = 20 * 60_000;

/** Installations are found by repository. An event that Prow forwards names the installation of Prow's App. */
export function openInstallations(asApp: Api, send: Transport): Installations {
  const installations = new Map<number, Installation>();
  const idsByRepo = expiringCache<number | undefined>();
  const anonymous: Caller = { token: undefined, throttle: createThrottle(), send, expire: () => undefined };

  function installation(id: number): Installation {
    const known = installations.get(id) ?? openInstallation(id, asApp, send);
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
    const findId = (): Promise<number | undefined> =>
      idsByRepo.get(name, async () => {
        const call = asApp.call("GET /repos/{owner}/{repo}/installation", { owner, repo }, z.object({ id: z.int() }));
        const found = await unless([404], call, undefined);
        // A miss is not kept: the first webhook follows an installation within seconds.
        return { value: found?.id, keepMs: found ? installationKeepMs : 0 };
      });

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

    return {
      api: apiAs(async () => (await using((found) => found.caller())) ?? visitor()),
      isInstalled: async () => (await findId()) !== undefined,
      async token(scope) {
        const token = await using((found) => found.token(scope));
        if (token === undefined) throw new ForgeError(`The App is not installed on ${name}`, { status: 404 });
        return token;
      },
    };
  }

  return {
    apiOf: (id) => apiAs(() => installation(id).caller()),
    accessTo,
    rateLimits: () => [...installations.values()].flatMap(({ limits }) => [...limits.values()]),
  };
}

function openInstallation(id: number, asApp: Api, send: Transport): Installation {
  const tokens = expiringCache<string>();
  const throttle = createThrottle();
  const limits = new Map<string, RateLimit>();

  const token = (scope: Params): Promise<string> =>
    tokens.get(JSON.stringify(scope), async () => {
      const route = "POST /app/installations/{installation_id}/access_tokens";
      const made = await asApp.call(
        route,
        { installation_id: id, ...scope },
        z.object({ token: z.string(), expires_at: time }),
      );
      return { value: made.token, keepMs: made.expires_at - Date.now() - tokenMarginMs };
    });

  const sendAndNote: Transport = async (...request) => {
    const reply = await send(...request);
    const limit = rateLimitOf(id, reply);
    if (limit) limits.set(limit.resource, limit);
    return reply;
  };

  // Whatever ended one token early has ended those for git too.
  const caller = async (): Promise<Caller> => ({
    token: await token({}),
    throttle,
    send: sendAndNote,
    expire: () => tokens.clear(),
  });
  return { caller, token, limits };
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
