import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { connect, isIP, type LookupFunction, type Socket } from "node:net";
import type { Readable } from "node:stream";
import { dialable } from "../../core/egress/addresses.ts";
import { defaultPort, type Headers, type Origin, type Refusal } from "../../core/egress/call.ts";
import { isBypassed, type OutboundProxy } from "../../core/egress/outbound.ts";
import type { Environment } from "../../core/config/environment.ts";
import { authorityOf, type Endpoint, isAddress } from "../../core/config/hosts.ts";
import { usableProxy } from "../outbound.ts";
import { http } from "./http.ts";

export type Outgoing = {
  origin: Origin;
  method: string;
  target: string;
  headers: Headers;
  body: Buffer | Readable;
  /** The operator's hosts, which say what private addresses may be dialled. Absent for an address of the operator's. */
  listed?: string[];
  /** The call fails once it has been silent for this long, also in the middle of a body. */
  silenceMs: number;
  signal?: AbortSignal;
};

export type Upstream = {
  /** Follows no redirect: the sandbox gets it, and its next call is judged anew. */
  send(outgoing: Outgoing): Promise<IncomingMessage>;
  dial(endpoint: Endpoint, listed: string[], silenceMs: number): Promise<Socket>;
  close(): void;
};

/** Thrown where a host leads to no address that may be dialled. */
export class AddressRefused extends Error {
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    super(refusal.reason);
    this.refusal = refusal;
  }
}

const connectionHeaders = ["connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "expect"];
const routingHeaders = /^(proxy-.*|forwarded|x-forwarded-.*|x-(original|rewrite)-ur[li]|x-host)$/;
const connectTimeoutMs = 15_000;

export function createUpstream(env: Environment): Upstream {
  const outbound = usableProxy(env);
  const proxyFor = (endpoint: Endpoint) => (outbound && !isBypassed(outbound, endpoint) ? outbound : undefined);
  // Only with a timeout does Node drop an idle connection before its server does. A state write is not tried twice.
  const reuse = { keepAlive: true, timeout: 30_000 };
  const agents = {
    plain: new http.Agent(reuse),
    tls: new https.Agent(reuse),
    proxied: new https.Agent({ ...reuse, proxyEnv: { HTTPS_PROXY: outbound?.url.href } }),
  };
  return {
    async send({ origin, method, target, headers, body, listed, silenceMs, signal }) {
      const isProxied = origin.isTls && proxyFor(origin) !== undefined;
      // The further proxy is given the name, which its own rules go by. Should that lead it elsewhere, TLS fails.
      if (isProxied && listed) await checkedAddress(origin, listed);
      const tlsAgent = isProxied ? agents.proxied : agents.tls;
      return new Promise((resolve, reject) => {
        const request = (origin.isTls ? https : http).request({
          ...checkedDial(origin, isProxied ? undefined : listed),
          agent: origin.isTls ? tlsAgent : agents.plain,
          method,
          path: target,
          headers: {
            ...endToEnd(headers),
            ...framing(headers, body),
            host: authorityOf(origin, defaultPort(origin)),
          },
          signal,
          timeout: silenceMs,
        });
        request.on("timeout", () => request.destroy(silentFor(silenceMs)));
        request.on("response", resolve).on("socket", limitConnectTime);
        request.on("error", (error) => reject(withoutProxyAddress(error)));
        if (Buffer.isBuffer(body)) request.end(body);
        else body.on("error", (error) => request.destroy(error)).pipe(request);
      });
    },
    async dial(endpoint, listed, silenceMs) {
      const proxy = proxyFor(endpoint);
      if (proxy) {
        // No certificate is checked in a tunnel, so it is given the very address that was.
        const socket = await connectVia(proxy, { ...endpoint, host: await checkedAddress(endpoint, listed) });
        socket.allowHalfOpen = true;
        return socket.setTimeout(silenceMs, () => socket.destroy(silentFor(silenceMs)));
      }
      return new Promise((resolve, reject) => {
        const socket = connect({ ...checkedDial(endpoint, listed), allowHalfOpen: true }, () => resolve(socket));
        socket.setTimeout(silenceMs, () => socket.destroy(silentFor(silenceMs)));
        limitConnectTime(socket.on("error", reject));
      });
    },
    close() {
      for (const agent of Object.values(agents)) agent.destroy();
    },
  };
}

/** Opens a tunnel through an HTTP proxy. */
export async function connectVia({ url, login }: Omit<OutboundProxy, "bypass">, endpoint: Endpoint): Promise<Socket> {
  const path = authorityOf(endpoint, 0);
  const signIn = login && { "proxy-authorization": `Basic ${Buffer.from(login).toString("base64")}` };
  const options = {
    method: "CONNECT",
    path,
    headers: { host: path, ...signIn },
    agent: false,
    timeout: connectTimeoutMs,
  };
  // Or TLS to the proxy would ask for the name in the Host header.
  const servername = isAddress(url.hostname) || url.hostname.startsWith("[") ? "" : url.hostname;
  const request = (url.protocol === "https:" ? https : http).request(url.origin, { ...options, servername }).end();
  const giveUp = (): void => void request.destroy(new Error("no answer in time"));
  const [{ statusCode }, socket, head] = (await once(request.on("timeout", giveUp), "connect")) as [
    IncomingMessage,
    Socket,
    Buffer,
  ];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`the server's proxy answered ${statusCode}`);
  }
  socket.setTimeout(0).unshift(head);
  return socket.on("error", () => socket.destroy());
}

/** The sandbox is told why its call failed, and Node's message quotes the proxy's URL. */
function withoutProxyAddress(error: NodeJS.ErrnoException & { statusCode?: number }): Error {
  if (error.code !== "ERR_PROXY_TUNNEL") return error;
  return new Error(`the server's proxy ${error.statusCode ? `answered ${error.statusCode}` : "did not answer"}`);
}

/** A further proxy may pick any of a name's addresses, so each must be one that may be dialled. */
async function checkedAddress(endpoint: Endpoint, listed: string[]): Promise<string> {
  const addresses = (await lookup(endpoint.host, { all: true, order: "ipv4first" })).map(({ address }) => address);
  for (const address of addresses) {
    const allowed = dialable([address], endpoint, listed);
    if ("reason" in allowed) throw new AddressRefused(allowed);
  }
  return addresses[0] ?? endpoint.host;
}

/** The headers that are meant for the other end, and cannot steer a server on the way to another host or path. */
export function endToEnd(headers: Headers): OutgoingHttpHeaders {
  const kept = ([name]: [string, unknown]): boolean => !connectionHeaders.includes(name) && !routingHeaders.test(name);
  return Object.fromEntries(Object.entries(headers).filter(kept));
}

/** Node frames no body of a GET or DELETE unasked, and a server would read such a body as the next request. */
function framing(headers: Headers, body: Buffer | Readable): OutgoingHttpHeaders {
  if (headers["transfer-encoding"] === undefined) return {};
  return Buffer.isBuffer(body) ? { "content-length": body.length } : { "transfer-encoding": "chunked" };
}

/** The look-up that is checked is the one that is dialled, so a name cannot point elsewhere in between. */
function checkedDial({ host, port }: Endpoint, listed: string[] | undefined): Endpoint & { lookup?: LookupFunction } {
  if (!listed) return { host, port };
  const check = (addresses: string[]): string[] => {
    const allowed = dialable(addresses, { host, port }, listed);
    if ("reason" in allowed) throw new AddressRefused(allowed);
    return allowed;
  };
  // Node looks up no address, so one must be checked here.
  if (isIP(host)) check([host]);
  return {
    host,
    port,
    lookup(name, options, done) {
      lookup(name, { all: true })
        .then((found) =>
          check(found.map(({ address }) => address)).map((address) => ({ address, family: isIP(address) })),
        )
        .then(
          (all) => (options.all ? done(null, all) : done(null, all[0]?.address ?? "", all[0]?.family)),
          (error: NodeJS.ErrnoException) => done(error, []),
        );
    },
  };
}

function silentFor(ms: number): Error {
  return new Error(`no answer for ${ms / 1000} s`);
}

function limitConnectTime(socket: Socket): void {
  if (!socket.connecting) return;
  const timer = setTimeout(() => socket.destroy(new Error("no answer in time")), connectTimeoutMs);
  const stop = (): void => clearTimeout(timer);
  socket.once("connect", stop).once("close", stop);
}
