import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { ForgeError } from "../../core/model/forge-error.ts";
import { graphqlRoute } from "./graphql.ts";
import { type Call, createsContent, type Lane, quotaOf, type Throttle } from "./throttle.ts";
import { lagLeftMs, lagPauseMs, mayBeLag, type Token } from "./token-lag.ts";
import type { Params, Reply, Transport } from "./transport.ts";

/** Whom a call is made as. */
export type Caller = {
  /** The App's own is a plain string. It is signed here, and so cannot lag. */
  token: Token | string | undefined;
  throttle: Throttle;
  send: Transport;
  /** Drops a token that GitHub no longer takes. */
  expire(): void;
};

type CallOptions = {
  /** For a PR that we know exists: GitHub can answer 404 for a new one. */
  waitsOut404?: boolean;
};

/** Each call waits out limits and outages for a while, and checks the reply against `schema`. */
export type Api = {
  call<Data>(route: string, params: Params, schema: z.ZodType<Data>, options?: CallOptions): Promise<Data>;
  /** Fetches each page only when its first item is wanted. */
  items<Item>(route: string, params: Params, page: z.ZodType<Item[]>, options?: CallOptions): AsyncGenerator<Item>;
  /**
   * `schema` is for the reply's `data`. Any listed error fails the call, with the status that REST would have: `NOT_FOUND`
   * is 404 and `FORBIDDEN` 403. It may be sent again, so a mutation must be one that can repeat.
   */
  graphql<Data>(query: string, variables: Params, schema: z.ZodType<Data>, options?: CallOptions): Promise<Data>;
};

type Request<Data> = CallOptions & { route: string; params: Params; schema: z.ZodType<Data> };

/** Long enough for a limit per minute to pass. */
const maxWaitMs = 90_000;
const backoffMs = [200, 500, 1000, 2000, 4000];
const outageMs = 5000;
const maxPages = 200;
export const pageSize = 100;

export function apiAs(findCaller: () => Promise<Caller>): Api {
  return {
    call: async (route, params, schema, options) =>
      (await request(findCaller, { route, params, schema, ...options })).data,
    async graphql(query, variables, data, options) {
      const wanted = { route: graphqlRoute, params: { query, variables }, schema: z.object({ data }), ...options };
      return (await request(findCaller, wanted)).data.data;
    },
    async *items(route, params, schema, options) {
      let position: Params | undefined = {};
      for (let pages = 0; position; pages++) {
        // Half a list could hide a withdrawal or a hold, so a list is whole or an error.
        if (pages === maxPages) throw new ForgeError(`${route} has more than ${maxPages} pages`);
        const paged = { ...params, per_page: pageSize, ...position };
        const { data, reply } = await request(findCaller, { route, params: paged, schema, ...options });
        yield* data;
        position = nextPosition(reply);
      }
    },
  };
}

/** Gives `fallback` where GitHub answers with one of `statuses`, and waiting would not change that. */
export async function unless<Data, Fallback>(
  statuses: readonly number[],
  call: Promise<Data>,
  fallback: Fallback,
): Promise<Data | Fallback> {
  try {
    return await call;
  } catch (error) {
    const isFinal = error instanceof ForgeError && error.retryAfterMs === undefined;
    if (isFinal && error.status !== undefined && statuses.includes(error.status)) return fallback;
    throw error;
  }
}

async function request<Data>(
  findCaller: () => Promise<Caller>,
  wanted: Request<Data>,
): Promise<{ data: Data; reply: Reply }> {
  const { route, params, schema } = wanted;
  const isWrite = route === graphqlRoute ? /^\s*mutation\b/.test(String(params.query)) : !route.startsWith("GET ");
  const call = { route, isWrite };
  const deadline = performance.now() + maxWaitMs;
  for (let failures = 0; ; failures++) {
    const caller = await findCaller();
    const reply = await sendPastLag(caller, call, params, deadline);
    const parsed = isSuccess(reply) ? schema.safeParse(reply.data) : undefined;
    if (parsed?.success) return { data: parsed.data, reply };

    const limitMs = rateLimitWaitMs(reply);
    if (limitMs !== undefined) caller.throttle.pauseUntil(performance.now() + limitMs, laneStopped(call, reply));
    if (reply.status === 401) caller.expire();

    // After a 5xx or a lost or garbled reply, a write may have happened all the same.
    const isOutage = reply.status === undefined || reply.status >= 500 || parsed !== undefined;
    const mayRepeat = isOutage
      ? !createsContent(route)
      : limitMs !== undefined || (reply.status === 401 && failures < 2) || (reply.status === 404 && wanted.waitsOut404);
    const pauseMs = backoffMs[failures];
    if (!mayRepeat || pauseMs === undefined || performance.now() + (limitMs ?? pauseMs) > deadline) {
      const retryAfterMs = limitMs ?? (isOutage ? outageMs : undefined);
      throw new ForgeError(describe(wanted, reply, parsed?.error), {
        status: reply.status,
        retryAfterMs,
        said: reply.message,
      });
    }
    await sleep(pauseMs);
  }
}

/** A refusal of a new token is asked again with the same one, since another would be just as new. */
async function sendPastLag(caller: Caller, call: Call, params: Params, deadline: number): Promise<Reply> {
  const { token, throttle } = caller;
  const send = (value: string | undefined): Promise<Reply> =>
    throttle.inFlight(() => caller.send(call.route, params, value));
  for (;;) {
    await takeTurn(throttle, call, deadline);
    if (typeof token !== "object") return send(token);
    const sentAtMs = performance.now();
    const reply = await send(token.value);
    if (isSuccess(reply)) token.hasWorked = true;
    const isRefusal = mayBeLag(reply.status) && rateLimitWaitMs(reply) === undefined;
    if (!isRefusal || lagLeftMs(token, sentAtMs) === 0) return reply;
    await sleep(lagPauseMs(token, performance.now()));
  }
}

async function takeTurn(throttle: Throttle, call: Call, deadline: number): Promise<void> {
  for (;;) {
    const waitMs = Math.ceil(throttle.admit(call, performance.now()));
    if (waitMs === 0) return;
    if (performance.now() + waitMs > deadline) {
      const message = `GitHub's rate limit holds back ${call.route} for ${Math.ceil(waitMs / 1000)} s`;
      throw new ForgeError(message, { retryAfterMs: waitMs });
    }
    await sleep(waitMs);
  }
}

function isSuccess({ status }: Reply): boolean {
  return status !== undefined && status < 300;
}

/** GitHub does not always say which limit a write has met. If it holds for reads too, the next read finds out. */
function laneStopped(call: Call, { headers, label }: Reply): Lane {
  if (headers["x-ratelimit-remaining"] === "0" || label !== undefined) return quotaOf(call);
  return call.isWrite ? "writes" : "all";
}

function rateLimitWaitMs({ status, headers, message }: Reply): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const retryAfter = Number(headers["retry-after"]);
  if (retryAfter >= 0) return retryAfter * 1000;
  const resetsAt = Number(headers["x-ratelimit-reset"]) * 1000;
  if (headers["x-ratelimit-remaining"] === "0" && resetsAt > 0) {
    const gitHubNow = Date.parse(String(headers.date)) || Date.now();
    return Math.max(1000, resetsAt - gitHubNow);
  }
  return status === 429 || /rate limit|abuse detection/i.test(message) ? 60_000 : undefined;
}

/** Only the position is taken from the Link header, so no reply can lead our token to another address. */
function nextPosition({ headers }: Reply): Params | undefined {
  const query = /<[^<>?]*\?([^<>]*)>;\s*rel="next"/.exec(String(headers.link))?.[1];
  if (query === undefined) return undefined;
  const isPosition = ([name]: [string, string]): boolean => ["page", "cursor", "after", "before"].includes(name);
  return Object.fromEntries([...new URLSearchParams(query)].filter(isPosition));
}

function describe({ route, params }: Request<unknown>, reply: Reply, misfit: z.ZodError | undefined): string {
  const call = route.replace(/\{(\w+)\}/g, (_, name: string) => String(params[name]));
  if (reply.status === undefined) return `GitHub did not answer ${call}: ${reply.message}`;
  const [issue] = misfit?.issues ?? [];
  if (issue) return `GitHub's answer to ${call} cannot be read: ${[...issue.path, issue.message].join(": ")}`;
  return `GitHub answered ${reply.label ?? reply.status} to ${call}: ${reply.message}`;
}
