import { once } from "node:events";
import https from "node:https";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";
import { certifierOf, createAuthority } from "../../src/adapters/proxy/authority.ts";
import { listener } from "./proxy.ts";

export const proxyPassword = "canary p@ss/word";

/** A company's proxy, on loopback. It wants a password, tunnels only to loopback, and notes where to. */
export async function companyProxy() {
  const { host, seen, server } = await listener((_, response) => response.writeHead(405).end());
  const tunnels = [];
  server.on("connect", ({ url, headers }, socket) => {
    socket.on("error", () => socket.destroy());
    onTestFinished(() => void socket.destroy());
    if (headers["proxy-authorization"] !== `Basic ${btoa(`me:${proxyPassword}`)}`) {
      return socket.end(
        "HTTP/1.1 407 Who are you\r\nproxy-authenticate: Basic realm=x\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
      );
    }
    tunnels.push(url);
    const onward = connect({ host: "127.0.0.1", port: Number(url.split(":").at(-1)), allowHalfOpen: true });
    once(onward, "connect").then(
      () => pipeline(socket, onward, socket.write("HTTP/1.1 200 OK\r\n\r\n") && socket, () => undefined),
      () => socket.destroy(),
    );
  });
  return { url: `http://me:${encodeURIComponent(proxyPassword)}@${host}`, host, tunnels, plainCalls: seen };
}

/** An HTTPS server at `localhost`. All have one CA. */
export async function tlsListener(answer?, name = "localhost") {
  const certificate = await certifierOf(await authority)(name);
  const { host, seen } = await listener(answer, (handle) => https.createServer(certificate, handle));
  return { host: host.replace("127.0.0.1", "localhost"), port: host.split(":")[1], seen, ca: certificate.ca };
}

const authority = createAuthority();
