// A client that records a host's certificate must not be shown the proxy's. So its connection passes unread, and is
// kept of use for nothing else: it must ask for that host by name, and may send little more than one short request.
import { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { TLSSocket } from "node:tls";
import { authorityOf, type Endpoint } from "../../core/config/hosts.ts";
import type { Origin, Refusal } from "../../core/egress/call.ts";
import { silenceMs } from "../../core/egress/silence.ts";
import { messageOf } from "../../core/text/user-error.ts";
import type { ProxyContext } from "./context.ts";
import { AddressRefused, connectVia } from "./upstream.ts";

type Destination = { endpoint: Endpoint; via?: Origin; listed: string[] };

/** A handshake with a post-quantum key takes half of it. */
const maxSentBytes = 4096;
const recordHeadBytes = 5;

export async function showCertificate(context: ProxyContext, socket: Duplex, destination: Destination): Promise<void> {
  const { endpoint, via, listed } = destination;
  const attempt = { method: "CONNECT", host: authorityOf(endpoint), path: "", isWrite: false };
  const refuse = (refusal: Refusal): void => {
    context.log.add({ ...attempt, refusal });
    socket.destroy();
  };
  const hello = await firstRecord(socket);
  if (!hello || (await serverNameIn(hello)) !== endpoint.host) {
    return refuse({ reason: "its TLS handshake does not name the host of its connection" });
  }
  let upstream: Duplex;
  try {
    upstream = await (via
      ? connectVia({ url: urlOf(via) }, endpoint)
      : context.upstream.dial(endpoint, listed, silenceMs.read));
  } catch (error) {
    const unreachable = { reason: `it could not be reached (${messageOf(error)})` };
    return refuse(error instanceof AddressRefused ? error.refusal : unreachable);
  }
  context.log.add({ ...attempt, status: 200 });

  async function* limited(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > maxSentBytes) return refuse({ reason: "it sends more than reading a certificate takes" });
      yield chunk;
    }
  }
  await Promise.all([pipeline(socket, limited, upstream), pipeline(upstream, socket)]).finally(() =>
    upstream.destroy(),
  );
}

/** Leaves it to be read again. */
async function firstRecord(socket: Duplex): Promise<Buffer | undefined> {
  let head = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    head = Buffer.concat([head, chunk]);
    const length = head.length < recordHeadBytes ? maxSentBytes : recordHeadBytes + head.readUInt16BE(3);
    if (length > maxSentBytes) return undefined;
    if (head.length >= length) break;
  }
  socket.unshift(head);
  return head;
}

/** Has a TLS server, whose answers go nowhere, read the name. */
function serverNameIn(hello: Buffer): Promise<string | undefined> {
  const wire = new Duplex({ read: () => undefined, write: (_chunk, _encoding, done) => done() });
  return new Promise<string | undefined>((resolve) => {
    const none = (): void => resolve(undefined);
    new TLSSocket(wire, { isServer: true, SNICallback: resolve }).on("error", none).on("end", none).resume();
    wire.push(hello);
    wire.push(null);
  }).finally(() => wire.destroy());
}

function urlOf(origin: Origin): URL {
  return new URL(`${origin.isTls ? "https" : "http"}://${authorityOf(origin, 0)}`);
}
